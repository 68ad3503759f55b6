//! A group with an MPI communicator of its own, whose control traffic is MPI's collectives.

use super::call::fatal_error;
use super::datatype::MpiDatatype;
use super::direct::Direct;
use super::envelope::Envelope;
use super::persistent::Persistent;
use super::request::Request;
use super::staged::Staged;
use super::window::PeerWindow;
use super::{library, pack, shim};
use crate::foreign::blank;
use crate::group::{AnyTransport, Group, Reduction, TransportSetup};
use crate::nccl::transport::GroupedCalls;
use crate::rma::{RmaSetup, RmaWindow};
use crate::transport::{Messages, Packer, PersistentRequests, PersistentSetup};
use crate::{Direction, Rank, Tag};
use memory::Buffer;
use memory::message::Datatype;
use mpi::collective::{CommunicatorCollectives, Root, SystemOperation};
use mpi::datatype::PartitionMut;
use mpi::ffi::MPI_Comm;
use mpi::raw::AsRaw;
use mpi::topology::{Color, Communicator as _, SimpleCommunicator};
use record::failure::Result;

pub struct Communicator {
    inner: SimpleCommunicator,
    rank: Rank,
    size: usize,
}

// SAFETY: MPI handles belong to no thread. Other threads call MPI only where that was granted.
unsafe impl Sync for Communicator {}

/// rsmpi drops return codes, so the communicator's error handler keeps them for us.
fn checked<T>(name: &str, call: impl FnOnce() -> T) -> T {
    let result = call();
    match shim::linkgauge_take_error() {
        0 => result,
        code => fatal_error(name, code),
    }
}

impl Communicator {
    pub(super) fn new(inner: SimpleCommunicator) -> Self {
        // SAFETY: the communicator is live.
        unsafe { mpi!(shim::MPI_Comm_set_errhandler(inner.as_raw())) };
        Self { rank: inner.rank() as Rank, size: inner.size() as usize, inner }
    }

    /// Collective. The ranks that give the same `color` form a group, in their present order.
    pub fn split(&self, color: u16) -> Self {
        let color = Color::with_value(color.into());
        let part = checked("MPI_Comm_split", || self.inner.split_by_color(color));
        Self::new(part.expect("a rank with a color has a group"))
    }

    /// A blocking send or receive.
    pub fn transfer(
        &self,
        direction: Direction,
        buffer: &Buffer,
        datatype: &MpiDatatype,
        peer: Rank,
        tag: Tag,
    ) {
        let at = buffer.address_of(0, datatype.extent());
        let envelope = Envelope::new(self.as_raw(), datatype, peer, tag);
        // SAFETY: the buffer holds the datatype.
        unsafe {
            match direction {
                Direction::Send => envelope.send(at),
                Direction::Receive => envelope.receive(at),
            }
        }
    }

    pub fn start_transfer(
        &self,
        direction: Direction,
        buffer: &Buffer,
        datatype: &MpiDatatype,
        peer: Rank,
        tag: Tag,
    ) -> Request {
        let at = buffer.address_of(0, datatype.extent());
        let mut handle = blank();
        // SAFETY: the buffer holds the datatype, and the request keeps it.
        unsafe {
            Envelope::new(self.as_raw(), datatype, peer, tag).post(direction, at, &mut handle)
        };
        Request::new(handle, buffer.clone())
    }
}

// SAFETY: the handle is that of rsmpi's communicator, which lives as long as this one.
unsafe impl AsRaw for Communicator {
    type Raw = MPI_Comm;

    #[inline]
    fn as_raw(&self) -> MPI_Comm {
        self.inner.as_raw()
    }
}

impl Group for Communicator {
    fn rank(&self) -> Rank {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn barrier(&self) {
        checked("MPI_Barrier", || self.inner.barrier());
    }

    fn all_reduce(&self, values: &mut [u64], reduction: Reduction) -> Result<()> {
        let operation = match reduction {
            Reduction::Sum => SystemOperation::sum(),
            Reduction::Min => SystemOperation::min(),
            Reduction::Max => SystemOperation::max(),
        };
        let own = values.to_vec();
        checked("MPI_Allreduce", || self.inner.all_reduce_into(&own[..], values, operation));
        Ok(())
    }

    fn broadcast_bytes(&self, from: Rank, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
        let root = self.inner.process_at_rank(from as i32);
        let mut length = bytes.len() as u64;
        checked("MPI_Bcast", || root.broadcast_into(&mut length));
        bytes.resize(length as usize, 0);
        checked("MPI_Bcast", || root.broadcast_into(&mut bytes[..]));
        Ok(bytes)
    }

    fn gather_bytes(&self, mut own: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        // An empty vector has the address 1, which is Open MPI's MPI_IN_PLACE.
        own.reserve(1);
        let root = self.inner.process_at_rank(0);
        let length = own.len() as i32;
        if self.rank != 0 {
            checked("MPI_Gather", || root.gather_into(&length));
            checked("MPI_Gatherv", || root.gather_varcount_into(&own[..]));
            return Ok(Vec::new());
        }
        let mut lengths = vec![0; self.size];
        checked("MPI_Gather", || root.gather_into_root(&length, &mut lengths[..]));
        let mut starts = Vec::new();
        let mut end = 0;
        for length in &lengths {
            starts.push(end);
            end += length;
        }
        let mut all = vec![0u8; end as usize + 1];
        let mut parts = PartitionMut::new(&mut all[..], &lengths[..], &starts[..]);
        checked("MPI_Gatherv", || root.gather_varcount_into_root(&own[..], &mut parts));
        let part = |(&start, &length)| all[start as usize..][..length as usize].to_vec();
        Ok(starts.iter().zip(&lengths).map(part).collect())
    }

    fn transport(&self, setup: TransportSetup) -> Result<AnyTransport<'_>> {
        let TransportSetup { sends, receives, staging, nccl } = setup;
        let comm = &self.inner;
        Ok(AnyTransport::Other(match (nccl, staging) {
            (None, None) => {
                return Ok(AnyTransport::Direct(Box::new(Direct::new(comm, sends, receives))));
            }
            (None, Some(staging)) => Box::new(Staged::new(comm, sends, receives, staging)?),
            (Some(link), _) => {
                let acks = Direct::new(comm, Messages::acks_on_host(), Messages::acks_on_host());
                Box::new(GroupedCalls::new(link, [sends, receives], Box::new(acks), None))
            }
        }))
    }

    fn persistent(&self, setup: PersistentSetup) -> Result<Box<dyn PersistentRequests + '_>> {
        Ok(Box::new(Persistent::new(&self.inner, setup)))
    }

    fn check_partitioned(&self) -> Result<()> {
        library::require_mpi4("partitioned communication")
    }

    fn rma_window(&self, setup: RmaSetup) -> Result<Box<dyn RmaWindow + '_>> {
        Ok(Box::new(PeerWindow::new(self, setup)?))
    }

    fn packer(&self, scattered: Buffer, datatype: &Datatype, packed: Buffer) -> Result<Packer<'_>> {
        Ok(pack::packer(&self.inner, scattered, datatype, packed))
    }
}
