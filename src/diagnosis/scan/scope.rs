//! The pairs that are judged together, and which of them can be in each other's way.

use crate::parts::{Pair, unordered};
use crate::topology::Topology;
use itertools::Itertools;
use std::collections::VecDeque;

/// In a job this small, it costs little to assume that any two pairs can meet.
pub const MOST_HOSTS_IN_TURN: usize = 16;

/// Leaves that the readings show. Latencies show the real ones, and rates give a guess.
pub struct Groups {
    pub topology: Topology,
    pub is_guess: bool,
}

/// The paths between hosts, or with `--every-rank` those inside them.
pub struct Scope {
    pub topology: Topology,
    /// For each participant, a number that those on its host share.
    pub machine: Vec<usize>,
    pub is_inside: bool,
    /// The switches are what the readings suggest.
    pub is_inferred: bool,
    /// None are known, or they are only a guess, so any two pairs may meet.
    pub is_blind: bool,
    /// Its readings are of jobs that are over, so no more can be asked for.
    pub is_saved: bool,
    /// For each bottleneck, the participants that can use it.
    users: Vec<usize>,
}

impl Scope {
    pub fn new(topology: Topology, machine: Vec<usize>, is_inside: bool) -> Self {
        let mut users = vec![0; machine.len()];
        machine.iter().for_each(|&own| users[own] += 1);
        users.extend(topology.switches.iter().flat_map(|switch| {
            [1, 1, 1 + switch.level.min(1)].map(|ways| ways * switch.hosts.len())
        }));
        users.push(machine.len());
        Self {
            is_blind: topology.depth() == 0,
            topology,
            machine,
            is_inside,
            is_inferred: false,
            is_saved: false,
            users,
        }
    }

    /// Those that have pairs.
    pub fn all(topology: &Topology, machine: Vec<usize>) -> Vec<Self> {
        let machines = machine.iter().unique().count();
        let between = (machines > 1).then(|| Self::new(topology.clone(), machine.clone(), false));
        let inside =
            (machines < machine.len()).then(|| Self::new(Topology::default(), machine, true));
        between.into_iter().chain(inside).collect()
    }

    pub fn with_groups(self, Groups { topology: groups, is_guess }: Groups) -> Self {
        Self {
            is_inferred: true,
            is_blind: is_guess,
            is_saved: self.is_saved,
            ..Self::new(groups, self.machine, self.is_inside)
        }
    }

    pub fn size(&self) -> usize {
        self.machine.len()
    }

    pub fn holds(&self, (a, b): Pair) -> bool {
        a != b && (self.machine[a] == self.machine[b]) == self.is_inside
    }

    /// They are likely to have no uplink between them.
    pub fn are_near(&self, (a, b): Pair) -> bool {
        match self.topology.depth() {
            0 => {
                self.is_small()
                    || self.is_inside
                    || self.machine[a].abs_diff(self.machine[b]) < 4 * self.users[self.machine[a]]
            }
            _ => self.topology.distance(a, b) == 0,
        }
    }

    pub fn is_small(&self) -> bool {
        self.size() <= MOST_HOSTS_IN_TURN
    }

    /// Numbers for what a pair may have to share: a host with several ranks, each direction of a
    /// leaf's uplinks, a switch itself, and where nothing is known, the whole fabric.
    fn for_each_bottleneck(&self, (a, b): Pair, mut take: impl FnMut(usize)) {
        let machines = [self.machine[a], self.machine[b]];
        for &own in
            machines[usize::from(self.is_inside)..].iter().filter(|&&own| self.users[own] > 1)
        {
            take(own);
        }
        let of_switch = |switch: usize, part: usize| self.size() + 3 * switch + part;
        match self.topology.above(a, 0) {
            None if self.is_inside && !self.is_small() => {}
            Some(leaf) if !self.is_small() => {
                // What a site calls one switch may be several.
                if self.topology.above(b, 0) == Some(leaf) {
                    take(of_switch(leaf, 2));
                }
                for (level, [out, into]) in self.topology.crossed(a, b).enumerate() {
                    // In a dragonfly, what enters a group and what leaves it can take the same cable.
                    let parts = if level == 0 { [0, 1] } else { [2, 2] };
                    take(of_switch(out, parts[0]));
                    take(of_switch(into, parts[1]));
                }
            }
            _ => return take(self.users.len() - 1),
        }
        if self.is_blind {
            take(self.users.len() - 1);
        }
    }

    /// Takes pairs from `waiting` until each bottleneck has this share of its users, or else one pair.
    pub fn next_round(&self, waiting: &mut VecDeque<Pair>, share: f64) -> Vec<Pair> {
        let limit = |&users: &usize| ((share * users as f64) as u32).max(1);
        let mut room = self.users.iter().map(limit).collect_vec();
        let (mut is_busy, mut used, mut round) = (vec![false; self.size()], Vec::new(), Vec::new());
        let look_ahead =
            64 + (3.0 * share * self.size() as f64) as usize + 4 * self.topology.switches.len();
        for _ in 0..look_ahead.min(waiting.len()) {
            let (a, b) = waiting.pop_front().expect("it is counted");
            let are_free = !is_busy[a] && !is_busy[b];
            if are_free {
                used.clear();
                self.for_each_bottleneck((a, b), |own| used.push(own));
            }
            if are_free && used.iter().all(|&own| room[own] > 0) {
                used.iter().for_each(|&own| room[own] -= 1);
                (is_busy[a], is_busy[b]) = (true, true);
                round.push((a, b));
            } else {
                waiting.push_back((a, b));
            }
        }
        round
    }

    /// Rounds in which no pair is in another's way.
    pub fn apart(&self, pairs: impl IntoIterator<Item = Pair>) -> Vec<Vec<Pair>> {
        let mut waiting = VecDeque::from_iter(pairs);
        let next = || Some(self.next_round(&mut waiting, 0.0)).filter(|own| !own.is_empty());
        std::iter::from_fn(next).collect()
    }
}

/// For each bottleneck, the lowest figures of the pairs that could use it in one round.
pub struct Company(Vec<[(f64, Pair); 2]>);

impl Company {
    pub fn new(scope: &Scope, figures: impl Iterator<Item = (Pair, f64)>) -> Self {
        let mut lowest = vec![[(f64::MAX, (0, 0)); 2]; scope.users.len()];
        for (pair, figure) in figures {
            scope.for_each_bottleneck(pair, |bottleneck| {
                // The two directions of a pair take turns.
                let two = &mut lowest[bottleneck];
                let own = usize::from(two[0].1 != unordered(pair));
                if figure < two[own].0 {
                    two[own] = (figure, unordered(pair));
                    if two[1].0 < two[0].0 {
                        two.swap(0, 1);
                    }
                }
            });
        }
        Self(lowest)
    }

    pub fn lowest_beside(&self, scope: &Scope, pair: Pair) -> f64 {
        let mut lowest = f64::MAX;
        scope.for_each_bottleneck(pair, |own| {
            let two = &self.0[own];
            lowest = lowest.min(two[usize::from(two[0].1 == unordered(pair))].0);
        });
        lowest
    }
}
