//! The gauges of `compare` and `history`.

use super::exposition::{Gauge, Labels, Metrics};
use super::{MEASURED, VERDICT, level};
use crate::analysis::compare::Comparison;
use crate::analysis::history::History;
use crate::failure::Status;
use crate::results::start_of;

const STATUS: Gauge = Gauge("exit_status", "2 is an unproved loss or a gap, and 3 is a failure.");
const TABLE_VERDICT: Gauge =
    Gauge("compare_verdict", "0 is no worse, 1 is inconclusive, and 2 is a regression.");
const TABLE_CHANGE: Gauge =
    Gauge("compare_change_ratio", "New over base, less one, over a whole table.");
const SIZE_CHANGE: Gauge =
    Gauge("compare_size_change_ratio", "New over base, less one, at one size.");
const LOSS: Gauge =
    Gauge("history_loss_ratio", "How much worse the level is than the best earlier one.");
const CHANGED: Gauge =
    Gauge("history_changed_timestamp_seconds", "The date at which the level last changed.");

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

pub fn of_history(history: &History, status: Status) -> String {
    let seconds = |date| start_of(date).map(|time| time.as_second() as f64);
    let of_series = |benchmark: &str, host: &Option<String>| {
        Labels::default().with("benchmark", benchmark).with("host", host.as_deref().unwrap_or(""))
    };
    let (mut metrics, subject) = (Metrics::default(), Labels::default().with("command", "history"));
    metrics.report(&subject, None, |samples| {
        samples.add(VERDICT, &subject, level(history.verdict));
        samples.add(STATUS, &subject, f64::from(status as u8));
        samples.add(MEASURED, &subject, seconds(history.dates()[1]));
        for series in history.series.iter().filter(|series| series.is_judged()) {
            let loss = series
                .percent_from_best
                .map_or(0.0, |percent| (10.0 * percent.abs()).round() / 1e3);
            samples.add(LOSS, &of_series(&series.benchmark, &series.host), loss);
        }
        for change in &history.changes {
            samples.add(
                CHANGED,
                &of_series(&change.benchmark, &change.host),
                seconds(change.first),
            );
        }
    });
    metrics.text()
}
