//! Which pairs a scan measures first, and in which rounds.

use super::Pair;
use super::network::unordered;
use crate::topology::Topology;
use itertools::Itertools;
use pair::tournament::{circle, tournament};
use std::cmp::Reverse;
use std::collections::HashSet;

/// Of `--fast`. The rest of its 40 are for a good pair's rate, and for suspects.
const MOST_FAST_ROUNDS: usize = 32;
/// In which hosts meet others of their own leaf, or without a topology any others.
const ROUNDS_FOR_HOSTS: usize = 6;

pub struct Schedule {
    hosts: usize,
    rounds: Rounds,
    /// Each pair gets a round to itself.
    serial: bool,
}

enum Rounds {
    /// Those of a tournament, in which everyone meets everyone, with the host at each position.
    Tournament {
        positions: Vec<usize>,
        chosen: Vec<usize>,
    },
    Listed(Vec<Vec<Pair>>),
}

impl Schedule {
    /// `sample` is a number of rounds to draw, and the seed for that.
    pub fn new(hosts: usize, sample: Option<(usize, u64)>, serial: bool) -> Self {
        let (mut positions, mut chosen) =
            ((0..hosts).collect_vec(), (0..circle(hosts)).collect_vec());
        if let Some((rounds, seed)) = sample {
            let mut rng = fastrand::Rng::with_seed(seed);
            rng.shuffle(&mut positions);
            rng.shuffle(&mut chosen);
            chosen.truncate(rounds);
        }
        Self { hosts, rounds: Rounds::Tournament { positions, chosen }, serial }
    }

    /// Few pairs, in which every host meets near peers, and receives once from another leaf. Routes
    /// go by destination, so that takes every uplink.
    pub fn fast(hosts: usize, topology: &Topology, seed: u64, serial: bool) -> Self {
        let mut rounds = if topology.depth() == 0 {
            let neighbours = |first: usize| (first..hosts).tuples().collect_vec();
            let drawn = Self::new(hosts, Some((ROUNDS_FOR_HOSTS, seed)), false);
            [neighbours(0), neighbours(1)].into_iter().chain(drawn.rounds()).collect()
        } else {
            across_and_inside_leaves(topology)
        };
        let mut seen = HashSet::new();
        rounds.iter_mut().for_each(|round| round.retain(|&pair| seen.insert(unordered(pair))));
        rounds.retain(|round| !round.is_empty());
        Self { hosts, rounds: Rounds::Listed(rounds), serial }
    }

    pub fn most_peers(&self) -> usize {
        match &self.rounds {
            Rounds::Tournament { chosen, .. } => chosen.len(),
            Rounds::Listed(rounds) => rounds.len(),
        }
    }

    pub fn is_sample(&self) -> bool {
        self.pair_count() < self.hosts * (self.hosts - 1) / 2
    }

    pub fn is_listed(&self) -> bool {
        matches!(self.rounds, Rounds::Listed(_))
    }

    pub fn is_serial(&self) -> bool {
        self.serial
    }

    fn pair_count(&self) -> usize {
        match &self.rounds {
            Rounds::Tournament { chosen, .. } => chosen.len() * (self.hosts / 2),
            Rounds::Listed(rounds) => rounds.iter().map(Vec::len).sum(),
        }
    }

    pub fn round_count(&self) -> usize {
        if self.serial { self.pair_count() } else { self.most_peers() }
    }

    pub fn round(&self, round: usize) -> Vec<Pair> {
        match &self.rounds {
            Rounds::Tournament { positions, chosen } => tournament(positions, chosen[round]),
            Rounds::Listed(rounds) => rounds[round].clone(),
        }
    }

    /// The lower rank of each pair sends first, so that a round loads one direction at a time.
    pub fn rounds(&self) -> impl Iterator<Item = Vec<Pair>> {
        let at_once = if self.serial { 1 } else { self.hosts };
        (0..self.most_peers()).flat_map(move |round| {
            let pairs = self.round(round).into_iter().map(unordered).collect_vec();
            pairs.chunks(at_once).map(<[Pair]>::to_vec).collect_vec()
        })
    }
}

/// Each leaf has one partner, to all of whose hosts it sends: that takes every uplink of both.
fn across_and_inside_leaves(topology: &Topology) -> Vec<Vec<Pair>> {
    let hosts = |leaf: usize| &topology.switches[leaf].hosts;
    let leaves = topology.on_level(0);
    let by_size =
        |leaves: Vec<usize>| leaves.into_iter().sorted_by_key(|&leaf| Reverse(hosts(leaf).len()));
    let (mut partners, mut odd): (Vec<Pair>, _) = (Vec::new(), Vec::new());
    // Under their own parent, no higher uplink can be in the way.
    for family in leaves.iter().map(|&leaf| topology.siblings(leaf)).unique() {
        let mut twos = by_size(family).tuples::<Pair>();
        partners.extend(twos.by_ref());
        odd.extend(twos.into_buffer());
    }
    let mut twos = by_size(odd).tuples::<Pair>();
    partners.extend(twos.by_ref());
    let last = twos.into_buffer().next();

    let length = |&(a, b): &Pair| hosts(a).len().max(hosts(b).len());
    let count =
        partners.iter().map(length).max().unwrap_or(0).clamp(ROUNDS_FOR_HOSTS, MOST_FAST_ROUNDS);
    partners.extend(last.map(|last| (last, partners[0].0)));
    let mut rounds = vec![Vec::new(); count];
    let mut busy = vec![HashSet::new(); count];
    for both in partners {
        for turn in 0..length(&both) {
            let [a, b] = <[usize; 2]>::from(both).map(|leaf| hosts(leaf)[turn % hosts(leaf).len()]);
            let is_free = |&round: &usize| !busy[round].contains(&a) && !busy[round].contains(&b);
            let round = (turn..turn + count)
                .map(|round| round % count)
                .find(is_free)
                .unwrap_or(rounds.len());
            rounds.resize(rounds.len().max(round + 1), Vec::new());
            busy.resize(rounds.len(), HashSet::new());
            rounds[round].push((a, b));
            busy[round].extend([a, b]);
        }
    }
    for (number, round) in rounds.iter_mut().enumerate().take(ROUNDS_FOR_HOSTS) {
        let inside = leaves.iter().flat_map(|&leaf| tournament(hosts(leaf), number + 1));
        round
            .extend(inside.filter(|(a, b)| !busy[number].contains(a) && !busy[number].contains(b)));
    }
    rounds
}
