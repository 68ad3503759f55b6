//! The flags of `linkgauge layouts` and `linkgauge verify`.

use super::job::{JobFlags, MemoryFlags, StrictFlag};
use super::sizes::Sizes;
use super::{Request, Task, help, values};
use crate::catalog::LAYOUT;
use crate::failure::Result;
use crate::message::cases::Choices;
use crate::plan::{DataCheck, Plan, Stop, VerifyPlan};
use crate::results::{DataLayout, Direction, Family, Packing, Transfer};
use crate::units::{KIB, MIB};
use clap::{Args, ValueEnum, value_parser};
use itertools::{Itertools, iproduct};
use strum::VariantArray;

#[derive(Args)]
#[command(after_help = "Examples:
  mpirun -np 2 linkgauge layouts
  mpirun -np 2 linkgauge layouts --layouts face-x,face-y -m 16K,64K D D")]
#[command(mut_args = help::without(&[help::TABLES, help::BUFFERS, help::NCCL]))]
pub struct LayoutsFlags {
    /// What to send [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    layouts: Vec<DataLayout>,

    /// Payload sizes, from 64 to 64M [default: 1K:4M:4, or 1K:64K:4 with a GPU]
    #[arg(short, long, value_name = "SIZES", value_parser = Sizes::parse)]
    message_size: Option<Sizes>,

    /// The time for each measurement
    #[arg(long, value_name = "TIME", default_value = "50ms", value_parser = values::seconds)]
    time_per_size: f64,

    /// Check every message, not only the last of each measurement
    #[arg(short = 'c', long)]
    validation: bool,

    #[command(flatten)]
    job: JobFlags,

    #[command(flatten)]
    memory: MemoryFlags,
}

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

/// Those that were named, in their usual order, or else all.
fn chosen<T: ValueEnum + PartialEq>(named: &[T]) -> Vec<T> {
    T::value_variants()
        .iter()
        .filter(|value| named.is_empty() || named.contains(value))
        .cloned()
        .collect()
}

impl LayoutsFlags {
    pub fn request(self) -> Result<Request> {
        let memory = self.memory.plain_mpi_plan("layouts")?;
        // Most libraries move a GPU's pieces one copy at a time.
        let largest = if memory.needs_gpu() { 64 * KIB } else { 4 * MIB };
        let usual = || {
            (0..).map(|step| KIB << (2 * step)).take_while(|&size| size <= largest).collect_vec()
        };
        let sizes = self.message_size.map_or_else(usual, |sizes| sizes.0);
        if sizes.iter().any(|size| !(64..=64 * MIB).contains(size)) {
            fail!("a layout's payload is 64 bytes to 64 MiB; change -m, as in -m 64:1M");
        }
        let plan = |(layout, &packing)| {
            let mut plan = Plan::new(&LAYOUT, sizes.clone());
            plan.parameters.layout = Some(layout);
            plan.parameters.packing = Some(packing);
            plan.memory = memory;
            plan.sampling.stop = Stop::after(self.time_per_size);
            plan.data_check = DataCheck::new(self.validation);
            plan
        };
        let plans = iproduct!(chosen(&self.layouts), Packing::VARIANTS).map(plan).collect();
        Ok(Request::Measure(Task::Layouts(plans), self.job.summary_options()))
    }
}

impl VerifyFlags {
    pub fn request(self) -> Result<Request> {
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
        Ok(Request::Measure(Task::Verify(plan), self.job.verdict_options(self.strict)))
    }
}
