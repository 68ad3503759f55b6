//! `linkgauge diagnose`: one verdict from the saved results of many jobs.

pub mod command;
pub mod flags;
mod inherited;
mod jobs;
mod judge;
mod likeness;
mod names;
#[cfg(test)]
mod tests;
pub mod verdict;
