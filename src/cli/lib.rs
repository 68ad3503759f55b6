//! `linkgauge`: every benchmark and command in one program.

#![cfg_attr(not(feature = "mpi"), allow(dead_code, unused_imports))]

#[macro_use]
extern crate record;

#[cfg(feature = "mpi")]
#[allow(unsafe_code)]
mod back_end;
#[cfg(feature = "mpi")]
mod batch;
mod commands;
#[cfg_attr(feature = "mpi", allow(dead_code, reason = "only a build without MPI loads another"))]
#[allow(unsafe_code)]
mod front;
#[cfg(not(feature = "mpi"))]
mod hand_over;
mod hello;
mod help;
mod install_osu;
mod manuals;
#[cfg(test)]
mod wrong_values;

pub fn main() -> std::process::ExitCode {
    let request = commands::parse::<true>(std::env::args_os().collect());
    #[cfg(not(feature = "mpi"))]
    let status = hand_over::run(request);
    #[cfg(feature = "mpi")]
    let status = bench::program::run(request);
    (status as u8).into()
}
