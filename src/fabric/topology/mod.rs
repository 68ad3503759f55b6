//! The switches above the hosts, from Slurm or from a file.

pub mod files;
mod routes;
pub mod switches;
pub mod wiring;
