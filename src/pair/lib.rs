//! The commands for one pair of ranks. Each has a folder, from its flags to its text.

#![cfg_attr(not(feature = "mpi"), allow(dead_code, unused_imports))]

#[macro_use]
extern crate record;

#[cfg(feature = "mpi")]
mod break_search;
pub mod check;
pub mod layouts;
pub mod plateau;
pub mod sweep;
pub mod traffic;
pub mod tune;
pub mod verify;
mod winners;
