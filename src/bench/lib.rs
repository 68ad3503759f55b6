//! The benchmarks. `program::main` is all of `bibw`, `bw` and `latency`.
//!
//! From there, `flags/request.rs` makes the plans, `tables` runs them, and `engine` times each size.
//! `traffic/timed_loop.rs` repeats one iteration, and `traffic/patterns/stream.rs` has that of `bibw`
//! and `bw`: the windowed Isend and Irecv. The buffers come from the crate `memory`.

// The build without MPI keeps what its commands share with those that measure.
#![cfg_attr(not(feature = "mpi"), allow(dead_code, unused_imports))]

#[macro_use]
extern crate record;

pub mod analysis;
#[cfg(feature = "mpi")]
pub mod counters;
#[cfg(feature = "mpi")]
pub mod engine;
pub mod events;
pub mod findings;
pub mod flags;
#[cfg(feature = "mpi")]
pub mod job;
pub mod output;
pub mod plan;
pub mod program;
#[cfg(feature = "mpi")]
pub mod runner;
#[cfg(feature = "mpi")]
mod tables;
#[cfg_attr(not(feature = "mpi"), path = "without_mpi.rs")]
pub mod task;
#[cfg(feature = "mpi")]
pub mod traffic;
pub mod tunables;
