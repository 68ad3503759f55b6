//! A job's use of NCCL: starting it, and connecting its pairs.

use super::Job;
use comm::mpi::{Channel, Wait};
use comm::nccl::{Link, Links, Nccl, Peer};
use comm::{Rank, Tag, activity};
use memory::Gpu;
use record::failure::{Failure, Result};
use std::cell::{OnceCell, RefCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

const MEETING_TAG: Tag = 9;
/// It takes a second or two.
const SECONDS_TO_CONNECT: f64 = 30.0;

#[derive(Default)]
pub struct NcclUse {
    /// None unless the job asks for it.
    library: Option<Result<&'static Nccl>>,
    /// The index of the GPU on which it was started.
    gpu: Option<usize>,
    pub links: RefCell<Links>,
    /// Why a benchmark's pair did not connect.
    refusal: OnceCell<Failure>,
}

fn present_gpu() -> Option<usize> {
    Some(Gpu::get().ok()?.identity.index)
}

impl NcclUse {
    /// A failure is kept, so that one rank can speak for all once MPI has started.
    pub(super) fn start(is_wanted: bool) -> Self {
        let start = || {
            activity::begin("starting NCCL");
            Nccl::get().and_then(|nccl| nccl.warm_up().map(|()| nccl))
        };
        Self { library: is_wanted.then(start), gpu: present_gpu(), ..Self::default() }
    }

    /// Starts again if the rank has moved to another GPU.
    pub(super) fn on_present_gpu(self) -> Self {
        let has_moved = matches!(self.library, Some(Ok(_))) && self.gpu != present_gpu();
        if has_moved { Self::start(true) } else { self }
    }

    pub(super) fn version(&self) -> Option<String> {
        Some(self.library.as_ref()?.as_ref().ok()?.version.clone())
    }

    pub(super) fn check(&self) -> Result<()> {
        self.library.clone().transpose().map(drop)
    }
}

impl Job<'_> {
    /// For a peer that MPI is sure to reach.
    pub fn nccl_peer(&self, peer: Rank) -> Result<Peer<'_>> {
        let host = &self.members()?[peer].host;
        activity::begin(format!("connecting NCCL to rank {peer} on {host}"));
        let patience = Duration::from_secs_f64(self.options.timeout.unwrap_or(SECONDS_TO_CONNECT));
        let channel =
            Channel { communicator: self.world, peer, tag: MEETING_TAG, wait: Wait::default() };
        Ok(Peer { channel, host, deadline: Instant::now() + patience })
    }

    /// Collective. After one failure, a sweep does not wait again for each of its plans.
    pub fn nccl_link(&self, peer: Option<Rank>) -> Result<Option<Arc<Link>>> {
        if let Some(failure) = self.nccl.refusal.get() {
            return Err(failure.clone());
        }
        let connect = |peer| self.nccl.links.borrow_mut().connect(&self.nccl_peer(peer)?);
        let link = self.group.agree(peer.map(connect).transpose());
        link.map_err(|failure| self.nccl.refusal.get_or_init(|| failure).clone())
    }
}
