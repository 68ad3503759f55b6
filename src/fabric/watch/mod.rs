//! `linkgauge watch`: why are jobs slow only sometimes?

mod charts;
#[cfg(feature = "mpi")]
mod command;
pub mod csv;
pub mod flags;
pub mod gauges;
#[cfg(feature = "mpi")]
pub mod measure;
mod plan;
pub mod text;
