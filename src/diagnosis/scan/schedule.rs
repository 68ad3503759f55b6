//! Which pairs a scan measures in any case: first a few that take every part, and then the rest.

use super::scope::Scope;
use crate::parts::{Pair, unordered};
use crate::topology::Topology;
use crate::tournament::{circle, tournament};
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::HashSet;

/// Of those that take every part.
const OPENING_ROUNDS: [usize; 2] = [6, 32];
const DRAWN_ROUNDS: usize = 3;
/// Without a topology, so many neighbours in the order of ranks are likely to share a leaf.
const NEIGHBOURS: usize = 4;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Schedule {
    #[default]
    Full,
    /// Only the opening.
    Fast,
    /// Only near pairs, which show the hosts. In a large job they cross no uplink.
    Neighbours,
    Drawn {
        rounds: usize,
        seed: u64,
    },
}

impl Schedule {
    pub fn opening(self, scope: &Scope) -> Vec<Vec<Pair>> {
        match self {
            Self::Drawn { rounds, seed } => drawn(scope.size(), rounds, seed),
            Self::Neighbours => {
                (0..OPENING_ROUNDS[0] / 2).map(|number| near(scope, number)).collect()
            }
            _ if scope.topology.depth() > 0 => {
                with_every_cable(&scope.topology, across_and_inside_leaves(&scope.topology))
            }
            _ => {
                // Neighbours alone would never show that the paths between switches are slow.
                let far = drawn(scope.size(), if self == Self::Fast { DRAWN_ROUNDS } else { 0 }, 0);
                (0..OPENING_ROUNDS[0]).map(|number| near(scope, number)).chain(far).collect()
            }
        }
    }

    /// At least, for a count of the progress.
    pub fn round_count(self, hosts: usize, serial: bool) -> usize {
        let rounds = match self {
            Self::Full => circle(hosts),
            Self::Fast | Self::Neighbours => OPENING_ROUNDS[0],
            Self::Drawn { rounds, .. } => rounds.min(circle(hosts)),
        };
        if serial { rounds * (hosts / 2) } else { rounds }
    }
}

/// The lower rank of each pair sends first, so that a round loads one direction at a time.
fn round(players: &[usize], number: usize) -> Vec<Pair> {
    tournament(players, number).into_iter().map(unordered).collect()
}

pub fn drawn(hosts: usize, count: usize, seed: u64) -> Vec<Vec<Pair>> {
    let (mut players, mut numbers) = ((0..hosts).collect_vec(), (0..circle(hosts)).collect_vec());
    let mut rng = fastrand::Rng::with_seed(seed);
    rng.shuffle(&mut players);
    rng.shuffle(&mut numbers);
    numbers.into_iter().take(count).map(|number| round(&players, number)).collect()
}

/// Everyone meets everyone. A leaf's hosts meet a row of another's, which static routes spread well.
pub fn all_pairs(scope: &Scope) -> impl Iterator<Item = Vec<Pair>> + use<> {
    let topology = &scope.topology;
    let path =
        |&host: &usize| (0..topology.depth()).rev().map(move |own| topology.above(host, own));
    let players =
        (0..scope.size()).sorted_by_cached_key(|own| path(own).collect_vec()).collect_vec();
    (0..circle(players.len())).map(move |number| round(&players, number))
}

pub fn inside_leaves(topology: &Topology, number: usize) -> Vec<Pair> {
    let leaves = topology.on_level(0).into_iter();
    leaves.flat_map(|leaf| round(&topology.switches[leaf].hosts, number)).collect()
}

/// A round in which no pair is likely to cross an uplink, so that it shows the hosts themselves.
pub fn near(scope: &Scope, number: usize) -> Vec<Pair> {
    if scope.topology.depth() > 0 && scope.size() > NEIGHBOURS {
        return inside_leaves(&scope.topology, number);
    }
    let (mut teams, mut counts) = (vec![Vec::new(); scope.size()], vec![0; scope.size()]);
    for (host, &machine) in scope.machine.iter().enumerate() {
        // Between hosts, the first ranks of all meet each other, and so do the second ones.
        teams[if scope.is_inside { machine } else { counts[machine] }].push(host);
        counts[machine] += 1;
    }
    let size = if scope.is_small() { scope.size() } else { NEIGHBOURS };
    let of_team = |team: &Vec<usize>| {
        let count = (team.len() / size).max(1);
        let end = |part: usize| if part == count { team.len() } else { part * size };
        (0..count).flat_map(|part| round(&team[part * size..end(part + 1)], number)).collect_vec()
    };
    teams.iter().filter(|team| team.len() > 1).flat_map(of_team).collect()
}

/// Adds a pair for each cable that no round takes, where the routes are known.
fn with_every_cable(topology: &Topology, mut rounds: Vec<Vec<Pair>>) -> Vec<Vec<Pair>> {
    let Some(routes) = &topology.routes else { return rounds };
    let hops = |(a, b): Pair| topology.path((a, b)).iter().chain(topology.path((b, a))).copied();
    let mut taken: HashSet<_> = rounds.iter().flatten().flat_map(|&pair| hops(pair)).collect();
    // Of each new round: its hosts, and its cables.
    let (first, mut busy) = (rounds.len(), Vec::<(HashSet<_>, HashSet<_>)>::new());
    for (to, leaf) in (0..routes.paths[0].len()).cartesian_product(0..routes.paths.len()) {
        let senders = &topology.switches[leaf].hosts;
        let pair = (senders[to % senders.len()], to);
        if topology.path(pair).iter().all(|hop| taken.contains(hop)) {
            continue;
        }
        let has_room = |(hosts, cables): &(HashSet<_>, HashSet<_>)| {
            !hosts.contains(&pair.0)
                && !hosts.contains(&to)
                && hops(pair).all(|hop| !cables.contains(&(hop / 2)))
        };
        let round = busy.iter().position(has_room).unwrap_or(busy.len());
        busy.resize(busy.len().max(round + 1), Default::default());
        rounds.resize(first + busy.len(), Vec::new());
        busy[round].0.extend([pair.0, to]);
        busy[round].1.extend(hops(pair).map(|hop| hop / 2));
        rounds[first + round].push(pair);
        taken.extend(hops(pair));
    }
    rounds
}

/// Each leaf has one partner, to all of whose hosts it sends, one pair at a time. Routes go by
/// destination, so that takes every uplink of both.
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
        partners.iter().map(length).max().unwrap_or(0).clamp(OPENING_ROUNDS[0], OPENING_ROUNDS[1]);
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
    for (number, round) in rounds.iter_mut().enumerate() {
        let inside = inside_leaves(topology, number + 1).into_iter();
        round
            .extend(inside.filter(|(a, b)| !busy[number].contains(a) && !busy[number].contains(b)));
    }
    rounds
}
