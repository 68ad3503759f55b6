//! The command line, turned into a checked request.

mod benchmark;
mod check;
mod job;
mod offline;
mod sizes;
mod spelling;
mod usage;
mod values;

pub use offline::*;

use crate::analysis::health::PassMarks;
use crate::bench::{self, Benchmark};
use crate::failure::{Failure, Result};
use crate::plan::{JobOptions, Plan};
use crate::results::Settings;
use clap::{Arg, ArgAction, ArgMatches, Command, Subcommand, error::ErrorKind};
use std::ffi::OsString;

/// What the command line asks for.
#[allow(clippy::large_enum_variant, reason = "there is one request in a process")]
pub enum Request {
    /// Text for stdout, once per job.
    Help(String),
    Version,
    Offline(Offline),
    Measure(Task, JobOptions),
}

/// Work for an MPI job. Every rank must hold the same task.
#[derive(serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(clippy::large_enum_variant, reason = "there is one task in a process")]
pub enum Task {
    Benchmark(Vec<Plan>),
    Check { settings: Settings, marks: PassMarks },
}

/// The commands of `linkgauge`, other than the benchmarks.
#[derive(Subcommand)]
enum Verb {
    /// Check the health of a pair on one screen, with a verdict
    Check(check::CheckFlags),
    #[command(flatten)]
    Offline(Offline),
}

pub fn parse(benchmark: Option<&str>, arguments: Vec<OsString>) -> Result<Request> {
    let fixed = benchmark.and_then(bench::find);
    let command = fixed.map_or_else(linkgauge, benchmark::command);
    let help_command = help_command(&command, &arguments);
    let version = Arg::new("version")
        .short('v')
        .long("version")
        .action(ArgAction::Version)
        .global(true)
        .help_heading("About")
        .help("Print the version and the MPI library");
    let help = Arg::new("help")
        .short('h')
        .long("help")
        .action(ArgAction::HelpShort)
        .global(true)
        .help_heading("About")
        .help("Print this help");
    let command = command
        .version(env!("CARGO_PKG_VERSION"))
        .propagate_version(true)
        .disable_version_flag(true)
        .disable_help_flag(true)
        .args([help, version])
        .args_override_self(true)
        .infer_long_args(true)
        .max_term_width(100);
    match command.try_get_matches_from(spelling::for_clap(arguments)) {
        Ok(matches) => request(fixed, &matches),
        Err(error) => match error.kind() {
            ErrorKind::DisplayHelp => Ok(Request::Help(error.to_string())),
            ErrorKind::DisplayVersion => Ok(Request::Version),
            _ => Err(Failure::new(usage::one_line(&error, &help_command))),
        },
    }
}

fn linkgauge() -> Command {
    Verb::augment_subcommands(Command::new("linkgauge"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .subcommand_required(true)
        .subcommands(bench::ALL.iter().map(benchmark::command))
}

fn help_command(command: &Command, arguments: &[OsString]) -> String {
    match arguments.get(1).and_then(|name| command.find_subcommand(name)) {
        Some(subcommand) => format!("{} {} --help", command.get_name(), subcommand.get_name()),
        None => format!("{} --help", command.get_name()),
    }
}

fn request(fixed: Option<&'static Benchmark>, matches: &ArgMatches) -> Result<Request> {
    if let Some(benchmark) = fixed {
        return benchmark::request(benchmark, matches);
    }
    let all = matches;
    let (name, matches) = all.subcommand().expect("clap requires a command");
    match bench::find(name) {
        Some(benchmark) => benchmark::request(benchmark, matches),
        None => match flags(all) {
            Verb::Check(flags) => flags.request(),
            Verb::Offline(command) => Ok(Request::Offline(command)),
        },
    }
}

fn flags<T: clap::FromArgMatches>(matches: &ArgMatches) -> T {
    T::from_arg_matches(matches).expect("the command was built from these flags")
}
