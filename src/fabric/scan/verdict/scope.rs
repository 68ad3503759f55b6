//! The links that are judged together, and which of them can be measured at once.

use super::Pair;
use crate::topology::Topology;
use std::collections::VecDeque;

/// In a job this small, a pair is only ever measured again with all others idle.
const MOST_HOSTS_IN_TURN: usize = 16;

/// The paths between hosts, or with `--every-rank` those inside them.
#[derive(Clone)]
pub struct Scope {
    pub topology: Topology,
    /// For each participant, a number that those on its host share.
    pub machine: Vec<usize>,
    pub is_inside: bool,
}

impl Scope {
    pub fn size(&self) -> usize {
        self.machine.len()
    }

    pub fn holds(&self, a: usize, b: usize) -> bool {
        a != b && (self.machine[a] == self.machine[b]) == self.is_inside
    }

    pub fn is_small(&self) -> bool {
        self.size() <= MOST_HOSTS_IN_TURN
    }

    /// Rounds in which no two pairs have a host or a switch in common.
    pub fn apart(&self, pairs: Vec<Pair>) -> Rounds<'_> {
        self.sharing(pairs, 0.0)
    }

    /// Rounds in which at most this share of the ranks of a host or a switch is busy.
    pub fn sharing(&self, pairs: Vec<Pair>, share: f64) -> Rounds<'_> {
        let mut sizes = vec![0; self.size()];
        self.machine.iter().for_each(|&machine| sizes[machine] += 1);
        sizes.extend(self.topology.switches.iter().map(|switch| switch.hosts.len()));
        sizes.push(self.size());
        let limit = |&size: &usize| ((share * size as f64) as u32).max(1);
        let mut limits: Vec<_> = sizes.iter().map(limit).collect();
        let is_apart = limits.iter().rev().skip(usize::from(self.has_switches())).all(|&l| l == 1);
        // Each rank takes part in one pair.
        limits.extend(vec![1; self.size()]);
        let look_ahead =
            64 + (4.0 * share * self.size() as f64) as usize + 4 * self.topology.switches.len();
        Rounds { scope: self, waiting: pairs.into(), limits, look_ahead, is_apart }
    }

    fn has_switches(&self) -> bool {
        self.topology.depth() > 0 && !self.is_small()
    }

    fn leaf_limit(&self, host: usize) -> Option<usize> {
        Some(self.size() + self.topology.above(host, 0)?)
    }

    /// Places in the limits of `sharing`. Where nothing is known, all pairs may share one switch.
    fn used_by(&self, (a, b): Pair, used: &mut Vec<usize>) {
        let (switches, root) = (self.size(), self.size() + self.topology.switches.len());
        used.clear();
        used.extend([root + 1 + a, root + 1 + b, self.machine[a]]);
        if self.is_inside {
            used.extend(self.is_small().then_some(root));
            return;
        }
        used.push(self.machine[b]);
        if !self.has_switches() {
            return used.push(root);
        }
        used.extend(self.topology.crossed(a, b).flatten().map(|switch| switches + switch));
        // What a site calls one switch may be several.
        if self.topology.distance(a, b) == 0 {
            used.extend(self.leaf_limit(a));
        }
    }
}

pub struct Rounds<'a> {
    scope: &'a Scope,
    waiting: VecDeque<Pair>,
    limits: Vec<u32>,
    look_ahead: usize,
    /// No pair can slow another.
    pub is_apart: bool,
}

impl Iterator for Rounds<'_> {
    type Item = Vec<Pair>;

    fn next(&mut self) -> Option<Vec<Pair>> {
        let (mut room, mut used, mut round) = (self.limits.clone(), Vec::new(), Vec::new());
        for _ in 0..self.look_ahead.min(self.waiting.len()) {
            let pair = self.waiting.pop_front()?;
            // Most pairs that must wait do so for a leaf, which is quick to see.
            let is_full = |host| self.scope.leaf_limit(host).is_some_and(|leaf| room[leaf] == 0);
            if is_full(pair.0) || is_full(pair.1) {
                self.waiting.push_back(pair);
                continue;
            }
            self.scope.used_by(pair, &mut used);
            if used.iter().all(|&place| room[place] > 0) {
                used.iter().for_each(|&place| room[place] -= 1);
                round.push(pair);
            } else {
                self.waiting.push_back(pair);
            }
        }
        Some(round).filter(|round| !round.is_empty())
    }
}
