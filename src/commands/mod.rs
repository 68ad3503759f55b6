//! What each command does, from its request to its exit status.

#[cfg(not(feature = "mpi"))]
mod hand_over;
mod install_osu;
#[cfg(feature = "mpi")]
mod jobs;
mod manuals;
mod node;
#[cfg(feature = "mpi")]
mod output;
mod progress;
mod saved;
mod tune;

use crate::cli::{Offline, Request};
use crate::failure::{Failure, Result, Status};
use crate::probe::launcher::is_first_process;
use crate::probe::{network, terminal};
use crate::{catalog, files, render};
use std::path::Path;

pub fn run(request: Result<Request>) -> Status {
    // Work on files is no part of an MPI job: each task of one may have files of its own.
    let is_on_files =
        |command: &Offline| !matches!(command, Offline::List | Offline::SlurmFunctions);
    if matches!(&request, Ok(Request::Offline(command)) if is_on_files(command)) {
        return reported(request.and_then(alone));
    }
    with_mpi(request)
}

#[cfg(feature = "mpi")]
fn with_mpi(request: Result<Request>) -> Status {
    let status = match request {
        Ok(Request::Measure(task, options)) => return jobs::measure(task, options),
        Ok(Request::Offline(Offline::SlurmFunctions)) => return reported(request.and_then(alone)),
        Err(failure) if jobs::has_company() => return jobs::join(Err(failure)),
        other => once_per_job(other),
    };
    if jobs::has_company() && jobs::join(Ok(())) == Status::Failed {
        Status::Failed
    } else {
        status
    }
}

#[cfg(not(feature = "mpi"))]
fn with_mpi(request: Result<Request>) -> Status {
    use std::ops::ControlFlow::{Break, Continue};
    match hand_over::to_back_end(request) {
        Continue(request) => once_per_job(request),
        Break(status) => status,
    }
}

fn once_per_job(request: Result<Request>) -> Status {
    if is_first_process() { reported(request.and_then(alone)) } else { Status::Measured }
}

fn reported(outcome: Result<Status>) -> Status {
    outcome.inspect_err(Failure::print).unwrap_or(Status::Failed)
}

/// Commands that need no MPI.
fn alone(request: Request) -> Result<Status> {
    match request {
        Request::Print(text) => files::print(&with_srun_plugin(text))?,
        Request::Version(title) => files::print(&(title + &version()))?,
        Request::Offline(Offline::List) => files::print(&list())?,
        Request::Offline(Offline::Node(flags)) => return node::run(&flags),
        Request::Tune(flags) => return tune::run(&flags),
        Request::Offline(Offline::Convert(flags)) => saved::convert(&flags)?,
        Request::Offline(Offline::Compare(flags)) => return saved::compare(&flags),
        Request::Offline(Offline::History(flags)) => return saved::history(&flags),
        Request::Offline(Offline::Report(flags)) => saved::report(&flags)?,
        Request::Offline(Offline::Rails) => {
            files::print(&(network::rails(Path::new("/")).join("\n") + "\n"))?
        }
        Request::Offline(Offline::RailVerdict { files, failed }) => {
            saved::rail_verdict(&files, &failed)?
        }
        Request::Offline(Offline::RestOfScan { file, hosts }) => {
            saved::rest_of_scan(&file, &hosts)?
        }
        Request::Offline(Offline::InstallDocs { prefix }) => manuals::install(&prefix)?,
        Request::Offline(Offline::InstallOsu(flags)) => install_osu::run(&flags)?,
        #[cfg(feature = "mpi")]
        Request::Offline(Offline::SlurmFunctions) => {
            files::print(
                &include_str!("slurm_functions.sh")
                    .replace("@SRUN_MPI@", crate::comm::mpi::library::srun_plugin()),
            )?;
        }
        _ => fail!(
            "this build of linkgauge has no MPI and cannot measure; build it without \
             --no-default-features, or, if it was copied out of the archive, replace the copy with a symbolic link"
        ),
    }
    Ok(Status::Measured)
}

/// So that the examples in the help run as they are printed.
fn with_srun_plugin(help: String) -> String {
    #[cfg(feature = "mpi")]
    let help =
        help.replace("--mpi=pmix", &format!("--mpi={}", crate::comm::mpi::library::srun_plugin()));
    help
}

/// A summary gets colour on a terminal, and data never does.
fn print(text: &str, is_summary: bool) -> Result<()> {
    match is_summary && terminal::takes_colour() {
        true => files::print(&render::colour::added_to(text)),
        false => files::print(text),
    }
}

fn version() -> String {
    #[cfg(feature = "mpi")]
    let library = crate::comm::mpi::library::version()
        + &crate::comm::mpi::picked().map(|own| format!("\nPicked: {own}")).unwrap_or_default();
    #[cfg(not(feature = "mpi"))]
    let library = "none";
    format!("linkgauge {}\nMPI library: {library}\n", env!("CARGO_PKG_VERSION"))
}

fn list() -> String {
    let line =
        |benchmark: &catalog::Benchmark| format!("{:<21}{}\n", benchmark.name, benchmark.summary);
    catalog::ALL.iter().map(line).collect::<String>()
        + "hello                Start MPI and count the ranks\n"
}
