//! Which of their NICs the hosts of a scan used, by their counters.

use itertools::Itertools;
use record::{Carrier, Code, Finding, Meaning, RankCounters, UsedPort, meaning_of};
use std::collections::BTreeMap;

/// Of the busiest port's bytes. One with less has only once seemed to take the messages.
const LEAST_PART: u64 = 10;

#[derive(Default)]
pub struct PortUse {
    /// By host: the most NICs that one pair has sent on.
    most_at_once: BTreeMap<String, usize>,
    /// By host and port: what those that took messages have counted.
    totals: BTreeMap<String, BTreeMap<String, Carrier>>,
}

impl PortUse {
    /// For a rank whose peer is on another host. Gives the number of NICs that it sent on. Only one
    /// rank of a host `counts`, so that nothing is counted twice.
    pub fn add(&mut self, host: &str, counters: &RankCounters, counts: bool) -> usize {
        let carried = counters.ports.iter().filter(|port| port.carried);
        carried.clone().filter(|_| counts).for_each(|port| self.add_to_total(host, port));
        let most = carried.clone().map(Carrier::sent_at_most).max().unwrap_or(0);
        let count = carried.filter(|port| port.sent_at_most() >= most / LEAST_PART).count();
        let most_at_once = self.most_at_once.entry(host.into()).or_default();
        *most_at_once = count.max(*most_at_once);
        count
    }

    /// For a dead pair, whose retries say nothing of the ports at its ends.
    pub fn add_faults(&mut self, host: &str, ports: Vec<Carrier>) {
        for mut port in ports {
            let is_fault =
                |name: &str| matches!(meaning_of(name), Some(Meaning::LinkLost | Meaning::Damage));
            port.error_counts.retain(|name, _| is_fault(name));
            let is_used = self.used(host).iter().any(|own| own.name == port.name);
            if !port.error_counts.is_empty() && (port.is_rdma() || is_used) {
                self.add_to_total(host, &port);
            }
        }
    }

    fn add_to_total(&mut self, host: &str, port: &Carrier) {
        let total = self.totals.entry(host.into()).or_default().entry(port.name.clone());
        total.and_modify(|total| total.add(port)).or_insert_with(|| port.clone());
    }

    pub fn totals(&self) -> Vec<UsedPort> {
        let all = self
            .totals
            .iter()
            .flat_map(|(host, ports)| ports.values().map(move |port| (host, port)));
        all.map(|(host, port)| UsedPort { host: host.clone(), port: port.clone() }).collect()
    }

    pub fn nics_of_a_typical_host(&self) -> usize {
        let counts = self.most_at_once.values().sorted().collect_vec();
        counts.get(counts.len() / 2).map_or(1, |&&count| count.max(1))
    }

    /// None until a pair has shown which way it took.
    pub fn were_rdma(&self) -> Option<bool> {
        self.totals.values().next().map(|ports| ports.values().any(Carrier::is_rdma))
    }

    /// Where the library gave a pair fewer NICs than it has given both hosts with other peers: the
    /// share of the rate that this can cost, and the finding.
    pub fn idle_rails(&self, hosts: [&str; 2], count: usize) -> Option<(f32, Finding)> {
        let usual = self.most_at_once.get(hosts[0])?.min(self.most_at_once.get(hosts[1])?);
        (0 < count && count < *usual).then(|| {
            let finding = Code::IdleRails.warning(format!(
                "from {} to {} the MPI library used {count} of the {usual} NICs that it uses for other \
                 pairs of those hosts, so not all pairs can be compared; scan with a rank for each NIC",
                hosts[0], hosts[1]
            ));
            (1.0 - count as f32 / *usual as f32, finding.at(hosts))
        })
    }

    pub fn has_measured(&self, host: &str) -> bool {
        self.most_at_once.contains_key(host)
    }

    pub fn used(&self, host: &str) -> Vec<&Carrier> {
        let ports = self.totals.get(host).into_iter().flat_map(BTreeMap::values);
        let most = ports.clone().map(Carrier::moved_at_most).max().unwrap_or(0);
        ports.filter(|port| port.moved_at_most() >= most / LEAST_PART).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_with_fewer_nics_than_its_hosts_otherwise_use_is_excused() {
        let mut ports = PortUse::default();
        for (host, sent) in [("h1", [50, 50]), ("h2", [50, 40]), ("lame", [100, 1])] {
            let port = |nic: usize| Carrier {
                name: format!("eth{nic}"),
                sent: sent[nic],
                carried: true,
                ..Carrier::default()
            };
            ports.add(
                host,
                &RankCounters { ports: vec![port(0), port(1)], ..Default::default() },
                true,
            );
        }
        let excused = |peer, count| ports.idle_rails(["h1", peer], count).map(|found| found.0);
        assert_eq!(
            [excused("h2", 1), excused("h2", 2), excused("lame", 1)],
            [Some(0.5), None, None]
        );
        assert_eq!([ports.nics_of_a_typical_host(), ports.used("lame").len()], [2, 1]);
    }
}
