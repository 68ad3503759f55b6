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
    /// By host, under each of its `keys`: the switches, each with the device on it if that is known.
    leaves: HashMap<String, Vec<(usize, String)>>,
    /// By the GUID of a host's port.
    ports: HashMap<u64, usize>,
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

    pub fn attach(&mut self, host: &str, device: &str, guid: Option<u64>, switch: usize) {
        keys(host)
            .into_iter()
            .for_each(|key| self.leaves.entry(key).or_default().push((switch, device.into())));
        self.ports.extend(guid.map(|own| (own, switch)));
    }

    /// Those that a host's port may be on. Its GUID tells surely, since names are free text.
    pub fn leaves_of(&self, host: &str, port: Option<&str>, guid: Option<&str>) -> Vec<usize> {
        let guid = guid.and_then(|own| u64::from_str_radix(own.trim_start_matches("0x"), 16).ok());
        if let Some(&leaf) = guid.and_then(|own| self.ports.get(&own)) {
            return vec![leaf];
        }
        let all =
            keys(host).iter().find_map(|key| self.leaves.get(key)).map_or(&[][..], Vec::as_slice);
        let named = all.iter().filter(|own| Some(&*own.1) == port.map(record::device_of));
        // Without a port to go by, it is the first device, if the file names them.
        let best =
            named.min().or(all.iter().min_by_key(|own| &own.1).filter(|own| !own.1.is_empty()));
        best.map_or_else(|| all.iter().map(|own| own.0).unique().collect(), |own| vec![own.0])
    }

    pub fn has_hosts(&self) -> bool {
        !self.leaves.is_empty()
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
        wiring.attach("n1.a", "", None, leaves[0]);
        wiring.attach("n1.b", "", None, leaves[2]);
        assert_eq!(wiring.leaves_of("n1.b", None, None), [leaves[2]]);
    }

    #[test]
    fn hosts_are_found_in_any_case_and_with_any_domain() {
        let mut wiring = Wiring::default();
        let leaf = wiring.switch("leaf");
        wiring.attach("Node1.site.org", "", None, leaf);
        assert_eq!(
            ["NODE1", "node1.other", "node2"].map(|host| wiring.leaves_of(host, None, None).pop()),
            [Some(0), Some(0), None]
        );
    }
}
