//! A launch's speed, and how much more of it counts as a gain.

use itertools::Itertools;
use record::Record;
use record::statistics::mean;

/// A smaller gain over all sizes is not worth a setting.
pub const LEAST_SPEEDUP: f64 = 1.02;
/// Or one that has less at every single size.
pub const LEAST_SPEEDUP_OF_A_ROW: f64 = 1.25;
/// Where noise could hide so much, the answer says so.
pub const NOTABLE_SPEEDUP: f64 = 1.1;
/// An interval that reaches so high rules out too little to call it nothing.
pub const LARGE_SPEEDUP: f64 = 2.0;

/// The logarithm of each row's speed.
pub fn speeds(record: &Record) -> Vec<f64> {
    let of_run = |run: &record::Run| {
        let sign = if run.unit.more_is_better() { 1.0 } else { -1.0 };
        run.rows.iter().map(|row| sign * row.value.ln()).collect_vec()
    };
    record.runs.iter().flat_map(of_run).collect()
}

pub fn speed(record: &Record) -> f64 {
    mean(&speeds(record))
}
