//! The flags of `linkgauge check`.

use super::plan::CheckPlan;
use bench::flags::help;
use bench::flags::job::{JobFlags, MemoryFlags, Options, StrictFlag};
use clap::Args;
use record::failure::Result;
use record::pass_marks::PassMarks;

#[derive(Args)]
#[command(after_help = "Examples:
  mpirun -np 2 linkgauge check
  srun --mpi=pmix -N 2 linkgauge check --min-bandwidth 180gbit --max-latency 2us
  srun --mpi=pmix -N 2 --ntasks-per-node 4 linkgauge check
  mpirun -np 2 linkgauge check D D")]
#[command(mut_args = help::without(&[help::TABLES]))]
pub struct CheckFlags {
    #[command(flatten)]
    marks: PassMarks,

    #[command(flatten)]
    strict: StrictFlag,

    /// Keep to these NICs, as in eth1 or mlx5_2,mlx5_3
    #[arg(long, value_name = "DEVICES")]
    rail: Option<String>,

    #[command(flatten)]
    job: JobFlags,

    #[command(flatten)]
    memory: MemoryFlags,
}

impl CheckFlags {
    pub fn request(self) -> Result<(CheckPlan, Options)> {
        let task = CheckPlan { memory: self.memory.plan()?, marks: self.marks, rail: self.rail };
        Ok((task, self.job.verdict_options(self.strict)))
    }
}
