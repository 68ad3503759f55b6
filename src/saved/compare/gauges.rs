//! The gauges of a comparison.

use super::verdict::Comparison;
use record::failure::Status;
use record::formats::exposition::{Gauge, Labels, Metrics};
use record::formats::gauges::{STATUS, VERDICT, level};

const TABLE_VERDICT: Gauge =
    Gauge("compare_verdict", "0 is no worse, 1 is inconclusive, and 2 is a regression.");
const TABLE_CHANGE: Gauge =
    Gauge("compare_change_ratio", "New over base, less one, over a whole table.");
const SIZE_CHANGE: Gauge =
    Gauge("compare_size_change_ratio", "New over base, less one, at one size.");

pub fn of_comparison(comparison: &Comparison, status: Status) -> String {
    let (mut metrics, subject) = (Metrics::default(), Labels::default().with("command", "compare"));
    metrics.report(&subject, None, |samples| {
        samples.add(VERDICT, &subject, level(comparison.verdict.in_common_terms()));
        samples.add(STATUS, &subject, f64::from(status as u8));
        for table in &comparison.tables {
            let labels = Labels::default().with("benchmark", &table.name);
            samples.add(TABLE_VERDICT, &labels, level(table.verdict.in_common_terms()));
            samples.add(TABLE_CHANGE, &labels, table.change.change);
            for (size, row) in table.rows.iter().filter_map(|row| Some((row.size?, row))) {
                samples.add(SIZE_CHANGE, &labels.with("size", size), row.change.change);
            }
        }
    });
    metrics.text()
}
