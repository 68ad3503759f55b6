//! Which of their NICs the hosts of a scan used, by their counters.

use itertools::Itertools;
use record::units::some_of;
use record::{
    Carrier, Code, Finding, Meaning, RankCounters, UntestedPort, UsedPort, carries_payload,
    device_of, meaning_of,
};
use std::collections::BTreeMap;

/// Of a host's bytes. Less is the launcher's, or another program's.
const LEAST_SHARE: f64 = 0.1;

#[derive(Default)]
pub struct PortUse {
    /// By host and port.
    bytes: BTreeMap<String, BTreeMap<String, u64>>,
    /// By host: the most NICs that one pair has sent on.
    most_at_once: BTreeMap<String, usize>,
    /// By host and port: what those that took messages have counted.
    totals: BTreeMap<(String, String), Carrier>,
}

impl PortUse {
    /// For a rank whose peer is on another host. Gives the number of NICs that it sent on.
    pub fn add(&mut self, host: &str, counters: &RankCounters) -> usize {
        let on_sockets = counters
            .remote_sockets()
            .map(|own| (&own.interface, own.sent, own.moved()))
            .collect_vec();
        let on_ports = counters
            .rdma_ports()
            .map(|port| (&port.name, port.sent_at_most(), port.moved_at_most()))
            .collect_vec();
        let carries = |ports: &Vec<(_, _, u64)>| {
            carries_payload(ports.iter().map(|port| port.2).sum(), counters.payload_bytes)
        };
        let used = [on_sockets, on_ports].into_iter().find(carries).unwrap_or_default();
        let of_host = self.bytes.entry(host.into()).or_default();
        used.iter()
            .for_each(|&(port, _, bytes)| *of_host.entry(port.clone()).or_default() += bytes);
        let most = used.iter().map(|port| port.1).max().unwrap_or(0);
        let count = used.iter().filter(|port| port.1 as f64 >= LEAST_SHARE * most as f64).count();
        let most_at_once = self.most_at_once.entry(host.into()).or_default();
        *most_at_once = count.max(*most_at_once);
        count
    }

    pub fn add_counts(&mut self, host: &str, counters: &RankCounters) {
        counters
            .ports
            .iter()
            .filter(|port| port.carried)
            .for_each(|port| self.add_to_total(host, port));
    }

    /// For a dead pair, whose retries say nothing of the ports at its ends.
    pub fn add_faults(&mut self, host: &str, ports: Vec<Carrier>) {
        for mut port in ports {
            let is_fault =
                |name: &str| matches!(meaning_of(name), Some(Meaning::LinkLost | Meaning::Damage));
            port.error_counts.retain(|name, _| is_fault(name));
            if !port.error_counts.is_empty()
                && (port.is_rdma() || self.used(host).contains(&&*port.name))
            {
                self.add_to_total(host, &port);
            }
        }
    }

    fn add_to_total(&mut self, host: &str, port: &Carrier) {
        let total = self.totals.entry((host.into(), port.name.clone()));
        total.and_modify(|total| total.add(port)).or_insert_with(|| port.clone());
    }

    pub fn totals(&self) -> Vec<UsedPort> {
        let used = |((host, _), port): (&(String, _), &Carrier)| UsedPort {
            host: host.clone(),
            port: port.clone(),
        };
        self.totals.iter().map(used).collect()
    }

    /// Of those that took its messages, together.
    pub fn stated_mb_s(&self, host: &str) -> Option<f64> {
        let ports = self.used(host).into_iter();
        let rates = ports.map(|port| self.totals.get(&(host.into(), port.into()))?.rate_mb_s);
        rates.sum::<Option<f64>>().filter(|&rate| rate > 0.0)
    }

    pub fn nics_of_a_typical_host(&self) -> usize {
        let counts = self.most_at_once.values().sorted().collect_vec();
        counts.get(counts.len() / 2).map_or(1, |&&count| count.max(1))
    }

    /// None until a pair has shown which way it took.
    pub fn were_rdma(&self) -> Option<bool> {
        (!self.totals.is_empty()).then(|| self.totals.values().any(Carrier::is_rdma))
    }

    /// Where the library gave a pair fewer NICs than it has given both hosts with other peers: the
    /// share of the rate that this can cost, and the finding.
    pub fn idle_rails(&self, hosts: [&str; 2], count: usize) -> Option<(f32, Finding)> {
        let usual = self.most_at_once.get(hosts[0])?.min(self.most_at_once.get(hosts[1])?);
        (0 < count && count < *usual).then(|| {
            let finding = Code::IdleRails.warning(format!(
                "from {} to {} the MPI library used {count} of the {usual} NICs that it uses for other \
                 pairs of those hosts, so not all pairs can be compared; scan each NIC with --rail",
                hosts[0], hosts[1]
            ));
            (1.0 - count as f32 / *usual as f32, finding.at(hosts))
        })
    }

    pub fn used(&self, host: &str) -> Vec<&str> {
        let ports = || self.bytes.get(host).into_iter().flatten();
        let total: u64 = ports().map(|port| port.1).sum();
        // One of sixteen rails has less than a tenth.
        let least = LEAST_SHARE * total as f64 / ports().count().div_ceil(2).max(1) as f64;
        ports().filter(|port| *port.1 as f64 >= least).map(|port| &**port.0).collect()
    }

    /// Of each host's active ports. A host whose counters showed nothing is left out.
    pub fn untested<'a>(
        &self,
        active: impl Iterator<Item = (&'a str, &'a [String])>,
    ) -> Vec<UntestedPort> {
        let mut hosts: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (host, ports) in active {
            let used = self.used(host);
            for port in
                ports.iter().filter(|port| !used.is_empty() && !used.contains(&port.as_str()))
            {
                hosts.entry(port.clone()).or_default().push(host.to_owned());
            }
        }
        hosts.into_iter().map(|(name, hosts)| UntestedPort { name, hosts }).collect()
    }

    /// Unless the counters confirm that every host kept to the NIC of `--rail`.
    pub fn wrong_rail(&self, rail: &str) -> Option<Finding> {
        let is_rail = |port: &str| port == rail || device_of(port) == rail;
        let strayed = self
            .bytes
            .keys()
            .filter(|host| !matches!(self.used(host)[..], [only] if is_rail(only)));
        let strayed = strayed.collect_vec();
        let taken = self.used(strayed.first()?);
        let evidence = match taken[..] {
            [] => "no counter shows that the messages took it".into(),
            _ => format!("the messages took {}", taken.join(" and ")),
        };
        Some(Code::WrongRail.warning(format!(
            "--rail asked for {rail}, but on {} {evidence}, so these figures may be another NIC's; \
             choose the NIC with the MPI library's own setting",
            some_of(&strayed)
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use record::SocketCounters;

    fn used(megabytes: [u64; 2]) -> PortUse {
        let socket = |nic: usize| SocketCounters {
            interface: format!("eth{nic}"),
            sent: megabytes[nic] << 20,
            ..Default::default()
        };
        let mut ports = PortUse::default();
        ports.add(
            "h1",
            &RankCounters {
                payload_bytes: 100 << 20,
                sockets: vec![socket(0), socket(1)],
                ..Default::default()
            },
        );
        ports
    }

    #[test]
    fn a_rail_is_confirmed_only_if_it_carried_the_messages_alone() {
        assert_eq!(used([1, 100]).wrong_rail("eth1"), None);
        assert!(used([50, 50]).wrong_rail("eth1").unwrap().message.contains("took eth0 and eth1"));
        assert!(used([0, 0]).wrong_rail("eth1").unwrap().message.contains("no counter"));
    }

    #[test]
    fn a_pair_with_fewer_nics_than_its_hosts_otherwise_use_is_excused() {
        let mut ports = used([50, 50]);
        ports.most_at_once.extend([("h2".into(), 2), ("lame".into(), 1)]);
        let excused = |peer, count| ports.idle_rails(["h1", peer], count).map(|found| found.0);
        assert_eq!(
            [excused("h2", 1), excused("h2", 2), excused("lame", 1)],
            [Some(0.5), None, None]
        );
    }

    #[test]
    fn the_ports_that_took_the_messages_give_the_rate() {
        let links = |megabytes| {
            let mut ports = used(megabytes);
            assert_eq!(ports.stated_mb_s("h1"), None);
            for name in ["eth0", "eth1"] {
                let port =
                    Carrier { name: name.into(), rate_mb_s: Some(125.0), ..Carrier::default() };
                ports.add_to_total("h1", &port);
            }
            (ports.nics_of_a_typical_host(), ports.stated_mb_s("h1"))
        };
        assert_eq!([links([50, 50]), links([100, 1])], [(2, Some(250.0)), (1, Some(125.0))]);
    }

    #[test]
    fn a_port_that_carried_next_to_nothing_is_untested() {
        let active = ["eth0".to_owned(), "eth1".to_owned()];
        let untested = |megabytes| used(megabytes).untested([("h1", &active[..])].into_iter());
        assert_eq!(
            untested([100, 1]),
            [UntestedPort { name: "eth1".into(), hosts: vec!["h1".into()] }]
        );
        assert_eq!([untested([50, 50]), untested([0, 0])], [[], []]);
    }
}
