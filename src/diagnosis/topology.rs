//! The switches above a scan's hosts, as a tree.

use crate::parts::Pair;
use crate::routes::{Hop, Routes};
use itertools::Itertools;
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Switch {
    pub name: String,
    /// A leaf's is 0.
    pub level: usize,
    pub hosts: Vec<usize>,
}

/// Without levels, nothing is known or all hosts are on one switch.
#[derive(Clone, Debug, Default)]
pub struct Topology {
    pub switches: Vec<Switch>,
    /// For each level from the leaves up, each host's switch. The root is left out.
    levels: Vec<Vec<u32>>,
    pub routes: Option<Arc<Routes>>,
}

impl Topology {
    /// `names` has for each level the name of each host's switch.
    pub fn new(hosts: usize, names: &[Vec<String>]) -> Self {
        let mut tree = Self::default();
        let mut count_below = hosts + 1;
        for names in names {
            let count = names.iter().unique().count();
            if count == 1 || count == count_below {
                continue;
            }
            count_below = count;
            let (level, mut numbers) = (tree.levels.len(), HashMap::new());
            let mut switch_of = Vec::new();
            for (host, name) in names.iter().enumerate() {
                let number = *numbers.entry(name).or_insert_with(|| {
                    tree.switches.push(Switch { name: name.clone(), level, hosts: Vec::new() });
                    tree.switches.len() - 1
                });
                tree.switches[number].hosts.push(host);
                switch_of.push(number as u32);
            }
            tree.levels.push(switch_of);
        }
        tree
    }

    pub fn depth(&self) -> usize {
        self.levels.len()
    }

    pub fn above(&self, host: usize, level: usize) -> Option<usize> {
        Some(self.levels.get(level)?[host] as usize)
    }

    /// Nothing where the routes are unknown.
    pub fn path(&self, (from, to): Pair) -> &[Hop] {
        self.routes.as_ref().map_or(&[], |own| &own.paths[self.levels[0][from] as usize][to])
    }

    pub fn hop_count(&self) -> usize {
        self.routes.as_ref().map_or(0, |own| 2 * own.cables.len())
    }

    pub fn parent(&self, switch: usize) -> Option<usize> {
        let Switch { level, hosts, .. } = &self.switches[switch];
        self.above(hosts[0], level + 1)
    }

    pub fn is_alone(&self, host: usize) -> bool {
        self.above(host, 0).is_some_and(|leaf| self.switches[leaf].hosts.len() == 1)
    }

    pub fn on_level(&self, level: usize) -> Vec<usize> {
        self.switches.iter().positions(|switch| switch.level == level).collect()
    }

    /// Those that the spines above a level join: all on it, or those of one pod.
    pub fn joined(&self, level: usize, pod: Option<usize>) -> Vec<usize> {
        let mut switches = self.on_level(level);
        switches.retain(|&own| pod.is_none() || self.parent(own) == pod);
        switches
    }

    /// The switches under the same parent, with this one.
    pub fn siblings(&self, switch: usize) -> Vec<usize> {
        self.joined(self.switches[switch].level, self.parent(switch))
    }

    /// On each level that a message must leave, the sender's switch and the receiver's.
    pub fn crossed(&self, from: usize, to: usize) -> impl Iterator<Item = [usize; 2]> {
        let ends = self.levels.iter().map(move |level| [level[from] as usize, level[to] as usize]);
        ends.take_while(|[out, into]| out != into)
    }

    /// The same on one level, if a message must leave it.
    pub fn crossed_on(&self, level: usize, from: usize, to: usize) -> Option<[usize; 2]> {
        self.crossed(from, to).nth(level)
    }

    /// 0 on one leaf, and one more for each level that a message must leave.
    pub fn distance(&self, a: usize, b: usize) -> usize {
        self.crossed(a, b).count()
    }
}
