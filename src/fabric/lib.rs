//! The commands for many hosts and their ports. Each has a folder, from its flags to its text.

#![cfg_attr(not(feature = "mpi"), allow(dead_code, unused_imports))]

#[macro_use]
extern crate record;

#[cfg(feature = "mpi")]
mod dead_links;
pub mod diagnose;
mod flags;
#[cfg(feature = "mpi")]
mod hosts;
pub mod load;
pub mod node;
pub mod scan;
#[cfg(feature = "mpi")]
mod streaming;
mod topology;
pub mod watch;
