//! The switches above the hosts, from Slurm or from a file.

pub mod files;
#[cfg(feature = "mpi")]
pub mod switches;
pub mod wiring;
