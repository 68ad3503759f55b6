//! `linkgauge tune`: which setting of the library gains?

pub mod command;
pub mod flags;
mod launches;
mod own_candidates;
mod search;
pub mod text;
#[cfg(feature = "mpi")]
mod trial;
mod trial_report;
