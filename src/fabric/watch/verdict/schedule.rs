//! Who meets whom in a watch. The rounds repeat soon, so that each link shows its usual rate
//! beside the same other pairs.

use crate::scan::verdict::{Pair, Schedule};
use crate::topology::Topology;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

const MOST_ROUNDS: usize = 9;

/// For each round, each host's partner.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cycle(Vec<Vec<Option<usize>>>);

impl Cycle {
    /// With switches, every third round stays inside the leaves. That tells a host from its uplink.
    pub fn new(hosts: usize, topology: &Topology) -> Self {
        let mut rounds = Schedule::new(hosts, Some((MOST_ROUNDS, 0)), false).rounds().collect_vec();
        if topology.depth() > 0 {
            rounds.retain(|pairs| pairs.iter().any(|&(a, b)| topology.distance(a, b) > 0));
            let thirds = rounds.len().div_ceil(2).min(MOST_ROUNDS / 3);
            let across = |index: usize| rounds[index % rounds.len()].clone();
            let three = |index| [across(2 * index), across(2 * index + 1), inside(topology, index)];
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

fn inside(topology: &Topology, index: usize) -> Vec<Pair> {
    let leaves = topology.on_level(0).into_iter().map(|leaf| &topology.switches[leaf].hosts);
    let of_leaf = |hosts: &Vec<usize>| {
        let all = Schedule::new(hosts.len(), None, false);
        let pairs = all.round(index % all.round_count());
        pairs.into_iter().map(|(a, b)| (hosts[a], hosts[b])).collect_vec()
    };
    leaves.filter(|hosts| hosts.len() > 1).flat_map(of_leaf).collect()
}
