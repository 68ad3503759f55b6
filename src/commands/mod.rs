//! What each command does, from its request to its exit status.

mod install_osu;
#[cfg(feature = "mpi")]
mod jobs;
mod manuals;
mod node;
#[cfg(feature = "mpi")]
mod output;
mod saved;
#[cfg(feature = "mpi")]
mod tune;

use crate::cli::{Offline, Request};
use crate::failure::{Failure, Result, Status};
use crate::probe::launcher::is_first_process;
use crate::probe::network;
use crate::{catalog, files};
use std::path::Path;

pub fn run(request: Result<Request>) -> Status {
    // Work on files is no part of an MPI job: each task of one may have files of its own.
    if matches!(&request, Ok(Request::Offline(command)) if !matches!(command, Offline::List)) {
        return reported(request.and_then(alone));
    }
    #[cfg(feature = "mpi")]
    let request = match request {
        Ok(Request::Measure(task, options)) => return jobs::measure(task, options),
        Err(failure) if jobs::has_company() => return jobs::join(Err(failure)),
        other => other,
    };
    let status =
        if is_first_process() { reported(request.and_then(alone)) } else { Status::Measured };
    #[cfg(feature = "mpi")]
    if jobs::has_company() && jobs::join(Ok(())) == Status::Failed {
        return Status::Failed;
    }
    status
}

fn reported(outcome: Result<Status>) -> Status {
    outcome.inspect_err(Failure::print).unwrap_or(Status::Failed)
}

/// Commands that need no MPI.
fn alone(request: Request) -> Result<Status> {
    match request {
        Request::Print(text) => files::print(&text)?,
        Request::Version(title) => files::print(&(title + &version()))?,
        Request::Offline(Offline::List) => files::print(&list())?,
        Request::Offline(Offline::Node(flags)) => return node::run(&flags),
        #[cfg(feature = "mpi")]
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
             --no-default-features"
        ),
    }
    Ok(Status::Measured)
}

fn version() -> String {
    #[cfg(feature = "mpi")]
    let library = crate::comm::mpi::library::version();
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
