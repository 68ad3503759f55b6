//! `linkgauge scan`: which host, NIC or switch is bad?

mod budget;
#[cfg(feature = "mpi")]
mod command;
pub mod csv;
mod faults;
pub mod flags;
pub mod gauges;
#[cfg(feature = "mpi")]
mod lanes;
#[cfg(feature = "mpi")]
pub mod measure;
pub(crate) mod plan;
pub(crate) mod rails;
mod remarks;
pub mod rest;
pub mod text;
mod tracing;

pub use diagnosis::scan::CRAWL;
