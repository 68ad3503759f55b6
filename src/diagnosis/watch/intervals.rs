//! The readings of all pairs, added up over time.

use super::reports::Reading;
use record::Interval;
use std::collections::BTreeMap;

const MOST_IN_OVERVIEW: u64 = 480;

pub struct Intervals {
    printed: Bins,
    /// Readings from before this come too late for their line.
    printed_until: u64,
    overview: Bins,
}

struct Bins {
    seconds: f64,
    sums: BTreeMap<u64, Sums>,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    readings: u64,
    mb_s: f64,
    lowest: Option<(f32, [usize; 2])>,
    pings: u64,
    ping_us: f64,
    worst_ping_us: f32,
}

impl Sums {
    fn add(&mut self, more: Self) {
        self.readings += more.readings;
        self.mb_s += more.mb_s;
        self.lowest = self.lowest.into_iter().chain(more.lowest).min_by(|a, b| a.0.total_cmp(&b.0));
        self.pings += more.pings;
        self.ping_us += more.ping_us;
        self.worst_ping_us = self.worst_ping_us.max(more.worst_ping_us);
    }
}

impl Bins {
    fn index(&self, seconds: f64) -> u64 {
        // A start that lies on a boundary must not fall short of it by rounding.
        (seconds / self.seconds + 1e-6) as u64
    }

    fn interval(&self, (&index, sums): (&u64, &Sums)) -> Interval {
        let ((lowest_mb_s, lowest_link), has_pings) =
            (sums.lowest.unwrap_or_default(), sums.pings > 0);
        Interval {
            start_s: (1e3 * index as f64 * self.seconds).round() / 1e3,
            readings: sums.readings,
            mean_mb_s: (sums.mb_s / sums.readings as f64) as f32,
            lowest_mb_s,
            lowest_link,
            mean_ping_us: has_pings.then(|| (sums.ping_us / sums.pings as f64) as f32),
            worst_ping_us: has_pings.then_some(sums.worst_ping_us),
        }
    }
}

impl Intervals {
    pub fn new(interval_s: f64, round_s: f64) -> Self {
        let bins = |seconds| Bins { seconds, sums: BTreeMap::new() };
        Self { printed: bins(interval_s), printed_until: 0, overview: bins(round_s) }
    }

    pub fn add(&mut self, start_s: f64, link: [usize; 2], Reading { mb_s, ping_us, .. }: Reading) {
        let sums = Sums {
            readings: 1,
            mb_s: mb_s.into(),
            lowest: Some((mb_s, link)),
            pings: ping_us.is_some().into(),
            ping_us: ping_us.unwrap_or(0.0).into(),
            worst_ping_us: ping_us.unwrap_or(0.0),
        };
        let index = self.printed.index(start_s);
        if index >= self.printed_until {
            self.printed.sums.entry(index).or_default().add(sums);
        }
        let overview = &mut self.overview;
        while overview.index(start_s) >= MOST_IN_OVERVIEW {
            overview.seconds *= 2.0;
            for (index, sums) in std::mem::take(&mut overview.sums) {
                overview.sums.entry(index / 2).or_default().add(sums);
            }
        }
        overview.sums.entry(overview.index(start_s)).or_default().add(sums);
    }

    pub fn ended_by(&mut self, seconds: f64) -> Vec<Interval> {
        self.printed_until = self.printed.index(seconds);
        let later = self.printed.sums.split_off(&self.printed_until);
        let ended = std::mem::replace(&mut self.printed.sums, later);
        ended.iter().map(|bin| self.printed.interval(bin)).collect()
    }

    pub fn overview(&self) -> Vec<Interval> {
        self.overview.sums.iter().map(|bin| self.overview.interval(bin)).collect()
    }
}
