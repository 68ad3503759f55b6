//! Pure functions from numbers to conclusions.

pub mod advice;
pub mod batch;
pub mod breaks;
pub mod ceiling;
pub mod compare;
pub mod diagnosis;
pub mod experiments;
pub mod findings;
pub mod fit;
pub mod history;
pub mod host_list;
pub mod hosts;
mod interval;
pub mod load;
pub mod nearest_gpus;
pub mod node;
pub mod overlap;
pub mod pass_marks;
pub mod plateau;
pub mod ports;
pub mod repeats;
pub mod samples;
pub mod scan;
pub mod setup;
pub mod statistics;
#[cfg(test)]
pub mod synthetic;
pub mod tune;
pub mod verdict;
pub mod watch;
pub mod winners;
pub mod wiring;
