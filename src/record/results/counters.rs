//! What each rank read from its kernel around a table.

use super::carrier::Carrier;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The interface of every socket whose two ends are on one host.
pub const LOOPBACK: &str = "lo";

/// What changed on one rank during a run, warm-up and data check included.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct RankCounters {
    pub rank: usize,
    /// The ranks that it exchanged messages with.
    pub peers: Vec<usize>,
    /// Between the two readings.
    pub seconds: f64,
    /// In the direction that had more of them.
    pub messages: u64,
    /// The bytes of those messages.
    pub payload_bytes: u64,
    /// The few sizes at which the rank went longest without its CPU, if any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cpu_losses: Vec<CpuLoss>,
    /// After a loss too short to judge by, the share that it lost of a short computation.
    pub cpu_lost_again: Option<f64>,
    /// Its own TCP sockets, added up for each interface.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sockets: Vec<SocketCounters>,
    /// On one rank of each host: its busiest interfaces, and every active RDMA port.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ports: Vec<Carrier>,
}

impl RankCounters {
    /// The sockets that lead to other hosts.
    pub fn remote_sockets(&self) -> impl Iterator<Item = &SocketCounters> {
        self.sockets.iter().filter(|sockets| sockets.interface != LOOPBACK)
    }

    pub fn rdma_ports(&self) -> impl Iterator<Item = &Carrier> {
        self.ports.iter().filter(|port| port.is_rdma())
    }
}

/// The time that a rank could not run while one size was timed, in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct CpuLoss {
    pub size: u64,
    /// The whole span. Like the waiting, it is a sum over threads.
    pub span_ns: u64,
    /// Ready to run, while something else did.
    pub waiting_ns: u64,
    /// How many turns on a CPU that waiting was spread over.
    pub turns: u64,
    /// The hypervisor gave the CPU to another machine.
    pub stolen_ns: u64,
    /// The rank's cgroup had used up its quota.
    pub throttled_ns: u64,
    /// What the samples took beyond the pace of the fastest. All of the span if there is only one.
    pub delay_ns: u64,
}

impl CpuLoss {
    pub fn lost_ns(&self) -> u64 {
        // Some kernels count a throttled rank as waiting too.
        self.waiting_ns.max(self.throttled_ns).min(self.span_ns) + self.stolen_from_rank_ns()
    }

    /// The kernel counts steal for a CPU, whoever is on it. It comes in bursts, so it has cost
    /// no more than the samples show, and a link's buffers may have covered all of it.
    pub fn stolen_from_rank_ns(&self) -> u64 {
        let on_cpu = self.span_ns.saturating_sub(self.waiting_ns.max(self.throttled_ns));
        let share = (self.stolen_ns as f64 / self.span_ns.max(1) as f64).min(1.0);
        ((share * on_cpu as f64) as u64).min(self.delay_ns)
    }

    pub fn share(&self) -> f64 {
        self.lost_ns() as f64 / self.span_ns.max(1) as f64
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct SocketCounters {
    pub interface: String,
    /// Bytes that the other end acknowledged.
    pub sent: u64,
    pub received: u64,
    /// With and without data.
    pub segments_sent: u64,
    pub segments_received: u64,
    /// Segments that were sent again, and their bytes.
    pub retransmitted: u64,
    pub retransmitted_bytes: u64,
    /// Those segments that the other end says it got twice, so they were only late.
    pub duplicates: u64,
    /// The time in which data was waiting to be sent or acknowledged.
    pub busy_us: u64,
}

impl SocketCounters {
    pub fn lost(&self) -> u64 {
        self.retransmitted.saturating_sub(self.duplicates)
    }

    pub fn moved(&self) -> u64 {
        self.sent + self.received
    }
}
