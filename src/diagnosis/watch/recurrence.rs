//! How often events of one cause and place come back.

use itertools::Itertools;
use record::statistics::median;
use record::{Cause, Recurrence, WatchEvent};
use std::collections::{BTreeMap, VecDeque};

const STARTS_REMEMBERED: usize = 64;
/// Of the period, and in seconds: how far a regular event may be off.
const LEEWAY: f64 = 0.05;
const LEAST_LEEWAY_S: f64 = 0.5;

#[derive(Clone, Default)]
pub struct Tallies(BTreeMap<(Cause, String), Tally>);

#[derive(Clone, Default)]
struct Tally {
    count: u64,
    seconds: f64,
    first_s: f64,
    starts: VecDeque<f64>,
}

impl Tallies {
    pub fn add(&mut self, event: &WatchEvent) {
        let tally = self.0.entry((event.cause, event.place())).or_default();
        if tally.count == 0 {
            tally.first_s = event.start_s;
        }
        tally.count += 1;
        tally.seconds += event.seconds;
        tally.starts.push_back(event.start_s);
        tally.starts.drain(..tally.starts.len().saturating_sub(STARTS_REMEMBERED));
    }

    /// Parts first, and of those the most frequent.
    pub fn recurrences(&self) -> Vec<Recurrence> {
        let recurrence = |((cause, place), tally): (&(Cause, String), &Tally)| {
            let gaps =
                tally.starts.iter().tuple_windows().map(|(a, b)| (b - a).abs()).collect_vec();
            let period = (gaps.len() > 1).then(|| median(&gaps)).filter(|period| {
                let is_near =
                    |gap: &&f64| (*gap - period).abs() <= LEAST_LEEWAY_S.max(LEEWAY * period);
                4 * gaps.iter().filter(is_near).count() > 3 * gaps.len()
            });
            let span =
                tally.starts.back().filter(|_| tally.count > 1).map(|last| last - tally.first_s);
            Recurrence {
                cause: *cause,
                place: place.clone(),
                count: tally.count,
                seconds: tally.seconds,
                every_s: period.or(span.map(|span| span.abs() / (tally.count - 1) as f64)),
                regular: period.is_some(),
            }
        };
        let all = self.0.iter().map(recurrence);
        all.sorted_by_key(|own| (!own.cause.is_a_part(), std::cmp::Reverse(own.count))).collect()
    }
}
