//! `linkgauge verify`: does MPI move non-contiguous data correctly?

#[cfg(feature = "mpi")]
mod case;
mod cases;
pub mod flags;
#[cfg(feature = "mpi")]
mod measure;
pub mod text;
