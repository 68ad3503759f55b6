//! The flags of the benchmarks, and those that every measuring command shares with them.

pub mod benchmark;
mod counts;
pub mod help;
pub mod identity;
mod index_file;
pub mod job;
pub mod request;
pub mod sizes;
pub(crate) mod spelling;
pub(crate) mod usage;
