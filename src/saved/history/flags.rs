//! The flags of `linkgauge history`.

use clap::{Args, ValueEnum};
use jiff::civil::Date;
use record::flag_values;
use std::path::PathBuf;

#[derive(Args)]
#[command(after_help = "Examples:
  linkgauge history nightly/
  linkgauge history nightly/ --since 2025-03-09 --output history.html")]
pub struct HistoryFlags {
    /// Trees of result files, scans and logs
    #[arg(required = true, value_name = "DIR")]
    pub paths: Vec<PathBuf>,

    /// Leave out what is older, and so accept the level from then on
    #[arg(long, value_name = "DATE", value_parser = flag_values::date)]
    pub since: Option<Date>,

    /// The smallest change that matters
    #[arg(long, value_name = "PERCENT", default_value = "3%", value_parser = flag_values::percentage)]
    pub threshold: f64,

    /// Follow each value of this --label by itself, or of hosts or path
    #[arg(long, value_name = "KEY")]
    pub group_by: Option<String>,

    /// Exit with status 3 for a doubtful verdict too
    #[arg(long)]
    pub strict: bool,

    /// What to print
    #[arg(long, default_value = "text", ignore_case = true)]
    pub format: HistoryFormat,

    /// Also write a page with the curves over time
    #[arg(short, long, value_name = "FILE.html")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum HistoryFormat {
    Text,
    Json,
    Prometheus,
}
