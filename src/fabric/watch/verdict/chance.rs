//! Whether an event is more than scattered low readings that met. On many hosts or a noisy network they do.

use super::Layout;
use super::blame::Suspect;
use super::events::Open;
use super::grading::LOW;
use std::collections::BTreeMap;

/// A part is blamed for an event that chance gives at most so often in a day, on all hosts together.
/// It is a rate, so that a verdict does not depend on when the watch ends.
const MOST_PER_DAY: f64 = 0.02;
const DAY_S: f64 = 86_400.0;

#[derive(Default)]
pub struct Chance {
    /// By the hosts of a part, the last round of its latest event, and that event's likelihood.
    latest: BTreeMap<Vec<usize>, (u64, f64)>,
}

impl Chance {
    /// A second event soon after the first is less likely than either.
    pub fn explains(&self, event: &Open, part: &[usize], layout: &Layout) -> bool {
        let of_latest = self.latest.get(part).map_or(1.0, |&(round, likelihood)| {
            (likelihood * event.last.abs_diff(round) as f64).min(1.0)
        });
        let tries_in_a_day = layout.hosts.len() as f64 * DAY_S / layout.round_s;
        likelihood(event, layout) * of_latest * tries_in_a_day > MOST_PER_DAY
    }

    pub fn remember(&mut self, event: &Open, part: Vec<usize>, layout: &Layout) {
        self.latest.insert(part, (event.last, likelihood(event, layout)));
    }
}

/// By the depth at which the event is the least likely, so that shallow readings cannot water down deep ones.
fn likelihood(event: &Open, layout: &Layout) -> f64 {
    const FEWEST_OF_A_DEPTH: u64 = 4;
    let all = readings_meanwhile(event, layout);
    let as_deep = event.depths.iter().scan(0, |count, (&percent, more)| {
        *count += more;
        Some((*count, f64::from(percent) / 100.0))
    });
    let depths = as_deep.filter(|own| own.0 >= FEWEST_OF_A_DEPTH).chain([(u64::MAX, LOW)]);
    let of_depth = |(count, share): (u64, f64)| {
        chernoff_bound(count.min(event.blamed_readings), all, expected_share(event, share))
    };
    depths.map(of_depth).fold(1.0, f64::min)
}

/// Of the part's readings, those that noise alone makes as low as `share`.
fn expected_share(event: &Open, share: f64) -> f64 {
    let [of_network, of_ends @ ..] = event.noise.map(|own| own.as_low_as(share));
    // Neither the paths of a host that is often low are at fault, nor the hosts of a lossy uplink.
    let expected = match event.has_pair() || event.has_noisy_group {
        true => of_ends.into_iter().fold(of_network, f64::max),
        false => of_network,
    };
    // Where dips hit both directions at once, two readings are one try.
    let in_twos = (expected * event.noise[0].share_both_ways()).sqrt();
    if event.ways[0] == event.ways[1] { expected.max(in_twos) } else { expected }
}

/// On the chance of so many low readings among all.
fn chernoff_bound(low: u64, all: u64, expected: f64) -> f64 {
    let (low, all) = (low as f64, all.max(low) as f64);
    let found = low / all;
    if found <= expected {
        return 1.0;
    }
    let per_reading =
        (expected / found).powf(found) * ((1.0 - expected) / (1.0 - found)).powf(1.0 - found);
    per_reading.powf(all)
}

fn readings_meanwhile(event: &Open, layout: &Layout) -> u64 {
    let is_its_own = |from: usize, to: usize| match event.suspects.first() {
        Some(&Suspect::Host(host)) if event.hosts.len() == 1 => {
            (from == host && event.ways[0]) || (to == host && event.ways[1])
        }
        Some(&Suspect::Pair(ends)) if event.hosts.len() == 2 => {
            ends == [from.min(to), from.max(to)] && event.ways[usize::from(to == ends[0])]
        }
        _ => event.touches(from, to),
    };
    let cycle = &layout.cycle;
    let with_its_repeats = |round: u64| {
        let own = (0..layout.hosts.len())
            .filter(|&to| cycle.partner(round, to).is_some_and(|from| is_its_own(from, to)));
        own.count() as u64 * ((event.last - round) / cycle.length() + 1)
    };
    (event.first..=event.last).take(cycle.length() as usize).map(with_its_repeats).sum()
}
