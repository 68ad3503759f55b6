//! Bytes that went another way than the user would think.

use super::facts::RunFacts;
use crate::analysis::ceiling;
use host::advice::Layer;
use itertools::Itertools;
use record::units::counted;
use record::{Code, Finding, LOOPBACK, Port, RankCounters, Run, carries_payload};

/// A shorter stream may ride on buffers and bursts.
const SHORTEST_STREAM: f64 = 4e6;

/// The ranks whose peers all share their host, or else none does, and whose sockets took the bytes.
fn using_tcp(facts: RunFacts<'_>, local: bool) -> impl Iterator<Item = &RankCounters> {
    facts.counters.iter().filter(move |rank| {
        let is_local = |&peer: &usize| facts.job.host(peer) == facts.host(rank);
        let sockets = rank.sockets.iter().filter(|own| (own.interface == LOOPBACK) == local);
        !rank.peers.is_empty()
            && rank.peers.iter().all(|peer| is_local(peer) == local)
            && carries_payload(sockets.map(|own| own.moved()).sum(), rank.payload_bytes)
    })
}

pub fn network_on_one_host(facts: RunFacts) -> Option<Finding> {
    let rank = using_tcp(facts, true).next()?;
    Some(Code::NetworkOnOneHost.warning(format!(
        "ranks {} and {} share a host, {}, yet their messages went through TCP sockets; {}",
        rank.rank,
        rank.peers[0],
        facts.host(rank),
        facts.job.library.stay_in_host()
    )))
}

pub fn rdma_idle(facts: RunFacts) -> Option<Finding> {
    let hosts = using_tcp(facts, false).map(|rank| facts.host(rank)).unique();
    let idle = hosts.filter_map(|host| Some((host, facts.job.rdma_ports(host).next()?)));
    let (host, port) = idle.min_by_key(|(_, port)| !port.is_meant_for_rdma())?;
    let Port { name, fabric, .. } = port;
    let fix = facts.job.library.use_rdma(port.is_meant_for_rdma());
    let who = if facts.job.library.layer == Layer::Nccl { "NCCL's" } else { "the" };
    Some(if port.is_meant_for_rdma() {
        Code::RdmaIdle.warning(format!(
            "RDMA port {name} is up on {host}, yet {who} messages went through TCP sockets; {fix}"
        ))
    } else {
        Code::RdmaIdle.note(format!(
            "{name} of {host} offers {fabric}, but has never sent by it, so TCP is taken to be meant; \
             if it is not, {fix}"
        ))
    })
}

pub fn above_ceiling(run: &Run) -> Option<Finding> {
    let streams = run.rows.iter().filter(|row| {
        run.unit.is_rate() && row.value * 1e6 * row.seconds.unwrap_or(0.0) >= SHORTEST_STREAM
    });
    let shares = streams.filter_map(|row| Some((row, ceiling::share_of_links(run, row)?)));
    let (row, share) = shares.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|found| found.1 > 1.05)?;
    Some(Code::AboveCeiling.warning(format!(
        "{} reads {:.0}% more than {} of {} Gbit/s can carry, so that rate is too low, or the bytes \
         went another way or were not waited for; check --link-rate and that the ranks are on \
         different hosts, and run with -c",
        run.benchmark,
        100.0 * (share - 1.0),
        row.links.map_or("a link".into(), |links| counted(links, "link")),
        run.link_rate_mb_s? / 125.0
    )))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::examples::Example;
    use helpers::ports::{host, infiniband, mark_as_used};
    use record::{Fabric, Level};

    #[test]
    fn an_idle_rdma_port_on_any_host_is_named() {
        for fabric in [Fabric::InfiniBand, Fabric::Slingshot, Fabric::Efa, Fabric::OmniPath] {
            let mut example = Example::stream();
            example.hardware = vec![host("h2", 2)];
            example.hardware[0].ports[0].fabric = Fabric::Iwarp;
            example.hardware[0].ports[1].fabric = fabric;
            example.assert_warns("rdma-idle", &["mlx5_1:1 is up on h2"]);
        }
    }

    #[test]
    fn tcp_is_taken_to_be_meant_beside_an_ethernet_card_that_never_did_rdma() {
        let mut example = Example::stream();
        example.hardware = vec![host("h1", 0)];
        example.hardware[0].ports.push(Port { fabric: Fabric::Roce, ..infiniband(0) });
        assert_eq!(rdma_idle(example.facts()).unwrap().level, Level::Note);
        mark_as_used(&mut example.hardware[0].ports[0]);
        example.assert_warns("rdma-idle", &["mlx5_0:1 is up on h1"]);
    }

    #[test]
    fn tcp_between_ranks_of_one_host_is_named() {
        let mut example = Example::stream();
        example.ranks[1].host = "h1".into();
        example.counters.iter_mut().for_each(|rank| rank.sockets[0].interface = LOOPBACK.into());
        example.assert_warns("network-on-one-host", &["ranks 0 and 1 share a host, h1"]);
    }

    #[test]
    fn the_ceiling_is_five_percent_above_all_links_in_each_direction() {
        let above = |benchmark: &str, value, seconds, links| {
            let mut run = Example::stream().run;
            (run.benchmark, run.link_rate_mb_s) = (benchmark.into(), Some(100.0));
            (run.rows[0].value, run.rows[0].seconds, run.rows[0].links) =
                (value, Some(seconds), links);
            above_ceiling(&run).is_some()
        };
        assert!(above("bw", 106.0, 1.0, None) && above("bibw", 211.0, 1.0, None));
        assert!(!above("bw", 104.0, 1.0, None) && !above("bibw", 209.0, 1.0, None));
        assert!(above("mbw_mr", 211.0, 1.0, Some(2)) && !above("mbw_mr", 209.0, 1.0, Some(2)));
        assert!(!above("bw", 500.0, 0.001, None));
    }
}
