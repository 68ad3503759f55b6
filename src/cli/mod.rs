//! The command line, turned into a checked request.

mod benchmark;
mod benchmark_flags;
mod check;
mod fabric;
mod help;
mod identity;
mod job;
mod keywords;
mod load;
mod node;
mod noncontiguous;
mod offline;
mod scan;
mod sizes;
mod spelling;
mod sweep;
#[cfg(test)]
mod tests;
mod tune;
mod usage;
mod values;
mod watch;

pub use identity::HOST_ONLY_COPY;
pub use job::{Options, OutputOptions};
pub use node::{NodeFlags, NodeFormat};
pub use offline::*;
pub use tune::{TuneFlags, TuneFormat};

use crate::analysis::pass_marks::PassMarks;
use crate::failure::{Failure, Result};
use crate::plan::{LoadPlan, MemoryPlan, Plan, ScanPlan, TrialPlan, VerifyPlan, WatchPlan};
use crate::results::Derived;
use crate::{catalog, files};
use clap::{Arg, ArgAction, ArgMatches, Command, Subcommand, error::ErrorKind};
use identity::{Identity, OsuMode};
use std::ffi::OsString;
use std::path::PathBuf;

/// What the command line asks for.
#[allow(clippy::large_enum_variant, reason = "there is one request in a process")]
pub enum Request {
    /// Text for stdout, once per job.
    Print(String),
    /// The version, after this text.
    Version(String),
    Offline(Offline),
    Tune(TuneFlags),
    Measure(Task, Options),
}

/// Work for an MPI job. Every rank must hold the same task.
#[derive(serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(clippy::large_enum_variant, reason = "there is one task in a process")]
pub enum Task {
    Benchmark(Vec<Plan>),
    Hello { osu: bool },
    Check { memory: MemoryPlan, marks: PassMarks },
    Scan(ScanPlan),
    Watch(WatchPlan),
    Load(LoadPlan),
    Layouts(Vec<Plan>),
    Verify(VerifyPlan),
    Trial(TrialPlan),
    Sweep { plans: Vec<Plan>, seed: Option<u64> },
}

impl Task {
    pub fn memories(&mut self) -> Vec<&mut MemoryPlan> {
        match self {
            Self::Benchmark(plans) | Self::Layouts(plans) | Self::Sweep { plans, .. } => {
                plans.iter_mut().map(|plan| &mut plan.memory).collect()
            }
            Self::Check { memory, .. }
            | Self::Scan(ScanPlan { memory, .. })
            | Self::Watch(WatchPlan { memory, .. })
            | Self::Load(LoadPlan { memory, .. })
            | Self::Trial(TrialPlan { memory, .. })
            | Self::Verify(VerifyPlan { memory, .. }) => vec![memory],
            Self::Hello { .. } => Vec::new(),
        }
    }

    /// `--skip-dead` may name the file of `--output`, since the new scan takes its dead pairs over.
    pub fn check_files(&self, output: &OutputOptions) -> Result<()> {
        let index_file = |plan: &Plan| match &plan.parameters.derived {
            Some(Derived::Indexed { file, .. }) => Some(PathBuf::from(file)),
            _ => None,
        };
        let (input, outputs) = match self {
            Self::Benchmark(plans) => (plans.iter().find_map(index_file), vec![&output.picture]),
            Self::Scan(plan) => (plan.topology.clone(), vec![]),
            Self::Watch(plan) => (plan.fabric.topology.clone(), vec![&plan.series, &plan.metrics]),
            Self::Load(plan) => (plan.fabric.topology.clone(), vec![]),
            _ => (None, vec![]),
        };
        files::check_apart([&output.file].into_iter().chain(outputs).flatten(), &input)
    }
}

/// The commands of `linkgauge`, other than the benchmarks.
#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is one command in a process")]
enum Verb {
    /// Check the health of a pair on one screen, with a verdict
    Check(check::CheckFlags),
    /// Measure every pair of hosts, and name the bad ones
    Scan(scan::ScanFlags),
    /// Stream between all hosts for a long time, and name each drop
    Watch(watch::WatchFlags),
    /// Measure latency and bandwidth while other hosts congest the network
    Load(load::LoadFlags),
    /// Try many settings in one launch, and name the fastest
    Sweep(sweep::SweepFlags),
    /// Try the MPI library's settings through your launcher, and name those that gain
    Tune(TuneFlags),
    /// One launch of tune
    #[command(hide = true)]
    TuneTrial(tune::TrialFlags),
    /// Time the ways to send non-contiguous data, and name the fastest
    Layouts(noncontiguous::LayoutsFlags),
    /// Test with random cases that MPI moves non-contiguous data correctly
    Verify(noncontiguous::VerifyFlags),
    #[command(flatten)]
    Offline(Offline),
    /// Start MPI and count the ranks
    #[command(hide = true)]
    Hello,
}

const EXAMPLES: &str = "Examples:
  mpirun -np 2 linkgauge bw --quick --format wide
  mpirun -np 2 linkgauge check
  srun --mpi=pmix -N 8 linkgauge scan
  linkgauge compare before/ after/";

pub fn parse(benchmark: Option<&str>, arguments: Vec<OsString>) -> Result<Request> {
    let identity = Identity::new(benchmark, &arguments)?;
    parse_with(&mut command_for(identity), identity, arguments)
}

fn parse_with(
    command: &mut Command,
    identity: Identity,
    arguments: Vec<OsString>,
) -> Result<Request> {
    let name = command.get_name().to_owned();
    let (chosen, help) = match arguments.get(1).and_then(|word| command.find_subcommand(word)) {
        Some(chosen) => (chosen, format!("{name} {} --help", chosen.get_name())),
        None => (&*command, format!("{name} --help")),
    };
    let arguments = spelling::for_clap(chosen, arguments);
    match command.try_get_matches_from_mut(&arguments) {
        Ok(matches) => request(identity, &matches),
        Err(error) => match error.kind() {
            ErrorKind::DisplayHelp => {
                // Under OSU's names, -h has every flag, as OSU's does.
                let is_brief =
                    arguments.iter().any(|word| word == "-h") && !name.starts_with("osu_");
                let brief =
                    || help::brief(command_for(identity)).try_get_matches_from(&arguments).err();
                Ok(Request::Print(is_brief.then(brief).flatten().unwrap_or(error).to_string()))
            }
            ErrorKind::DisplayVersion => Ok(version(identity, &arguments)),
            _ => Err(Failure::new(usage::one_line(&error, &help))),
        },
    }
}

/// The four installed programs, with every benchmark in view.
pub fn programs() -> Vec<Command> {
    let reveal = |command: Command| {
        if catalog::find(command.get_name()).is_some() { command.hide(false) } else { command }
    };
    let core = catalog::core()
        .iter()
        .map(|benchmark| command_for(Identity::Benchmark(benchmark, OsuMode::default())));
    core.chain([command_for(Identity::Linkgauge).mut_subcommands(reveal)]).collect()
}

fn command_for(identity: Identity) -> Command {
    let command = match identity {
        Identity::Benchmark(benchmark, OsuMode { osu: true, .. }) => {
            let name = format!("osu_{}", benchmark.name);
            benchmark::command(benchmark, &name).name(name)
        }
        Identity::Benchmark(benchmark, _) => benchmark::command(benchmark, benchmark.name),
        Identity::OsuHello => Command::new("osu_hello").about("Start MPI and count the ranks"),
        Identity::Linkgauge => {
            let benchmarks = catalog::ALL.iter().enumerate().map(|(index, benchmark)| {
                benchmark::command(benchmark, &format!("linkgauge {}", benchmark.name))
                    .hide(index >= catalog::core().len())
            });
            help::by_question(
                Verb::augment_subcommands(Command::new("linkgauge").subcommands(benchmarks)),
                false,
            )
            .about(env!("CARGO_PKG_DESCRIPTION"))
            .after_help(EXAMPLES)
            .subcommand_required(true)
        }
    };
    let about = |name: &'static str, letter, action, help: &'static str| {
        Arg::new(name)
            .short(letter)
            .long(name)
            .action(action)
            .global(true)
            .help_heading("About")
            .help(help)
    };
    help::common_first(command)
        .version(env!("CARGO_PKG_VERSION"))
        .propagate_version(true)
        .disable_version_flag(true)
        .disable_help_flag(true)
        .arg(about(
            "help",
            'h',
            ArgAction::HelpShort,
            "Print the common flags with -h, and all with --help",
        ))
        .arg(about("version", 'v', ArgAction::Version, "Print the version and the MPI library"))
        .args_override_self(true)
        .infer_long_args(true)
        .max_term_width(100)
}

/// Under OSU's names `-v` is OSU's title alone, and `--version` adds what the program really is.
fn version(identity: Identity, arguments: &[OsString]) -> Request {
    let Identity::Benchmark(benchmark, OsuMode { osu: true, .. }) = identity else {
        return Request::Version(String::new());
    };
    let title = format!("# {} v7.4\n", benchmark.osu7_title().replace("{}", ""));
    if arguments.iter().any(|word| word == "-v") {
        Request::Print(title)
    } else {
        Request::Version(title)
    }
}

fn request(identity: Identity, matches: &ArgMatches) -> Result<Request> {
    let hello = |osu| Ok(Request::Measure(Task::Hello { osu }, Options::default()));
    let (name, inner) = match identity {
        Identity::Benchmark(benchmark, mode) => {
            return benchmark::request(benchmark, mode, matches);
        }
        Identity::OsuHello => return hello(true),
        Identity::Linkgauge => matches.subcommand().expect("clap requires a command"),
    };
    if let Some(benchmark) = catalog::find(name) {
        return benchmark::request(benchmark, OsuMode::default(), inner);
    }
    match flags(matches) {
        Verb::Check(flags) => flags.request(),
        Verb::Scan(flags) => flags.request(),
        Verb::Watch(flags) => flags.request(),
        Verb::Load(flags) => flags.request(),
        Verb::Layouts(flags) => flags.request(),
        Verb::Verify(flags) => flags.request(),
        Verb::Sweep(flags) => flags.request(),
        Verb::Tune(flags) => Ok(Request::Tune(flags)),
        Verb::TuneTrial(flags) => flags.request(),
        Verb::Offline(command) => Ok(Request::Offline(command)),
        Verb::Hello => hello(false),
    }
}

fn flags<T: clap::FromArgMatches>(matches: &ArgMatches) -> T {
    T::from_arg_matches(matches).expect("the command was built from these flags")
}
