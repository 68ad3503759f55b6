//! Measuring. It prints and saves nothing: all that it has to say is an event.

pub mod breaks;
pub mod check;
mod counters;
pub mod engine;
mod events;
pub mod job;
pub mod load;
pub mod runner;
pub mod scan;
mod streaming;
pub mod verify;
pub mod watch;

pub use events::{Event, Sample, Sink, Step};
