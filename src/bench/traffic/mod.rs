//! The benchmarks' code. Each owns its traffic, buffer needs, expected data and formula.

mod buffers;
mod expected;
mod measurement;
mod pattern;
mod patterns;
mod tally;
pub(crate) mod timed_loop;

pub use buffers::{BufferNeeds, Buffers};
pub use expected::{Data, Pass};
pub use measurement::{GroupLimits, Measurement, Member, RankContext, Role};
pub use pattern::Pattern;
pub use patterns::pattern;
pub use tally::{Spans, Tally, Usage, Volume};
