//! How far a GPU is from this rank's cores and from its NICs.

use super::pci;
use record::{GpuDistance, PciDevice, cpu_set, device_of};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// What a rank's GPU should be near.
pub struct Surroundings {
    root: PathBuf,
    numa_nodes: BTreeSet<u16>,
    nics: Vec<(String, PciDevice)>,
    /// The user, the site or the job has said which NICs the rank takes.
    pub nics_are_named: bool,
}

/// Of an RDMA port or an interface.
pub fn card_of(root: &Path, nic: &str) -> Option<PciDevice> {
    let directory = |class| root.join("sys/class").join(class).join(device_of(nic)).join("device");
    ["infiniband", "cxi", "net"].into_iter().find_map(|class| pci::device(root, &directory(class)))
}

impl Surroundings {
    /// `numa_nodes` are those of the rank's cores, and `nics` those that it may take.
    pub fn read(root: &Path, numa_nodes: Option<&str>, nics: &[String], are_named: bool) -> Self {
        let nics = nics.iter().filter_map(|name| Some((name.clone(), card_of(root, name)?)));
        let (nics, numa_nodes) =
            (Vec::from_iter(nics), numa_nodes.map(cpu_set).unwrap_or_default());
        Self { root: root.into(), numa_nodes, nics_are_named: are_named && !nics.is_empty(), nics }
    }

    /// None if the kernel shows no such card.
    pub fn distance_of(&self, pci_address: &str) -> Option<GpuDistance> {
        let directory = self.root.join("sys/bus/pci/devices").join(pci_address.to_lowercase());
        let gpu = pci::device(&self.root, &directory)?;
        let from_gpu = gpu.numa_node.map(|node| pci::numa_distances(&self.root, node));
        let to_cores = |all: BTreeMap<u16, u64>| {
            self.numa_nodes.iter().filter_map(|node| all.get(node).copied()).min()
        };
        let paths = self.nics.iter().map(|(name, nic)| (gpu.path_to(nic), name.clone()));
        let (to_nic, nic) = paths.min().unzip();
        Some(GpuDistance { to_cores: from_gpu.and_then(to_cores), nic, to_nic })
    }
}
