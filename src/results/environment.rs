//! Where and how a result was measured.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Environment {
    /// The program that measured, with its version.
    pub program: Option<String>,
    /// Rank 0's command line.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// The start of the job, in RFC 3339 form.
    pub started: Option<String>,
    /// The MPI library's own description of itself.
    pub mpi_library: Option<String>,
    pub launcher: Option<String>,
    /// In rank order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ranks: Vec<Placement>,
}

/// Where one rank ran.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub rank: usize,
    pub host: String,
    /// The CPUs that the rank may use, as in `0-3,8`.
    pub cpus: Option<String>,
    /// The NUMA nodes of those CPUs, in the same form.
    pub numa_nodes: Option<String>,
    pub cpu_model: Option<String>,
    pub kernel: Option<String>,
    pub gpu: Option<GpuIdentity>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GpuIdentity {
    /// Among the devices that the rank can see.
    pub index: usize,
    pub name: String,
    pub uuid: String,
    pub pci_address: String,
}

/// The members of a kernel CPU list such as `0-3,8`.
pub fn cpu_set(list: &str) -> std::collections::BTreeSet<u16> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.trim().parse().ok()?..=last.trim().parse().ok()?)
    };
    list.split(',').filter_map(range).flatten().collect()
}
