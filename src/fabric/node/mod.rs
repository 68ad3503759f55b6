//! `linkgauge node`: are this host's ports and GPUs sound?

pub mod command;
pub mod flags;
pub mod gauges;
mod state;
pub mod text;
mod verdict;
