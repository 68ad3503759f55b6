//! The ports of a job's hosts, held against each other. What all hosts share is taken for the design.

use super::{Certainty, Fault, one_host, pcie};
use itertools::Itertools;
use record::units::some_of;
use record::{Code, Fabric, Finding, Hardware, Port};
use std::collections::HashMap;

/// The ports that can be compared from host to host. Boards differ by who sold the card.
type Kind<'a> = (Fabric, Option<&'a str>);

fn kind(port: &Port) -> Kind<'_> {
    (port.fabric, port.model.as_deref())
}

fn is_in_service(port: &Port) -> bool {
    port.is_active() && (port.configured || port.is_meant_for_rdma())
}

/// `carried` says whether a port of a host took the job's messages, once that is known.
pub fn in_job(hosts: &[Hardware], carried: impl Fn(&str, &Port) -> bool) -> Vec<Finding> {
    if hosts.len() < 2 {
        return Vec::new();
    }
    let all = hosts.iter().flat_map(|host| host.ports.iter().map(move |port| (&host.host, port)));
    let of_job = all.filter(|(host, port)| {
        port.is_active() && (port.is_meant_for_rdma() || carried(host, port))
    });
    let kinds = of_job.map(|(_, port)| kind(port)).unique().collect_vec();
    let usual = Usual::new(hosts, &kinds);
    let mut faults = Vec::new();
    for host in hosts {
        let is_member = |port: &Port| {
            let bond = port.bond.as_deref().and_then(|bond| host.port(bond));
            bond.is_some_and(|bond| kinds.contains(&kind(bond)))
        };
        let is_judged = |port: &Port| match port.fabric {
            // A management network often has the same kind of card.
            Fabric::Ethernet if port.is_active() => carried(&host.host, port) || is_member(port),
            _ => kinds.contains(&kind(port)) || is_member(port),
        };
        let of_port = |port| {
            let compared = || usual.down(host, port).or_else(|| usual.slower(port));
            one_host::by_itself(port).or_else(compared)
        };
        let own = host.ports.iter().filter(|port| is_judged(port)).filter_map(of_port);
        let own = own.chain(usual.missing(host)).chain(pcie::faults(host, is_judged));
        faults.extend(own.map(|fault| (&*host.host, fault)));
    }
    findings(faults)
}

/// One for each code and level, however many hosts have the fault.
fn findings(faults: Vec<(&str, Fault)>) -> Vec<Finding> {
    let key = |fault: &Fault| (fault.code, fault.certainty.level());
    let keys = faults.iter().map(|found| key(&found.1)).unique().collect_vec();
    let finding = |(code, level): (Code, _)| {
        let own = faults.iter().filter(|found| key(&found.1) == (code, level)).collect_vec();
        let (host, Fault { part, evidence, fix, .. }) = own[0];
        let others = own[1..].iter().map(|(host, fault)| format!("{} of {host}", fault.part));
        let others = match some_of(&others.collect_vec()) {
            others if others.is_empty() => others,
            others => format!(" (see also {others})"),
        };
        Finding { level, ..code.warning(format!("{part} of {host} {evidence}{others}; {fix}")) }
    };
    keys.into_iter().map(finding).collect()
}

/// What at least half of the hosts have.
struct Usual<'a> {
    /// How many ports of each kind are in service, and their names on a host that has so many.
    in_service: HashMap<Kind<'a>, Vec<&'a str>>,
    /// By fabric and name, a port with the usual rate.
    rates: HashMap<(Fabric, &'a str), &'a Port>,
    /// For a name that only one host has: by fabric, the usual rate of a host's slowest port.
    slowest: HashMap<Fabric, &'a Port>,
}

fn by_rate(a: &&Port, b: &&Port) -> std::cmp::Ordering {
    a.rate_gbit_s.partial_cmp(&b.rate_gbit_s).unwrap_or(std::cmp::Ordering::Equal)
}

fn upper_median<T>(mut sorted: Vec<T>) -> T {
    sorted.swap_remove(sorted.len() / 2)
}

fn in_service<'a>(host: &'a Hardware, wanted: Kind) -> Vec<&'a str> {
    let ports = host.ports.iter().filter(|port| kind(port) == wanted && is_in_service(port));
    ports.map(|port| &*port.name).collect()
}

impl<'a> Usual<'a> {
    fn new(hosts: &'a [Hardware], kinds: &[Kind<'a>]) -> Self {
        let usual_names = |&wanted: &Kind<'a>| {
            let owners =
                hosts.iter().filter(|host| host.ports.iter().any(|own| kind(own) == wanted));
            let names = owners.map(|host| in_service(host, wanted)).sorted_by_key(Vec::len);
            (wanted, upper_median(names.collect()))
        };
        let rated = |host: &'a Hardware| {
            host.ports.iter().filter(|port| is_in_service(port) && port.rate_gbit_s.is_some())
        };
        let median_port =
            |ports: Vec<&'a Port>| upper_median(ports.into_iter().sorted_by(by_rate).collect());
        let by_name =
            hosts.iter().flat_map(rated).into_group_map_by(|port| (port.fabric, &*port.name));
        let slowest = hosts
            .iter()
            .flat_map(|host| rated(host).sorted_by(by_rate).unique_by(|port| port.fabric));
        let slowest = slowest.into_group_map_by(|port| port.fabric);
        Self {
            in_service: kinds.iter().map(usual_names).collect(),
            rates: by_name
                .into_iter()
                .filter(|(_, ports)| ports.len() > 1)
                .map(|(name, ports)| (name, median_port(ports)))
                .collect(),
            slowest: slowest
                .into_iter()
                .map(|(fabric, ports)| (fabric, median_port(ports)))
                .collect(),
        }
    }

    fn down(&self, host: &Hardware, port: &Port) -> Option<Fault> {
        let usual =
            self.in_service.get(&kind(port)).filter(|_| port.is_rdma() && port.is_down())?;
        // Hosts may name their ports differently, or have the cable in another.
        let own = in_service(host, kind(port));
        let has_usual_names = own.iter().all(|name| usual.contains(name))
            && usual.iter().all(|name| host.port(name).is_some());
        (own.len() < usual.len() && (usual.contains(&&*port.name) || !has_usual_names))
            .then(|| Fault::down(port, Certainty::Doubt, ", where other hosts have it active"))
    }

    /// A card that has fallen off the bus leaves no port to be down.
    fn missing(&self, host: &Hardware) -> Vec<Fault> {
        let mut faults = Vec::new();
        for (&wanted, usual) in self.in_service.iter().filter(|found| found.0.0.is_dedicated()) {
            let present = host.ports.iter().filter(|port| kind(port) == wanted).count();
            // With far fewer, it is a host of another design.
            if present < usual.len() && 2 * present >= usual.len() {
                let absent = usual.iter().filter(|name| host.port(name).is_none()).join(" and ");
                faults.push(Fault {
                    code: Code::PortDown,
                    certainty: Certainty::Doubt,
                    part: if absent.is_empty() { "a port".into() } else { absent },
                    evidence: format!(
                        "is missing, where other hosts have {} such ports",
                        usual.len()
                    ),
                    fix: "check that the card is on the bus and that its driver is loaded",
                });
            }
        }
        faults
    }

    fn slower(&self, port: &Port) -> Option<Fault> {
        let same_name = self.rates.get(&(port.fabric, &*port.name));
        let usual = same_name.or(self.slowest.get(&port.fabric))?;
        let is_slower = is_in_service(port) && port.rate_gbit_s? < usual.rate_gbit_s?;
        let beside = format!(", where other hosts have {}", usual.rate_in_words()?);
        is_slower.then(|| match usual.model == port.model {
            true => Fault::degraded(port, Certainty::Doubt, &beside),
            false => Fault {
                fix: "it is another model of card, so that may be its best",
                ..Fault::degraded(port, Certainty::Remark, &beside)
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use helpers::assert_warning;
    use helpers::ports::*;
    use record::Level;

    fn cluster(hosts: usize, ports: usize, spoil: impl Fn(usize, &mut Vec<Port>)) -> Vec<Hardware> {
        let spoilt = |number| {
            let mut host = host(&format!("h{number}"), ports);
            spoil(number, &mut host.ports);
            host
        };
        (1..=hosts).map(spoilt).collect()
    }

    fn on_h2(hosts: usize, ports: usize, spoil: impl Fn(&mut Vec<Port>)) -> Option<Finding> {
        let hosts = cluster(hosts, ports, |number, own| {
            if number == 2 {
                spoil(own)
            }
        });
        in_job(&hosts, |_, _| false).into_iter().at_most_one().unwrap()
    }

    #[test]
    fn a_port_that_is_down_slow_or_gone_on_one_host_is_named() {
        for hosts in [2, 3, 50] {
            let down = on_h2(hosts, 2, |ports| take_down(&mut ports[1]));
            assert_warning(down, "port-down", &["mlx5_1:1 of h2 is down, where other hosts"]);
            let only = on_h2(hosts, 1, |ports| take_down(&mut ports[0]));
            assert_warning(only, "port-down", &["mlx5_0:1 of h2 is down"]);
            let slow = on_h2(hosts, 2, |ports| narrow(&mut ports[0], 2));
            assert_warning(slow, "port-degraded", &["h2 runs at 200 Gbit/s (2X NDR)", "400"]);
            let gone = on_h2(hosts, 8, |ports| _ = ports.remove(3));
            assert_warning(gone, "port-down", &["mlx5_3:1 of h2 is missing"]);
        }
    }

    #[test]
    fn what_all_hosts_share_is_the_design_unless_no_design_has_it() {
        let found = |spoil: fn(usize, &mut Vec<Port>)| in_job(&cluster(4, 3, spoil), |_, _| true);
        assert_eq!(found(|_, ports| take_down(&mut ports[1])), []);
        assert_eq!(found(|number, ports| take_down(&mut ports[number % 2])), []);
        assert_eq!(found(|_, ports| narrow(&mut ports[2], 2)), []);
        let one_lane = found(|_, ports| narrow(&mut ports[2], 1)).pop();
        assert_warning(one_lane, "port-degraded", &["lost lanes (see also mlx5_2:1 of h2, "]);
    }

    #[test]
    fn one_host_with_more_or_other_cards_makes_no_warning() {
        assert_eq!(on_h2(5, 1, |ports| ports.push(infiniband(1))), None);
        assert_eq!(on_h2(5, 8, |ports| ports.truncate(1)), None);
        let older = on_h2(2, 1, |ports| {
            narrow(&mut ports[0], 2);
            ports[0].model = Some("MT4123".into());
        });
        assert_eq!(older.unwrap().level, Level::Note);
    }

    #[test]
    fn of_ethernet_ports_only_those_that_the_job_needs_are_judged() {
        let hosts = cluster(2, 0, |number, ports| {
            ports.extend([0, 1, 2].map(ethernet));
            if number == 2 {
                ports[1].rate_gbit_s = Some(1.0);
                ports[2].configured = false;
                take_down(&mut ports[2]);
            }
        });
        assert_eq!(in_job(&hosts, |_, port| port.name == "eth0"), []);
        let slow = in_job(&hosts, |_, port| port.name == "eth1").pop();
        assert_warning(slow, "port-degraded", &["eth1 of h2 runs at 1 Gbit/s", "25 Gbit/s"]);
    }
}
