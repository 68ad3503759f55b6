//! Which parts of a fabric are bad? docs/diagnosis.md has the model in words.
//!
//! `explain` names the fewest `parts` that account for low readings. `scan` and `watch` decide what to
//! measure and which readings are low. Nothing here needs MPI or reads a clock.

mod evidence;
mod explain;
mod likelihood;
mod parts;
mod routes;
pub mod scan;
mod topology;
pub mod tournament;
pub mod watch;

pub use parts::Pair;
pub use routes::{Hop, Routes};
pub use topology::Topology;
