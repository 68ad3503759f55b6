//! What a scan says of the switches between its hosts.

use super::{Carrier, Ends};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum TopologySource {
    Slurm,
    File,
    /// From the readings. The groups have made-up names.
    Inferred,
}

/// What the links of one kind were held against.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Baseline {
    /// What a good pair gets alone.
    pub good_mb_s: f64,
    /// The standard deviation of a pair's repeated readings, as a share of them.
    pub noise: f64,
    /// Below these shares of a good pair's rate, a host and any other part count as slow.
    pub host_share: f64,
    pub path_share: f64,
}

impl Baseline {
    pub fn is_slow(&self, mb_s: f64) -> bool {
        mb_s < self.path_share * self.good_mb_s
    }
}

/// A part of the network that slows the paths of several hosts.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SuspectGroup {
    /// The switch, or for a spine the switches that it joins.
    pub name: String,
    /// Those below the switch, or for a spine the receivers of the slow paths.
    pub hosts: Vec<String>,
    pub kind: GroupKind,
    pub direction: SlowDirection,
    /// What it gives, as a share of what it should.
    pub share: f64,
    /// False where it could be the design, which makes the verdict doubtful and not a failure.
    pub blamed: bool,
    /// Other switches that would explain the same readings. Each has an entry too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<String>,
    /// A slow pair and a sound one beside it. The cables that only the first takes include the bad one.
    pub contrast: Option<[Ends; 2]>,
}

/// A cable between two switches. `from` is the one that is nearer to the hosts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Cable {
    pub from: String,
    pub from_port: u8,
    pub to: String,
    pub to_port: u8,
}

impl std::fmt::Display for Cable {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} port {} to {} port {}", self.from, self.from_port, self.to, self.to_port)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SuspectCable {
    #[serde(flatten)]
    pub cable: Cable,
    /// Seen from `from`.
    pub direction: SlowDirection,
    /// What it gives, as a share of what it should.
    pub share: f64,
    /// Other cables that would explain the same readings. Each has an entry too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<Cable>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum GroupKind {
    /// Every path between this switch and the others.
    Uplinks,
    /// Every path between any two switches of a level. Each of them has an entry.
    Tier,
    /// Some of the paths between this switch and the others.
    OneUplink,
    /// Some of the paths between any two switches.
    Spine,
    /// One pair gets its rate, and all hosts at once get less than under switches like it.
    Capacity,
}

/// Seen from the hosts that are named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum SlowDirection {
    Sending,
    Receiving,
    Both,
}

/// All hosts sending across the fabric at once.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Bisection {
    /// What all hosts sent together, as the mean of the rounds.
    pub total_mb_s: f64,
    /// The share of the hosts' rates in each round.
    pub rounds: Vec<f64>,
    /// Every pair was on two switches. Otherwise some may have stayed on their own.
    pub along_topology: bool,
    /// No switches were known, and the halves followed the readings. Otherwise they follow the seed.
    pub sorted: bool,
    pub seed: u64,
    /// A rank lost its CPU, or shared its port, in every round.
    pub disturbed: bool,
    pub leaves: Vec<LeafShare>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LeafShare {
    pub name: String,
    /// Of its hosts' rates, in its best round.
    pub share: f64,
}

/// An active port that carried none of a scan's messages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct UntestedPort {
    pub name: String,
    pub hosts: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SuspectPort {
    pub host: String,
    pub port: String,
}

/// A GPU whose host is slow from its memory, and sound from the host's own over the same NIC.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SuspectGpu {
    pub host: String,
    /// Its place among the host's GPUs in the order of their addresses, as `nvidia-smi` numbers them.
    pub gpu: usize,
    pub pci_address: String,
}

/// A port that carried a scan's messages, with what it counted during its host's pairs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct UsedPort {
    pub host: String,
    #[serde(flatten)]
    pub port: Carrier,
}
