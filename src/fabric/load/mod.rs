//! `linkgauge load`: what is the latency on a busy network?

#[cfg(feature = "mpi")]
mod command;
pub mod flags;
pub mod gauges;
#[cfg(feature = "mpi")]
mod measure;
mod plan;
pub mod text;
mod verdict;
