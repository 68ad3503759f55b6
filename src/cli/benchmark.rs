//! The flags of a benchmark.

use super::job::{JobFlags, MemoryFlags};
use super::sizes::Sizes;
use super::{Request, Task, flags, values};
use crate::bench::Benchmark;
use crate::failure::Result;
use crate::plan::Plan;
use crate::results::{Buffers, DEFAULT_WINDOW, Settings};
use clap::builder::RangedU64ValueParser;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, value_parser};

const MOST_ITERATIONS: u64 = 1_000_000_000_000;
const QUICK_PRECISION: f64 = 0.01;
const QUICK_SECONDS: f64 = 0.2;
const PRECISE_SECONDS: f64 = 2.0;
const LARGEST_WINDOW: u64 = 1 << 20;

/// Flags that only some benchmarks take, by their letter in `Benchmark::flags`.
const OPTIONAL_FLAGS: &[(char, &str)] = &[
    ('W', "window_size"),
    ('b', "buffer_num"),
    ('<', "reverse"),
    ('=', "sends_first"),
    ('=', "split"),
];

#[derive(Args)]
struct Flags {
    /// Sizes in bytes, with K, M or G: MAX, MIN:MAX, MIN:MAX:FACTOR or a list
    #[arg(short, long, value_name = "SIZES", default_value = "1:4M", value_parser = Sizes::parse)]
    message_size: Sizes,

    /// Timed iterations for every size
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u64).range(1..=MOST_ITERATIONS))]
    iterations: Option<u64>,

    /// Untimed iterations before them
    #[arg(short = 'x', long, value_name = "N", value_parser = value_parser!(u64).range(..=MOST_ITERATIONS))]
    warmup: Option<u64>,

    /// Messages in flight
    #[arg(short = 'W', long, value_name = "N", default_value_t = DEFAULT_WINDOW, value_parser = window_parser())]
    window_size: usize,

    /// One buffer for the whole window, or one for each message
    #[arg(short, long, value_name = "HOW", default_value = "single", ignore_case = true)]
    buffer_num: Buffers,

    /// Send every message again with contents of its own, and check every byte
    #[arg(short = 'c', long)]
    validation: bool,

    /// Do not check even the last message, for a library that moves no data on purpose
    #[arg(long, conflicts_with = "validation")]
    skip_data_check: bool,

    /// Make rank 1 the sending side
    #[arg(long)]
    reverse: bool,

    /// Post sends before receives, which keeps replies from queueing behind data
    #[arg(long)]
    sends_first: bool,

    /// Add a column for each direction; implies --sends-first
    #[arg(long)]
    split: bool,

    #[command(flatten)]
    sampling: SamplingFlags,

    #[command(flatten)]
    job: JobFlags,

    #[command(flatten)]
    memory: MemoryFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Sampling")]
struct SamplingFlags {
    /// A first look: 0.2 s for each size, and a shorter window where that changes nothing
    #[arg(long, conflicts_with = "iterations")]
    quick: bool,

    /// Sample each size until its 95% interval is within this much of the value, such as 1%
    #[arg(long, value_name = "PERCENT", value_parser = values::percentage, conflicts_with = "iterations")]
    precision: Option<f64>,

    /// Stop sampling a size after this long, such as 500ms [default with --precision: 2s]
    #[arg(long, value_name = "TIME", value_parser = values::seconds)]
    time_per_size: Option<f64>,

    /// Time every iteration and add percentiles; attach a list, as in -z50,99.9
    #[arg(short = 'z', long, value_name = "LIST", num_args = 0..=1, require_equals = true,
          default_missing_value = "50,90,99", value_parser = values::percentiles)]
    tail_lat: Option<values::Percentiles>,

    /// Also measure one byte below and above each size, to find protocol switches
    #[arg(long, alias = "neighbors")]
    neighbours: bool,
}

fn window_parser() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=LARGEST_WINDOW)
}

fn foreign_flags(benchmark: &Benchmark) -> impl Iterator<Item = (char, &'static str)> {
    OPTIONAL_FLAGS.iter().copied().filter(|(letter, _)| !benchmark.takes(*letter))
}

pub fn command(benchmark: &'static Benchmark) -> Command {
    let name = benchmark.name;
    let command = Flags::augment_args(Command::new(name))
        .about(benchmark.summary)
        .mut_args(|arg| {
            let takes_value = arg.get_action().takes_values();
            arg.allow_negative_numbers(takes_value)
        })
        .after_help(format!(
            "Examples:\n  mpirun -np 2 linkgauge {name}\n  \
             mpirun -np 2 linkgauge {name} -m 1K:1M --output {name}.json\n  \
             mpirun -np 2 linkgauge {name} D D"
        ));
    foreign_flags(benchmark)
        .fold(command, |command, (_, id)| command.mut_arg(id, |arg| arg.hide(true)))
}

pub fn request(benchmark: &'static Benchmark, matches: &ArgMatches) -> Result<Request> {
    for (letter, id) in foreign_flags(benchmark) {
        if matches.value_source(id) == Some(ValueSource::CommandLine) {
            let flag = if letter.is_alphabetic() {
                format!("-{letter}")
            } else {
                format!("--{}", id.replace('_', "-"))
            };
            fail!("{flag} does not apply to {}; leave it out", benchmark.name);
        }
    }
    let flags: Flags = flags(matches);
    let sampling = flags.sampling;
    let settings = Settings {
        iterations: flags.iterations,
        warmup: flags.warmup,
        window: benchmark.takes('W').then_some(flags.window_size),
        buffers: benchmark.takes('b').then_some(flags.buffer_num),
        precision: sampling.precision.or(sampling.quick.then_some(QUICK_PRECISION)),
        time_per_size: sampling
            .time_per_size
            .or(sampling.precision.map(|_| PRECISE_SECONDS))
            .or(sampling.quick.then_some(QUICK_SECONDS)),
        quick: sampling.quick,
        validation: flags.validation,
        skip_data_check: flags.skip_data_check,
        reverse: flags.reverse,
        sends_first: flags.sends_first || flags.split,
        percentiles: sampling.tail_lat.map(|list| list.0).unwrap_or_default(),
        ..flags.memory.settings()?
    };
    let sizes = flags.message_size;
    let sizes = if sampling.neighbours { sizes.with_neighbours() } else { sizes };
    let plan = Plan { benchmark, sizes: sizes.0, settings };
    let mut options = flags.job.options();
    options.style.split = flags.split;
    Ok(Request::Measure(Task::Benchmark(vec![plan]), options))
}
