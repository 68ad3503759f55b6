//! The outcome of `linkgauge sweep`. Its measurements are the record's runs.

use super::row::Unit;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Sweep {
    /// Decides the order of the measurements.
    pub seed: u64,
    pub skipped: Vec<Skipped>,
    pub best: Vec<Best>,
}

/// A combination that cannot run here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Skipped {
    pub run: String,
    pub reason: String,
}

/// The best way to do one job over a range of sizes. Its figures are from a second measurement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Best {
    /// The benchmark, and what an application cannot choose: where its data is, and how warm.
    pub job: String,
    pub from_size: u64,
    pub to_size: u64,
    /// The winning run's name.
    pub run: String,
    /// At `to_size`.
    pub value: f64,
    pub unit: Unit,
    /// How many times faster than the setting with the fewest flags, as a geometric mean over the range.
    pub speedup: f64,
    /// Repeats the measurement, after a launcher.
    pub command: String,
}
