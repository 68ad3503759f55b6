//! How far a GPU is from this rank's cores and from its NICs.

use super::kernel_files::read;
use super::{network, pci};
use record::{GpuDistance, PciePath, cpu_set, device_of};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// What a rank's GPU should be near.
pub struct Surroundings {
    root: PathBuf,
    numa_nodes: BTreeSet<u16>,
    nics: Vec<(String, Slot)>,
    /// The user or the site has said which NICs the rank takes.
    pub nics_are_named: bool,
}

/// Where a card is plugged in.
struct Slot {
    /// From the host bridge down, without the card.
    bridges: Vec<String>,
    numa_node: Option<u16>,
}

impl Slot {
    fn of(device: &Path) -> Option<Self> {
        let place = device.canonicalize().ok()?;
        // A virtio NIC is a child of its card.
        let card = place.ancestors().find(|path| pci::address_of(path).is_some())?;
        let names = card.parent()?.iter().map(|name| name.to_string_lossy().into_owned());
        let is_host_bridge = |name: &String| name.starts_with("pci") && name.contains(':');
        let bridges = names.skip_while(|name| !is_host_bridge(name)).collect();
        Some(Self { bridges, numa_node: read(card.join("numa_node"))?.parse().ok() })
    }

    fn path_to(&self, other: &Self) -> PciePath {
        let shared = self.bridges.iter().zip(&other.bridges).take_while(|(a, b)| a == b).count();
        // Each card hangs from a downstream port of its own.
        let has_one_switch = self.bridges.len().max(other.bridges.len()) <= shared + 1;
        match shared {
            0 if self.numa_node == other.numa_node => PciePath::Node,
            0 => PciePath::Sys,
            1 => PciePath::Phb,
            _ if has_one_switch => PciePath::Pix,
            _ => PciePath::Pxb,
        }
    }
}

impl Surroundings {
    /// `numa_nodes` are those of the rank's cores. `lists` are of NICs, as a library's variable has
    /// them: one that starts with ^ names those to avoid.
    pub fn read(root: &Path, numa_nodes: Option<&str>, lists: &[String]) -> Self {
        let names = |to_avoid: bool| {
            let own = lists.iter().filter(|list| list.starts_with('^') == to_avoid);
            let names = own.flat_map(|list| list.trim_start_matches(['^', '=']).split(','));
            Vec::from_iter(names.filter(|name| !name.is_empty()).map(String::from))
        };
        let (named, avoided) = (names(false), names(true));
        let is_allowed =
            |rail: &&String| avoided.iter().all(|own| device_of(own) != device_of(rail));
        let find = |name: &String| {
            let directory = |class| root.join("sys/class").join(class).join(device_of(name));
            let slot = |class| Slot::of(&directory(class).join("device"));
            Some((name.clone(), ["infiniband", "cxi", "net"].into_iter().find_map(slot)?))
        };
        let mut nics = Vec::from_iter(named.iter().filter_map(find));
        let nics_are_named = !nics.is_empty();
        if !nics_are_named {
            nics.extend(network::rails(root).iter().filter(is_allowed).filter_map(find));
        }
        let numa_nodes = numa_nodes.map(cpu_set).unwrap_or_default();
        Self { root: root.into(), numa_nodes, nics, nics_are_named }
    }

    /// None if the kernel shows no such card.
    pub fn distance_of(&self, pci_address: &str) -> Option<GpuDistance> {
        let gpu =
            Slot::of(&self.root.join("sys/bus/pci/devices").join(pci_address.to_lowercase()))?;
        let from_gpu = gpu.numa_node.map(|node| pci::numa_distances(&self.root, node));
        let to_cores = |all: BTreeMap<u16, u64>| {
            self.numa_nodes.iter().filter_map(|node| all.get(node).copied()).min()
        };
        let paths = self.nics.iter().map(|(name, nic)| (gpu.path_to(nic), name.clone()));
        let (to_nic, nic) = paths.min().unzip();
        Some(GpuDistance { to_cores: from_gpu.and_then(to_cores), nic, to_nic })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_have_the_names_that_nvidia_smi_gives_them() {
        let slot = |bridges: &str, node| Slot {
            bridges: bridges.split(' ').map(Into::into).collect(),
            numa_node: Some(node),
        };
        let gpu = slot("host port switch a", 0);
        for (nic, path) in [
            (slot("host port switch b", 0), PciePath::Pix),
            (slot("host port switch b inner c", 0), PciePath::Pxb),
            (slot("host other-port", 0), PciePath::Phb),
            (slot("other-host port switch b", 0), PciePath::Node),
            (slot("other-host port", 1), PciePath::Sys),
        ] {
            assert_eq!([gpu.path_to(&nic), nic.path_to(&gpu)], [path; 2]);
        }
    }
}
