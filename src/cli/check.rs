//! The flags of `linkgauge check`.

use super::job::{JobFlags, MemoryFlags, StrictFlag};
use super::{Request, Task, help, values};
use crate::analysis::pass_marks::PassMarks;
use crate::failure::Result;
use crate::results::Rate;
use clap::Args;

#[derive(Args)]
#[command(after_help = "Examples:
  mpirun -np 2 linkgauge check
  srun --mpi=pmix -N 2 linkgauge check --min-bandwidth 180gbit --max-latency 2us
  mpirun -np 2 linkgauge check D D")]
#[command(mut_args = help::without(&[help::TABLES]))]
pub struct CheckFlags {
    #[command(flatten)]
    marks: PassMarkFlags,

    #[command(flatten)]
    strict: StrictFlag,

    #[command(flatten)]
    job: JobFlags,

    #[command(flatten)]
    memory: MemoryFlags,
}

#[derive(Args)]
pub struct PassMarkFlags {
    /// Exit with status 3 below this rate in either direction: MB/s, or a unit as in 90gbit
    #[arg(long, value_name = "RATE", value_parser = values::bandwidth)]
    min_bandwidth: Option<Rate>,

    /// Exit with status 3 above this one-way time: microseconds, or a unit as in 1ms
    #[arg(long, value_name = "TIME", value_parser = values::microseconds)]
    max_latency: Option<f64>,
}

impl PassMarkFlags {
    pub fn marks(&self) -> PassMarks {
        PassMarks { min_bandwidth: self.min_bandwidth, max_latency: self.max_latency }
    }
}

impl CheckFlags {
    pub fn request(self) -> Result<Request> {
        let task = Task::Check { memory: self.memory.plan()?, marks: self.marks.marks() };
        Ok(Request::Measure(task, self.job.verdict_options(self.strict)))
    }
}
