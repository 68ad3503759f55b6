//! The flags of `linkgauge compare`.

use clap::{Args, ValueEnum};
use record::flag_values;
use std::path::PathBuf;

#[derive(Args)]
#[command(after_help = "Examples:
  linkgauge compare before/ after/
  linkgauge compare osu-logs/ new/ --threshold 10% --format markdown")]
pub struct CompareFlags {
    /// The baseline: a result file, an OSU log, or a directory of launches
    pub base: PathBuf,

    /// What to judge against it
    pub new: PathBuf,

    /// Only there to explain a shell pattern that matched several files.
    #[arg(hide = true)]
    pub more: Vec<PathBuf>,

    /// The smallest change that matters
    #[arg(long, value_name = "PERCENT", default_value = "5%", value_parser = flag_values::percentage)]
    pub threshold: f64,

    /// Pool only launches with the same value of this --label, or of hosts or path
    #[arg(long, value_name = "KEY")]
    pub group_by: Option<String>,

    /// Exit with status 3 for an inconclusive verdict too
    #[arg(long)]
    pub strict: bool,

    /// What to print
    #[arg(long, default_value = "text", ignore_case = true)]
    pub format: ComparisonFormat,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ComparisonFormat {
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
    Junit,
    Prometheus,
}
