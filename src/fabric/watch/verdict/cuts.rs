//! Paths on which a request stays unanswered although both ranks run. A lack of CPU time delays an
//! answer and does not withhold it, so these are faults whatever else is low meanwhile.

use super::{Layout, Report};
use record::{Cause, WatchEvent};
use std::collections::BTreeMap;

/// After the turn in which the request was made.
const UNANSWERED_TURNS: u64 = 3;

#[derive(Default)]
pub struct Cuts(BTreeMap<[usize; 2], Silence>);

struct Silence {
    first: u64,
    last: u64,
    /// In which both ranks ran.
    turns: u64,
}

impl Cuts {
    /// Takes a round's reports, and gives the cuts that it ends.
    pub fn take(&mut self, layout: &Layout, reports: &BTreeMap<usize, Report>) -> Vec<WatchEvent> {
        let mut ended = Vec::new();
        for &Report { host: to, round, reading, .. } in reports.values() {
            let Some((reading, from)) = reading.zip(layout.cycle.partner(round, to)) else {
                continue;
            };
            let link = [from, to];
            if self.0.get(&link).is_some_and(|own| Some(own.first) != reading.waiting_since) {
                ended.extend(self.0.remove(&link).and_then(|own| own.event(layout, link)));
            }
            if let Some(first) = reading.waiting_since.filter(|&since| since < round) {
                let own = self.0.entry(link).or_insert(Silence { first, last: round, turns: 0 });
                own.last = round;
                own.turns += u64::from(reports.get(&from).is_some_and(|own| own.reading.is_some()));
            }
        }
        ended
    }

    pub fn ongoing(&self, layout: &Layout) -> Vec<WatchEvent> {
        let events = self.0.iter().filter_map(|(&link, own)| own.event(layout, link));
        events.map(|event| WatchEvent { ongoing: true, ..event }).collect()
    }
}

impl Silence {
    fn event(&self, layout: &Layout, [from, to]: [usize; 2]) -> Option<WatchEvent> {
        (self.turns >= UNANSWERED_TURNS).then(|| WatchEvent {
            start_s: self.first as f64 * layout.round_s,
            seconds: (self.last + 1 - self.first) as f64 * layout.round_s,
            cause: Cause::Pair,
            hosts: [from.min(to), from.max(to)].map(|end| layout.hosts[end].clone()).into(),
            ..WatchEvent::default()
        })
    }
}

/// Those of the `cuts` that neither a `known` event of some part nor another cut accounts for.
pub fn unaccounted<'a>(
    cuts: Vec<WatchEvent>,
    known: impl Iterator<Item = &'a WatchEvent> + Clone,
    layout: &Layout,
) -> Vec<WatchEvent> {
    // A pair meets once in a cycle, so its silence may show that much later.
    let cycle_s = layout.cycle.length() as f64 * layout.round_s;
    let mut kept = Vec::new();
    for cut in cuts {
        let accounts = |own: &WatchEvent| {
            let ends = cut.hosts.iter().filter(|end| own.hosts.contains(end)).count();
            ends > usize::from(own.cause == Cause::Pair)
                && own.start_s <= cut.start_s + cut.seconds
                && cut.start_s <= own.start_s + own.seconds + cycle_s
        };
        if !known.clone().any(accounts) && !kept.iter().any(accounts) {
            kept.push(cut);
        }
    }
    kept
}
