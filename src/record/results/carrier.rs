//! What a port or an interface has counted.

use super::hardware::{Port, TrafficUnit};
use super::left_out::{is_false, is_zero};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;

/// The largest MTU of InfiniBand and RoCE.
const PACKET_BYTES: u64 = 4096;

/// The counters are the host's, so they hold other jobs' traffic too.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Carrier {
    pub name: String,
    pub kind: CarrierKind,
    pub sent: u64,
    pub received: u64,
    /// The link's rate in each direction, where the system states a real one.
    pub rate_mb_s: Option<f64>,
    /// Damaged packets.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub errors: u64,
    /// Sound packets that the port had no room or no use for.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub drops: u64,
    /// Sent and received, on a port that counts no bytes.
    pub packets: Option<[u64; 2]>,
    /// The error counters that rose, by the kernel's names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub error_counts: BTreeMap<String, u64>,
    /// Those that have stopped at their maximum, and so cannot rise.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub saturated: Vec<String>,
    /// It took the job's messages to or from another host.
    #[serde(default, skip_serializing_if = "is_false")]
    pub carried: bool,
}

impl Carrier {
    /// An RDMA port with all that it has counted.
    pub fn of(port: &Port) -> Self {
        let in_unit = |unit| {
            let traffic = port.traffic.filter(|traffic| traffic.unit == unit);
            traffic.map(|traffic| [traffic.sent, traffic.received])
        };
        let [sent, received] = in_unit(TrafficUnit::Bytes).unwrap_or_default();
        let count = |name| port.error_counts.get(name).copied().unwrap_or(0);
        Self {
            name: port.name.clone(),
            kind: CarrierKind::Rdma,
            sent,
            received,
            rate_mb_s: port.rate_mb_s,
            errors: count("port_rcv_errors"),
            drops: count("port_xmit_discards"),
            packets: in_unit(TrafficUnit::Packets),
            error_counts: port.error_counts.clone(),
            saturated: port.saturated.clone(),
            carried: false,
        }
    }

    pub fn since(mut self, then: &Self) -> Self {
        self.combine(then, u64::saturating_sub);
        self.error_counts.retain(|name, rise| *rise > 0 && then.error_counts.contains_key(name));
        Self { rate_mb_s: then.rate_mb_s, ..self }
    }

    pub fn add(&mut self, later: &Self) {
        for name in later.error_counts.keys() {
            self.error_counts.entry(name.clone()).or_default();
        }
        self.combine(later, u64::saturating_add);
        self.saturated.clone_from(&later.saturated);
    }

    fn combine(&mut self, other: &Self, operation: fn(u64, u64) -> u64) {
        self.sent = operation(self.sent, other.sent);
        self.received = operation(self.received, other.received);
        self.errors = operation(self.errors, other.errors);
        self.drops = operation(self.drops, other.drops);
        let both = self.packets.zip(other.packets);
        self.packets = both.map(|(own, other)| [0, 1].map(|way| operation(own[way], other[way])));
        for (name, count) in &mut self.error_counts {
            *count = operation(*count, other.error_counts.get(name).copied().unwrap_or(0));
        }
    }

    /// `symbol_error +3, link_downed +1`.
    pub fn rises(&self) -> String {
        self.error_counts.iter().map(|(name, rise)| format!("{name} +{rise}")).join(", ")
    }

    pub fn packets_moved(&self) -> u64 {
        self.packets.map_or(0, |[sent, received]| sent.saturating_add(received))
    }

    pub fn packets_at_least(&self) -> u64 {
        self.moved_at_most() / PACKET_BYTES
    }

    pub fn sent_at_most(&self) -> u64 {
        self.packets.map_or(self.sent, |[sent, _]| sent.saturating_mul(PACKET_BYTES))
    }

    /// In bytes, also where only packets are counted.
    pub fn moved_at_most(&self) -> u64 {
        self.moved().max(self.packets_moved().saturating_mul(PACKET_BYTES))
    }

    pub fn moved(&self) -> u64 {
        self.sent + self.received
    }

    pub fn is_rdma(&self) -> bool {
        self.kind == CarrierKind::Rdma
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum CarrierKind {
    #[default]
    Interface,
    Rdma,
}
