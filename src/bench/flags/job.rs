//! Flags that every measuring command takes.

use crate::output::style::Style;
use crate::plan::{Choice, JobOptions, Locality};
use clap::{Args, value_parser};
use memory::MemoryPlan;
use record::failure::Result;
use record::formats::Format;
use record::units::parse_bytes;
use record::{Accelerator, Cache, Code, MemoryKind, Pages, Rate, Via, flag_values};
use std::path::PathBuf;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct JobFlags {
    /// What to print on stdout
    #[arg(long, ignore_case = true)]
    format: Option<Format>,

    /// Also save the result as JSON
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Tag the result; repeat for more tags
    #[arg(long, value_name = "KEY=VALUE", value_parser = flag_values::label)]
    label: Vec<(String, String)>,

    /// Draw the curve in the terminal, after the table
    #[arg(long)]
    plot: bool,

    /// Show progress on stderr; auto does so only for a terminal
    #[arg(long, value_name = "WHEN", default_value = "auto", ignore_case = true)]
    progress: Choice,

    /// Digits after the point in a table
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u8).range(..=12))]
    decimals: u8,

    /// Width of a table's value columns
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=100))]
    field_width: Option<u8>,

    /// Whether MPI can move GPU memory; auto asks the library, whose answer can be wrong
    #[arg(
        long,
        value_name = "ANSWER",
        default_value = "auto",
        ignore_case = true,
        help_heading = "Memory",
        display_order = 900
    )]
    cuda_aware: Choice,

    /// The GPU for each local rank in turn, such as 2,3, or `nearest` to its cores and NIC [default: the local rank modulo the count]
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        value_parser = flag_values::gpu,
        help_heading = "Memory",
        display_order = 900
    )]
    gpu: Vec<flag_values::GpuWord>,

    #[command(flatten)]
    safeguards: Safeguards,
}

#[derive(Args)]
#[command(next_help_heading = "Safeguards")]
struct Safeguards {
    /// Fail unless the ranks that talk are on different hosts, or on the same one
    #[arg(long, value_name = "WHERE", ignore_case = true)]
    require: Option<Locality>,

    /// One link's rate in each direction, such as 100gbit, where the system does not know it
    #[arg(long, value_name = "RATE", value_parser = flag_values::link_rate)]
    link_rate: Option<Rate>,

    /// End the job after this long without progress [default: 60, plus the pending bytes at 1 MB/s]
    #[arg(long, value_name = "SECONDS", value_parser = flag_values::seconds)]
    timeout: Option<f64>,

    /// Silence a finding that is meant, such as shared-gpu
    #[arg(long, value_name = "CODE", value_delimiter = ',', hide_possible_values = true)]
    ignore: Vec<Code>,
}

/// The flag of the commands that end in a verdict.
#[derive(Args)]
pub struct StrictFlag {
    /// Exit with status 3, and not 2, for a doubtful verdict
    #[arg(long, help_heading = None)]
    strict: bool,
}

/// The options of a command that measures.
#[derive(Default)]
pub struct Options {
    pub job: JobOptions,
    pub output: OutputOptions,
}

/// What becomes of the results. Rank 0's choices hold.
#[derive(Clone, Default)]
pub struct OutputOptions {
    pub style: Style,
    pub file: Option<PathBuf>,
    /// For a scan's bad hosts.
    pub exclude_file: Option<PathBuf>,
    pub plot: bool,
    /// Where to draw the curve as a PNG.
    pub picture: Option<PathBuf>,
    /// A new directory for the log of `-c`.
    pub validation_log: Option<PathBuf>,
    /// The operands asked for a GPU, and a host-only tree overruled them.
    pub device_ignored: bool,
    pub progress: Choice,
    pub ignored: Vec<Code>,
    /// The command ends in a verdict.
    pub judges: bool,
    pub strict: bool,
}

impl JobFlags {
    pub fn options(self, usual: Format) -> Options {
        let format = self.format.unwrap_or(usual);
        let only_osu_columns = matches!(format, Format::Classic | Format::Osu7);
        let job = JobOptions {
            labels: self.label,
            cuda_aware: self.cuda_aware,
            gpus: self.gpu.iter().filter_map(|word| word.index()).collect(),
            nearest_gpu: self.gpu.contains(&flag_values::GpuWord::Nearest),
            timeout: self.safeguards.timeout,
            require: self.safeguards.require,
            link_rate: self.safeguards.link_rate,
            time_copies: self.output.is_some() || !only_osu_columns,
        };
        let output = OutputOptions {
            style: Style {
                format,
                decimals: self.decimals.into(),
                field_width: self.field_width.map(usize::from),
                link_rate_given: job.link_rate.is_some(),
                ..Style::default()
            },
            file: self.output,
            plot: self.plot,
            progress: self.progress,
            ignored: self.safeguards.ignore,
            ..OutputOptions::default()
        };
        Options { job, output }
    }

    /// For a command that ends in a summary rather than printing OSU's tables.
    pub fn summary_options(mut self) -> Options {
        if !matches!(self.format, Some(Format::Json | Format::Csv | Format::Prometheus)) {
            self.format = None;
        }
        let mut options = self.options(Format::Summary);
        options.output.style.at_end = true;
        options
    }

    /// For one that also judges.
    pub fn verdict_options(self, StrictFlag { strict }: StrictFlag) -> Options {
        let mut options = self.summary_options();
        (options.output.judges, options.output.strict) = (true, strict);
        options
    }
}

#[derive(Args)]
#[command(next_help_heading = "Memory")]
pub struct MemoryFlags {
    /// Where the buffers of rank 0 (or of all senders) live: H host, D GPU, P pinned host, MH or MD
    /// managed [default: H]
    #[arg(value_name = "SRC", ignore_case = true, hide_possible_values = true)]
    source: Option<MemoryKind>,

    /// The same for rank 1 (or all receivers)
    #[arg(value_name = "DST", ignore_case = true, hide_possible_values = true)]
    destination: Option<MemoryKind>,

    /// The source of GPU memory; a bare D takes the GPU that is there
    #[arg(short = 'd', long, value_name = "KIND", ignore_case = true)]
    accelerator: Option<Accelerator>,

    /// What carries the messages; nccl sends between GPUs, and needs no GPU-aware MPI [default: mpi]
    #[arg(long, value_name = "LIBRARY", ignore_case = true)]
    via: Option<Via>,

    /// Take GPU data through pinned host buffers in chunks; needs no GPU-aware MPI
    #[arg(long)]
    staged: bool,

    /// The size of those chunks [default: 512K, or 1M in a window of 64M or more]
    #[arg(long, value_name = "SIZE", requires = "staged", value_parser = flag_values::chunk_size)]
    chunk_size: Option<usize>,

    /// The page size of host buffers
    #[arg(long, value_name = "KIND", ignore_case = true)]
    pages: Option<Pages>,

    /// Start each buffer this many bytes after a page boundary
    #[arg(long, value_name = "BYTES", value_parser = value_parser!(u16).range(..4096))]
    offset: Option<u16>,

    /// hot: one unchanged buffer, as in OSU; cold: a pool beyond the caches; touched: written and read
    #[arg(long, value_name = "STATE", ignore_case = true, hide_possible_values = true)]
    cache: Option<Cache>,

    /// The most that a rank's buffers may take
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    memory_limit: Option<u64>,
}

impl MemoryFlags {
    pub fn names_accelerator(&self) -> bool {
        self.accelerator.is_some()
    }

    /// For one of those that measures MPI alone.
    pub fn plain_mpi_plan(&self, command: &str) -> Result<MemoryPlan> {
        if self.via == Some(Via::Nccl) {
            fail!("{command} runs over MPI alone; leave out --via");
        }
        self.plain_plan(command)
    }

    /// For a command that lays out its own buffers.
    pub fn plain_plan(&self, command: &str) -> Result<MemoryPlan> {
        if self.staged || self.cache.is_some() || self.offset.is_some() {
            fail!("{command} takes no --staged, --cache or --offset; leave it out");
        }
        self.plan()
    }

    pub fn plan(&self) -> Result<MemoryPlan> {
        let via = self.via.filter(|&via| via != Via::Mpi);
        let operands = match (self.source, self.destination) {
            (Some(source), Some(destination)) => Some([source, destination]),
            (None, None) => via.map(|_| [MemoryKind::Device; 2]),
            _ => fail!("there is only one operand; give one for each side, such as `D H`"),
        };
        let mut plan = MemoryPlan {
            operands,
            accelerator: self.accelerator,
            takes_any_gpu: self.accelerator.is_none(),
            via,
            pages: self.pages,
            offset: self.offset.map(usize::from),
            cache: self.cache,
            staged: self.staged,
            chunk_size: self.chunk_size,
            limit: self.memory_limit,
        };
        if plan.needs_gpu() {
            plan.accelerator.get_or_insert(Accelerator::Cuda);
        }
        plan.check()?;
        Ok(plan)
    }
}
