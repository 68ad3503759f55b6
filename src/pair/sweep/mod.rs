//! `linkgauge sweep`: which memory, window or path is fastest?

#[cfg(feature = "mpi")]
mod command;
pub mod flags;
pub mod text;
