//! What each link should get, given the parts that have been found so far.

use super::scope::Scope;
use super::survey::{Known, Survey};
use super::{Pair, Traffic};
use itertools::Itertools;
use pair::pass_marks::PassMarks;
use record::failure::Result;
use record::statistics::{median, quantile};
use record::{Baseline, LATENCY_SHARE};
use std::collections::HashSet;

/// Sound hosts differ by a few percent, and paths of different lengths by more.
const HIGHEST_HOST_SHARE: f64 = 0.93;
const HIGHEST_PATH_SHARE: f64 = 0.85;
/// How many standard deviations below a good pair's rate a slow one begins.
const DEVIATIONS: f64 = 3.0;
/// The median distance between two normal readings, in standard deviations.
const MEDIAN_DISTANCE: f64 = 0.954;
const REPEATS: usize = 3;
const GOOD_PAIRS_IN_TURN: usize = 3;
const GOOD_PAIRS_AT_ONCE: usize = 12;

/// The index of a direction, seen from a host or a switch.
pub const OUT: usize = 0;
pub const IN: usize = 1;

pub struct Model {
    pub baseline: Baseline,
    /// The good pairs that gave it, for later comparison.
    pub good_pairs: Vec<Pair>,
    /// By distance, like the usual latency.
    pub good_mb_s: Vec<f64>,
    usual_latency_us: Vec<f64>,
    lowest_latency_us: f64,
    /// For each host, the upper quartile of its latencies.
    far_latency_us: Vec<f64>,
    /// For each host and direction, the most that it can do. Zero where that cannot be told.
    pub host_limits: Vec<[f64; 2]>,
    /// For each switch and direction, whether all paths through it are slow.
    pub slow_switches: Vec<[bool; 2]>,
    marks: PassMarks,
}

impl Model {
    /// Measures a few good pairs alone, for their rate and noise. None if no pair answers.
    pub fn calibrate(survey: &mut Survey, scope: &Scope, marks: PassMarks) -> Result<Option<Self>> {
        let mut pairs = good_pairs(survey, scope);
        let mut readings = Vec::new();
        let repeats = if pairs.len() > GOOD_PAIRS_AT_ONCE / 2 { REPEATS - 1 } else { REPEATS };
        for _ in 0..repeats {
            let round = survey.alone(scope, pairs.iter().copied(), Traffic::InTurn)?;
            let is_shared = |&(a, b): &Pair| {
                round.get(&(a, b)).is_some_and(|reading| reading.outside_share >= 1.0)
            };
            if !pairs.iter().all(is_shared) {
                pairs.retain(|pair| !is_shared(pair));
            }
            readings.extend(
                round.into_iter().map(|(pair, reading)| (pair, f64::from(reading.bandwidth))),
            );
        }
        let by_link = readings.into_iter().into_group_map();
        let distances = by_link.values().flat_map(|rates| rates.iter().tuple_combinations());
        let distances = distances.map(|(a, b)| (a / b).ln().abs()).collect_vec();
        if distances.is_empty() {
            return Ok(None);
        }
        let noise = median(&distances) / MEDIAN_DISTANCE;
        let [host_share, path_share] = [HIGHEST_HOST_SHARE, HIGHEST_PATH_SHARE]
            .map(|most| most.min((-DEVIATIONS * noise).exp()));
        let rates = by_link.iter().map(|(&pair, rates)| (pair, median(rates))).collect_vec();
        let good_mb_s = top_tier(&rates.iter().map(|link| link.1).collect_vec(), host_share);
        let good = rates.iter().filter(|link| link.1 >= host_share * good_mb_s);
        let baseline = Baseline { good_mb_s, noise, host_share, path_share };
        Ok(Some(Self::new(
            survey,
            scope,
            baseline,
            good.map(|link| link.0).sorted().collect(),
            marks,
        )))
    }

    /// With no part found yet.
    pub fn new(
        survey: &Survey,
        scope: &Scope,
        baseline: Baseline,
        good_pairs: Vec<Pair>,
        marks: PassMarks,
    ) -> Self {
        let distances = scope.topology.depth() + 1;
        let mut by_distance = vec![Vec::new(); distances];
        let mut far_latency_us = Vec::new();
        for host in 0..scope.size() {
            let own = survey.sent_by(host).filter(|link| scope.holds(host, link.to));
            let own = own
                .map(|link| (scope.topology.distance(host, link.to), link.latency_us))
                .collect_vec();
            far_latency_us
                .push(quantile_or_zero(&own.iter().map(|link| link.1).collect_vec(), 0.75));
            for (distance, medians) in by_distance.iter_mut().enumerate() {
                let times =
                    own.iter().filter(|link| link.0 == distance).map(|link| link.1).collect_vec();
                medians.extend((!times.is_empty()).then(|| median(&times)));
            }
        }
        let best_alone = good_pairs.iter().filter_map(|&(from, to)| survey.known(from, to));
        let best_alone = best_alone.map(|link| link.latency_us).fold(f64::INFINITY, f64::min);
        Self {
            baseline,
            good_pairs,
            good_mb_s: vec![baseline.good_mb_s; distances],
            usual_latency_us: by_distance
                .iter()
                .map(|times| quantile_or_zero(times, 0.5))
                .collect(),
            lowest_latency_us: best_alone,
            far_latency_us,
            host_limits: vec![[f64::INFINITY; 2]; scope.size()],
            slow_switches: vec![[false; 2]; scope.topology.switches.len()],
            marks,
        }
    }

    /// If its hosts and its way were sound.
    pub fn good(&self, scope: &Scope, from: usize, to: usize) -> f64 {
        self.good_mb_s[scope.topology.distance(from, to)]
    }

    pub fn expected(&self, scope: &Scope, from: usize, to: usize) -> f64 {
        self.good(scope, from, to).min(self.host_limits[from][OUT]).min(self.host_limits[to][IN])
    }

    pub fn is_sound(&self, host: usize) -> bool {
        self.host_limits[host] == [f64::INFINITY; 2]
    }

    pub fn is_behind_slow_switch(&self, scope: &Scope, from: usize, to: usize) -> bool {
        let mut crossed = scope.topology.crossed(from, to);
        crossed.any(|[out, into]| self.slow_switches[out][OUT] || self.slow_switches[into][IN])
    }

    /// Slower than the parts that are known can explain.
    pub fn is_slow(&self, scope: &Scope, link: &Known) -> bool {
        self.is_slow_at(scope, (link.from, link.to), link.mb_s)
    }

    pub fn is_slow_at(&self, scope: &Scope, (from, to): Pair, mb_s: f64) -> bool {
        mb_s < self.baseline.path_share * self.expected(scope, from, to)
            && !self.is_behind_slow_switch(scope, from, to)
    }

    /// It is as fast as a sound way allows, and not merely as fast as a bad part on it does.
    pub fn shows_its_way(&self, scope: &Scope, link: &Known) -> bool {
        link.mb_s >= self.baseline.path_share * self.good(scope, link.from, link.to)
    }

    /// Tiers of latency are normal, so it takes both ends' far peers as well as its like.
    pub fn usual_latency(&self, scope: &Scope, from: usize, to: usize) -> f64 {
        if scope.size() == 2 {
            return self.far_latency_us[to];
        }
        let of_ends = self.far_latency_us[from].min(self.far_latency_us[to]);
        self.usual_latency_us[scope.topology.distance(from, to)].max(of_ends)
    }

    pub fn is_late(&self, scope: &Scope, link: &Known) -> bool {
        LATENCY_SHARE * link.latency_us > self.usual_latency(scope, link.from, link.to)
            && self.is_sound(link.from)
            && self.is_sound(link.to)
            && !self.is_behind_slow_switch(scope, link.from, link.to)
    }

    /// It misses a pass mark that it could meet with less traffic beside it.
    pub fn may_meet_mark(&self, scope: &Scope, link: &Known) -> bool {
        let Known { from, to, mb_s, latency_us, .. } = *link;
        let at_best = self.expected(scope, from, to) / self.baseline.host_share;
        self.marks.is_missed(mb_s, latency_us)
            && !self.marks.is_missed(at_best, self.lowest_latency_us)
            && !self.is_behind_slow_switch(scope, from, to)
    }

    pub fn is_in_doubt(&self, scope: &Scope, link: &Known) -> bool {
        self.is_slow(scope, link) || self.is_late(scope, link) || self.may_meet_mark(scope, link)
    }
}

fn quantile_or_zero(values: &[f64], share: f64) -> f64 {
    if values.is_empty() { 0.0 } else { quantile(values, share) }
}

/// The median of the rates that are within this share of the highest.
pub fn top_tier(rates: &[f64], share: f64) -> f64 {
    let highest = rates.iter().copied().fold(0.0, f64::max);
    quantile_or_zero(
        &rates.iter().copied().filter(|&rate| rate >= share * highest).collect_vec(),
        0.5,
    )
}

/// Hosts' best links, near the upper quartile of those: it holds when most hosts are slow, and
/// when a few are faster than the rest.
fn good_pairs(survey: &Survey, scope: &Scope) -> Vec<Pair> {
    let best_of = |host: usize| {
        let own = survey.sent_by(host).filter(|link| scope.holds(host, link.to));
        let own = own.filter(|link| !survey.is_dead((host, link.to)));
        let best = own.k_largest_by(4, |a, b| a.mb_s.total_cmp(&b.mb_s)).collect_vec();
        let highest = best.first()?.mb_s;
        let is_near_best = |link: &Known| link.mb_s >= HIGHEST_PATH_SHARE * highest;
        let mut best = best.into_iter().filter(is_near_best).collect_vec();
        best.sort_by_key(|link| scope.topology.distance(host, link.to));
        Some((highest, best))
    };
    let mut hosts = (0..scope.size()).filter_map(best_of).collect_vec();
    hosts.sort_by(|a, b| b.0.total_cmp(&a.0));
    let Some(&(upper_quartile, _)) = hosts.get(hosts.len().saturating_sub(1) / 4) else {
        return Vec::new();
    };
    hosts.retain(|host| (host.0 / upper_quartile).ln().abs() <= -HIGHEST_PATH_SHARE.ln());
    let links =
        hosts.iter().flat_map(|host| &host.1).map(|link| (link.from, link.to)).collect_vec();
    let at_once = scope.apart(links.clone()).next().unwrap_or_default();
    if at_once.len() >= GOOD_PAIRS_IN_TURN {
        return at_once.into_iter().take(GOOD_PAIRS_AT_ONCE).collect();
    }
    // On as many hosts as can be, so that one bad host is not in them all.
    let mut used = HashSet::new();
    let (disjoint, others): (Vec<_>, Vec<_>) = links.into_iter().partition(|&(a, b)| {
        let ends = if scope.is_inside { [a, b] } else { [scope.machine[a], scope.machine[b]] };
        let is_free = ends.iter().all(|end| !used.contains(end));
        used.extend(ends.into_iter().filter(|_| is_free));
        is_free
    });
    disjoint
        .into_iter()
        .chain(others)
        .unique_by(|&pair| super::unordered(pair))
        .take(GOOD_PAIRS_IN_TURN)
        .collect()
}
