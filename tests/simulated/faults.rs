//! Faults to plant in a fat tree, and whether a scan has named them.

use crate::fat_tree::{DOWN, FatTree, UP};
use diagnosis::Pair;
use fastrand::Rng;
use itertools::Itertools;
use record::{GroupKind, Scan, SlowDirection, SuspectGroup, host_list};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Host(usize),
    Leaf(usize),
    Uplink { leaf: usize, spine: usize },
    Spine(usize),
    Pair(Pair),
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub place: Place,
    pub ways: &'static [usize],
    /// Over a sound host's.
    pub rate: f64,
}

impl Fault {
    pub fn draw(tree: &FatTree, rng: &mut Rng) -> Self {
        let (host, spine) = (rng.usize(..tree.shape.hosts), rng.usize(..tree.shape.spines));
        let (leaf, other) =
            (tree.leaf[host], (host + rng.usize(1..tree.shape.hosts)) % tree.shape.hosts);
        let places = [
            Place::Host(host),
            Place::Leaf(leaf),
            Place::Uplink { leaf, spine },
            Place::Spine(spine),
            Place::Pair((host, other)),
        ];
        let place = places[rng.usize(..places.len())];
        let ways: [&[usize]; 4] = [&[UP, DOWN], &[UP, DOWN], &[UP], &[DOWN]];
        let ways = if matches!(place, Place::Spine(_)) { ways[0] } else { ways[rng.usize(..4)] };
        Self { place, ways, rate: 0.1 + 0.6 * rng.f64() }
    }

    fn cables(&self, tree: &FatTree) -> Vec<usize> {
        let of_way = |&way: &usize| match self.place {
            Place::Host(host) => vec![tree.host_cable(host, way)],
            Place::Leaf(leaf) => {
                (0..tree.shape.spines).map(|spine| tree.uplink(leaf, spine, way)).collect()
            }
            Place::Uplink { leaf, spine } => vec![tree.uplink(leaf, spine, way)],
            Place::Spine(spine) => {
                (0..tree.leaves()).map(|leaf| tree.uplink(leaf, spine, way)).collect()
            }
            Place::Pair(_) => Vec::new(),
        };
        self.ways.iter().flat_map(of_way).collect()
    }

    fn pairs(&self) -> Vec<Pair> {
        let Place::Pair((a, b)) = self.place else { return Vec::new() };
        self.ways.iter().map(|&way| if way == UP { (a, b) } else { (b, a) }).collect()
    }

    pub fn plant(&self, tree: &mut FatTree) {
        self.cables(tree).into_iter().for_each(|cable| tree.slow_down(cable, self.rate));
        tree.pair_rates.extend(self.pairs().into_iter().map(|pair| (pair, self.rate)));
    }
}

/// Whether each fault has a quarter of its paths to itself, and a pair all of them. One that is
/// behind another cannot be named before that is mended. Nor do faults add up to all of a leaf's
/// uplinks, which would be one part.
pub fn are_apart(tree: &FatTree, faults: &[Fault]) -> bool {
    let mut on_cable = vec![0u8; tree.uplink(2 * tree.leaves(), 0, UP)];
    for (number, fault) in faults.iter().enumerate() {
        fault.cables(tree).into_iter().for_each(|cable| on_cable[cable] |= 1 << number);
    }
    let is_slow_by_pieces = |(leaf, way): (usize, usize)| {
        let faults = (0..tree.shape.spines)
            .map(|spine| on_cable[tree.uplink(leaf, spine, way)])
            .collect_vec();
        !faults.contains(&0)
            && !faults.iter().all_equal()
            && faults.iter().fold(u8::MAX, |all, own| all & own) == 0
    };
    let two_leaves_slow_by_pieces = |(out, into): Pair| {
        let faults = (0..tree.shape.spines)
            .map(|spine| {
                on_cable[tree.uplink(out, spine, UP)] | on_cable[tree.uplink(into, spine, DOWN)]
            })
            .collect_vec();
        tree.leaves() == 2
            && !faults.contains(&0)
            && faults.iter().fold(u8::MAX, |all, own| all & own) == 0
    };
    if (0..tree.leaves()).cartesian_product([UP, DOWN]).any(is_slow_by_pieces)
        || [(0, 1), (1, 0)].into_iter().any(two_leaves_slow_by_pieces)
    {
        return false;
    }
    let pairs = faults.iter().map(Fault::pairs).collect_vec();
    let mut paths = [0usize; 8];
    for (from, to) in
        (0..tree.shape.hosts).cartesian_product(0..tree.shape.hosts).filter(|(a, b)| a != b)
    {
        let own = pairs
            .iter()
            .positions(|pairs| pairs.contains(&(from, to)))
            .fold(0, |set, number| set | 1 << number);
        paths[usize::from(tree.route(from, to).fold(own, |set, cable| set | on_cable[cable]))] += 1;
    }
    (0..faults.len()).all(|number| {
        let all: usize = (0..8).filter(|set| set & 1 << number != 0).map(|set| paths[set]).sum();
        all > 0 && paths[1 << number] * if pairs[number].is_empty() { 4 } else { 1 } >= all
    })
}

/// Every fault is named as what it is, and nothing else is. A part that is named together with the
/// only other that the data allows counts as named.
pub fn are_named_exactly(tree: &FatTree, faults: &[Fault], scan: &Scan) -> bool {
    let mut expected = BTreeSet::new();
    for fault in faults {
        if let Place::Host(host) = fault.place {
            expected.extend(
                fault.ways.iter().map(|&way| format!("h{host} {}", ["sending", "receiving"][way])),
            );
        }
        expected.extend(fault.pairs().iter().map(|(from, to)| format!("h{from} to h{to}")));
    }
    let of_switches = faults
        .iter()
        .filter(|fault| !matches!(fault.place, Place::Host(_) | Place::Pair(_)))
        .collect_vec();
    let is_alternative = |group: &SuspectGroup| {
        scan.groups().iter().any(|other| {
            other.alternatives.contains(&group.name)
                && of_switches.iter().any(|fault| names(tree, scan, other, fault))
        })
    };
    scan.evidence.iter().map(|evidence| evidence.what.clone()).collect::<BTreeSet<_>>() == expected
        && of_switches
            .iter()
            .all(|fault| scan.groups().iter().any(|group| names(tree, scan, group, fault)))
        && scan.groups().iter().all(|group| {
            of_switches.iter().any(|fault| names(tree, scan, group, fault)) || is_alternative(group)
        })
}

fn names(tree: &FatTree, scan: &Scan, group: &SuspectGroup, fault: &Fault) -> bool {
    let is_leaf = |leaf| {
        group.hosts
            == tree
                .leaf
                .iter()
                .positions(|&own| own == leaf)
                .map(|host| format!("h{host}"))
                .collect_vec()
    };
    let has_direction = match group.direction {
        SlowDirection::Both => true,
        SlowDirection::Sending => fault.ways.contains(&UP),
        SlowDirection::Receiving => fault.ways.contains(&DOWN),
    };
    match (fault.place, group.kind) {
        (Place::Leaf(leaf), GroupKind::Uplinks | GroupKind::Tier)
        | (Place::Uplink { leaf, .. }, GroupKind::OneUplink) => is_leaf(leaf) && has_direction,
        (Place::Spine(_), GroupKind::Spine) => true,
        // Between two leaves, a spine and an uplink to it carry the same paths.
        (Place::Uplink { leaf, .. }, GroupKind::Spine) => {
            let joined = host_list::expand(&group.name).unwrap();
            let is_own = |name: &String| {
                scan.switches[tree.leaf.iter().position(|&own| own == leaf).unwrap()] == *name
            };
            joined.len() == 2 && joined.iter().any(is_own)
        }
        _ => false,
    }
}
