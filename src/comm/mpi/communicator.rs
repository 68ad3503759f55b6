//! A group with an MPI communicator of its own, whose control traffic is MPI's collectives.

use super::pack::MpiPacker;
use super::persistent::Persistent;
use super::staged::Staged;
use super::window::PeerWindow;
use super::{Direct, fatal_error, library, shim};
use crate::nccl::GroupedCalls;
use crate::{
    AnyTransport, Group, Messages, Packer, PersistentRequests, PersistentSetup, Rank, Reduction,
    RmaSetup, RmaWindow, TransportSetup,
};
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

    #[inline]
    pub(super) fn raw(&self) -> MPI_Comm {
        self.inner.as_raw()
    }

    /// Collective. The ranks that give the same `color` form a group, in their present order.
    pub fn split(&self, color: u16) -> Self {
        let color = Color::with_value(color.into());
        let part = checked("MPI_Comm_split", || self.inner.split_by_color(color));
        Self::new(part.expect("a rank with a color has a group"))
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

    fn gather_bytes(&self, own: Vec<u8>) -> Result<Vec<Vec<u8>>> {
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
        let mut all = vec![0u8; end as usize];
        let mut parts = PartitionMut::new(&mut all[..], &lengths[..], &starts[..]);
        checked("MPI_Gatherv", || root.gather_varcount_into_root(&own[..], &mut parts));
        let part = |(&start, &length)| all[start as usize..][..length as usize].to_vec();
        Ok(starts.iter().zip(&lengths).map(part).collect())
    }

    fn transport(&self, setup: TransportSetup) -> Result<AnyTransport<'_>> {
        let TransportSetup { sends, receives, staging, nccl } = setup;
        if let Some(link) = nccl {
            let acks =
                Box::new(Direct::new(self, Messages::acks_on_host(), Messages::acks_on_host()));
            return Ok(AnyTransport::Other(Box::new(GroupedCalls::new(
                link,
                [sends, receives],
                acks,
                None,
            ))));
        }
        Ok(match staging {
            Some(staging) => {
                AnyTransport::Other(Box::new(Staged::new(self, sends, receives, staging)?))
            }
            None => AnyTransport::Direct(Box::new(Direct::new(self, sends, receives))),
        })
    }

    fn persistent(&self, setup: PersistentSetup) -> Result<Box<dyn PersistentRequests + '_>> {
        Ok(Box::new(Persistent::new(self, setup)))
    }

    fn check_partitioned(&self) -> Result<()> {
        library::require_mpi4("partitioned communication")
    }

    fn rma_window(&self, setup: RmaSetup) -> Result<Box<dyn RmaWindow + '_>> {
        Ok(Box::new(PeerWindow::new(self, setup)?))
    }

    fn packer(
        &self,
        scattered: Buffer,
        datatype: &Datatype,
        packed: Buffer,
    ) -> Result<Box<dyn Packer + '_>> {
        Ok(Box::new(MpiPacker::new(self, scattered, datatype, packed)))
    }
}
