//! The commands that need no MPI.

use super::values;
use clap::{Args, Subcommand, ValueEnum};
use jiff::civil::Date;
use std::path::PathBuf;

#[derive(Subcommand)]
pub enum Offline {
    /// Check this host's ports and GPUs, without MPI; exit status 3 if one is bad
    Node(super::NodeFlags),
    /// Name every benchmark
    List,
    /// Say whether results got worse; exit status 3 if so, and 2 if they may have
    #[command(after_help = "Examples:
  linkgauge compare before/ after/
  linkgauge compare osu-logs/ new/ --threshold 10% --format markdown")]
    Compare(CompareFlags),
    /// Name the dates at which results changed; exit status 3 if they are worse now
    #[command(after_help = "Examples:
  linkgauge history nightly/
  linkgauge history nightly/ --since 2025-03-09 --output history.html")]
    History(HistoryFlags),
    /// Draw results as one HTML page, or as SVG
    #[command(after_help = "Examples:
  linkgauge report results/ --output report.html
  linkgauge report old.log new.json --output figure.svg")]
    Report(ReportFlags),
    /// Turn results and logs into JSON, CSV or metrics
    #[command(after_help = "Example:\n  linkgauge convert slurm-*.out --format csv")]
    Convert(ConvertFlags),
    /// Lay out OSU's tree of osu_* programs
    #[command(after_help = "Example:\n  linkgauge install-osu ~/osu --collectives-from ~/old-osu")]
    InstallOsu(InstallFlags),
    /// Write man pages and shell completions below PREFIX/share
    #[command(after_help = "Example:\n  linkgauge install-docs ~/.local")]
    InstallDocs { prefix: PathBuf },
    /// Print the shell functions of the Slurm scripts
    #[command(hide = true)]
    SlurmFunctions,
    /// Print the NICs of this host that MPI could use, for scan.sbatch
    #[command(hide = true)]
    Rails,
    /// Print the hosts for another scan, if a dead pair has ended this one, for scan.sbatch
    #[command(hide = true)]
    RestOfScan { file: PathBuf, hosts: Vec<String> },
    /// Print one verdict for the scans of several rails, for scan.sbatch
    #[command(hide = true)]
    RailVerdict {
        files: Vec<PathBuf>,
        #[arg(long)]
        failed: Vec<String>,
        /// Exit with 3 unless all rails are healthy
        #[arg(long)]
        strict: bool,
    },
}

#[derive(Args)]
pub struct InstallFlags {
    /// The programs go below PREFIX/libexec/osu-micro-benchmarks
    pub prefix: PathBuf,

    /// Put all programs directly into PREFIX, as HPC-X does
    #[arg(long)]
    pub flat: bool,

    /// Lay out PREFIX like OSU's build directory: c/mpi/pt2pt/standard and so on
    #[arg(long, conflicts_with = "flat")]
    pub build_tree: bool,

    /// Stand in for OSU's build without GPU support, which measures the host even for D D
    #[arg(long)]
    pub host_only: bool,

    /// Link in the collectives of an existing OSU installation
    #[arg(long, value_name = "DIR")]
    pub collectives_from: Option<PathBuf>,
}

#[derive(Args)]
pub struct CompareFlags {
    /// The baseline: a result file, an OSU log, or a directory of launches
    pub base: PathBuf,

    /// What to judge against it
    pub new: PathBuf,

    /// Only there to explain a shell pattern that matched several files.
    #[arg(hide = true)]
    pub more: Vec<PathBuf>,

    /// The smallest change that matters
    #[arg(long, value_name = "PERCENT", default_value = "5%", value_parser = values::percentage)]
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

#[derive(Args)]
pub struct HistoryFlags {
    /// Trees of result files, scans and logs
    #[arg(required = true, value_name = "DIR")]
    pub paths: Vec<PathBuf>,

    /// Leave out what is older, and so accept the level from then on
    #[arg(long, value_name = "DATE", value_parser = values::date)]
    pub since: Option<Date>,

    /// The smallest change that matters
    #[arg(long, value_name = "PERCENT", default_value = "3%", value_parser = values::percentage)]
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

#[derive(Args)]
pub struct ReportFlags {
    /// Result files, logs, or directories of them; other directories are compared with the first
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// The page to write; a name ending in .svg gives the charts alone
    #[arg(short, long, value_name = "FILE", default_value = "report.html")]
    pub output: PathBuf,

    /// The page's heading
    #[arg(long, value_name = "TEXT", default_value = "MPI performance report")]
    pub title: String,
}

#[derive(Args)]
pub struct ConvertFlags {
    /// Result files, logs, directories of them, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// What to print
    #[arg(long, default_value = "json", ignore_case = true)]
    pub format: DataFormat,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DataFormat {
    Json,
    Csv,
    Prometheus,
}
