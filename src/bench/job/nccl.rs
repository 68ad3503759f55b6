//! Starting NCCL, and keeping a job's links.

use comm::activity;
use comm::nccl::{Links, Nccl};
use memory::Gpu;
use record::failure::{Failure, Result};
use std::cell::{OnceCell, RefCell};

#[derive(Default)]
pub struct NcclUse {
    /// None unless the job asks for it.
    library: Option<Result<&'static Nccl>>,
    /// The index of the GPU on which it was started.
    gpu: Option<usize>,
    pub links: RefCell<Links>,
    /// Why a benchmark's pair did not connect.
    pub(super) refusal: OnceCell<Failure>,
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

    pub fn version(&self) -> Option<String> {
        Some(self.library.as_ref()?.as_ref().ok()?.version.clone())
    }

    pub(super) fn check(&self) -> Result<()> {
        self.library.clone().transpose().map(drop)
    }
}
