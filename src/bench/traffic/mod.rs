//! The benchmarks' code. Each owns its traffic, buffer needs, expected data and formula.

mod buffers;
mod expected;
mod pattern;
mod patterns;
mod tally;
mod timed_loop;

pub use buffers::{BufferNeeds, Buffers};
pub use expected::{ExpectedData, Pass};
pub use pattern::{GroupLimits, Measurement, Member, Pattern, RankContext, Role};
pub use patterns::pattern;
pub use tally::{Spans, Tallied, Tally, Volume};
pub use timed_loop::{Iteration, Pacing, TimedLoop, Traffic, TwoSided};

pub use crate::analysis::batch::Batch;
pub use crate::analysis::samples::Formula;
