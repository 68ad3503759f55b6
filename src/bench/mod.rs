//! The benchmarks: a registry of plain facts, and a file for each family of traffic patterns.

#[cfg(feature = "mpi")]
mod flow;
#[cfg(feature = "mpi")]
mod ping_pong;
mod registry;
#[cfg(feature = "mpi")]
mod stream;
#[cfg(feature = "mpi")]
mod traffic;

pub use registry::{ALL, Benchmark, Heading, find};
#[cfg(feature = "mpi")]
pub use {flow::*, traffic::*};
