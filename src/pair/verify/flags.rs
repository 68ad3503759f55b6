//! The flags of `linkgauge verify`.

use super::cases::Choices;
use bench::flags::help;
use bench::flags::job::{JobFlags, MemoryFlags, Options, StrictFlag};
use clap::{Args, value_parser};
use memory::MemoryPlan;
use record::failure::Result;
use record::flag_values::chosen;
use record::{Direction, Family, Transfer};

#[derive(Args)]
#[command(after_help = "Examples:
  mpirun -np 4 linkgauge verify
  mpirun -np 2 linkgauge verify --transfers put,get --cases 100000 --seed 7
  mpirun -np 2 linkgauge verify --cases 200 D D")]
#[command(mut_args = help::without(&[help::TABLES, help::CURVES, help::BUFFERS, help::NCCL]))]
pub struct VerifyFlags {
    /// How many cases to run
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = value_parser!(u32).range(1..))]
    cases: u32,

    /// Chooses the cases [default: a new one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Run this case alone
    #[arg(long, value_name = "N", requires = "seed", conflicts_with = "cases")]
    case: Option<u32>,

    /// The shapes of data [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    families: Vec<Family>,

    /// How it travels [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    transfers: Vec<Transfer>,

    /// Whether both ranks of a pair send [default: both kinds of case]
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    directions: Vec<Direction>,

    #[command(flatten)]
    strict: StrictFlag,

    #[command(flatten)]
    job: JobFlags,

    #[command(flatten)]
    memory: MemoryFlags,
}

#[derive(serde::Serialize)]
pub struct VerifyPlan {
    #[serde(flatten)]
    pub memory: MemoryPlan,
    pub choices: Choices,
    /// The user chose the transfers, so none is left out.
    pub transfers_named: bool,
    pub cases: std::ops::Range<u64>,
    pub seed: Option<u64>,
}

impl VerifyFlags {
    pub fn request(self) -> Result<(VerifyPlan, Options)> {
        let choices = Choices {
            families: chosen(&self.families),
            transfers: chosen(&self.transfers),
            directions: chosen(&self.directions),
        };
        let cases =
            self.case.map(u64::from).map_or(0..self.cases.into(), |number| number..number + 1);
        let plan = VerifyPlan {
            memory: self.memory.plain_mpi_plan("verify")?,
            choices,
            transfers_named: !self.transfers.is_empty(),
            cases,
            seed: self.seed,
        };
        Ok((plan, self.job.verdict_options(self.strict)))
    }
}
