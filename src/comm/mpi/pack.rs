//! Packing by MPI.

use super::datatype::MpiDatatype;
use crate::transport::Packer;
use memory::Buffer;
use memory::message::Datatype;
use mpi::raw::AsRaw;
use mpi::topology::SimpleCommunicator;

pub struct MpiPacker<'a> {
    communicator: &'a SimpleCommunicator,
    /// As long as the datatype's extent.
    scattered: Buffer,
    datatype: MpiDatatype,
    packed: Buffer,
    room: i32,
}

impl<'a> MpiPacker<'a> {
    pub fn new(
        communicator: &'a SimpleCommunicator,
        scattered: Buffer,
        datatype: &Datatype,
        packed: Buffer,
    ) -> Self {
        Self {
            communicator,
            scattered: scattered.part(0, datatype.extent()),
            datatype: MpiDatatype::new(datatype),
            room: packed.length().try_into().expect("a packed message has less than 2 GiB"),
            packed,
        }
    }
}

impl Packer for MpiPacker<'_> {
    fn pack(&self) {
        let ((count, datatype), comm) = (self.datatype.parts(), self.communicator.as_raw());
        let (from, into) = (self.scattered.start().cast(), self.packed.start().cast());
        // SAFETY: one buffer holds the datatype, and MPI is told the room in the other.
        unsafe { mpi!(MPI_Pack(from, count, datatype, into, self.room, &mut 0, comm)) }
    }

    fn unpack(&self) {
        let ((count, datatype), comm) = (self.datatype.parts(), self.communicator.as_raw());
        let (from, into) = (self.packed.start().cast(), self.scattered.start().cast());
        // SAFETY: as above.
        unsafe { mpi!(MPI_Unpack(from, self.room, &mut 0, into, count, datatype, comm)) }
    }
}
