//! Groups of ranks, the ways that they exchange messages, and ending a job that has gone wrong.
//!
//! The traits here are all that benchmarks and the engine know. `mpi` has the real thing.

#![allow(unsafe_code)]

#[macro_use]
extern crate record;

pub mod abort;
pub mod activity;
pub mod crash;
mod deadline;
pub mod diagnosis;
mod ending;
mod foreign;
mod fork;
mod group;
pub mod interrupt;
pub mod mpi;
pub mod nccl;
pub mod pmix;
pub mod rail;
mod rma;
mod sockets;
mod transport;

pub use fork::Children;
pub use group::{AnyTransport, Group, Reduction, TransportSetup, decode, encode};
pub use rma::{Exposure, RmaSetup, RmaWindow, SyncCall};
pub use sockets::{Connection, connections};
pub use transport::*;

/// A number within a group.
pub type Rank = usize;
pub type Tag = i32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Send,
    Receive,
}

impl Direction {
    /// The legs of a round trip, for the rank that starts it or else for the one that answers.
    pub fn round_trip(starts: bool) -> [Self; 2] {
        if starts { [Self::Send, Self::Receive] } else { [Self::Receive, Self::Send] }
    }
}
