//! The flags of a benchmark.

use super::job::{JobFlags, MemoryFlags};
use super::sizes::Sizes;
use super::{Request, Task, flags};
use crate::bench::Benchmark;
use crate::failure::Result;
use crate::plan::Plan;
use crate::results::{Buffers, Settings};
use clap::builder::RangedU64ValueParser;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, value_parser};

const MOST_ITERATIONS: u64 = 1_000_000_000_000;
const LARGEST_WINDOW: u64 = 1 << 20;

/// Flags that only some benchmarks take, by their letter in `Benchmark::flags`.
const OPTIONAL_FLAGS: [(char, &str); 2] = [('W', "window_size"), ('b', "buffer_num")];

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
    #[arg(short = 'W', long, value_name = "N", default_value_t = 64, value_parser = window_parser())]
    window_size: usize,

    /// One buffer for the whole window, or one for each message
    #[arg(short, long, value_name = "HOW", default_value = "single", ignore_case = true)]
    buffer_num: Buffers,

    #[command(flatten)]
    job: JobFlags,

    #[command(flatten)]
    memory: MemoryFlags,
}

fn window_parser() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=LARGEST_WINDOW)
}

fn foreign_flags(benchmark: &Benchmark) -> impl Iterator<Item = (char, &'static str)> {
    OPTIONAL_FLAGS.into_iter().filter(|(letter, _)| !benchmark.takes(*letter))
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
            fail!("-{letter} does not apply to {}; leave it out", benchmark.name);
        }
    }
    let flags: Flags = flags(matches);
    let settings = Settings {
        iterations: flags.iterations,
        warmup: flags.warmup,
        window: benchmark.takes('W').then_some(flags.window_size),
        buffers: benchmark.takes('b').then_some(flags.buffer_num),
        ..flags.memory.settings()?
    };
    let plan = Plan { benchmark, sizes: flags.message_size.0, settings };
    Ok(Request::Measure(Task::Benchmark(vec![plan]), flags.job.options()))
}
