//! A watch in words: its lines, its events and its summary.

use super::charts::{self, clock, lowest_link};
use document::verdicts::{doubtful, unfinished};
use document::{Block, Document, Row, Table, Text, Tone};
use itertools::Itertools;
use record::statistics::median;
use record::units::{self, counted, figure, long_duration, percent, printable, some_of};
use record::{Cause, Interval, Record, Recurrence, Verdict, Watch, WatchEvent, host_list};
use std::collections::VecDeque;

const MOST_IN_SUMMARY: usize = 20;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const BARS_IN_VIEW: usize = 24;
/// A line that wraps cannot be drawn again.
const LONGEST_VIEW: usize = 79;

pub fn heading(watch: &Watch, duration_s: Option<f64>, has_lines: bool) -> String {
    let via = if watch.via.is_some() { " via NCCL" } else { "" };
    let heading = format!(
        "Watching {} {}, with {} messages{via} and a duty of {}. Times are in UTC.\n",
        counted(watch.hosts.len(), "host"),
        duration_s.map_or("until told to stop".into(), |seconds| format!(
            "for {}",
            long_duration(seconds)
        )),
        units::size(watch.size),
        percent(watch.duty)
    );
    heading + if has_lines { "time      mean MB/s  ping us  worst us  lowest MB/s\n" } else { "" }
}

fn start(watch: &Watch, event: &WatchEvent) -> String {
    clock(watch, event.start_s, "%F %T%.1f")
}

pub fn interval(watch: &Watch, interval: &Interval) -> String {
    let [ping, worst] = [interval.mean_ping_us, interval.worst_ping_us]
        .map(|us| us.map_or("-".into(), |us| figure(us.into())));
    format!(
        "{}  {:>9}  {ping:>7}  {worst:>8}  {:>11}  {}\n",
        clock(watch, interval.start_s, "%T"),
        figure(interval.mean_mb_s.into()),
        figure(interval.lowest_mb_s.into()),
        printable(&lowest_link(watch, interval))
    )
}

fn subject(cause: Cause, place: &str) -> String {
    match cause {
        Cause::Host => format!("host {place}"),
        Cause::Switch => format!("switch {place}"),
        Cause::Pair => format!("the pair {place}"),
        Cause::Shared => "several parts at once".into(),
        Cause::Chance => "what may be chance".into(),
        Cause::OtherTraffic => "other traffic".into(),
        Cause::Cpu => "ranks without a CPU".into(),
        Cause::Unknown => "no one part".into(),
    }
}

fn who(event: &WatchEvent) -> String {
    let affected = host_list::compress_as_they_are(event.affected.iter().map(String::as_str));
    let more = event.direction.clone().or((!affected.is_empty()).then(|| format!("({affected})")));
    let subject = subject(event.cause, &event.place());
    let subject = if event.one_uplink { format!("one uplink of {subject}") } else { subject };
    [subject].into_iter().chain(more).join(" ")
}

fn length(event: &WatchEvent) -> String {
    long_duration(event.seconds) + if event.ongoing { " and not over" } else { "" }
}

/// What moved with it.
fn evidence(event: &WatchEvent) -> String {
    let cpu = (event.cpu_lost_s >= 0.1 * event.seconds)
        .then(|| format!("{} of CPU time lost", long_duration(event.cpu_lost_s)));
    let other = event.other_mb_s.map(|mb_s| format!("{} MB/s of other traffic", figure(mb_s)));
    let all = event.counters.iter().cloned().chain(other).chain(cpu).join(", ");
    if all.is_empty() { "no port errors, and little or no CPU time lost".into() } else { all }
}

pub fn event(watch: &Watch, event: &WatchEvent) -> String {
    let depth = match event.share {
        0.0 => "nothing arrived".into(),
        share => format!("{} of the usual rate", percent(share)),
    };
    let line = format!(
        "Event at {}, {}: {}, {depth}; {}",
        start(watch, event),
        length(event),
        who(event),
        evidence(event)
    );
    printable(&line) + "\n"
}

fn recurrence(own: &Recurrence) -> String {
    let pace = match own.every_s.map(long_duration) {
        None => "; it did not recur".into(),
        Some(period) if own.regular => format!(" in all; they recur every {period}"),
        Some(gap) if own.count == 2 => format!(" in all; they began {gap} apart"),
        Some(gap) => format!(" in all; they recur with no fixed period, on average every {gap}"),
    };
    let count = counted(own.count as usize, "event");
    format!("{count} from {}, {}{pace}", subject(own.cause, &own.place), long_duration(own.seconds))
}

fn extent(watch: &Watch) -> String {
    let rates = watch.series.iter().map(|own| own.mean_mb_s.into()).collect_vec();
    let rate = (!rates.is_empty())
        .then(|| format!(", in which a stream typically had {} MB/s", figure(median(&rates))));
    let dips = (watch.brief_dips > 0).then(|| {
        format!(
            " It left out {} as too brief for an event.",
            counted(watch.brief_dips as usize, "low reading")
        )
    });
    format!(
        "Watched {} for {}{}.{}{}",
        counted(watch.hosts.len(), "host"),
        long_duration(watch.seconds),
        rate.unwrap_or_default(),
        if watch.recurrences.is_empty() { " There was no event." } else { "" },
        dips.unwrap_or_default()
    )
}

fn verdict(record: &Record, watch: &Watch) -> String {
    let parts = watch.bad_parts().map(|own| subject(own.cause, &own.place)).collect_vec();
    match record.verdict {
        _ if !parts.is_empty() => {
            let events = watch.events.iter().filter(|own| own.cause.is_a_part());
            let depth = events.map(|own| own.share).reduce(f64::min);
            let depth = depth.map_or(String::new(), |own| {
                format!(", down to {} of the usual rate", percent(own))
            });
            let next = match watch.bad_parts().next().map(|own| own.cause) {
                Some(Cause::Host) => "check its cable, and what ran there at those times",
                Some(Cause::Pair) => "run `linkgauge check` on it, and trace its route",
                _ => "check the error counters and the logs of the switches at those times",
            };
            format!("FAIL: drops at {}{depth}; {next}", some_of(&parts))
        }
        _ if record.incomplete => unfinished(record),
        Some(Verdict::Pass) => "pass".into(),
        _ => doubtful(record),
    }
}

pub fn document<'a>(record: &'a Record, watch: &Watch) -> Document<'a> {
    let shown = watch.recurrences.iter().take(MOST_IN_SUMMARY).map(|own| {
        Text::new(
            if own.cause.is_a_part() { Tone::Bad } else { Tone::Doubt },
            recurrence(own) + ".",
        )
    });
    let more = watch.recurrences.len().checked_sub(MOST_IN_SUMMARY + 1);
    Document::of_job("Watch", record)
        .with(extent(watch))
        .then_findings()
        .with_all(shown)
        .with_all(more.map(|more| format!("The record has {} more.", more + 1)))
        .with_all(charts::of(watch).into_iter().map(Block::Chart))
        .with_all(event_table(watch))
        .judged(record, verdict(record, watch))
}

fn event_table(watch: &Watch) -> Option<Block<'static>> {
    let events = charts::gravest(watch);
    let all = watch.recurrences.iter().map(|own| own.count as usize).sum::<usize>();
    let row = |event: &&WatchEvent| {
        let cells = cells![
            start(watch, event),
            length(event),
            percent(event.share),
            who(event),
            evidence(event)
        ];
        Row { tone: if event.cause.is_a_part() { Tone::Bad } else { Tone::Plain }, ..cells.into() }
    };
    let head = cells!["start, UTC", "length", "rate", "who", "meanwhile"];
    let table = Table::new(head, events.iter().map(row), 1..3).with_answer(&[3]);
    let some = if events.len() < all {
        format!("the gravest {} of ", events.len())
    } else {
        String::new()
    };
    (!events.is_empty()).then(|| Block::Extra(format!("Events ({some}{all})"), vec![table.into()]))
}

/// The lowest rate of each of the last seconds as bars, the present figures, and what is low now.
#[derive(Default)]
pub struct LiveView {
    lowest: VecDeque<f32>,
    best: f32,
}

impl LiveView {
    pub fn line(
        &mut self,
        watch: &Watch,
        intervals: &[Interval],
        ongoing: &[WatchEvent],
    ) -> String {
        for interval in intervals {
            self.lowest.push_back(interval.lowest_mb_s);
            self.best = self.best.max(interval.mean_mb_s);
        }
        self.lowest.drain(..self.lowest.len().saturating_sub(BARS_IN_VIEW));
        let bar = |mb_s: &f32| {
            BARS[((mb_s / self.best * BARS.len() as f32) as usize).min(BARS.len() - 1)]
        };
        let Some(now) = intervals.last() else { return String::new() };
        let state = match ongoing.iter().filter(|own| own.ongoing).map(who).join(", ") {
            none if none.is_empty() => {
                now.mean_ping_us.map_or(none, |us| format!("ping {} us", figure(us.into())))
            }
            low => format!("LOW: {low}"),
        };
        let bars: String = self.lowest.iter().map(bar).collect();
        let line = format!(
            "{} {bars} {} MB/s, {state}",
            clock(watch, now.start_s, "%T"),
            figure(now.mean_mb_s.into())
        );
        printable(&line).chars().take(LONGEST_VIEW).collect()
    }
}
