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
    match request {
        Ok(Request::Offline(Offline::List | Offline::SlurmFunctions)) => with_mpi(request),
        // Work on files is no part of an MPI job: each task of one may have files of its own.
        Ok(Request::Offline(command)) => reported(on_files(command)),
        Ok(Request::Tune(flags)) => once_per_job(|| tune::run(&flags)),
        other => with_mpi(other),
    }
}

/// The commands whose answer depends on the MPI library. The archive's back ends hold only these.
#[cfg(feature = "mpi")]
pub fn with_mpi(request: Result<Request>) -> Status {
    let status = match request {
        Ok(Request::Measure(task, options)) => return jobs::measure(task, options),
        Ok(own @ Request::Offline(Offline::SlurmFunctions)) => return reported(about_build(own)),
        Err(failure) if jobs::has_company() => return jobs::join(Err(failure)),
        other => once_per_job(|| other.and_then(about_build)),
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
        Continue(request) => once_per_job(|| request.and_then(about_build)),
        Break(status) => status,
    }
}

fn once_per_job(command: impl FnOnce() -> Result<Status>) -> Status {
    if is_first_process() { reported(command()) } else { Status::Measured }
}

fn reported(outcome: Result<Status>) -> Status {
    outcome.inspect_err(Failure::print).unwrap_or(Status::Failed)
}

fn on_files(command: Offline) -> Result<Status> {
    match command {
        Offline::Node(flags) => return node::run(&flags),
        Offline::Compare(flags) => return saved::compare(&flags),
        Offline::History(flags) => return saved::history(&flags),
        Offline::RailVerdict { files, failed, strict } => {
            return saved::rail_verdict(&files, &failed, strict);
        }
        Offline::Convert(flags) => saved::convert(&flags)?,
        Offline::Report(flags) => saved::report(&flags)?,
        Offline::Rails => files::print(&(network::rails(Path::new("/")).join("\n") + "\n"))?,
        Offline::RestOfScan { file, hosts } => saved::rest_of_scan(&file, &hosts)?,
        Offline::InstallDocs { prefix } => manuals::install(&prefix)?,
        Offline::InstallOsu(flags) => install_osu::run(&flags)?,
        Offline::List | Offline::SlurmFunctions => unreachable!("they describe the build"),
    }
    Ok(Status::Measured)
}

/// The help, the version and the like, which start no job.
fn about_build(request: Request) -> Result<Status> {
    files::print(&match request {
        Request::Print(text) => with_srun_plugin(text),
        Request::Version(title) => title + &version(),
        Request::Offline(Offline::List) => list(),
        #[cfg(feature = "mpi")]
        Request::Offline(Offline::SlurmFunctions) => include_str!("slurm_functions.sh")
            .replace("@SRUN_MPI@", crate::comm::mpi::library::srun_plugin()),
        _ => fail!(
            "this build of linkgauge has no MPI and cannot measure; build it without \
             --no-default-features, or, if it was copied out of the archive, replace the copy with a symbolic link"
        ),
    })?;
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
