//! Where a job's buffers live, and how they are used.

use record::failure::Result;
use record::{Accelerator, Cache, MemoryKind, Pages, Settings, Side, Via};
use serde::Serialize;

#[derive(Clone, Copy, Default, Serialize)]
#[serde(into = "Settings")]
pub struct MemoryPlan {
    /// By side, if any were given.
    pub operands: Option<[MemoryKind; 2]>,
    pub accelerator: Option<Accelerator>,
    /// No -d was given, so the accelerator is whichever the ranks find.
    pub takes_any_gpu: bool,
    /// None for MPI.
    pub via: Option<Via>,
    pub pages: Option<Pages>,
    /// Bytes between a page boundary and the start of each buffer.
    pub offset: Option<usize>,
    pub cache: Option<Cache>,
    pub staged: bool,
    pub chunk_size: Option<usize>,
    /// The most that a rank's buffers may take, in bytes.
    pub limit: Option<u64>,
}

impl MemoryPlan {
    pub fn kind(&self, side: Side) -> MemoryKind {
        self.kinds()[side as usize]
    }

    fn kinds(&self) -> [MemoryKind; 2] {
        self.operands.unwrap_or([MemoryKind::Host; 2])
    }

    pub fn needs_gpu(&self) -> bool {
        self.kinds() != [MemoryKind::Host; 2]
    }

    pub fn uses_nccl(&self) -> bool {
        self.via == Some(Via::Nccl)
    }

    pub fn has_buffer_on_gpu(&self) -> bool {
        self.kinds().into_iter().any(MemoryKind::is_on_gpu)
    }

    pub fn has_host_ram(&self) -> bool {
        self.kinds().into_iter().any(MemoryKind::is_host_ram)
    }

    pub fn has_managed(&self) -> bool {
        self.kinds().into_iter().any(MemoryKind::is_managed)
    }

    pub fn is_hot(&self) -> bool {
        matches!(self.cache, None | Some(Cache::Hot))
    }

    pub fn is_cold(&self) -> bool {
        self.cache == Some(Cache::Cold)
    }

    /// Whether a side uses its buffers between transfers. Managed memory would otherwise stay
    /// wherever MPI left it.
    pub fn touches(&self, side: Side) -> bool {
        self.cache == Some(Cache::Touched) || self.kind(side).is_managed()
    }

    /// Refuses choices that contradict each other or would have no effect.
    pub fn check(&self) -> Result<()> {
        if self.accelerator == Some(Accelerator::Sycl) {
            fail!(
                "-d sycl is not offered; use cuda or openacc on an NVIDIA GPU, or rocm on one of AMD's"
            );
        }
        if self.uses_nccl() && self.kinds() != [MemoryKind::Device; 2] {
            fail!(
                "--via nccl sends from one GPU's memory to another's; give `D D`, or no operands"
            );
        }
        if self.uses_nccl() && self.staged {
            fail!(
                "--staged is a way through MPI, and --via nccl is one around it; leave out one of them"
            );
        }
        if self.accelerator == Some(Accelerator::OpenAcc) && self.has_managed() {
            fail!("OpenACC has no managed memory; use -d cuda");
        }
        if self.staged && !self.has_buffer_on_gpu() {
            fail!("--staged needs a buffer on a GPU; add operands such as `D H`");
        }
        if self.pages == Some(Pages::Huge) && !self.has_host_ram() {
            fail!("--pages huge applies to H and P buffers, and there are none; leave it out");
        }
        Ok(())
    }

    /// As a result file holds it.
    pub fn settings(&self) -> Settings {
        Settings {
            memory: self.operands,
            accelerator: self.accelerator,
            via: self.via,
            pages: self.pages,
            offset: self.offset,
            cache: self.cache,
            staged: self.staged,
            chunk_size: self.chunk_size,
            memory_limit: self.limit,
            ..Settings::default()
        }
    }
}

impl From<MemoryPlan> for Settings {
    fn from(plan: MemoryPlan) -> Self {
        plan.settings()
    }
}
