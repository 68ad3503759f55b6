//! A scan over MPI. Rank 0 hands out each round's pairs and collects their readings. Each pair is
//! a group of its own on the engine, and the other ranks keep nothing.

mod all_rails;
mod answers;
mod coordinator;
mod disturbances;
mod evidence;
pub mod giving_up;
mod orders;
mod pair;
mod ports;
mod rail;
mod worker;

pub use all_rails::scan_all;
pub use coordinator::Coordinator;
pub use orders::Ending;
pub use rail::Outset;
pub use worker::Worker;

/// Of the grace after a pair's deadline. By then its ranks have said that they missed it.
const LATE_REPORTS: f64 = 0.25;
/// By then rank 0 has saved the pair as dead, and has not yet blamed a silent host for it.
const SAVED_AS_DEAD: f64 = 0.67;
