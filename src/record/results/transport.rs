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
        // A bond's members are busy too, but another RDMA port is the storage's.
        let is_foreign = carrier.is_rdma() && self.carriers.iter().any(|own| own.carried);
        carrier.carried || (!is_foreign && carrier.moved() >= (self.payload_bytes / 20).max(1))
    }

    /// The carriers that the evidence points to. TCP does not use a port but through an interface.
    pub fn busy(&self) -> impl Iterator<Item = &Carrier> {
        let kind = if self.used_tcp() { CarrierKind::Interface } else { CarrierKind::Rdma };
        self.carriers.iter().filter(move |carrier| carrier.kind == kind && self.is_busy(carrier))
    }

    /// The busy ones that state a rate, if they account for the payload.
    pub fn rated(&self) -> Vec<&Carrier> {
        let rated = Vec::from_iter(self.busy().filter(|carrier| carrier.rate_mb_s.is_some()));
        let moved: u64 = rated.iter().map(|carrier| carrier.moved()).sum();
        if moved >= (self.payload_bytes / 10 * 9).max(1) { rated } else { Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ports_that_carry_the_bytes_give_the_link_rate() {
        let port = |(sent, carried)| Carrier {
            kind: CarrierKind::Rdma,
            sent,
            carried,
            rate_mb_s: Some(25_000.0),
            ..Carrier::default()
        };
        let ports = [(600_000, true), (600_000, true), (10, false), (300_000, false)].map(port);
        let counters = RankCounters { ports: ports.into(), ..Default::default() };
        assert_eq!(TransportEvidence::of(&counters, 1_000_000).rated().len(), 2);
    }
}
