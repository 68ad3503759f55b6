//! Which of a host's ports took a job's messages.

use super::facts::{JobFacts, RunFacts};
use itertools::Itertools;
use record::{Carrier, CarrierKind, RankCounters};

/// Of the payload. A port with less had only the launcher's or the library's own talk.
const LEAST_PART: u64 = 20;

/// A host with peers elsewhere, and the ports that its messages took.
pub struct Host<'a> {
    pub name: &'a str,
    pub ranks: Vec<&'a RankCounters>,
    /// The rank that read the ports.
    pub reader: &'a RankCounters,
    pub ports: Vec<&'a Carrier>,
    pub used_tcp: bool,
}

pub fn hosts<'a>(job: JobFacts<'a>, counters: &'a [RankCounters]) -> Vec<Host<'a>> {
    let by_host = counters.iter().into_group_map_by(|rank| &*job.ranks[rank.rank].host);
    let by_host = by_host.into_iter().sorted_by_key(|(_, ranks)| ranks[0].rank);
    let host = |(name, ranks): (&'a str, Vec<&'a RankCounters>)| {
        let leaves = |rank: &&RankCounters| rank.peers.iter().any(|&peer| job.host(peer) != name);
        let payload: u64 =
            ranks.iter().copied().filter(leaves).map(|rank| rank.payload_bytes).sum();
        let reader = *ranks.iter().find(|rank| !rank.ports.is_empty())?;
        let sockets = ranks.iter().flat_map(|rank| rank.remote_sockets()).collect_vec();
        let on = |name: &str| -> u64 {
            sockets.iter().filter(|own| own.interface == name).map(|own| own.moved()).sum()
        };
        let tcp_bytes: u64 = sockets.iter().map(|own| own.moved()).sum();
        let used_tcp = tcp_bytes >= payload / 2;
        let most_packets = reader.rdma_ports().map(Carrier::packets_moved).max().unwrap_or(0);
        let is_used = |port: &&Carrier| match port.kind {
            CarrierKind::Interface => used_tcp && on(&port.name) > tcp_bytes / LEAST_PART,
            CarrierKind::Rdma => {
                !used_tcp
                    && port.moved_at_most() > payload / LEAST_PART
                    && (port.packets.is_none() || port.packets_moved() > most_packets / LEAST_PART)
            }
        };
        let mut ports = reader.ports.iter().filter(is_used).collect_vec();
        // Storage uses RDMA too, over ports of its own.
        let rails = job.hardware_of(name).map_or(&[][..], |own| &own.rails);
        let of_fabric =
            ports.iter().filter(|own| rails.contains(&own.name)).map(|own| own.moved_at_most());
        if !used_tcp && of_fabric.sum::<u64>() >= payload {
            ports.retain(|own| rails.contains(&own.name));
        }
        (payload > 0).then_some(Host { name, ranks, reader, ports, used_tcp })
    };
    by_host.filter_map(host).collect()
}

impl<'a> RunFacts<'a> {
    /// The ports that took the messages, each with its host.
    pub fn carriers(&self) -> Vec<(&'a str, &'a Carrier)> {
        let hosts = hosts(self.job, self.counters).into_iter();
        hosts.flat_map(|host| host.ports.into_iter().map(move |port| (host.name, port))).collect()
    }
}

/// Sets `carried` on those ports.
pub fn mark(job: JobFacts, counters: &mut [RankCounters]) {
    let names = |host: Host| {
        (host.reader.rank, host.ports.iter().map(|port| port.name.clone()).collect_vec())
    };
    let used: std::collections::HashMap<_, _> =
        hosts(job, counters).into_iter().map(names).collect();
    for own in counters {
        for port in &mut own.ports {
            port.carried = used.get(&own.rank).is_some_and(|names| names.contains(&port.name));
        }
    }
}
