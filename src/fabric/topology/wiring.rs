//! Switches and cables as a site describes them, and the tree that they give a job's hosts.

use diagnosis::Topology;
use itertools::Itertools;
use record::host_list::{self, without_domain};
use std::collections::{BTreeSet, HashMap};

#[derive(Debug, Default)]
pub struct Wiring {
    switches: Vec<String>,
    numbers: HashMap<String, usize>,
    cables: Vec<[usize; 2]>,
    adapters: Vec<Adapter>,
    /// Their places in that list: by host, under each of its `keys`, and by GUID.
    by_host: HashMap<String, Vec<usize>>,
    by_guid: HashMap<u64, usize>,
    /// Only `ibnetdiscover` tells these: each switch's GUID, and what each of its ports is cabled to.
    pub guids: HashMap<usize, u64>,
    pub far_ends: HashMap<End, End>,
}

/// A switch and one of its ports.
pub type End = (usize, u8);

/// A host's port. Slurm's files give only its host and its leaf.
#[derive(Debug, Default)]
pub struct Adapter {
    pub host: String,
    pub device: String,
    pub leaf: usize,
    pub leaf_port: u8,
    pub guid: Option<u64>,
    pub lid: Option<u16>,
}

pub fn guid_of(text: &str) -> Option<u64> {
    u64::from_str_radix(text.trim_start_matches("0x"), 16).ok()
}

/// Hosts may differ only in their domain, so the whole name comes first.
fn keys(host: &str) -> [String; 2] {
    [host, without_domain(host)].map(str::to_lowercase)
}

impl Wiring {
    /// The number of the switch of that name, which is added if it is new.
    pub fn switch(&mut self, name: &str) -> usize {
        *self.numbers.entry(name.to_lowercase()).or_insert_with(|| {
            self.switches.push(name.into());
            self.switches.len() - 1
        })
    }

    pub fn name(&self, switch: usize) -> &str {
        &self.switches[switch]
    }

    pub fn connect(&mut self, a: usize, b: usize) {
        self.cables.push([a, b]);
    }

    pub fn attach(&mut self, adapter: Adapter) {
        let number = self.adapters.len();
        keys(&adapter.host)
            .into_iter()
            .for_each(|key| self.by_host.entry(key).or_default().push(number));
        self.by_guid.extend(adapter.guid.map(|own| (own, number)));
        self.adapters.push(adapter);
    }

    /// Those that a host's port may be, one on each leaf. Its GUID tells surely, since names are free text.
    pub fn adapters_of(&self, host: &str, port: Option<&str>, guid: Option<&str>) -> Vec<&Adapter> {
        if let Some(&number) = guid.and_then(guid_of).and_then(|own| self.by_guid.get(&own)) {
            return vec![&self.adapters[number]];
        }
        let all = keys(host).iter().find_map(|key| self.by_host.get(key));
        let all = all.into_iter().flatten().map(|&own| &self.adapters[own]);
        let named = all.clone().find(|own| Some(&*own.device) == port.map(record::device_of));
        // Without a port to go by, it is the first device, if the file names them.
        let first = all.clone().min_by_key(|own| &own.device).filter(|own| !own.device.is_empty());
        named.or(first).map_or_else(|| all.unique_by(|own| own.leaf).collect(), |own| vec![own])
    }

    pub fn adapters(&self) -> &[Adapter] {
        &self.adapters
    }

    /// From one rank's `SLURM_TOPOLOGY_ADDR`: switches from the top down, with a list where a level
    /// has several. Gives the leaf.
    pub fn add_path<'a>(&mut self, levels: impl Iterator<Item = &'a str>) -> Option<usize> {
        let levels = levels.filter(|level| !level.is_empty());
        let switches = levels.map(|level| self.switch(level)).collect_vec();
        self.cables.extend(switches.windows(2).map(|ends| [ends[0], ends[1]]));
        switches.last().copied()
    }

    /// `leaves` has each participant's switch. The switches above that join the same ones, such as
    /// the spines of a pod, count as one.
    pub fn tree(&self, leaves: &[usize]) -> Topology {
        let mut neighbours = vec![Vec::new(); self.switches.len()];
        for &[a, b] in &self.cables {
            neighbours[a].push(b);
            neighbours[b].push(a);
        }
        // Each switch that has been reached, and a switch that stands for all that it is joined to.
        let mut groups: HashMap<usize, usize> = leaves.iter().map(|&leaf| (leaf, leaf)).collect();
        let mut rim: BTreeSet<usize> = leaves.iter().copied().collect();
        let mut levels = vec![leaves.iter().map(|&leaf| self.switches[leaf].clone()).collect_vec()];
        while !rim.is_empty() {
            let cables =
                rim.iter().flat_map(|&low| neighbours[low].iter().map(move |&up| (low, up)));
            let cables = cables.filter(|(_, up)| !groups.contains_key(up)).collect_vec();
            rim = cables.iter().map(|cable| cable.1).collect();
            groups.extend(rim.iter().map(|&switch| (switch, switch)));
            for (low, up) in cables {
                let [low, up] = [low, up].map(|switch| group_of(&mut groups, switch));
                groups.insert(up, low);
            }
            let tops = rim.iter().map(|&top| (group_of(&mut groups, top), &*self.switches[top]));
            let names: HashMap<_, _> = (tops.into_group_map().into_iter())
                .map(|(group, tops)| (group, host_list::compress_as_they_are(tops.into_iter())))
                .collect();
            let below = leaves.iter().zip(&levels[levels.len() - 1]);
            let name =
                |(&leaf, below)| names.get(&group_of(&mut groups, leaf)).unwrap_or(below).clone();
            levels.push(below.map(name).collect());
        }
        Topology::new(leaves.len(), &levels)
    }
}

fn group_of(groups: &mut HashMap<usize, usize>, switch: usize) -> usize {
    let mut group = switch;
    while groups[&group] != group {
        group = groups[&group];
    }
    groups.insert(switch, group);
    group
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spines_that_join_the_same_leaves_are_one_level() {
        let mut wiring = Wiring::default();
        let mut leaves = Vec::new();
        for (leaf, pod) in [("l1", "a"), ("l2", "a"), ("l3", "b"), ("l4", "b")] {
            for spine in ["1", "2"] {
                leaves
                    .extend(wiring.add_path(["core", &format!("{pod}{spine}"), leaf].into_iter()));
            }
        }
        let tree = wiring.tree(&leaves);
        let names = tree.switches.iter().map(|switch| &switch.name).join(" ");
        assert_eq!(names, "l1 l2 l3 l4 a[1-2] b[1-2]");
        assert_eq!([1, 2, 4].map(|other| tree.distance(0, other)), [0, 1, 2]);
    }

    #[test]
    fn dots_tell_switches_apart_and_hosts_of_one_short_name() {
        let mut wiring = Wiring::default();
        let paths = [["s.a", "l1"], ["s.a", "l2"], ["s.b", "l3"]];
        let leaves = paths.map(|path| wiring.add_path(path.into_iter()).unwrap());
        assert_eq!(wiring.tree(&leaves).distance(0, 2), 2);
        for (host, leaf) in [("n1.a", leaves[0]), ("n1.b", leaves[2])] {
            wiring.attach(Adapter { host: host.into(), leaf, ..Adapter::default() });
        }
        assert_eq!(wiring.adapters_of("n1.b", None, None)[0].leaf, leaves[2]);
    }

    #[test]
    fn hosts_are_found_in_any_case_and_with_any_domain() {
        let mut wiring = Wiring::default();
        let leaf = wiring.switch("leaf");
        wiring.attach(Adapter { host: "Node1.site.org".into(), leaf, ..Adapter::default() });
        assert_eq!(
            ["NODE1", "node1.other", "node2"]
                .map(|host| Some(wiring.adapters_of(host, None, None).pop()?.leaf)),
            [Some(0), Some(0), None]
        );
    }
}
