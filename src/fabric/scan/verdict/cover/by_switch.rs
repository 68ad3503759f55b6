//! Uplinks and spines by the switches that slow links cross, where nothing is known of the routes:
//! they go by a hash, or too few pairs were measured.

use super::{Cover, Visible, is_through};
use crate::scan::verdict::network::{Pair, unordered};
use crate::scan::verdict::parts::Part;
use crate::scan::verdict::scope::Scope;
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::HashMap;

/// Fewer slow pairs through one switch are as likely to be faults of their own.
const FEWEST_PAIRS: usize = 4;
const FEWEST_PAIRS_IN_A_SAMPLE: usize = 2;
/// So many switches with one bad uplink each are rather one bad spine.
const FEWEST_SWITCHES_OF_A_SPINE: usize = 4;
const LEAST_SHARE_OF_SWITCHES: f64 = 0.3;
/// Or else this share of all paths is between two switches that have a slow one.
const LEAST_SHARE_TOUCHED: f64 = 0.9;

/// Links by the two switches that they leave and enter, on each level.
type Counts = HashMap<[usize; 2], f64>;

fn count(scope: &Scope, links: impl Iterator<Item = Pair>) -> Counts {
    let ends = links.flat_map(|(from, to)| scope.topology.crossed(from, to)).dedup_with_count();
    ends.map(|(count, ends)| (ends, count as f64)).into_grouping_map().sum()
}

pub fn take(scope: &Scope, slow: &mut Vec<Pair>, visible: &Visible) -> Cover {
    if slow.len() < FEWEST_PAIRS_IN_A_SAMPLE || scope.topology.depth() == 0 {
        return Vec::new();
    }
    let paths = count(scope, visible.links());
    let mut uplinks = Vec::new();
    while let Some(switch) = most_crossed(scope, slow, &paths, visible.is_sample) {
        uplinks.push((
            switch,
            super::take(slow, |link| is_through(scope, &Part::OneUplink(switch), link)),
        ));
    }
    let mut parts = Vec::new();
    let families = uplinks.into_iter().into_group_map_by(|found| scope.topology.siblings(found.0));
    for (siblings, uplinks) in families.into_iter().sorted() {
        let spine = Part::Spine(siblings[0]);
        let rest = slow.iter().filter(|&&link| is_through(scope, &spine, link));
        let bad = count(scope, uplinks.iter().flat_map(|found| &found.1).chain(rest).copied());
        let family = Family { siblings: &siblings, paths: &paths, bad: &bad };
        let are_many = uplinks.len() >= FEWEST_SWITCHES_OF_A_SPINE
            && uplinks.len() as f64 >= LEAST_SHARE_OF_SWITCHES * siblings.len() as f64;
        let worse = family.worse_than_the_others();
        if !are_many && !family.is_slow_everywhere() {
            parts.extend(
                uplinks.into_iter().map(|(switch, links)| (Part::OneUplink(switch), links)),
            );
            continue;
        }
        let mut links = uplinks.into_iter().flat_map(|found| found.1).collect_vec();
        links.extend(super::take(slow, |link| is_through(scope, &spine, link)));
        for part in worse.into_iter().filter(|_| !visible.is_sample).map(Part::OneUplink) {
            let own = super::take(&mut links, |link| is_through(scope, &part, link));
            parts.push((part, own));
        }
        parts.push((spine, links));
    }
    parts.retain(|(_, links)| !links.is_empty());
    parts
}

fn most_crossed(scope: &Scope, slow: &[Pair], paths: &Counts, is_sample: bool) -> Option<usize> {
    let switches = &scope.topology.switches;
    let (mut counts, mut leaving) = (vec![0; switches.len()], vec![0.0; switches.len()]);
    for (a, b) in slow.iter().copied().map(unordered).sorted_unstable().dedup() {
        scope.topology.crossed(a, b).flatten().for_each(|switch| counts[switch] += 1);
    }
    paths.iter().for_each(|([out, _], count)| leaving[*out] += count);
    let fewest = if is_sample { FEWEST_PAIRS_IN_A_SAMPLE } else { FEWEST_PAIRS };
    // A switch has no more uplinks than hosts, so each carries at least about this many pairs.
    let fits = |&switch: &usize| {
        counts[switch] >= fewest.max(leaving[switch] as usize / switches[switch].hosts.len() / 3)
    };
    (0..switches.len())
        .filter(fits)
        .max_by_key(|&switch| (counts[switch], Reverse(switches[switch].hosts.len())))
}

struct Family<'a> {
    siblings: &'a [usize],
    paths: &'a Counts,
    bad: &'a Counts,
}

impl Family<'_> {
    /// The slow and all visible links from one sibling to another, where `is_kept` says so.
    fn sums(&self, is_kept: impl Fn([usize; 2]) -> bool) -> (f64, f64) {
        let ends =
            self.siblings.iter().cartesian_product(self.siblings).map(|(&out, &into)| [out, into]);
        let of = |counts: &Counts, ends| counts.get(&ends).copied().unwrap_or(0.0);
        ends.filter(|&ends| is_kept(ends)).fold((0.0, 0.0), |sums, ends| {
            (sums.0 + of(self.bad, ends), sums.1 + of(self.paths, ends))
        })
    }

    fn is_slow_everywhere(&self) -> bool {
        let (_, touched) =
            self.sums(|[a, b]| self.bad.contains_key(&[a, b]) || self.bad.contains_key(&[b, a]));
        touched > 0.0 && touched >= LEAST_SHARE_TOUCHED * self.sums(|_| true).1
    }

    /// A spine slows the same share of the paths between any two switches. One with a bad uplink to
    /// another spine has twice as many.
    fn worse_than_the_others(&self) -> Vec<usize> {
        let is_worse = |&switch: &usize| {
            let (bad_elsewhere, elsewhere) = self.sums(|ends| !ends.contains(&switch));
            let usual = bad_elsewhere / elsewhere;
            [0, 1].into_iter().any(|side| {
                let (bad, paths) = self.sums(|ends| ends[side] == switch);
                let deviation = (usual * (1.0 - usual) * (1.0 / paths + 1.0 / elsewhere)).sqrt();
                bad / paths - usual > (0.5 * usual).max(4.0 * deviation)
            })
        };
        self.siblings.iter().copied().filter(is_worse).collect()
    }
}
