//! The flags of `linkgauge layouts`.

use bench::flags::help;
use bench::flags::job::{JobFlags, MemoryFlags, Options};
use bench::flags::sizes::Sizes;
use bench::plan::{DataCheck, Plan, Stop};
use clap::Args;
use itertools::{Itertools, iproduct};
use record::catalog::LAYOUT;
use record::failure::Result;
use record::flag_values::chosen;
use record::units::{KIB, MIB};
use record::{DataLayout, Packing, flag_values};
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
    #[arg(long, value_name = "TIME", default_value = "50ms", value_parser = flag_values::seconds)]
    time_per_size: f64,

    /// Check every message, not only the last of each measurement
    #[arg(short = 'c', long)]
    validation: bool,

    #[command(flatten)]
    job: JobFlags,

    #[command(flatten)]
    memory: MemoryFlags,
}

#[derive(serde::Serialize)]
pub struct LayoutsPlan(pub Vec<Plan>);

impl LayoutsFlags {
    pub fn request(self) -> Result<(LayoutsPlan, Options)> {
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
        Ok((LayoutsPlan(plans), self.job.summary_options()))
    }
}
