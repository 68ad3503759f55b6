//! Uplinks and spines where routes go by destination, as in InfiniBand. All hosts of a leaf then take
//! one route to a host elsewhere, and all routes to a host come down one uplink.

use super::{Cover, Visible, is_through};
use crate::scan::verdict::Pair;
use crate::scan::verdict::parts::Part;
use crate::scan::verdict::scope::Scope;
use itertools::Itertools;
use record::statistics::quantile;
use std::collections::{BTreeMap, BTreeSet};

/// Of the slow links between leaves. Routes by hash leave few whole routes slow.
const LEAST_SHARE_IN_ROUTES: f64 = 0.8;
/// Of the leaves that a part must touch.
const LEAST_SHARE_TOUCHED: f64 = 0.8;

/// A sending leaf and a receiving host.
type Route = (usize, usize);

pub struct Routes<'a> {
    scope: &'a Scope,
    /// Those on which every link is slow.
    slow: BTreeSet<Route>,
}

impl<'a> Routes<'a> {
    /// None unless the slow links come in whole routes.
    pub fn new(scope: &'a Scope, slow: &[Pair], visible: &Visible) -> Option<Self> {
        let mut routes = Self { scope, slow: BTreeSet::new() };
        let counts = slow.iter().filter_map(|&link| routes.of(link)).counts();
        let is_whole =
            |&(&route, &count): &(&Route, &usize)| count == routes.senders(route, visible);
        let whole: BTreeMap<_, _> =
            counts.iter().filter(is_whole).map(|(&route, &count)| (route, count)).collect();
        let share = whole.values().sum::<usize>() as f64 / counts.values().sum::<usize>() as f64;
        routes.slow = whole.into_keys().collect();
        (share >= LEAST_SHARE_IN_ROUTES).then_some(routes)
    }

    fn leaf(&self, host: usize) -> usize {
        self.scope.topology.above(host, 0).expect("there are routes only between leaves")
    }

    fn hosts(&self, leaf: usize) -> &[usize] {
        &self.scope.topology.switches[leaf].hosts
    }

    fn of(&self, (from, to): Pair) -> Option<Route> {
        Some((self.scope.topology.crossed(from, to).next()?[0], to))
    }

    fn senders(&self, (leaf, to): Route, visible: &Visible) -> usize {
        self.hosts(leaf).iter().filter(|&&from| visible.rows[from][to]).count()
    }

    /// The links that are left need another explanation.
    pub fn take(&self, links: &mut Vec<Pair>, visible: &Visible) -> Cover {
        let routes = &self.slow;
        // If all cross a higher level, its switches explain them with fewer parts.
        if routes
            .iter()
            .all(|&(leaf, to)| self.scope.topology.distance(self.hosts(leaf)[0], to) > 1)
        {
            return Vec::new();
        }
        let chosen = fewest(self.candidates(visible));
        let of_part = |(part, routes): (Part, BTreeSet<Route>)| {
            (
                part,
                super::take(links, |link| {
                    self.of(link).is_some_and(|route| routes.contains(&route))
                }),
            )
        };
        chosen.into_iter().map(of_part).filter(|(_, links)| !links.is_empty()).collect()
    }

    /// Each part that no fast route rules out, with the routes that it would explain.
    fn candidates(&self, visible: &Visible) -> Vec<(Part, BTreeSet<Route>)> {
        let topology = &self.scope.topology;
        let leaves = topology.on_level(0);
        let may_be_slow = |route: Route| {
            self.slow.contains(&route)
                || route.0 == self.leaf(route.1)
                || self.senders(route, visible) == 0
        };
        let may_be_slow_from_all = |to: usize| leaves.iter().all(|&leaf| may_be_slow((leaf, to)));
        let receivers = self.slow.iter().map(|route| route.1).unique();
        let receivers: BTreeSet<_> = receivers.filter(|&to| may_be_slow_from_all(to)).collect();
        let matching = |is_kept: &dyn Fn(Route) -> bool| -> BTreeSet<_> {
            self.slow.iter().copied().filter(|&route| is_kept(route)).collect()
        };

        let mut candidates = Vec::new();
        for &leaf in leaves.iter().filter(|_| leaves.len() > 2) {
            let others = leaves.iter().copied().filter(|&other| other != leaf).collect_vec();
            let sends_slowly = self.touches_all(&others, |to| may_be_slow((leaf, to)));
            let explained = matching(&|(from, to)| {
                (sends_slowly && from == leaf) || (self.leaf(to) == leaf && receivers.contains(&to))
            });
            candidates.push((Part::OneUplink(leaf), explained));
        }
        for family in leaves.iter().map(|&leaf| topology.siblings(leaf)).unique() {
            let seen =
                receivers.iter().map(|&to| self.leaf(to)).filter(|leaf| family.contains(leaf));
            let is_everywhere = 2 * seen.unique().count() >= family.len()
                && self.touches_all(&family, may_be_slow_from_all);
            if leaves.len() > 2 && !is_everywhere {
                continue;
            }
            let (spine, worse) =
                (Part::Spine(family[0]), self.with_more_receivers(&family, &receivers));
            let explained = matching(&|(leaf, to)| {
                let comes_down = family.contains(&self.leaf(to));
                is_through(self.scope, &spine, (self.hosts(leaf)[0], to))
                    && (!comes_down || (receivers.contains(&to) && !worse.contains(&self.leaf(to))))
            });
            candidates.push((spine, explained));
        }
        candidates
    }

    /// A spine leads to some host of every leaf, but for those with few hosts in the job.
    fn touches_all(&self, leaves: &[usize], is_touched: impl Fn(usize) -> bool) -> bool {
        let full = self.full(leaves);
        let touched =
            full.iter().filter(|&&leaf| self.hosts(leaf).iter().any(|&to| is_touched(to)));
        touched.count() as f64 >= LEAST_SHARE_TOUCHED * full.len() as f64
    }

    fn full(&self, leaves: &[usize]) -> Vec<usize> {
        let sizes = leaves.iter().map(|&leaf| self.hosts(leaf).len() as f64).collect_vec();
        let usual = quantile(&sizes, 0.75).floor() as usize;
        leaves.iter().copied().filter(|&leaf| self.hosts(leaf).len() >= usual).collect()
    }

    /// The leaves that have slow receivers for more than one spine.
    fn with_more_receivers(&self, leaves: &[usize], receivers: &BTreeSet<usize>) -> Vec<usize> {
        let count = |leaf: usize| {
            self.hosts(leaf).iter().filter(|host| receivers.contains(host)).count() as f64
        };
        let shares = self
            .full(leaves)
            .into_iter()
            .map(|leaf| count(leaf) / self.hosts(leaf).len() as f64)
            .filter(|&share| share > 0.0)
            .collect_vec();
        if leaves.len() < 3 || shares.is_empty() {
            return Vec::new();
        }
        let usual = quantile(&shares, 0.25);
        leaves
            .iter()
            .copied()
            .filter(|&leaf| {
                count(leaf) > 1.4 * (usual * self.hosts(leaf).len() as f64 - 1e-9).ceil()
            })
            .collect()
    }
}

/// Takes the part that explains most until all is explained, and then drops those that are not needed.
fn fewest(mut candidates: Vec<(Part, BTreeSet<Route>)>) -> Vec<(Part, BTreeSet<Route>)> {
    let (mut chosen, mut explained) = (Vec::new(), BTreeSet::new());
    loop {
        let gains = candidates
            .iter()
            .map(|(_, routes)| routes.difference(&explained).count())
            .collect_vec();
        // One spine that is slow everywhere is likelier than as few uplinks that happen to match it.
        let useful = (0..gains.len()).filter(|&index| gains[index] > 0);
        let Some(best) = useful
            .max_by_key(|&index| (matches!(candidates[index].0, Part::Spine(_)), gains[index]))
        else {
            break;
        };
        explained.extend(candidates[best].1.iter().copied());
        chosen.push(candidates.remove(best));
    }
    for index in (0..chosen.len()).rev() {
        let part = chosen.remove(index);
        if part.1.iter().any(|route| chosen.iter().all(|(_, routes)| !routes.contains(route))) {
            chosen.insert(index, part);
        }
    }
    chosen
}
