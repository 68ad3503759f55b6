//! What a sound reading is on this fabric. A host is judged in its class, and a limit lies beyond
//! what noise and the spread of sound hosts and paths reach.

use super::meter::{Kept, Round};
use super::scope::Scope;
use crate::parts::{Pair, Way};
use itertools::Itertools;
use record::statistics::{median, quantile, robust_deviation};
use record::{Baseline, LATENCY_SHARE};
use std::collections::HashMap;
use std::hash::Hash;

/// A path is slow below the second of these shares of its rate, or down to the first where sound
/// paths lie in tiers.
pub const PATH_SHARES: [f64; 2] = [0.75, 0.85];
/// A host that is low with every peer needs to lose less, in rate and in latency.
const HOST_SHARES: [f64; 2] = [0.93, 1.0 / 1.75];
/// In standard deviations: how far one reading, and a host, must lie from the rest. Sound hosts
/// trail off downwards, further than a normal curve does.
const READING_DEVIATIONS: f64 = 3.0;
const HOST_DEVIATIONS: f64 = 7.5;
/// What the lowest tenth of the sound paths get is no fault, and nor is nearly as much.
const LOWEST: f64 = 0.1;
const GAP: f64 = 0.88;
/// A pair on an idle fabric may be this much later than among others, as its CPUs sleep.
const IDLE_SLOWDOWN: f64 = 1.3;
const JUST_BELOW: f64 = 0.85;
/// More are the work of a bad host in a small job.
const MOST_NEAR_MISSES: f64 = 0.25;
/// Of a large scan, the first rounds and some later ones show all this well enough.
const SAMPLE_ROUNDS: usize = 48;

/// Hosts that should have one rate.
#[derive(Clone)]
pub struct Class {
    pub hosts: Vec<usize>,
    /// What a good pair of them gets alone.
    pub mb_s: f64,
    /// Neither the ports nor the user have said that it is slower.
    pub is_inferred: bool,
}

/// What good pairs showed when each was measured alone.
#[derive(Clone)]
pub struct Calibration {
    /// The fastest first.
    pub classes: Vec<Class>,
    pub noise: f64,
    pub latency_us: f64,
    pub good_pair: Pair,
    /// The sets of hosts that looked like classes.
    pub tried: Vec<(Vec<usize>, bool)>,
}

pub struct Standard {
    pub calibration: Calibration,
    pub baseline: Baseline,
    ceilings: Vec<f32>,
    /// By distance.
    usual_us: Vec<f64>,
    /// The usual latency over a reading's, below which any part, and a whole host, is late.
    pub late_shares: [f64; 2],
    /// Of the readings between near hosts, those that noise puts just below each of these four limits.
    pub near_misses: [f64; 4],
    /// The hosts that only the spread of the others keeps from being slow, each with its share.
    pub trailing: Vec<(usize, f64)>,
}

pub fn sample(log: &[Round]) -> impl Iterator<Item = &Kept> + Clone {
    // Saved jobs have no order in which the first rounds would take every host.
    let has_order = log.first().is_some_and(|own| !own.is_apart);
    let (first, later) =
        log.split_at(if has_order { SAMPLE_ROUNDS.min(log.len()) } else { log.len() });
    let rounds = first.iter().chain(later.iter().step_by(1 + later.len() / SAMPLE_ROUNDS));
    rounds.flat_map(|round| &round.readings).filter(|own| own.mb_s > 0.0)
}

/// For each host and direction, what it gets where nothing else holds it back.
pub fn levels(hosts: usize, figures: impl Iterator<Item = (Pair, f64)>) -> Vec<[Option<f64>; 2]> {
    let mut all = vec![[Vec::new(), Vec::new()]; hosts];
    for ((pair, figure), way) in figures.cartesian_product(Way::BOTH) {
        all[way.end(pair)][way as usize].push(figure);
    }
    let level = |mut own: Vec<f64>| {
        let top = own.iter().copied().reduce(f64::max)?;
        own.retain(|&figure| figure >= PATH_SHARES[0] * top);
        Some(quantile(&own, 0.75))
    };
    all.into_iter().map(|ways| ways.map(level)).collect()
}

/// Below this a host stands apart from the others, whose shares these are.
fn host_limit(shares: &[f64], highest: f64) -> f64 {
    if shares.is_empty() {
        return highest;
    }
    let mut logs = shares.iter().map(|own| own.ln()).collect_vec();
    // In a small job the bad hosts are enough to widen the spread, so take it again without them.
    let lowest = median(&logs) - READING_DEVIATIONS * robust_deviation(&logs);
    logs.retain(|&own| own >= lowest);
    median(shares).min(1.0) * highest.min((-HOST_DEVIATIONS * robust_deviation(&logs)).exp())
}

/// For each key, the median of its figures.
fn medians<K: Eq + Hash>(figures: impl Iterator<Item = (K, f64)>) -> HashMap<K, f64> {
    figures.into_group_map().into_iter().map(|(key, all)| (key, median(&all))).collect()
}

impl Standard {
    pub fn fit(scope: &Scope, log: &[Round], calibration: Calibration) -> Self {
        let Calibration { ref classes, noise, latency_us, .. } = calibration;
        let good_mb_s = classes[0].mb_s;
        let mut ceilings = vec![good_mb_s as f32; scope.size()];
        for class in classes {
            class.hosts.iter().for_each(|&host| ceilings[host] = class.mb_s as f32);
        }
        let share = |own: &Kept| {
            let (a, b) = own.pair();
            f64::from(own.mb_s / ceilings[a].min(ceilings[b]))
        };
        let beyond_noise = (-READING_DEVIATIONS * noise).exp();
        let sound = sample(log).filter(|own| share(own) >= PATH_SHARES[0].min(beyond_noise));
        let shares = sound.clone().map(share).chain([1.0]).collect_vec();
        let path_share = (GAP * quantile(&shares, LOWEST)).clamp(PATH_SHARES[0], PATH_SHARES[1]);
        let path_share = path_share.min(beyond_noise);
        let of_hosts = levels(scope.size(), sound.clone().map(|own| (own.pair(), share(own))));
        let all = of_hosts.iter().flatten().flatten().copied().collect_vec();
        let host_share = host_limit(&all, HOST_SHARES[0]).max(path_share);
        let lowest = of_hosts.iter().map(|ways| ways.iter().flatten().copied().fold(1.0, f64::min));
        let is_trailing =
            |own: &(usize, f64)| (host_share..PATH_SHARES[1].min(beyond_noise)).contains(&own.1);
        let trailing = lowest.enumerate().filter(is_trailing).collect();

        let distance = |own: &Kept| scope.topology.distance(own.pair().0, own.pair().1);
        let pings = sound.filter(|own| !own.pings_disturbed);
        // Each pair counts once and then each host, so that one late host among few sets nothing.
        let of_pairs = medians(pings.clone().map(|own| (own.pair(), f64::from(own.latency_us))));
        let apart = |&(a, b): &Pair| scope.topology.distance(a, b);
        let of_hosts = medians(of_pairs.iter().map(|(pair, &us)| ((pair.0, apart(pair)), us)));
        let usual = medians(of_hosts.into_iter().map(|((_, distance), us)| (distance, us)));
        let usual = |distance| {
            usual
                .get(&distance)
                .map_or(f64::INFINITY, |us| latency_us.clamp(*us, IDLE_SLOWDOWN * us))
        };
        let usual_us = (0..=scope.topology.depth()).map(usual).collect_vec();
        // By the readings that are sooner than usual, which no fault makes.
        let sooner = pings.map(|own| (usual_us[distance(own)] / f64::from(own.latency_us)).ln());
        let sooner = sooner.filter(|&own| own > 0.0).flat_map(|own| [own, -own]).chain([0.0]);
        let beyond_noise = (-READING_DEVIATIONS * robust_deviation(&sooner.collect_vec())).exp();
        let of_hosts =
            medians(of_pairs.iter().map(|(pair, us)| (pair.0, usual_us[apart(pair)] / us)));
        let of_hosts = of_hosts.into_values().collect_vec();
        let late = host_limit(&of_hosts, HOST_SHARES[1]).min(beyond_noise);
        // The order of saved jobs' hosts says nothing of their switches.
        let are_near = |pair| (scope.is_saved && scope.is_blind) || scope.are_near(pair);
        let near = sample(log).filter(|own| are_near(own.pair()) && own.outside_share() == 0.0);
        let near = near.map(|own| {
            (own.pair(), [share(own), usual_us[distance(own)] / f64::from(own.latency_us)])
        });
        let near = near.collect_vec();
        let limits = [(0, path_share), (0, host_share), (1, late.min(LATENCY_SHARE)), (1, late)];
        let near_misses = limits.map(|(figure, limit)| {
            let misses =
                near.iter().filter(|own| (JUST_BELOW * limit..limit).contains(&own.1[figure]));
            // A scan can outweigh what one bad host adds to this, and saved jobs have too few readings for that.
            let of_hosts = misses
                .clone()
                .filter(|_| scope.is_saved)
                .flat_map(|own| [own.0.0, own.0.1])
                .counts();
            let count = misses.count() - of_hosts.into_values().max().unwrap_or(0);
            (count as f64 / near.len().max(1) as f64).min(MOST_NEAR_MISSES)
        });
        Self {
            near_misses,
            trailing,
            baseline: Baseline { good_mb_s, noise, host_share, path_share },
            late_shares: [late.min(LATENCY_SHARE), late],
            calibration,
            ceilings,
            usual_us,
        }
    }

    pub fn expected_mb_s(&self, (a, b): Pair) -> f64 {
        self.ceilings[a].min(self.ceilings[b]).into()
    }

    /// Infinite where no pair of that distance has shown it yet.
    pub fn usual_us(&self, scope: &Scope, (a, b): Pair) -> f64 {
        self.usual_us[scope.topology.distance(a, b)]
    }
}
