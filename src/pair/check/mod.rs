//! `linkgauge check`: is this pair healthy?

#[cfg(feature = "mpi")]
mod command;
pub mod flags;
pub mod gauges;
#[cfg(feature = "mpi")]
mod layers;
#[cfg(feature = "mpi")]
mod measure;
mod plan;
mod slow_layer;
pub mod text;
#[cfg(feature = "mpi")]
mod trials;
mod verdict;

pub use plan::CheckPlan;
