//! Which command a command line names.

use crate::hello::Hello;
use crate::{help, install_osu, manuals};
use bench::flags::identity::{Identity, OsuMode};
use bench::flags::job::Options;
use bench::flags::{help::finished, request};
use bench::program::{self, Request};
use bench::task::job;
use clap::{ArgMatches, Command, FromArgMatches, Subcommand};
use fabric::{diagnose, load, node, scan, watch};
use host::probe::launcher::{self, Launcher};
use pair::{check, layouts, sweep, tune, verify};
use record::catalog::{self, Benchmark};
use record::failure::{Result, Status};
use report::convert;
use report::views::show;
use saved::{compare, history};
use std::ffi::OsString;
use std::path::PathBuf;

/// The commands of `linkgauge`, other than the benchmarks.
#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is one command in a process")]
enum Verb {
    /// Check the health of a pair on one screen, with a verdict
    Check(check::flags::CheckFlags),
    /// Measure every pair of hosts, and name the bad ones
    Scan(scan::flags::ScanFlags),
    /// Join saved scans, checks and logs of pairs into one verdict, without MPI
    Diagnose(diagnose::flags::DiagnoseFlags),
    /// Stream between all hosts for a long time, and name each drop
    Watch(watch::flags::WatchFlags),
    /// Measure latency and bandwidth while other hosts congest the network
    Load(load::flags::LoadFlags),
    /// Try many settings in one launch, and name the fastest
    Sweep(sweep::flags::SweepFlags),
    /// Try the MPI library's settings through your launcher, and name those that gain
    Tune(tune::flags::TuneFlags),
    /// One launch of tune
    #[command(hide = true)]
    TuneTrial(tune::flags::TrialFlags),
    /// Time the ways to send non-contiguous data, and name the fastest
    Layouts(layouts::flags::LayoutsFlags),
    /// Test with random cases that MPI moves non-contiguous data correctly
    Verify(verify::flags::VerifyFlags),
    /// Check this host's ports and GPUs, without MPI; exit status 3 if one is bad
    Node(node::flags::NodeFlags),
    /// Name every benchmark
    List,
    /// Say whether results got worse; exit status 3 if so, and 2 if they may have
    Compare(compare::flags::CompareFlags),
    /// Name the dates at which results changed; exit status 3 if they are worse now
    History(history::flags::HistoryFlags),
    /// Draw results as one HTML page, or as SVG
    Report(report::command::ReportFlags),
    /// Turn results and logs into JSON, CSV, metrics, text or JUnit
    Convert(convert::ConvertFlags),
    /// Lay out OSU's tree of osu_* programs
    InstallOsu(install_osu::InstallFlags),
    /// Write man pages and shell completions below PREFIX/share
    #[command(after_help = "Example:\n  linkgauge install-docs ~/.local")]
    InstallDocs { prefix: PathBuf },
    /// The work of a script of scripts/slurm
    #[command(hide = true)]
    Batch {
        #[arg(last = true)]
        words: Vec<String>,
    },
    /// Start MPI and count the ranks
    #[command(hide = true)]
    Hello,
}

const EXAMPLES: &str = "Examples:
  mpirun -np 2 linkgauge bw --quick --format wide
  mpirun -np 2 linkgauge check
  srun --mpi=pmix -N 8 linkgauge scan
  linkgauge compare before/ after/";

pub fn command() -> Command {
    let benchmarks = catalog::ALL.iter().enumerate().map(|(index, benchmark)| {
        request::command(benchmark, &format!("linkgauge {}", benchmark.name))
            .hide(index >= catalog::core().len())
    });
    let all = Verb::augment_subcommands(Command::new("linkgauge").subcommands(benchmarks));
    let about = "MPI point-to-point benchmarks that say whether to believe the number";
    finished(
        help::by_question(all, false).about(about).after_help(EXAMPLES).subcommand_required(true),
    )
}

/// The four installed programs, with every benchmark in view.
fn programs() -> Vec<Command> {
    let reveal = |command: Command| {
        if catalog::find(command.get_name()).is_some() { command.hide(false) } else { command }
    };
    let core = catalog::core().iter().map(|own| program::command(own, OsuMode::default()));
    core.chain([command().mut_subcommands(reveal)]).collect()
}

/// The archive's back ends are not `WHOLE`: they leave out the commands that need no MPI.
pub fn parse<const WHOLE: bool>(arguments: Vec<OsString>) -> Result<Request> {
    match Identity::new(None, &arguments)? {
        Identity::Benchmark(benchmark, mode) => program::of_benchmark(benchmark, mode, arguments),
        Identity::Linkgauge => {
            program::parse(&mut command(), help::brief, arguments, request::<WHOLE>)
        }
        Identity::OsuHello => {
            let mut command =
                finished(Command::new("osu_hello").about("Start MPI and count the ranks"));
            program::parse(&mut command, |own| own, arguments, |_| Ok(hello(true)))
        }
    }
}

fn hello(osu: bool) -> Request {
    Request::Run(job((Hello { osu }, Options::default()), show))
}

pub fn request<const WHOLE: bool>(matches: &ArgMatches) -> Result<Request> {
    let (name, inner) = matches.subcommand().expect("clap requires a command");
    if let Some(benchmark) = catalog::find(name) {
        return program::measuring(benchmark, OsuMode::default(), inner);
    }
    Ok(match Verb::from_arg_matches(matches).expect("the command was built from these flags") {
        Verb::Check(flags) if Launcher::detect().is_some_and(|own| own.size > Some(2)) => {
            Request::Run(job(scan::flags::of_check(flags.request()?)?, show))
        }
        Verb::Check(flags) => Request::Run(job(flags.request()?, show)),
        Verb::Scan(flags) => Request::Run(job(flags.request()?, show)),
        Verb::Watch(flags) => Request::Run(job(flags.request()?, show)),
        Verb::Load(flags) => Request::Run(job(flags.request()?, show)),
        Verb::Layouts(flags) => Request::Run(job(flags.request()?, show)),
        Verb::Verify(flags) => Request::Run(job(flags.request()?, show)),
        Verb::Sweep(flags) => Request::Run(job(flags.request()?, show)),
        Verb::TuneTrial(flags) => Request::Run(job(flags.request()?, show)),
        Verb::Hello => hello(false),
        Verb::List => Request::Print(list()),
        #[cfg(feature = "mpi")]
        Verb::Batch { words } => Request::Run(Box::new(move || crate::batch::run(&words))),
        #[cfg(not(feature = "mpi"))]
        Verb::Batch { .. } => hello(false),
        verb if WHOLE => Request::RunAlone(Box::new(|| alone(verb))),
        _ => unreachable!("the front runs the others itself"),
    })
}

fn alone(verb: Verb) -> Result<Status> {
    match verb {
        Verb::Node(flags) => return node::command::run(&flags),
        Verb::Diagnose(flags) => return diagnose::command::run(&flags),
        Verb::Compare(flags) => return compare::command::run(&flags),
        Verb::History(flags) => return history::command::run(&flags),
        // Under a launcher it is refused, and once is enough.
        Verb::Tune(_) if !launcher::is_first_process() => {}
        Verb::Tune(flags) => return tune::command::run(&flags),
        Verb::Convert(flags) => convert::run(&flags)?,
        Verb::Report(flags) => report::command::run(&flags)?,
        Verb::InstallDocs { prefix } => manuals::install(&prefix, programs())?,
        Verb::InstallOsu(flags) => install_osu::run(&flags)?,
        _ => unreachable!("it needs MPI"),
    }
    Ok(Status::Measured)
}

fn list() -> String {
    let line = |own: &Benchmark| format!("{:<21}{}\n", own.name, own.summary);
    catalog::ALL.iter().map(line).collect::<String>()
        + "hello                Start MPI and count the ranks\n"
}
