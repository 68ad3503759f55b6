//! The flags of `linkgauge diagnose`.

use crate::scan::flags::{SiteFlags, host_rate};
use crate::scan::plan::HostRate;
use clap::{Args, ValueEnum};
use record::pass_marks::PassMarks;
use record::{Code, Rate, flag_values};
use std::path::PathBuf;

#[derive(Args)]
#[command(after_help = "Examples:
  linkgauge diagnose results/
  linkgauge diagnose scan.json --topology fabric.txt --routes routes.txt")]
pub struct DiagnoseFlags {
    /// Saved scans and checks, logs of pairs, or directories of them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    #[command(flatten)]
    pub criteria: Criteria,

    /// Exit with status 3, and not 2, for a doubtful verdict
    #[arg(long)]
    pub strict: bool,

    /// Silence a finding that is meant
    #[arg(long, value_name = "CODE", value_delimiter = ',', hide_possible_values = true)]
    pub ignore: Vec<Code>,

    /// Write the bad hosts to this file, as a list for Slurm's --exclude
    #[arg(long, value_name = "FILE")]
    pub exclude_file: Option<PathBuf>,

    /// What to print
    #[arg(long, default_value = "summary", ignore_case = true)]
    pub format: DiagnoseFormat,

    /// Also save the verdict as JSON
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

/// Without marks or a rate, those that all the saved scans had still hold.
#[derive(Args, Default)]
#[command(about = None, long_about = None)]
pub struct Criteria {
    #[command(flatten)]
    pub site: SiteFlags,

    #[command(flatten)]
    pub marks: PassMarks,

    /// One link's rate in each direction, such as 100gbit
    #[arg(long, value_name = "RATE", value_parser = flag_values::link_rate)]
    pub link_rate: Option<Rate>,

    /// These hosts' NICs have this rate by design, as in 'old[1-16]=100gbit'; may be repeated
    #[arg(long, value_name = "HOSTS=RATE", value_parser = host_rate)]
    pub host_rate: Vec<HostRate>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DiagnoseFormat {
    #[value(alias = "text")]
    Summary,
    Json,
    Prometheus,
}
