//! From the times of a size to its row, and from rows to the shape of their curve.

pub(crate) mod batch;
pub mod breaks;
pub mod ceiling;
mod interval;
pub(crate) mod overlap;
pub(crate) mod samples;
