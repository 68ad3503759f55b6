//! The flags of a benchmark. Those with a short form are OSU's.

use super::counts::Counts;
use super::job::{JobFlags, MemoryFlags};
use super::sizes::Sizes;
use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum, value_parser};
use record::{
    Buffers, DEFAULT_PARTITIONS, DEFAULT_TESTS, DEFAULT_WINDOW, Derived, Synchronization,
    WindowKind, flag_values,
};
use std::path::PathBuf;

const LARGEST_COUNT: u64 = 1 << 20;

#[derive(Args)]
#[command(next_help_heading = "Traffic")]
pub struct Flags {
    /// Sizes in bytes, with K, M, G or as 2^20: MAX, MIN:MAX, MIN:MAX:FACTOR or a list
    #[arg(short, long, value_name = "SIZES", default_value = "1:4M", value_parser = Sizes::parse)]
    pub message_size: Sizes,

    /// Timed iterations: N, or by size as in 8192:1000:100 (up to 8192 bytes, and above)
    #[arg(short, long, value_name = "N", value_parser = Counts::parse::<1>)]
    pub iterations: Option<Counts>,

    /// Untimed iterations before them, in the same forms
    #[arg(short = 'x', long, value_name = "N", value_parser = Counts::parse::<0>)]
    pub warmup: Option<Counts>,

    /// Messages in flight
    #[arg(short = 'W', long, value_name = "N", default_value_t = DEFAULT_WINDOW, value_parser = count_parser())]
    pub window_size: usize,

    /// One buffer for the whole window, or one for each message
    #[arg(short, long, value_name = "HOW", default_value = "single", ignore_case = true)]
    pub buffer_num: Buffers,

    /// Send every message again with contents of its own, and check every byte; -clog:DIR also
    /// keeps a log
    #[arg(short = 'c', long, value_name = "LOG", num_args = 0..=1, require_equals = true, value_parser = flag_values::log_directory)]
    pub validation: Option<Option<PathBuf>>,

    /// With -c: checked iterations beyond the timed count
    #[arg(short = 'u', long, value_name = "N", value_parser = value_parser!(u64).range(..=10))]
    pub validation_warmup: Option<u64>,

    /// The element type; repeat for several
    #[arg(short = 'T', long = "type", value_name = "TYPE", ignore_case = true)]
    pub types: Vec<TypeChoice>,

    /// Send one element of a derived datatype: cont, vect:STRIDE:BLOCK or indx:FILE
    #[arg(short = 'D', long, value_name = "TYPE")]
    pub ddt: Option<Derived>,

    /// Threads or forked processes: RECEIVER or SENDER:RECEIVER
    #[arg(short = 't', long, value_name = "N", value_parser = flag_values::helper_counts)]
    pub num_test_calls: Option<(Option<usize>, usize)>,

    /// Pairs that send at once [default: half the ranks]
    #[arg(short = 'p', long, value_name = "N", value_parser = count_parser())]
    pub num_pairs: Option<usize>,

    /// Whether to print the message rate
    #[arg(short = 'R', long, value_name = "0|1", default_value_t = 1, value_parser = value_parser!(u8).range(..=1))]
    pub print_rate: u8,

    /// Measure windows 1, 2, 4, ... 128, in place of -W
    #[arg(short = 'V', long)]
    pub vary_window: bool,

    /// How the window is made [default: allocate; get_acc_latency: create]
    #[arg(short = 'w', long, value_name = "HOW", ignore_case = true)]
    pub win_options: Option<WindowKind>,

    /// How operations complete [default: flush; put_bibw: pscw; get_acc_latency: lock]
    #[arg(short = 's', long, value_name = "HOW", ignore_case = true)]
    pub sync_option: Option<Synchronization>,

    /// Parts of each message
    #[arg(short = 'q', long, value_name = "N", default_value_t = DEFAULT_PARTITIONS, value_parser = count_parser())]
    pub partitions: usize,

    /// The calls of MPI_Test in one computation, for the column that shows their effect
    #[arg(long, value_name = "N", default_value_t = DEFAULT_TESTS, value_parser = count_parser())]
    pub tests: usize,

    /// Start MPI through a session; needs MPI 4
    #[arg(short = 'I', long)]
    pub session: bool,

    #[arg(short = 'P', long, hide = true)]
    pub papi: Option<String>,

    /// Do not check even the last message, for a library that moves no data on purpose
    #[arg(long, conflicts_with = "validation")]
    pub skip_data_check: bool,

    /// Make rank 1 the sending side
    #[arg(long)]
    pub reverse: bool,

    /// Post sends before receives, which keeps replies from queueing behind data
    #[arg(long)]
    pub sends_first: bool,

    /// Add a column for each direction; implies --sends-first
    #[arg(long)]
    pub split: bool,

    /// Draw the curve: in the terminal, or in NAME.png
    #[arg(
        short = 'G',
        long,
        value_name = "WHERE",
        value_delimiter = ',',
        ignore_case = true,
        help_heading = "Output"
    )]
    pub graph: Vec<Graph>,

    #[command(flatten)]
    pub sampling: SamplingFlags,

    #[command(flatten)]
    pub job: JobFlags,

    #[command(flatten)]
    pub memory: MemoryFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Sampling")]
pub struct SamplingFlags {
    /// A first look: 0.2 s for each size, and a shorter window where that changes nothing
    #[arg(long, conflicts_with = "iterations")]
    pub quick: bool,

    /// Sample each size until its 95% interval is within this much of the value, such as 1%
    #[arg(long, value_name = "PERCENT", value_parser = flag_values::percentage, conflicts_with = "iterations")]
    pub precision: Option<f64>,

    /// Stop sampling a size after this long, such as 500ms [default with --precision: 2s]
    #[arg(long, value_name = "TIME", value_parser = flag_values::seconds)]
    pub time_per_size: Option<f64>,

    /// Time every iteration and add percentiles; attach a list, as in -z50,99.9
    #[arg(short = 'z', long, value_name = "LIST", num_args = 0..=1, require_equals = true,
          default_missing_value = "50,90,99", value_parser = flag_values::percentiles)]
    pub tail_lat: Option<flag_values::Percentiles>,

    /// Also measure one byte below and above each size, to find protocol switches
    #[arg(long, alias = "neighbors")]
    pub neighbours: bool,
}

pub fn count_parser() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=LARGEST_COUNT)
}

#[derive(Clone, Copy, ValueEnum)]
pub enum TypeChoice {
    #[value(name = "mpi_char")]
    Char,
    #[value(name = "mpi_int")]
    Int,
    #[value(name = "mpi_float")]
    Float,
    All,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Graph {
    Tty,
    Png,
    #[value(hide = true)]
    Pdf,
}
