//! Messages that are striped over NICs of unequal speed.

use super::facts::RunFacts;
use itertools::Itertools;
use record::units::{bit_rate, percent};
use record::{Carrier, CarrierKind, Code, Finding, RankCounters};

/// From here on, an even split is no faster than the best NIC alone.
const UNEVEN_FACTOR: f64 = 2.0;
/// A NIC that gets less than this share of the bytes is not being striped over.
const LEAST_SHARE: f64 = 0.1;
/// A shorter time says more of late acknowledgements than of a NIC's rate.
const SHORTEST_BUSY_SECONDS: f64 = 0.1;
const LEAST_BYTES: u64 = 256 << 10;

struct Rail<'a> {
    name: &'a str,
    kind: CarrierKind,
    bytes: u64,
    mb_s: f64,
}

impl Rail<'_> {
    fn seconds(&self) -> f64 {
        self.bytes as f64 / 1e6 / self.mb_s
    }
}

pub fn uneven(facts: RunFacts) -> Option<Finding> {
    let (rank, rails) = facts.counters.iter().find_map(|rank| Some((rank, of_rank(rank)?)))?;
    let (library, slow, fast) = (facts.job.library, &rails[0], &rails[rails.len() - 1]);
    let sound =
        rails.iter().filter(|own| !holds_back(own, fast)).map(|own| own.name).sorted().join(",");
    let keep = match fast.kind {
        CarrierKind::Interface => library.keep_to(&sound),
        CarrierKind::Rdma => library.keep_to_port(&sound),
    };
    let hosts = [rank.rank].into_iter().chain(rank.peers.first().copied());
    Some(Code::UnevenRails.warning(format!(
        "between {} the messages are striped over {} at {} or more and {} at about {}, which gets {} \
         of the bytes and sets the pace; mend that rail at either end, or leave it out with \
         {keep}",
        hosts.map(|rank| facts.job.host(rank)).join(" and "),
        fast.name,
        bit_rate(fast.mb_s),
        slow.name,
        bit_rate(slow.mb_s),
        percent(slow.bytes as f64 / rails.iter().map(|own| own.bytes).sum::<u64>() as f64)
    )))
}

pub fn slowest_of_unequal(rank: &RankCounters) -> Option<&str> {
    of_rank(rank).map(|rails| rails[0].name)
}

fn of_rank(rank: &RankCounters) -> Option<Vec<Rail<'_>>> {
    let timed = || {
        unequal(by_busy_time(rank))
            .filter(|rails| rails[0].seconds() >= SHORTEST_BUSY_SECONDS.max(rank.seconds / 4.0))
    };
    unequal(by_stated_rate(rank)).or_else(timed)
}

/// From the slowest to the fastest, if the others wait for the first.
fn unequal(mut rails: Vec<Rail>) -> Option<Vec<Rail>> {
    let total: u64 = rails.iter().map(|rail| rail.bytes).sum();
    rails.retain(|rail| rail.bytes >= LEAST_BYTES.max((LEAST_SHARE * total as f64) as u64));
    rails.sort_by(|a, b| a.mb_s.total_cmp(&b.mb_s));
    holds_back(rails.first()?, rails.last()?).then_some(rails)
}

/// A library that splits by the rates keeps both equally busy, and loses nothing.
fn holds_back(slow: &Rail, fast: &Rail) -> bool {
    fast.mb_s >= UNEVEN_FACTOR * slow.mb_s && slow.seconds() >= 1.5 * fast.seconds()
}

/// This sees a slow part anywhere along the rail. A fast rail reads too low, since it counts as busy
/// while it waits for its last acknowledgement.
fn by_busy_time(rank: &RankCounters) -> Vec<Rail<'_>> {
    let timed = rank.remote_sockets().filter(|sockets| sockets.busy_us > 0);
    let rails = timed.map(|sockets| Rail {
        name: &sockets.interface,
        kind: CarrierKind::Interface,
        bytes: sockets.sent,
        mb_s: sockets.sent as f64 / sockets.busy_us as f64,
    });
    rails.collect()
}

fn by_stated_rate(rank: &RankCounters) -> Vec<Rail<'_>> {
    let own_bytes = |port: &Carrier| match port.kind {
        CarrierKind::Interface => {
            let sockets = rank.remote_sockets().find(|sockets| sockets.interface == port.name)?;
            Some(sockets.moved())
        }
        // Ports that carry storage traffic beside ours add up to more than our messages.
        CarrierKind::Rdma => {
            let carried: u64 = rank.rdma_ports().map(|port| port.sent.max(port.received)).sum();
            let is_ours = (0.9..1.25).contains(&(carried as f64 / rank.payload_bytes as f64));
            is_ours.then(|| port.moved())
        }
    };
    let rails = rank.ports.iter().filter_map(|port| {
        Some(Rail {
            name: &port.name,
            kind: port.kind,
            bytes: own_bytes(port)?,
            mb_s: port.rate_mb_s?,
        })
    });
    rails.collect()
}

#[cfg(test)]
mod tests {
    use crate::findings::examples::Example;
    use record::{Carrier, SocketCounters};

    /// Each NIC's megabytes, and the milliseconds for which it was busy.
    fn striped(nics: [(u64, u64); 2]) -> Example {
        let mut example = Example::stream();
        let sockets = |nic: usize| SocketCounters {
            interface: format!("eth{nic}"),
            sent: nics[nic].0 * 1_000_000,
            busy_us: nics[nic].1 * 1000,
            ..SocketCounters::default()
        };
        example.counters[1].sockets = vec![sockets(0), sockets(1)];
        example.counters[1].ports.clear();
        example
    }

    #[test]
    fn an_even_split_over_unequal_nics_names_both_and_the_flag() {
        let parts = ["eth1 at 4 Gbit/s", "eth0 at about 400 Mbit/s", "if_include eth1`"];
        striped([(50, 1000), (50, 100)]).assert_warns("uneven-rails", &parts);
    }

    #[test]
    fn equal_nics_and_a_split_by_their_rates_are_sound() {
        striped([(50, 1000), (50, 900)]).assert_sound();
        striped([(80, 1000), (20, 1000)]).assert_sound();
    }

    #[test]
    fn rdma_ports_are_judged_by_their_stated_rates() {
        let mut example = Example::rdma_stream();
        let whole = example.counters[0].ports[0].clone();
        let half = |name: &str, rate| Carrier {
            name: name.into(),
            sent: whole.sent / 2,
            rate_mb_s: Some(rate),
            ..whole.clone()
        };
        example.counters[0].ports = vec![half("a:1", 25_000.0), half("b:1", 25_000.0)];
        example.assert_sound();
        example.counters[0].ports[1].rate_mb_s = Some(6250.0);
        example.assert_warns("uneven-rails", &["a:1 at 200 Gbit/s", "b:1 at about 50 Gbit/s"]);
    }
}
