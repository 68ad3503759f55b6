//! The outcome of `linkgauge check`.

use super::fabric::UntestedPort;
use super::left_out::is_false;
use super::outcome::Verdict;
use super::pcie::PciePath;
use super::rate::RateUnit;
use super::tune::Break;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Check {
    /// One way, at 8 bytes.
    pub latency_us: f64,
    /// The slower of the two directions, each measured alone. Like the other rates, it is that of
    /// the median window at the plateau.
    pub bandwidth_mb_s: f64,
    /// From rank 0 to rank 1, and back.
    pub each_way_mb_s: [f64; 2],
    /// The same as all bytes over all time, stalls included. A pass mark judges these.
    pub sustained_mb_s: Option<[f64; 2]>,
    /// Both directions at once, summed.
    pub bidirectional_mb_s: f64,
    /// The same in OSU's order of calls.
    pub osu_bidirectional_mb_s: f64,
    /// In each direction; from `--link-rate` or the system.
    pub link_rate_mb_s: Option<f64>,
    /// What sets that rate, where the system gave it.
    pub limit: Option<String>,
    /// Between GPUs: the same stream from and to other memory, and via NCCL.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub layers: Vec<Layer>,
    /// What each rank could read of its NIC and of the way from its GPU to that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ends: Vec<PathEnd>,
    /// How many links of that rate carried the streams, if more than one.
    pub links: Option<usize>,
    /// That of `--min-bandwidth`, or else of `--link-rate`. The figures here stay in MB/s.
    pub rate_unit: Option<RateUnit>,
    pub plateau: Option<Plateau>,
    /// The protocol switches that it found in the time that was left.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub breaks: Vec<Break>,
    /// A plain copy between the same kinds of memory, each way. A reference, not a bound.
    pub copy_mb_s: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub untested_ports: Vec<UntestedPort>,
    /// The pass marks that were missed, with no disturbance to account for it.
    pub missed: Vec<String>,
    /// Neither a pass mark nor the link gave a rate to judge by, so a slow pair passes too.
    #[serde(skip_serializing_if = "is_false")]
    pub unjudged: bool,
    /// The same as the record's.
    pub verdict: Verdict,
}

impl Check {
    /// Of all the links that carried the streams.
    pub fn ceiling_mb_s(&self) -> Option<f64> {
        Some(self.links.unwrap_or(1) as f64 * self.link_rate_mb_s?)
    }
}

/// Where the rates were measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Plateau {
    pub size: u64,
    pub window: usize,
    /// There was no time or memory for larger messages, which might have been faster.
    #[serde(default, skip_serializing_if = "is_false")]
    pub cut_short: bool,
    /// The streams of the search in the slower direction, in their order.
    #[serde(default)]
    pub trials: Vec<Trial>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Trial {
    pub size: u64,
    pub window: usize,
    pub mb_s: f64,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Layer {
    pub kind: LayerKind,
    /// From rank 0 to rank 1, and back.
    pub mb_s: Option<[f64; 2]>,
    /// Why it could not be measured.
    pub failure: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum LayerKind {
    #[strum(to_string = "host to host")]
    HostToHost,
    #[strum(to_string = "GPU to host")]
    GpuToHost,
    #[strum(to_string = "GPU to GPU")]
    GpuToGpu,
    #[strum(to_string = "NCCL")]
    Nccl,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct PathEnd {
    pub host: String,
    pub nic: String,
    /// The messages took it by RDMA.
    pub is_rdma: bool,
    /// For RoCE, that of its packets.
    pub mtu: Option<u32>,
    /// The version and family of the GID that RoCE takes, as in `RoCE v2 over IPv4`.
    pub gid: Option<String>,
    /// The rest is present for memory on a GPU.
    pub to_gpu: Option<PciePath>,
    /// A module or the GPU's driver lets the NIC reach that memory.
    pub peer_memory: Option<bool>,
    /// An IOMMU translates the addresses of the NIC or the GPU.
    pub translated: Option<bool>,
    /// A PCIe switch between them sends their traffic through the CPU. Only root can read it.
    pub acs: Option<bool>,
}
