//! What must be known before MPI starts.

use crate::plan::JobOptions;
use comm::mpi::Startup;
use record::Accelerator;
use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Start {
    pub options: JobOptions,
    /// The kinds of GPU to try in turn, if any is needed.
    pub accelerators: Vec<Accelerator>,
    /// NCCL carries some of the job's messages, or all.
    pub nccl: bool,
    pub only_nccl: bool,
    pub mpi: Startup,
    /// For a job that expects dead links: how long to wait for a rank. Control traffic then goes to
    /// and from rank 0 only.
    pub dead_after: Option<Duration>,
    /// The job is ended then, whatever its ranks are doing.
    pub last_moment: Option<Instant>,
    /// The NIC to keep to, or a list of those to deal out.
    pub rail: Option<String>,
    /// Each of a host's ranks gets a NIC of its own.
    pub deals_nics: bool,
    /// The verdict is on all NICs of the fabric.
    pub judges_nics: bool,
    /// NCCL is started if it is installed.
    pub tries_nccl: bool,
}
