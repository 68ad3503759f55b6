//! Where a card sits on the PCIe bus.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use strum::IntoStaticStr;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct PciDevice {
    pub address: String,
    pub numa_node: Option<u16>,
    /// The NUMA nodes on the same socket, that one included.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub near_numa_nodes: Vec<u16>,
    pub link: Option<PcieLink>,
    /// Those of the PCIe switches between it and the CPU, the nearest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links_above: Vec<PcieLink>,
    /// From the CPU's host bridge down to its slot.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bridges: Vec<String>,
}

impl PciDevice {
    /// Each link on the way to the CPU, with the bridge at its upper end. A switch adds two bridges.
    pub fn links(&self) -> impl Iterator<Item = (&PcieLink, Option<&String>)> {
        let slots = self.bridges.iter().rev().step_by(2).map(Some).chain(std::iter::repeat(None));
        self.link.iter().chain(&self.links_above).zip(slots)
    }

    pub fn is_on_card_of(&self, other: &Self) -> bool {
        let card = |own: &'_ Self| own.address.rsplit_once('.').map(|parts| parts.0.to_owned());
        card(self).is_some_and(|own| Some(own) == card(other))
    }

    pub fn path_to(&self, other: &Self) -> PciePath {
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

#[skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PcieLink {
    pub current: PcieRate,
    /// The best of each end.
    pub card: Option<PcieRate>,
    pub slot: Option<PcieRate>,
}

impl PcieLink {
    /// What both ends can do.
    pub fn possible(&self) -> Option<PcieRate> {
        let (card, slot) = self.card.zip(self.slot)?;
        Some(PcieRate { gt_s: card.gt_s.min(slot.gt_s), lanes: card.lanes.min(slot.lanes) })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PcieRate {
    /// Of one lane.
    pub gt_s: f64,
    pub lanes: u32,
}

impl PcieRate {
    /// What is left for data, in packets of 256 bytes.
    pub fn mb_s(self) -> f64 {
        const BESIDE_HEADERS: f64 = 0.895;
        let encoding = match self.gt_s {
            ..8.0 => 8.0 / 10.0,
            ..64.0 => 128.0 / 130.0,
            _ => 242.0 / 256.0,
        };
        125.0 * self.gt_s * encoding * BESIDE_HEADERS * f64::from(self.lanes)
    }
}

impl std::fmt::Display for PcieRate {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} GT/s x{}", self.gt_s, self.lanes)
    }
}

/// In the words of `nvidia-smi topo` and NCCL, from near to far.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum PciePath {
    /// Through one PCIe switch.
    Pix,
    /// Through several.
    Pxb,
    /// Through one of a CPU's host bridges.
    Phb,
    /// Through two host bridges of one NUMA node.
    Node,
    /// Between NUMA nodes.
    Sys,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_have_the_names_that_nvidia_smi_gives_them() {
        let card = |bridges: &str, node| PciDevice {
            bridges: bridges.split(' ').map(Into::into).collect(),
            numa_node: Some(node),
            ..PciDevice::default()
        };
        let gpu = card("host port switch a", 0);
        for (nic, path) in [
            (card("host port switch b", 0), PciePath::Pix),
            (card("host port switch b inner c", 0), PciePath::Pxb),
            (card("host other-port", 0), PciePath::Phb),
            (card("other-host port switch b", 0), PciePath::Node),
            (card("other-host port", 1), PciePath::Sys),
        ] {
            assert_eq!([gpu.path_to(&nic), nic.path_to(&gpu)], [path; 2]);
        }
    }
}
