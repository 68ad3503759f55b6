//! MPI point-to-point benchmarks that say whether to believe the number.
//!
//! The programs are the interface; this library exists so that they share their code.

#![deny(unsafe_code)]
// The build without MPI keeps the plain data and the analysis that measuring commands use.
#![cfg_attr(not(feature = "mpi"), allow(dead_code, unused_imports))]

#[macro_use]
mod failure;

mod analysis;
#[cfg(feature = "mpi")]
mod bench;
mod catalog;
mod cli;
mod clock;
#[cfg(feature = "mpi")]
#[allow(unsafe_code)]
mod comm;
mod commands;
mod files;
#[cfg_attr(feature = "mpi", allow(dead_code, reason = "only a build without MPI loads another"))]
#[allow(unsafe_code)]
mod front;
#[allow(unsafe_code)]
mod hydra;
mod import;
#[cfg(feature = "mpi")]
mod measure;
#[cfg(feature = "mpi")]
#[allow(unsafe_code)]
mod memory;
mod message;
mod plan;
mod probe;
mod render;
mod results;
mod units;

/// Runs this process's command line, as the named benchmark or else as `linkgauge`.
pub fn run(benchmark: Option<&str>) -> std::process::ExitCode {
    (commands::run(cli::parse(benchmark, std::env::args_os().collect())) as u8).into()
}

#[cfg(feature = "mpi")]
fn run_as_back_end() -> u8 {
    commands::with_mpi(cli::parse(None, std::env::args_os().collect())) as u8
}

#[cfg(all(test, feature = "mpi"))]
#[path = "../tests/support/local_job.rs"]
mod local_job;

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
