//! The flags of `linkgauge load`.

use crate::flags::FabricFlags;
use crate::load::plan::LoadPlan;
use bench::flags::help;
use bench::flags::job::Options;
use bench::flags::job::{JobFlags, MemoryFlags, StrictFlag};
use clap::Args;
use itertools::Itertools;
use record::failure::Result;
use record::pass_marks::PassMarks;
use record::{Congestion, flag_values};

#[derive(Args)]
#[command(after_help = "Examples:
  srun --mpi=pmix -N 8 linkgauge load --max-impact 2
  srun --mpi=pmix -N 4 linkgauge load --pairs h1:h3 --loads streams
  srun --mpi=pmix -N 8 --gpus-per-node 1 linkgauge load D D")]
#[command(mut_args = help::without(&[help::TABLES, help::CURVES, help::BUFFERS, help::NCCL]))]
#[command(mut_arg("min_bandwidth", |flag| flag.help("Exit with status 3 if a load leaves the pairs less, from first host to second")))]
pub struct LoadFlags {
    /// Exit with status 3 if a load makes the mean latency or bandwidth more than so many times worse
    #[arg(long, value_name = "FACTOR", value_parser = flag_values::factor)]
    max_impact: Option<f64>,

    #[command(flatten)]
    marks: PassMarks,

    /// The kinds of load
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        ignore_case = true,
        default_value = "incast,all-to-all,streams"
    )]
    loads: Vec<Congestion>,

    /// The hosts that measure, as in n1:n9,n2:n10 [default: a fifth of all, across the switches]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = flag_values::host_pair)]
    pairs: Vec<[String; 2]>,

    /// How long to measure each figure under each load
    #[arg(long, value_name = "TIME", default_value = "1.5s", value_parser = flag_values::seconds)]
    time: f64,

    #[command(flatten)]
    fabric: FabricFlags,

    #[command(flatten)]
    strict: StrictFlag,

    #[command(flatten)]
    job: JobFlags,

    #[command(flatten)]
    memory: MemoryFlags,
}

impl LoadFlags {
    pub fn request(self) -> Result<(LoadPlan, Options)> {
        let plan = LoadPlan {
            memory: self.memory.plain_mpi_plan("load")?,
            fabric: self.fabric,
            marks: self.marks,
            max_impact: self.max_impact,
            loads: self.loads.into_iter().unique().collect(),
            pairs: self.pairs,
            seconds: self.time,
        };
        Ok((plan, self.job.verdict_options(self.strict)))
    }
}
