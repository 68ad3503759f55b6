//! `linkgauge history`: since when, and what changed that day?

mod charts;
pub mod command;
pub mod flags;
mod gauges;
mod text;
mod verdict;
