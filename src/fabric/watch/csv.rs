//! A watch as CSV: a line for each reading, or for each event.

use diagnosis::watch::{Layout, Report};
use itertools::Itertools;
use record::columns::cells;
use record::formats::csv::{self, optional, text};
use record::{Watch, keyword};

pub const HEADER: &str =
    "start_s,sender,receiver,mb_s,ping_us,cpu_lost_ms,other_bytes,counters,time,source,labels\n";
pub const EVENT_COLUMNS: &str = "start,start_s,seconds,ongoing,cause,hosts,switches,affected,direction,share,cpu_lost_s,other_mb_s,counters";

fn time(watch: &Watch, seconds: f64) -> String {
    optional(watch.time_at(seconds).map(|time| format!("{time:.3}")))
}

/// The CPU and the ports are the receiver's, over the whole round.
pub fn line(watch: &Watch, layout: &Layout, report: &Report, labels: &str) -> String {
    let Report { host, round, reading, lost_in_round_s, ports, .. } = report;
    let sender = layout.cycle.partner(*round, *host);
    let start_s = layout.start_s(*round, sender.unwrap_or(*host), *host);
    csv::line(cells![
        format!("{start_s:.3}"),
        optional(sender.map(|sender| text(&layout.hosts[sender]))),
        text(&layout.hosts[*host]),
        optional(reading.map(|own| format!("{:.2}", own.mb_s))),
        optional(reading.and_then(|own| own.ping_us).map(|us| format!("{us:.1}"))),
        format!("{:.0}", 1e3 * lost_in_round_s.abs()),
        ports.other_bytes,
        text(&ports.errors.iter().map(|(name, rise)| format!("{name} +{rise}")).join("; ")),
        time(watch, start_s),
        watch.via.map_or("watch".into(), |via| format!("watch via {}", keyword(via))),
        text(labels),
    ])
}

pub fn events(watch: &Watch) -> impl Iterator<Item = Vec<String>> {
    watch.events.iter().map(|event| {
        cells![
            time(watch, event.start_s),
            event.start_s,
            event.seconds,
            event.ongoing,
            keyword(event.cause),
            text(&event.hosts.join(" ")),
            text(&event.switches.join(" ")),
            text(&event.affected.join(" ")),
            text(&optional(event.direction.as_ref())),
            event.share,
            event.cpu_lost_s,
            optional(event.other_mb_s),
            text(&event.counters.join("; ")),
        ]
    })
}
