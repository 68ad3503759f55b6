//! `linkgauge check`: is this pair healthy?

#[cfg(feature = "mpi")]
mod command;
pub mod flags;
pub mod gauges;
#[cfg(feature = "mpi")]
mod measure;
mod plan;
pub mod text;
#[cfg(feature = "mpi")]
mod trials;
mod verdict;
