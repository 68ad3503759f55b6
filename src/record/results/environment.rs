//! Where and how a result was measured.

use super::hardware::Hardware;
use super::keywords::keyword;
use super::pcie::PciePath;
use super::secrets;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::collections::{BTreeMap, BTreeSet};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    /// Where the archive's program picked that library: its file on rank 0, and why it was taken.
    pub mpi_picked: Option<String>,
    /// With its version, where it was loaded to carry messages.
    pub nccl_library: Option<String>,
    pub launcher: Option<String>,
    /// In rank order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ranks: Vec<Placement>,
    /// Of each host, when the job began.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hardware: Vec<Hardware>,
    /// The environment variables of MPI and NCCL on rank 0, less any that might be a secret.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
    /// Those of them that this library's two-sided messages are known to ignore.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unread_variables: Vec<String>,
    /// From `--label`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
}

impl Environment {
    pub fn of_this_process(started: std::time::SystemTime) -> Self {
        let words = std::env::args_os().map(|word| word.to_string_lossy().into());
        Self {
            program: Some(concat!("linkgauge ", env!("CARGO_PKG_VERSION")).into()),
            command: secrets::shown_command(&Vec::from_iter(words)),
            started: Some(humantime::format_rfc3339_seconds(started).to_string()),
            ..Self::default()
        }
    }

    pub(super) fn hide_secrets(&mut self) {
        self.command = secrets::shown_command(&self.command);
        self.variables.retain(|name, value| secrets::is_plain_setting(name, value));
        secrets::hide_values(&mut self.labels);
    }

    /// Each host once, in rank order.
    pub fn hosts(&self) -> Vec<&str> {
        self.ranks.iter().map(|rank| rank.host.as_str()).unique().collect()
    }

    /// The word after the program's name, which for `linkgauge` is its command.
    pub fn subcommand(&self) -> Option<&str> {
        self.command.get(1).map(String::as_str)
    }

    /// `NCCL 2.28.9 with NCCL_NET=Socket`.
    pub fn nccl_with_settings(&self) -> Option<String> {
        let own = self
            .variables
            .iter()
            .filter(|(name, _)| name.starts_with("NCCL_") || name.starts_with("RCCL_"));
        let settings = Vec::from_iter(own.map(|(name, value)| format!("{name}={value}")));
        let settings =
            if settings.is_empty() { "its default settings".into() } else { settings.join(" ") };
        Some(format!("{} with {settings}", self.nccl_library.as_ref()?))
    }

    pub fn label_list(&self) -> String {
        self.labels.iter().map(|(key, value)| format!("{key}={value}")).join(", ")
    }
}

/// Between a shared name and what tells its hosts apart. No host name has it.
pub const NAMESAKE_MARK: char = '@';

/// Where one rank ran.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Placement {
    pub rank: usize,
    /// Equal on the ranks that share a kernel and a network stack, and on no others.
    pub host: String,
    /// The rank's own name for its host, if that is another.
    pub hostname: Option<String>,
    /// Where several hosts share one kernel, as containers do: the first rank on it.
    pub machine: Option<usize>,
    /// The CPUs that the rank may use, as in `0-3,8`.
    pub cpus: Option<String>,
    /// Where some of those are hardware threads of one core: the first CPU of each core.
    pub cores: Option<String>,
    /// The CPUs' worth of time that its cgroup may use, if that is limited.
    pub cpu_quota: Option<f64>,
    /// The NUMA nodes of those CPUs, in the same form.
    pub numa_nodes: Option<String>,
    pub cpu_model: Option<String>,
    pub kernel: Option<String>,
    /// The limit on locked memory, where there is one and the host has RDMA devices.
    pub memlock_bytes: Option<u64>,
    pub gpu: Option<GpuIdentity>,
    /// The NIC that it was kept to. If that was down, the rank took another and measured nothing.
    pub nic: Option<String>,
}

impl Placement {
    pub fn own_name(&self) -> &str {
        self.hostname.as_ref().unwrap_or(&self.host)
    }

    /// `h1, CPUs 0-3, NUMA node 0, GPU 1 (NVIDIA H200, 0000:41:00.0)`.
    pub fn describe(&self) -> String {
        let gpu = |gpu: &GpuIdentity| {
            let to_nic = |own: &GpuDistance| {
                Some(format!(", {} to {}", keyword(own.to_nic?), own.nic.as_ref()?))
            };
            let to_nic = gpu.distance.as_ref().and_then(to_nic).unwrap_or_default();
            format!("GPU {} ({}, {}{to_nic})", gpu.index, gpu.name, gpu.pci_address)
        };
        let plural = |list: &str| if list.contains([',', '-']) { "s" } else { "" };
        let parts = [
            Some(self.host.clone()),
            self.cpus.as_ref().map(|cpus| format!("CPU{} {cpus}", plural(cpus))),
            self.numa_nodes.as_ref().map(|nodes| format!("NUMA node{} {nodes}", plural(nodes))),
            self.gpu.as_ref().map(gpu),
        ];
        parts.into_iter().flatten().join(", ")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct GpuIdentity {
    /// Among the devices that the rank can see.
    pub index: usize,
    pub name: String,
    /// A MIG slice has its own. It is empty for an AMD card without a serial number.
    pub uuid: String,
    pub pci_address: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub distance: Option<GpuDistance>,
    /// Its driver can hand its memory to a NIC as a dma-buf.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dma_buf: Option<bool>,
}

impl GpuIdentity {
    /// Equal only for the same device. The partitions of an AMD card can share its UUID.
    pub fn key(&self, host: &str) -> String {
        format!("{} {}", if self.uuid.is_empty() { host } else { &self.uuid }, self.pci_address)
    }
}

/// From a rank's GPU, by the host's PCIe tree.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct GpuDistance {
    /// The kernel's NUMA distance to the nearest of the rank's cores, which is 10 on the same node.
    pub to_cores: Option<u64>,
    /// The nearest of those that the rank may use.
    pub nic: Option<String>,
    pub to_nic: Option<PciePath>,
}

/// The members of a kernel CPU list such as `0-3,8`.
pub fn cpu_set(list: &str) -> BTreeSet<u16> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.trim().parse().ok()?..=last.trim().parse().ok()?)
    };
    list.split(',').filter_map(range).flatten().collect()
}
