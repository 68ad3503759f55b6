//! Packing by MPI.

use super::datatype::MpiDatatype;
use crate::Direction;
use crate::transport::Packer;
use memory::Buffer;
use memory::message::Datatype;
use mpi::raw::AsRaw;
use mpi::topology::SimpleCommunicator;

pub fn packer<'a>(
    communicator: &'a SimpleCommunicator,
    scattered: Buffer,
    datatype: &Datatype,
    packed: Buffer,
) -> Packer<'a> {
    let (scattered, datatype) = (scattered.part(0, datatype.extent()), MpiDatatype::new(datatype));
    let room = packed.length().try_into().expect("a packed message has less than 2 GiB");
    Box::new(move |direction| {
        let ((count, datatype), comm) = (datatype.parts(), communicator.as_raw());
        let (pieces, whole) = (scattered.start().cast(), packed.start().cast());
        // SAFETY: one buffer holds the datatype, and MPI is told the room in the other.
        unsafe {
            match direction {
                Direction::Send => {
                    mpi!(MPI_Pack(pieces, count, datatype, whole, room, &mut 0, comm))
                }
                Direction::Receive => {
                    mpi!(MPI_Unpack(whole, room, &mut 0, pieces, count, datatype, comm))
                }
            }
        }
    })
}
