//! From the times of a size to its row, and from rows to the shape of their curve.

pub mod batch;
pub mod breaks;
pub mod ceiling;
mod interval;
pub mod overlap;
pub mod samples;
