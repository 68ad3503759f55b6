//! Which jobs can be judged together: those over the same NICs and memory whose good pairs are alike.

use super::jobs::Job;
use itertools::Itertools;
use record::statistics::{median, quantile};
use std::collections::HashSet;

/// Two tools whose good pairs are within this ratio fill the same link, and so see the same faults.
const SAME_LINK: f64 = 0.75;
/// A kind that cannot be scaled joins only within this one.
const AS_GOOD: f64 = 0.93;

/// The first kind sets the scale of all.
pub struct Set<'a> {
    pub jobs: Vec<Job<'a>>,
    pub rail: Option<String>,
    /// No one host is in all pairs of its first kind, so some of them are likely to be good.
    pub has_standard: bool,
    /// The rate and the latency of a good pair.
    good: [f64; 2],
}

impl<'a> Set<'a> {
    fn new(jobs: Vec<Job<'a>>) -> Self {
        let readings = jobs.iter().flat_map(|job| job.readings().map(move |own| (job, own)));
        let pairs = readings.clone().map(|(job, ((a, b), _))| [job.hosts[*a], job.hosts[*b]]);
        let first = pairs.clone().next().unwrap_or_default();
        let has_standard = first.iter().all(|host| pairs.clone().any(|pair| !pair.contains(host)));
        let mut good =
            readings.map(|own| [own.1.1.bandwidth, own.1.1.latency].map(f64::from)).collect_vec();
        let top = quantile(&good.iter().map(|own| own[0]).collect_vec(), 0.9);
        good.retain(|own| own[0] >= SAME_LINK * top);
        let good = [0, 1].map(|figure| median(&good.iter().map(|own| own[figure]).collect_vec()));
        drop(pairs);
        Self { rail: jobs[0].kind.rail.clone(), jobs, has_standard, good }
    }

    pub fn has_rates(&self) -> bool {
        self.jobs[0].kind.has_rates
    }

    pub fn hosts(&self) -> HashSet<&'a str> {
        self.jobs.iter().flat_map(|own| own.hosts.clone()).collect()
    }

    /// Only hosts that both have met show that two kinds differ by themselves.
    fn can_scale(&self, other: &Self) -> bool {
        other.has_standard && other.good[0] > 0.0 && !self.hosts().is_disjoint(&other.hosts())
    }

    fn takes(&self, other: &Self, may_scale: bool) -> bool {
        let (own, its) = (&self.jobs[0].kind, &other.jobs[0].kind);
        let least = if may_scale { SAME_LINK } else { AS_GOOD };
        let is_alike = (own.on_gpu, own.has_rates) == (its.on_gpu, its.has_rates)
            && (own.has_rates || may_scale);
        its.name.is_empty()
            || is_alike && (least..1.0 / least).contains(&(other.good[0] / self.good[0]))
    }

    fn add(&mut self, mut other: Self, may_scale: bool) {
        let [rate, latency] = [0, 1].map(|figure| (self.good[figure] / other.good[figure]) as f32);
        // Unscaled, only the rate can be held against the link's.
        let (rate, latency) = match may_scale {
            true => (rate, Some(latency).filter(|own| own.is_normal())),
            false => (1.0, None),
        };
        for (_, own) in other.jobs.iter_mut().flat_map(|job| job.rounds.iter_mut().flatten()) {
            (own.bandwidth, own.latency) =
                (own.bandwidth * rate, own.latency * latency.unwrap_or(0.0));
            own.pings_disturbed |= latency.is_none();
        }
        self.rail = self.rail.take().or(other.rail);
        self.jobs.extend(other.jobs);
    }
}

/// The one with the most to say comes first. Pass marks need the figures as they were measured.
pub fn sets(mut jobs: Vec<Job>, has_marks: bool) -> Vec<Set> {
    jobs.retain(|own| own.readings().next().is_some());
    // A job that does not say which NIC it took is believed to have taken the only one that others name.
    let has_one_rail = jobs.iter().filter_map(|own| own.kind.rail.as_ref()).all_equal();
    let kinds = jobs.into_iter().into_group_map_by(|own| own.kind.clone()).into_iter();
    let kinds = kinds.sorted_by(|a, b| a.0.cmp(&b.0)).map(|own| Set::new(own.1));
    let weight = |own: &Set| {
        let readings: usize = own.jobs.iter().map(|job| job.readings().count()).sum();
        std::cmp::Reverse((
            own.good[0] > 0.0,
            own.has_rates(),
            own.has_standard,
            own.good[1] > 0.0,
            readings,
        ))
    };
    let mut sets = Vec::<Set>::new();
    for kind in kinds.sorted_by_cached_key(weight) {
        let on_rail = sets.iter_mut().filter(|own| own.rail == kind.rail || has_one_rail);
        let mut on_rail = on_rail.map(|own| (!has_marks && own.can_scale(&kind), own));
        match on_rail.find(|(may_scale, own)| own.takes(&kind, *may_scale)) {
            Some((may_scale, set)) => set.add(kind, may_scale),
            None => sets.push(kind),
        }
    }
    sets
}
