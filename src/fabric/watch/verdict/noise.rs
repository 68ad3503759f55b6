//! How often readings have lately been low between sound ones, by host and depth.

use super::grading::{Grade, LOW, Sample};
use std::collections::HashSet;

const TENTHS: usize = (10.0 * LOW) as usize;
/// The noise follows a change after about so many readings, or rounds if that is longer.
const READINGS_REMEMBERED: f64 = 8000.0;
const FEWEST_ROUNDS_REMEMBERED: f64 = 50.0;
/// Low readings that kept so much more of their rate than an event's are still of its kind.
const LIKE_DEPTH: f64 = 0.15;
/// So many low readings show no rate yet.
const TOO_FEW: f64 = 3.0;
/// A host's noise over that of all, above which it is a fault of its own. One of three can reach 1.5.
const STANDS_OUT: f64 = 1.25;

/// Older readings count for less.
#[derive(Clone, Copy, Default)]
pub struct Scatter {
    readings: f64,
    /// By the tenths of the usual rate that were left.
    low: [f64; TENTHS],
    /// Those whose reverse direction was low in the same round.
    low_both_ways: f64,
}

fn tenths(share: f64) -> usize {
    ((10.0 * share) as usize).min(TENTHS - 1)
}

impl Scatter {
    fn add(&mut self, other: &Self, weight: f64) {
        self.readings += weight * other.readings;
        self.low_both_ways += weight * other.low_both_ways;
        self.low.iter_mut().zip(other.low).for_each(|(own, other)| *own += weight * other);
    }

    /// The share of readings that fall about as far.
    pub fn as_low_as(&self, share: f64) -> f64 {
        let low = self.low[..=tenths(share + LIKE_DEPTH)].iter().sum::<f64>();
        (low - TOO_FEW).max(0.0) / self.readings.max(1.0)
    }

    /// Of the low readings.
    pub fn share_both_ways(&self) -> f64 {
        (self.low_both_ways - TOO_FEW).max(0.0) / self.low.iter().sum::<f64>().max(1.0)
    }

    /// Over all depths, and less two standard errors.
    fn least_share(&self) -> f64 {
        let low = self.low.iter().sum::<f64>();
        (low - 2.0 * low.sqrt()) / self.readings.max(1.0)
    }
}

pub struct Noise {
    by_host: Vec<Scatter>,
}

impl Noise {
    pub fn new(hosts: usize) -> Self {
        Self { by_host: vec![Scatter::default(); hosts] }
    }

    /// Takes those readings of a round whose ends were sound in the rounds before and after it.
    pub fn add_round(&mut self, samples: &[&Sample]) {
        let rounds = READINGS_REMEMBERED / self.by_host.len() as f64;
        for own in &mut self.by_host {
            own.add(&own.clone(), -1.0 / rounds.max(FEWEST_ROUNDS_REMEMBERED));
        }
        let low = samples.iter().filter(|own| own.grade == Grade::Low);
        let received_low = HashSet::<usize>::from_iter(low.map(|own| own.to));
        for &&Sample { from, to, grade, share, .. } in samples {
            let is_low_both_ways = grade == Grade::Low && received_low.contains(&from);
            for end in [from, to] {
                self.by_host[end].low_both_ways += f64::from(is_low_both_ways);
                self.by_host[end].readings += 1.0;
                self.by_host[end].low[tenths(share)] += f64::from(grade == Grade::Low);
            }
        }
    }

    pub fn of_host(&self, host: usize) -> Scatter {
        self.by_host[host]
    }

    /// As behind one lossy uplink.
    pub fn several_hosts_stand_out(&self) -> bool {
        const SEVERAL: usize = 3;
        let usual = self.of_network().as_low_as(LOW);
        self.by_host.iter().filter(|own| own.least_share() > STANDS_OUT * usual).count() >= SEVERAL
    }

    /// Without the links of the worst host, whose fault must not hide another's.
    pub fn of_network(&self) -> Scatter {
        let mut all = Scatter::default();
        // Each reading has two ends.
        self.by_host.iter().for_each(|own| all.add(own, 0.5));
        let worst = self.by_host.iter().max_by(|a, b| a.least_share().total_cmp(&b.least_share()));
        let usual = all.as_low_as(LOW);
        if let Some(worst) = worst.filter(|own| own.least_share() > STANDS_OUT * usual) {
            all.add(worst, -1.0);
        }
        all
    }
}
