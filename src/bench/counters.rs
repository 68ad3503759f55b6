//! Reads this rank's counters before and after some traffic, outside its timing.

use crate::engine::{Usage, share_lost_now};
use crate::findings::cpu;
use comm::{Connection, connections};
use host::clock::Clock;
use host::probe::{network, ports};
use itertools::Itertools;
use record::{Carrier, LOOPBACK, RankCounters, SocketCounters};
use std::collections::BTreeMap;
use std::path::Path;

/// These keep a rank's report within one packet, which passes even a link with the wrong MTU.
const MOST_CPU_LOSSES: usize = 4;
const MOST_INTERFACES: usize = 8;

pub struct Baseline<'a> {
    clock: &'a dyn Clock,
    started: u64,
    connections: Vec<Connection>,
    ports: Option<Vec<Carrier>>,
}

impl<'a> Baseline<'a> {
    /// The ports are the host's, so one of its ranks is enough to read them.
    pub fn read(clock: &'a dyn Clock, with_ports: bool) -> Self {
        let ports = with_ports.then(|| network::usable_ports(Path::new("/")));
        Self { clock, ports, connections: connections(), started: clock.now() }
    }

    pub fn finish(self, rank: usize, peers: Vec<usize>, usage: Usage) -> RankCounters {
        let seconds = (self.clock.now() - self.started) as f64 / 1e9;
        let (mut sockets, ports) = (self.sockets(), self.ports());
        sockets.iter_mut().for_each(|own| follow_the_route(own, &ports));
        let notable = usage.cpu_losses.into_iter().filter(cpu::can_matter);
        let cpu_losses = notable.k_largest_by_key(MOST_CPU_LOSSES, |loss| loss.lost_ns());
        let cpu_losses = cpu_losses.sorted_by_key(|loss| loss.size).collect_vec();
        RankCounters {
            rank,
            peers,
            seconds,
            messages: usage.volume.messages,
            payload_bytes: usage.volume.bytes,
            cpu_lost_again: cpu::is_unsettled(&cpu_losses).then(|| share_lost_now(self.clock)),
            cpu_losses,
            sockets,
            ports,
        }
    }

    /// So far.
    pub fn sockets(&self) -> Vec<SocketCounters> {
        let before: BTreeMap<_, _> =
            self.connections.iter().map(|old| (old.ends, &old.counters)).collect();
        let unused = SocketCounters::default();
        let mut by_interface: BTreeMap<String, SocketCounters> = BTreeMap::new();
        for Connection { ends, counters: now, .. } in connections() {
            let then = before.get(&ends).copied().unwrap_or(&unused);
            // The kernel counts segments in 32 bits.
            let segments = |now: u64, then: u64| u64::from(now.wrapping_sub(then) as u32);
            let total = by_interface.entry(now.interface.clone()).or_default();
            total.interface = now.interface;
            total.sent += now.sent.saturating_sub(then.sent);
            total.received += now.received.saturating_sub(then.received);
            total.segments_sent += segments(now.segments_sent, then.segments_sent);
            total.segments_received += segments(now.segments_received, then.segments_received);
            total.retransmitted += segments(now.retransmitted, then.retransmitted);
            total.retransmitted_bytes +=
                now.retransmitted_bytes.saturating_sub(then.retransmitted_bytes);
            total.duplicates += segments(now.duplicates, then.duplicates);
            total.busy_us += now.busy_us.saturating_sub(then.busy_us);
        }
        by_interface.into_values().filter(|total| total.moved() > 0).collect()
    }

    /// So far.
    pub fn ports(&self) -> Vec<Carrier> {
        let Some(before) = &self.ports else { return Vec::new() };
        // A port that has gone down meanwhile has the most to tell.
        let change = |(now, _): (Carrier, bool)| {
            let then = before.iter().find(|then| then.name == now.name)?;
            Some(now.since(then))
        };
        let changes = ports::counters(Path::new("/")).into_iter().filter_map(change);
        let (rdma, interfaces): (Vec<_>, Vec<_>) = changes.partition(Carrier::is_rdma);
        let busiest = interfaces
            .into_iter()
            .filter(|port| port.moved() > 0)
            .k_largest_by_key(MOST_INTERFACES, Carrier::moved);
        busiest.sorted_by(|a, b| a.name.cmp(&b.name)).chain(rdma).collect()
    }
}

/// A socket is known by the interface of its address. Where two share a subnet, the kernel may send
/// through the other, and the interfaces' own counters show that.
fn follow_the_route(sockets: &mut SocketCounters, ports: &[Carrier]) {
    const LEAST_BYTES: u64 = 256 << 10;
    let interfaces = ports.iter().filter(|own| !own.is_rdma() && own.name != LOOPBACK);
    let mut carrying = interfaces.filter(|own| own.sent >= sockets.sent / 2);
    if sockets.sent >= LEAST_BYTES
        && sockets.interface != LOOPBACK
        && !carrying.clone().any(|own| own.name == sockets.interface)
        && let Some(taken) = carrying.next()
    {
        sockets.interface.clone_from(&taken.name);
    }
}
