//! What `linkgauge load` measured, on a quiet network and on a congested one.

use super::keywords::{MemoryKind, keyword_enum};
use super::scan::Ends;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Load {
    /// Those that measured.
    pub pairs: Vec<Ends>,
    pub loaders: Vec<String>,
    pub memory: Option<[MemoryKind; 2]>,
    /// The largest of any kind of load: at the mean, and at the 99th percentile.
    pub latency_impact: f64,
    pub p99_impact: f64,
    pub bandwidth_impact: f64,
    /// In their order. The first and the last are quiet.
    pub phases: Vec<Phase>,
    /// A sentence for each pass mark that was missed.
    pub missed: Vec<String>,
}

keyword_enum! {
    #[serde(rename_all = "kebab-case")]
    #[strum(serialize_all = "kebab-case")]
    pub enum Congestion {
        /// Many send to one
        Incast,
        /// Each sends to many
        AllToAll,
        /// Each sends to one that is far away
        Streams,
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Phase {
    /// Absent on a quiet network.
    pub load: Option<Congestion>,
    /// When it began, in RFC 3339. Latency is measured first.
    pub started: String,
    /// What arrived at all loaders together.
    pub achieved_mb_s: f64,
    /// One way, at 8 bytes.
    pub latency_us: MeanAndTail,
    /// Of a pair, at 128 KiB.
    pub bandwidth_mb_s: MeanAndTail,
    /// Loaded over quiet for latency, and quiet over loaded for bandwidth.
    pub latency_impact: Option<MeanAndTail>,
    pub bandwidth_impact: Option<MeanAndTail>,
    /// Of each of the load's `pairs`. The verdict goes by these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pairs: Vec<PairFigures>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PairFigures {
    pub latency_us: MeanAndTail,
    pub bandwidth_mb_s: MeanAndTail,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct MeanAndTail {
    /// In a phase, over all pairs.
    pub mean: f64,
    /// The slow end, of the pair in which that is worst.
    pub p99: f64,
    /// The fewest timed iterations of a pair. Below 100, `p99` is the slowest of them.
    pub samples: u64,
}
