//! `linkgauge scan`: which host, NIC or switch is bad?

mod budget;
#[cfg(feature = "mpi")]
mod command;
pub mod csv;
pub mod flags;
pub mod gauges;
#[cfg(feature = "mpi")]
mod lanes;
#[cfg(feature = "mpi")]
pub mod measure;
pub(crate) mod plan;
pub(crate) mod rails;
pub mod rest;
mod sentences;
pub mod text;
mod tracing;
