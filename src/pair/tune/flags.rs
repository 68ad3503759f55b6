//! The flags of `linkgauge tune`, and of the trials that it launches.

use bench::flags::job::{JobFlags, MemoryFlags, Options};
use bench::flags::sizes::Sizes;
use bench::plan::Choice;
use bench::tunables::{Tunable, is_variable_name};
use clap::{Args, ValueEnum};
use itertools::Itertools;
use memory::MemoryPlan;
use record::failure::Result;
use record::{Accelerator, MemoryKind, flag_values, keyword};
use std::ffi::OsString;
use std::path::PathBuf;

const MOST_SIZES: usize = 64;

#[derive(Args)]
#[command(after_help = "Examples:
  linkgauge tune -- mpirun -np 2
  linkgauge tune --sizes 1K:64K --time 1m -- srun --mpi=pmix -N 2
  linkgauge tune --try UCX_RNDV_THRESH=16K --try UCX_RNDV_THRESH=256K D D -- mpirun -np 2")]
pub struct TuneFlags {
    /// Where the buffers live, as for a benchmark, such as D D [default: H H]
    #[arg(value_names = ["SRC", "DST"], num_args = 2, action = clap::ArgAction::Set, ignore_case = true, hide_possible_values = true)]
    operands: Option<Vec<MemoryKind>>,

    /// The sizes that matter to you, as for a benchmark
    #[arg(short = 'm', long, alias = "message-size", value_name = "SIZES", default_value = "16:4M", value_parser = Sizes::parse)]
    sizes: Sizes,

    /// The time that it may take in all
    #[arg(long, value_name = "TIME", default_value = "3m", value_parser = flag_values::seconds)]
    pub time: f64,

    /// Try this too; repeat for more
    #[arg(long = "try", value_name = "VARIABLE=VALUE", value_parser = tunable)]
    pub tries: Vec<Tunable>,

    /// Try those of this YAML file too
    #[arg(long, value_name = "FILE")]
    pub candidates: Vec<PathBuf>,

    /// Leave out the built-in candidates
    #[arg(long)]
    pub only_mine: bool,

    /// The source of GPU memory [default: the GPU that is there]
    #[arg(short = 'd', long, value_name = "KIND", ignore_case = true)]
    accelerator: Option<Accelerator>,

    /// Whether MPI can move GPU memory; auto asks the library
    #[arg(long, value_name = "ANSWER", default_value = "auto", ignore_case = true)]
    cuda_aware: Choice,

    /// What to print on stdout
    #[arg(long, default_value = "summary", ignore_case = true)]
    pub format: TuneFormat,

    /// Also save the result as JSON
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Show progress on stderr; auto does so only for a terminal
    #[arg(long, value_name = "WHEN", default_value = "auto", ignore_case = true)]
    pub progress: Choice,

    /// The launcher for two ranks, without a program, such as mpirun -np 2
    #[arg(last = true, value_name = "LAUNCHER")]
    pub launcher: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum TuneFormat {
    Summary,
    Json,
}

fn tunable(text: &str) -> std::result::Result<Tunable, String> {
    let setting = text.split_once('=').filter(|own| is_variable_name(own.0));
    let (name, value) = setting.ok_or("not a setting; write it as in UCX_RNDV_THRESH=16K")?;
    Ok(Tunable { variable: name.into(), values: vec![value.into()], ..Tunable::default() })
}

impl TuneFlags {
    pub fn check(&self) -> Result<()> {
        if self.launcher.is_empty() {
            fail!(
                "tune needs your launcher for two ranks; add it after --, as in `linkgauge tune -- mpirun -np 2`"
            );
        }
        if self.sizes.0.len() > MOST_SIZES || self.sizes.0.contains(&0) {
            fail!("tune takes up to {MOST_SIZES} sizes of 1 byte or more; change --sizes");
        }
        Ok(())
    }

    /// The arguments of `tune-trial` that are the same in every launch.
    pub fn for_trial(&self) -> Vec<String> {
        let aware = self.cuda_aware.to_possible_value().expect("no choice is hidden");
        let flags = [
            format!("--sizes={},", self.sizes.0.iter().join(",")),
            format!("--cuda-aware={}", aware.get_name()),
        ];
        let accelerator = self.accelerator.map(|kind| format!("--accelerator={}", keyword(kind)));
        flags
            .into_iter()
            .chain(accelerator)
            .chain(self.operands.iter().flatten().map(|&kind| keyword(kind)))
            .collect()
    }
}

#[derive(Args)]
pub struct TrialFlags {
    #[arg(long, value_parser = Sizes::parse)]
    sizes: Sizes,

    /// Tell the library's value for this variable
    #[arg(long)]
    read: Vec<String>,

    /// Also find the curve's breaks, and tell the values of the built-in candidates
    #[arg(long)]
    first: bool,

    /// Check every byte of every message
    #[arg(long)]
    every_message: bool,

    #[command(flatten)]
    job: JobFlags,

    #[command(flatten)]
    memory: MemoryFlags,
}

/// One launch of `linkgauge tune`.
#[derive(serde::Serialize)]
pub struct TrialPlan {
    #[serde(flatten)]
    pub memory: MemoryPlan,
    pub sizes: Vec<u64>,
    /// The variables whose values the ranks tell.
    pub read: Vec<String>,
    pub is_first: bool,
    pub checks_data: bool,
}

impl TrialFlags {
    pub fn request(self) -> Result<(TrialPlan, Options)> {
        let memory = self.memory.plain_mpi_plan("tune")?;
        let plan = TrialPlan {
            memory,
            sizes: self.sizes.0,
            read: self.read,
            is_first: self.first,
            checks_data: self.every_message,
        };
        let mut options = self.job.summary_options();
        options.job.time_copies = false;
        options.output.progress = Choice::No;
        Ok((plan, options))
    }
}
