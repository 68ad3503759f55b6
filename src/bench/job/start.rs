//! What must be known before MPI starts.

use crate::plan::JobOptions;
use comm::mpi::Startup;
use record::Accelerator;
use std::time::Duration;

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
    /// The NIC to keep to.
    pub rail: Option<String>,
}
