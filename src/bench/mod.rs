//! The benchmarks: a registry of plain facts, and a file for each family of traffic patterns.

mod benchmark;
mod registry;

#[cfg(feature = "mpi")]
mod flow;
#[cfg(feature = "mpi")]
mod many_ranks;
#[cfg(feature = "mpi")]
mod one_sided;
#[cfg(feature = "mpi")]
mod packing;
#[cfg(feature = "mpi")]
mod partitioned;
#[cfg(feature = "mpi")]
mod persistent;
#[cfg(feature = "mpi")]
mod ping_pong;
#[cfg(feature = "mpi")]
mod stream;
#[cfg(feature = "mpi")]
mod threads;
#[cfg(feature = "mpi")]
mod traffic;

pub use benchmark::{Benchmark, Counts, Heading};
pub use registry::{ALL, LAYOUT, find};
#[cfg(feature = "mpi")]
pub use {flow::*, traffic::*};
