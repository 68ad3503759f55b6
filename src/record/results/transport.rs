//! Evidence of the way that a run's bytes took. No MPI library has a portable way to tell.

use super::carrier::{Carrier, CarrierKind};
use super::counters::{RankCounters, SocketCounters};
use serde::{Deserialize, Serialize};

/// What changed on rank 0's host during a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Transport"))]
pub struct TransportEvidence {
    /// The message bytes that rank 0 sent and received.
    pub payload_bytes: u64,
    /// The bytes on rank 0's own TCP sockets, both ways.
    pub tcp_bytes: u64,
    /// Interfaces that moved a good part of that much, and every active RDMA port.
    pub carriers: Vec<Carrier>,
}

/// Whether sockets that moved so many bytes took the messages. Less could be the launcher's talk.
pub fn carries_payload(tcp_bytes: u64, payload_bytes: u64) -> bool {
    tcp_bytes >= (payload_bytes / 2).max(1000)
}

impl TransportEvidence {
    pub fn of(counters: &RankCounters, payload_bytes: u64) -> Self {
        let tcp_bytes = counters.sockets.iter().map(SocketCounters::moved).sum();
        let mut evidence = Self { payload_bytes, tcp_bytes, carriers: Vec::new() };
        let kept = counters.ports.iter().filter(|port| port.is_rdma() || evidence.is_busy(port));
        evidence.carriers = kept.cloned().collect();
        evidence
    }

    pub fn used_tcp(&self) -> bool {
        carries_payload(self.tcp_bytes, self.payload_bytes)
    }

    fn is_busy(&self, carrier: &Carrier) -> bool {
        carrier.carried || carrier.moved() >= (self.payload_bytes / 20).max(1)
    }

    /// The carriers that the evidence points to. TCP does not use a port but through an interface.
    pub fn busy(&self) -> impl Iterator<Item = &Carrier> {
        let kind = if self.used_tcp() { CarrierKind::Interface } else { CarrierKind::Rdma };
        self.carriers.iter().filter(move |carrier| carrier.kind == kind && self.is_busy(carrier))
    }

    /// The rate of all busy links together, if they account for the payload.
    pub fn link_rate(&self) -> Option<f64> {
        let rated = || self.busy().filter(|carrier| carrier.rate_mb_s.is_some());
        let moved: u64 = rated().map(Carrier::moved).sum();
        (moved >= (self.payload_bytes / 10 * 9).max(1))
            .then(|| rated().filter_map(|c| c.rate_mb_s).sum())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ports_that_carry_the_bytes_give_the_link_rate() {
        let port = |sent| Carrier {
            kind: CarrierKind::Rdma,
            sent,
            rate_mb_s: Some(25_000.0),
            ..Carrier::default()
        };
        let counters = RankCounters {
            ports: vec![port(600_000), port(600_000), port(10)],
            ..Default::default()
        };
        assert_eq!(TransportEvidence::of(&counters, 1_000_000).link_rate(), Some(50_000.0));
    }
}
