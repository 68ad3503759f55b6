//! The command line, turned into a checked request.

mod benchmark;
mod job;
mod offline;
mod sizes;
mod spelling;
mod usage;
mod values;

pub use offline::*;

use crate::bench::{self, Benchmark};
use crate::failure::{Failure, Result};
use crate::plan::{JobOptions, Plan};
use clap::{Arg, ArgAction, ArgMatches, Command, Subcommand, error::ErrorKind};
use std::ffi::OsString;

/// What the command line asks for.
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
pub enum Task {
    Benchmark(Vec<Plan>),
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
    Offline::augment_subcommands(Command::new("linkgauge"))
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
        None => Ok(Request::Offline(flags(all))),
    }
}

fn flags<T: clap::FromArgMatches>(matches: &ArgMatches) -> T {
    T::from_arg_matches(matches).expect("the command was built from these flags")
}
