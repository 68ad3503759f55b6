//! The gauges of `linkgauge watch`.

use itertools::Itertools;
use record::formats::exposition::{Gauge, Labels, Samples};
use record::formats::gauges::in_base_unit;
use record::keyword;
use record::{Record, Unit};

const UPDATED: Gauge =
    Gauge("watch_updated_timestamp_seconds", "Up to when the watch has watched.");
const STREAM: Gauge =
    Gauge("watch_bandwidth_bytes_per_second", "The streams of the latest interval.");
const PING: Gauge = Gauge("watch_ping_seconds", "Half a round trip in the latest interval.");
const EVENTS: Gauge = Gauge("watch_events", "The events so far.");
const LOW_TIME: Gauge = Gauge("watch_event_seconds", "The length of those events together.");
const ONGOING: Gauge = Gauge("watch_ongoing", "1 while such an event lasts.");

pub fn add(samples: &mut Samples, subject: &Labels, record: &Record) {
    let Some(watch) = &record.watch else { return };
    samples.add(UPDATED, subject, watch.time_at(watch.seconds).map(|time| time.as_second() as f64));
    if let Some(latest) = &watch.latest {
        for (gauge, unit, statistic, value) in [
            (STREAM, Unit::MegabytesPerSecond, "mean", Some(latest.mean_mb_s)),
            (STREAM, Unit::MegabytesPerSecond, "worst", Some(latest.lowest_mb_s)),
            (PING, Unit::Microseconds, "mean", latest.mean_ping_us),
            (PING, Unit::Microseconds, "worst", latest.worst_ping_us),
        ] {
            samples.add(
                gauge,
                &subject.with("statistic", statistic),
                value.map(|own| in_base_unit(own.into(), unit)),
            );
        }
    }
    let ongoing = watch
        .events
        .iter()
        .filter(|own| own.ongoing)
        .map(|own| (own.cause, own.place()))
        .collect_vec();
    for own in &watch.recurrences {
        let labels = subject.with("cause", keyword(own.cause)).with("place", &own.place);
        samples.add(EVENTS, &labels, own.count as f64);
        samples.add(LOW_TIME, &labels, own.seconds);
        samples.add(ONGOING, &labels, f64::from(ongoing.contains(&(own.cause, own.place.clone()))));
    }
}
