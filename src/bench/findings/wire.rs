//! Packets that the wire lost, and bytes on it that were not the job's.

use super::carriers::{self, Host};
use super::facts::RunFacts;
use super::stalls;
use itertools::Itertools;
use record::units::{amount, bit_rate, percent, some_of};
use record::{Carrier, Code, Finding, RankCounters, SocketCounters};

/// Of the segments sent. A sound link resends a few, after reordering or a late acknowledgement.
const HARMFUL_RETRANSMISSIONS: f64 = 0.005;
const FEWEST_RETRANSMISSIONS: u64 = 10;
/// Ethernet's, IP's and TCP's headers, generously.
const SEGMENT_HEADER_BYTES: u64 = 100;
/// What an RDMA transport may add for each message, and for each byte.
const RDMA_MESSAGE_BYTES: u64 = 512;
const RDMA_OVERHEAD: f64 = 1.15;
/// Of the link's rate, or else of what the port carried.
const HARMFUL_OTHER_SHARE: f64 = 0.1;
/// Of what a stream's port carried, whatever its rate.
const RIVAL_SHARE: f64 = 0.3;
/// A host's own services talk less than this.
const LEAST_OTHER_MB_S: f64 = 1.0;
const LEAST_OTHER_BYTES: u64 = 256 << 10;

fn resent_share(sockets: &SocketCounters) -> f64 {
    sockets.lost() as f64 / sockets.segments_sent.max(1) as f64
}

pub fn retransmissions(facts: RunFacts) -> Option<Finding> {
    // One timeout is enough to explain a stall.
    let has_stall = facts.run.rows.iter().any(stalls::is_stalled);
    let is_harmful = |sockets: &SocketCounters| {
        let are_many = sockets.lost() >= FEWEST_RETRANSMISSIONS
            && resent_share(sockets) >= HARMFUL_RETRANSMISSIONS;
        are_many || (has_stall && sockets.lost() > 0)
    };
    let by_rank = facts.counters.iter();
    let all = by_rank.flat_map(|rank| rank.remote_sockets().map(move |sockets| (rank, sockets)));
    let harmful = all.filter(|(_, sockets)| is_harmful(sockets)).collect_vec();
    let &(sender, sockets) = harmful.iter().max_by_key(|(_, sockets)| sockets.lost())?;
    let peers = sender.peers.iter().map(|&peer| facts.job.host(peer)).unique().collect_vec();
    let mut evidence = format!(
        "{} had to send {} of its TCP segments on {} again (a count of {}) in {} with {}",
        facts.host(sender),
        percent(resent_share(sockets)),
        sockets.interface,
        sockets.lost(),
        facts.run.benchmark,
        some_of(&peers)
    );
    let others = harmful.iter().map(|(rank, _)| facts.host(rank));
    let others = others.filter(|&host| host != facts.host(sender)).unique().collect_vec();
    if !others.is_empty() {
        evidence += &format!(", and {} resent too", some_of(&others));
    }
    let dropping = facts.carriers().into_iter().filter(|(_, port)| port.drops > 0);
    let dropping = dropping.map(|(host, port)| format!("{} of {host} ({})", port.name, port.drops));
    let dropping = dropping.collect_vec();
    let fix = if dropping.is_empty() {
        "the hosts' ports counted no drops, so check the switch ports, the cables and any firewall"
            .into()
    } else {
        format!("packets were dropped at {}, so check `ethtool -S` there", some_of(&dropping))
    };
    let senders = harmful.iter().map(|(rank, _)| facts.host(rank));
    Some(Code::Retransmissions.warning(format!("{evidence}; {fix}")).at(senders))
}

/// For a rank that did not finish, whose payload is unknown: others' bytes outnumber those of its sockets.
pub fn is_crowded_out(sockets: &SocketCounters, ports: &[Carrier]) -> bool {
    let port =
        ports.iter().find(|own| own.name == sockets.interface && own.name != record::LOOPBACK);
    port.is_some_and(|own| own.moved() >= 2 * sockets.moved() + LEAST_OTHER_BYTES)
}

pub fn other_traffic(facts: RunFacts) -> Option<Finding> {
    let sockets = facts.counters.iter().flat_map(RankCounters::remote_sockets);
    let resent: u64 = sockets.map(|sockets| sockets.retransmitted_bytes).sum();
    let mut found = Vec::new();
    for host in carriers::hosts(facts.job, facts.counters) {
        for (way, verb) in [(Way::Out, "sent"), (Way::In, "received")] {
            let carried: u64 = host.ports.iter().map(|port| way.of_port(port)).sum();
            // What was lost beyond a port has passed it twice.
            let other = carried.saturating_sub(host.own_bytes(way) + resent);
            let mb_s = other as f64 / 1e6 / host.reader.seconds;
            let stated: Option<f64> = host.ports.iter().map(|port| port.rate_mb_s).sum();
            let of_bytes = other as f64 / carried as f64;
            let is_harmful = match stated.or(facts.run.link_rate_mb_s) {
                // The narrowest place of a stream's path may be far below the link's rate.
                Some(rate) => {
                    mb_s / rate >= HARMFUL_OTHER_SHARE
                        || (facts.run.unit.is_rate() && of_bytes >= RIVAL_SHARE)
                }
                None => of_bytes >= HARMFUL_OTHER_SHARE,
            };
            if is_harmful && mb_s >= LEAST_OTHER_MB_S && other >= LEAST_OTHER_BYTES {
                let shared = host.ports.iter().filter(|port| {
                    way.of_port(port) >= host.socket_bytes(&port.name, way) + other / 10
                });
                let ports = shared.map(|port| &port.name).join(" and ");
                found.push((other, mb_s, host.name, ports, verb));
            }
        }
    }
    let (bytes, mb_s, host, ports, verb) = found.iter().max_by_key(|found| found.0)?;
    let others = found.iter().map(|found| found.2).filter(|other| other != host);
    let others = others.unique().collect_vec();
    let elsewhere = if others.is_empty() {
        String::new()
    } else {
        format!(", and there were such bytes on {} too", some_of(&others))
    };
    let warning = Code::OtherTraffic.warning(format!(
        "{ports} of {host} {verb} {} ({}) during {} that were not this job's{elsewhere}; the link \
         was shared, so measure again when that traffic has stopped",
        amount(*bytes),
        bit_rate(*mb_s),
        facts.run.benchmark
    ));
    Some(warning.at(found.iter().map(|found| found.2)))
}

#[derive(Clone, Copy)]
enum Way {
    Out,
    In,
}

impl Way {
    fn of_port(self, port: &Carrier) -> u64 {
        match self {
            Self::Out => port.sent,
            Self::In => port.received,
        }
    }

    fn of_sockets(self, sockets: &SocketCounters) -> u64 {
        match self {
            Self::Out => sockets.sent + SEGMENT_HEADER_BYTES * sockets.segments_sent,
            Self::In => sockets.received + SEGMENT_HEADER_BYTES * sockets.segments_received,
        }
    }
}

impl Host<'_> {
    fn socket_bytes(&self, interface: &str, way: Way) -> u64 {
        let sockets = self.ranks.iter().flat_map(|rank| rank.remote_sockets());
        sockets.filter(|own| own.interface == interface).map(|own| way.of_sockets(own)).sum()
    }

    /// The most that the job can have put on those ports.
    fn own_bytes(&self, way: Way) -> u64 {
        let of_rank = |rank: &&RankCounters| {
            if self.used_tcp {
                return rank.remote_sockets().map(|sockets| way.of_sockets(sockets)).sum();
            }
            (RDMA_OVERHEAD * rank.payload_bytes as f64) as u64 + RDMA_MESSAGE_BYTES * rank.messages
        };
        self.ranks.iter().map(of_rank).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::examples::Example;
    use helpers::assert_warning;
    use record::Stalls;

    #[test]
    fn sound_streams_raise_nothing() {
        Example::stream().assert_sound();
        Example::rdma_stream().assert_sound();
    }

    #[test]
    fn retransmissions_on_any_rank_count_when_they_are_many_or_beside_a_stall() {
        let mut example = Example::stream();
        example.counters[1].sockets[0].retransmitted = 500;
        example.assert_warns("retransmissions", &["h2 had to send 5% of", "with h1", "no drops"]);
        example.counters[0].ports[0].drops = 7;
        example.assert_warns("retransmissions", &["dropped at eth0 of h1 (7)"]);
        example.counters[1].sockets[0].retransmitted = 2;
        example.assert_sound();
        example.run.rows[0].stalls = Some(Stalls { share: 0.2, seconds: 0.2 });
        assert_warning(retransmissions(example.facts()), "retransmissions", &["a count of 2"]);
        // A receiver that was only slow gets them twice.
        example.counters[1].sockets[0].duplicates = 2;
        assert_eq!(retransmissions(example.facts()), None);
    }

    #[test]
    fn bytes_beyond_the_jobs_own_are_other_traffic() {
        for mut example in [Example::stream(), Example::rdma_stream()] {
            example.counters[1].ports[0].received += 100_000_000;
            example.assert_warns("other-traffic", &["of h2 received", "Mbit/s"]);
            example.counters[1].ports[0].rate_mb_s = Some(12_500.0);
            example.assert_warns("other-traffic", &["of h2 received"]);
            // On a link this fast a few leave room enough.
            example.counters[1].ports[0].received -= 60_000_000;
            example.assert_sound();
        }
    }

    #[test]
    fn what_was_sent_twice_is_not_other_traffic() {
        let mut example = Example::stream();
        example.counters[0].sockets[0].retransmitted_bytes = 30_000_000;
        example.counters[0].ports[0].sent += 30_000_000;
        example.counters[1].ports[0].received += 30_000_000;
        assert_eq!(other_traffic(example.facts()), None);
    }
}
