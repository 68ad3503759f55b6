//! The gauges of a history.

use super::verdict::History;
use record::failure::Status;
use record::formats::exposition::{Gauge, Labels, Metrics};
use record::formats::gauges::{MEASURED, STATUS, VERDICT, level};
use record::start_of;

const LOSS: Gauge =
    Gauge("history_loss_ratio", "How much worse the level is than the best earlier one.");
const CHANGED: Gauge =
    Gauge("history_changed_timestamp_seconds", "The date at which the level last changed.");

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
        for change in &history.found.changes {
            samples.add(
                CHANGED,
                &of_series(&change.benchmark, &change.host),
                seconds(change.first),
            );
        }
    });
    metrics.text()
}
