//! `linkgauge compare`: did it get slower?

pub mod command;
pub mod flags;
mod gauges;
pub mod text;
pub mod verdict;
