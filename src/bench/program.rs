//! From a command line to an exit status.

use crate::flags::identity::{Identity, OsuMode};
use crate::flags::{help, request, spelling, usage};
use crate::output::exporters::OF_TABLES;
use crate::task;
use clap::error::ErrorKind;
use clap::{ArgMatches, Command};
use host::probe::launcher::is_first_process;
use record::catalog::Benchmark;
use record::failure::{Failure, Result, Status};
use record::files;
use std::ffi::OsString;
use std::process::ExitCode;

/// What a command line asks for.
pub enum Request {
    /// Text for stdout, once for a job.
    Print(String),
    /// The version, after this text.
    Version(String),
    /// It needs the MPI library.
    Run(Box<dyn FnOnce() -> Status>),
    /// It needs none, and is no part of a job. Each task of one may have files of its own.
    RunAlone(Box<dyn FnOnce() -> Result<Status>>),
}

/// A benchmark as a program of its own.
pub fn main(name: &str) -> ExitCode {
    let arguments = Vec::from_iter(std::env::args_os());
    let request = Identity::new(Some(name), &arguments).and_then(|identity| match identity {
        Identity::Benchmark(benchmark, mode) => of_benchmark(benchmark, mode, arguments),
        _ => unreachable!("it has a benchmark's name"),
    });
    (run(request) as u8).into()
}

pub fn command(benchmark: &'static Benchmark, mode: OsuMode) -> Command {
    let name = format!("{}{}", if mode.osu { "osu_" } else { "" }, benchmark.name);
    help::finished(request::command(benchmark, &name).name(name))
}

pub fn of_benchmark(
    benchmark: &'static Benchmark,
    mode: OsuMode,
    arguments: Vec<OsString>,
) -> Result<Request> {
    let is_short = arguments.iter().any(|word| word == "-v");
    // Under OSU's names, -h has every flag and -v is the title alone, as in OSU.
    let brief = |own| if mode.osu { own } else { help::brief(own, help::BRIEF_OF_BENCHMARKS) };
    let measure = |matches: &ArgMatches| measuring(benchmark, mode, matches);
    let title = || format!("# {} v7.4\n", benchmark.osu7_title().replace("{}", ""));
    Ok(match parse(&mut command(benchmark, mode), brief, arguments, measure)? {
        Request::Version(_) if mode.osu && is_short => Request::Print(title()),
        Request::Version(_) if mode.osu => Request::Version(title()),
        other => other,
    })
}

pub fn measuring(
    benchmark: &'static Benchmark,
    mode: OsuMode,
    matches: &ArgMatches,
) -> Result<Request> {
    Ok(Request::Run(task::job(request::tables(benchmark, mode, matches)?, OF_TABLES)))
}

/// `brief` makes of the command what -h shows.
pub fn parse(
    command: &mut Command,
    brief: impl FnOnce(Command) -> Command,
    arguments: Vec<OsString>,
    request: impl FnOnce(&ArgMatches) -> Result<Request>,
) -> Result<Request> {
    let name = command.get_name().to_owned();
    let (chosen, help) = match arguments.get(1).and_then(|word| command.find_subcommand(word)) {
        Some(chosen) => (chosen, format!("{name} {} --help", chosen.get_name())),
        None => (&*command, format!("{name} --help")),
    };
    let arguments = spelling::for_clap(chosen, arguments);
    let is_brief = arguments.iter().any(|word| word == "-h");
    let for_brief_help = is_brief.then(|| command.clone());
    let error = match command.try_get_matches_from_mut(&arguments) {
        Ok(matches) => return request(&matches),
        Err(error) => error,
    };
    match error.kind() {
        ErrorKind::DisplayHelp => {
            let brief =
                for_brief_help.and_then(|own| brief(own).try_get_matches_from(&arguments).err());
            Ok(Request::Print(brief.unwrap_or(error).to_string()))
        }
        ErrorKind::DisplayVersion => Ok(Request::Version(String::new())),
        _ => Err(Failure::new(usage::one_line(&error, &help))),
    }
}

pub fn run(request: Result<Request>) -> Status {
    let text = match request {
        Ok(Request::Run(work)) => return work(),
        Ok(Request::RunAlone(work)) => return reported(work()),
        Ok(Request::Print(text)) => Ok(with_srun_plugin(text)),
        Ok(Request::Version(title)) => Ok(title + &version()),
        Err(failure) => Err(failure),
    };
    let print = |text: Result<String>| match is_first_process() {
        true => reported(text.and_then(|own| files::print(&own)).map(|()| Status::Measured)),
        false => Status::Measured,
    };
    #[cfg(feature = "mpi")]
    if task::has_company() {
        return match text {
            Err(failure) => task::join(Err(failure)),
            text => match (print(text), task::join(Ok(()))) {
                (_, Status::Failed) => Status::Failed,
                (status, _) => status,
            },
        };
    }
    print(text)
}

pub fn reported(outcome: Result<Status>) -> Status {
    outcome.inspect_err(Failure::print).unwrap_or(Status::Failed)
}

/// So that the examples in the help run as they are printed.
fn with_srun_plugin(help: String) -> String {
    #[cfg(feature = "mpi")]
    let help = help.replace("--mpi=pmix", &format!("--mpi={}", comm::mpi::library::srun_plugin()));
    help
}

pub fn version() -> String {
    #[cfg(feature = "mpi")]
    let library = {
        use comm::mpi::library::{PICKED, version};
        version() + &PICKED.get().map(|own| format!("\nPicked: {own}")).unwrap_or_default()
    };
    #[cfg(not(feature = "mpi"))]
    let library = "none";
    format!("linkgauge {}\nMPI library: {library}\n", env!("CARGO_PKG_VERSION"))
}
