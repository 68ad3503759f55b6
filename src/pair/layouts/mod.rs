//! `linkgauge layouts`: which way sends non-contiguous data fastest?

#[cfg(feature = "mpi")]
mod command;
pub mod flags;
pub mod text;
