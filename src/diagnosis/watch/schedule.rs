//! Who meets whom in a watch. The rounds repeat soon, so that each link shows its usual rate
//! beside the same other pairs.

use crate::parts::Pair;
use crate::scan::schedule::{drawn, inside_leaves};
use crate::topology::Topology;
use serde::{Deserialize, Serialize};

const MOST_ROUNDS: usize = 9;

/// What holds for a whole watch.
pub struct Layout {
    pub hosts: Vec<String>,
    pub topology: Topology,
    pub cycle: Cycle,
    pub round_s: f64,
}

impl Layout {
    /// When this host's turn to receive begins.
    pub fn start_s(&self, round: u64, from: usize, to: usize) -> f64 {
        self.round_s * (round as f64 + if to < from { 0.0 } else { 0.5 })
    }
}

/// For each round, each host's partner.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cycle(Vec<Vec<Option<usize>>>);

impl Cycle {
    /// With switches, every third round stays inside the leaves. That tells a host from its uplink.
    pub fn new(hosts: usize, topology: &Topology) -> Self {
        let mut rounds = drawn(hosts, MOST_ROUNDS, 0);
        if topology.depth() > 0 {
            rounds.retain(|pairs| pairs.iter().any(|&(a, b)| topology.distance(a, b) > 0));
            let thirds = rounds.len().div_ceil(2).min(MOST_ROUNDS / 3);
            let across = |index: usize| rounds[index % rounds.len()].clone();
            let three =
                |index| [across(2 * index), across(2 * index + 1), inside_leaves(topology, index)];
            rounds = (0..thirds).flat_map(three).filter(|pairs| !pairs.is_empty()).collect();
        }
        let partners = |pairs: Vec<Pair>| {
            let mut partners = vec![None; hosts];
            for (a, b) in pairs {
                (partners[a], partners[b]) = (Some(b), Some(a));
            }
            partners
        };
        Self(rounds.into_iter().map(partners).collect())
    }

    pub fn length(&self) -> u64 {
        self.0.len() as u64
    }

    pub fn partner(&self, round: u64, host: usize) -> Option<usize> {
        self.0[(round % self.length()) as usize][host]
    }

    /// A number for the link on which this host receives in this round, and in its like.
    pub(super) fn link(&self, round: u64, host: usize) -> usize {
        (round % self.length()) as usize * self.0[0].len() + host
    }

    pub(super) fn link_count(&self) -> usize {
        self.0.len() * self.0[0].len()
    }
}
