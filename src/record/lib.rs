//! The result record, the forms in which it is saved, and what every other crate needs.

#[macro_use]
pub mod failure;

pub mod catalog;
pub mod columns;
pub mod files;
mod flag_keywords;
pub mod flag_values;
pub mod formats;
pub mod host_list;
pub mod migration;
pub mod pass_marks;
mod results;
pub mod scale;
pub mod statistics;
pub mod units;
pub mod verdict;

pub use results::*;
