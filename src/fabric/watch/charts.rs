//! A watch's rates on a time axis.

use document::chart::{Axis, Chart, Curve, Mark, Point};
use itertools::Itertools;
use record::scale::Scale;
use record::units::figure;
use record::{Interval, Watch, WatchEvent};

const MOST_LISTED: usize = 300;
const MOST_LABELS: usize = 8;
/// In seconds. The ticks are the first of these apart that gives few enough.
const TICK_STEPS: [u32; 13] = [1, 2, 5, 15, 30, 60, 300, 900, 1800, 3600, 10_800, 21_600, 86_400];
const MOST_TICKS: f64 = 7.0;
/// A stream that got nothing is drawn at this share of the best.
const FLOOR: f64 = 0.01;

/// Those that are traced to a part come first, and of these the longest.
pub fn gravest(watch: &Watch) -> Vec<&WatchEvent> {
    let by_gravity = |a: &&WatchEvent, b: &&WatchEvent| {
        b.cause.is_a_part().cmp(&a.cause.is_a_part()).then(b.seconds.total_cmp(&a.seconds))
    };
    let gravest = watch.events.iter().sorted_by(by_gravity).take(MOST_LISTED);
    gravest.sorted_by(|a, b| a.start_s.total_cmp(&b.start_s)).collect()
}

type Figure = (&'static str, fn(&Interval) -> Option<f32>);

pub fn of(watch: &Watch) -> Vec<Chart> {
    let rates: [Figure; 2] =
        [("mean of all pairs", |own| Some(own.mean_mb_s)), ("lowest", |own| Some(own.lowest_mb_s))];
    let pings: [Figure; 2] =
        [("mean of all pairs", |own| own.mean_ping_us), ("worst", |own| own.worst_ping_us)];
    let both = [
        chart(watch, "Bandwidth over time", "MB/s", rates),
        chart(watch, "Ping over time", "µs", pings),
    ];
    both.into_iter().flatten().collect()
}

fn chart(watch: &Watch, title: &str, unit: &str, figures: [Figure; 2]) -> Option<Chart> {
    let values =
        || figures.iter().flat_map(|own| watch.series.iter().filter_map(own.1)).map(f64::from);
    let floor = FLOOR * values().reduce(f64::max).filter(|&best| best > 0.0)?;
    let drawn = |value: f64| if value > 0.0 { value } else { floor };
    let scale = Scale::around(values().map(drawn));
    let span_s = watch.series.iter().map(|own| own.start_s).fold(watch.seconds.max(1.0), f64::max);
    let across = |seconds: f64| (0.02 + 0.94 * seconds / span_s).clamp(0.0, 1.0);
    let curve = |(colour, (name, read)): (usize, Figure)| {
        let point = |own: &Interval| {
            let value = f64::from(read(own)?);
            let link = (name == "lowest").then(|| format!(", {}", lowest_link(watch, own)));
            Some(Point {
                across: across(own.start_s),
                up: scale.place(drawn(value)),
                band: None,
                place: clock(watch, own.start_s, "%F %T%.1f"),
                reading: format!("{} {unit}{}", figure(value), link.unwrap_or_default()),
            })
        };
        Curve {
            name: name.into(),
            colour,
            dash: 0,
            points: watch.series.iter().filter_map(point).collect(),
        }
    };
    let events = gravest(watch);
    let mark = |event: &&WatchEvent| Mark {
        from: across(event.start_s),
        to: across(event.start_s + event.seconds),
        label: if events.len() <= MOST_LABELS { event.place() } else { String::new() },
        tone: if event.cause.is_a_part() { "worse" } else { "unplaced" },
    };
    let step = TICK_STEPS.into_iter().map(f64::from).find(|step| span_s / step <= MOST_TICKS);
    let step = step.unwrap_or((span_s / MOST_TICKS / 86_400.0).ceil() * 86_400.0);
    let since_tick = watch.time_at(0.0).map_or(0.0, |time| time.as_duration().as_secs_f64() % step);
    let ticks = (1..)
        .map(|count| f64::from(count) * step - since_tick)
        .take_while(|&seconds| seconds <= span_s);
    let format = if span_s > 86_400.0 {
        "%m-%d %R"
    } else if step >= 60.0 {
        "%R"
    } else {
        "%T"
    };
    Some(Chart {
        title: title.into(),
        across: Axis {
            title: format!("UTC, from {}", clock(watch, 0.0, "%F")),
            ticks: ticks
                .map(|seconds| (across(seconds), clock(watch, seconds + 0.01, format)))
                .collect(),
        },
        up: Axis::new(unit, scale, scale.even_ticks(8)),
        curves: figures.into_iter().enumerate().map(curve).collect(),
        groups: Vec::new(),
        marks: events.iter().map(mark).collect(),
    })
}

/// `format` is that of strftime.
pub(super) fn clock(watch: &Watch, seconds: f64, format: &str) -> String {
    watch.time_at(seconds).map_or(format!("{seconds} s"), |time| time.strftime(format).to_string())
}

pub(super) fn lowest_link(watch: &Watch, interval: &Interval) -> String {
    interval.lowest_link.iter().filter_map(|&host| watch.hosts.get(host)).join(" to ")
}
