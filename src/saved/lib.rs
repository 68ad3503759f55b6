//! Results that were saved: reading them, and whether they got worse.

#[macro_use]
extern crate record;

pub mod compare;
pub mod experiments;
pub mod history;
pub mod import;
mod losses;
pub mod reading;
mod repeats;
pub mod setup;
