//! A host's network ports and GPUs, as its kernel describes them.

use super::left_out::is_false;
use super::pcie::PciDevice;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;
use strum::Display;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Hardware {
    pub host: String,
    pub ports: Vec<Port>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gpus: Vec<InstalledGpu>,
    /// The active ports of its fabric, without those of the front end, storage or management.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rails: Vec<String>,
    /// Those of them that `--rail` or a library's variable has ruled out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ruled_out: Vec<String>,
    /// RDMA devices whose ports could not be listed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unlisted: Vec<String>,
}

impl Hardware {
    /// By its own name, or by that of its interface.
    pub fn port(&self, name: &str) -> Option<&Port> {
        self.ports.iter().find(|port| port.is_called(name))
    }

    pub fn gpu(&self, pci_address: &str) -> Option<&InstalledGpu> {
        self.gpus.iter().find(|gpu| gpu.pci.address.eq_ignore_ascii_case(pci_address))
    }

    /// Those with the same fabric, chip and board, itself among them.
    pub fn like<'a>(&'a self, port: &Port) -> Vec<&'a Port> {
        self.ports.iter().filter(|other| other.is_like(port)).collect()
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Port {
    /// `mlx5_0:1`, `cxi0` or `eth0`.
    pub name: String,
    pub fabric: Fabric,
    pub state: PortState,
    /// As the link is sold. Of an RDMA bond, that of one member.
    pub rate_gbit_s: Option<f64>,
    /// What it carries in each direction after encoding. Of an RDMA bond, all members together.
    pub rate_mb_s: Option<f64>,
    /// Of InfiniBand and Omni-Path, as the 4 and the `NDR` of `4X NDR`.
    pub lanes: Option<u32>,
    pub lane_speed: Option<String>,
    /// The network interface of an RDMA port.
    pub interface: Option<String>,
    /// The bond that it is a member of.
    pub bond: Option<String>,
    /// Its interface has an address, or is part of a bond or a bridge.
    #[serde(skip_serializing_if = "is_false")]
    pub configured: bool,
    /// The kernel imitates it, as with software RoCE.
    #[serde(skip_serializing_if = "is_false")]
    pub software: bool,
    /// One of several that share a card by SR-IOV, which come and go with their users.
    #[serde(skip_serializing_if = "is_false")]
    pub virtual_function: bool,
    /// No job can send over it: it manages the host's own switches, or is closed to this container.
    #[serde(skip_serializing_if = "is_false")]
    pub reserved: bool,
    /// Of InfiniBand and Omni-Path.
    pub guid: Option<String>,
    pub lid: Option<u32>,
    /// Of its interface, if it has one.
    pub mac: Option<String>,
    pub mtu: Option<u32>,
    pub address: Option<String>,
    pub subnet: Option<String>,
    /// Of the card. Only root can read it.
    pub serial: Option<String>,
    /// The kind of chip, and the maker's name for the card.
    pub model: Option<String>,
    pub board: Option<String>,
    pub driver: Option<String>,
    pub firmware: Option<String>,
    pub pci: Option<PciDevice>,
    /// Since the counters were last reset, like the error counts.
    pub traffic: Option<PortTraffic>,
    /// By the kernel's names. A job leaves out those at zero.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub error_counts: BTreeMap<String, u64>,
    /// Those that have stopped at their maximum.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub saturated: Vec<String>,
}

impl Port {
    pub fn is_active(&self) -> bool {
        self.state == PortState::Active
    }

    pub fn is_down(&self) -> bool {
        matches!(self.state, PortState::Down | PortState::Initializing)
    }

    pub fn is_rdma(&self) -> bool {
        self.fabric != Fabric::Ethernet
    }

    /// A device's name stands for each of its ports.
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name
            || device_of(&self.name) == name
            || self.interface.as_deref() == Some(name)
    }

    pub fn has_moved_data(&self) -> bool {
        self.traffic.is_some_and(|traffic| traffic.sent > 0)
    }

    /// Many Ethernet cards offer RDMA, whether or not their site has set it up.
    pub fn is_meant_for_rdma(&self) -> bool {
        let is_used = self.is_rdma() && (self.software || self.has_moved_data());
        !self.reserved && (self.fabric.is_dedicated() || is_used)
    }

    pub fn is_in_use(&self) -> bool {
        match self.is_down() {
            true => self.configured || (self.is_rdma() && self.has_moved_data()),
            false => self.configured || self.is_rdma() || self.has_moved_data(),
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (self.fabric, &self.model, &self.board) == (other.fabric, &other.model, &other.board)
    }

    /// The largest that fits its interface's MTU beside RoCE's headers.
    pub fn roce_mtu(&self) -> Option<u32> {
        Some((1 << self.mtu?.checked_sub(96)?.checked_ilog2()?).min(4096))
    }

    /// `400 Gbit/s (4X NDR)`.
    pub fn rate_in_words(&self) -> Option<String> {
        let width = self.lanes.zip(self.lane_speed.as_ref());
        let width = width.map_or(String::new(), |(lanes, speed)| format!(" ({lanes}X {speed})"));
        Some(format!("{} Gbit/s{width}", self.rate_gbit_s?))
    }
}

/// As people say it: `mlx5_0` for a card's first port.
pub fn spoken(port: &str) -> &str {
    port.strip_suffix(":1").unwrap_or(port)
}

/// `mlx5_0` for `mlx5_0:1`.
pub fn device_of(port: &str) -> &str {
    port.split_once(':').map_or(port, |(device, _)| device)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Fabric {
    #[serde(rename = "infiniband")]
    InfiniBand,
    #[strum(to_string = "RoCE")]
    Roce,
    #[strum(to_string = "iWARP")]
    Iwarp,
    #[strum(to_string = "Omni-Path")]
    OmniPath,
    #[strum(to_string = "EFA")]
    Efa,
    Slingshot,
    #[default]
    Ethernet,
}

impl Fabric {
    /// Nobody installs it for TCP alone.
    pub fn is_dedicated(self) -> bool {
        matches!(self, Self::InfiniBand | Self::OmniPath | Self::Efa | Self::Slingshot)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum PortState {
    Active,
    /// It has a link, which no subnet manager has made active.
    Initializing,
    Down,
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PortTraffic {
    pub unit: TrafficUnit,
    pub sent: u64,
    pub received: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum TrafficUnit {
    Bytes,
    Packets,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct InstalledGpu {
    pub model: Option<String>,
    pub driver: Option<String>,
    pub pci: PciDevice,
}
