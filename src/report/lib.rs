//! The commands that show any record: `report` and `convert`.

#[macro_use]
extern crate record;

pub mod command;
pub mod convert;
mod csv;
mod page;
pub mod views;
