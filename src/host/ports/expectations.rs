//! What a site says that a host must have.

use super::{Certainty, Fault, fabric};
use itertools::Itertools;
use record::units::counted;
use record::{Code, Hardware, Port};

#[derive(Clone, Debug, PartialEq)]
pub enum ExpectedPorts {
    /// Of RDMA ports.
    Count(usize),
    Named(Vec<String>),
}

#[derive(Clone, Default)]
pub struct Expectations {
    pub ports: Option<ExpectedPorts>,
    pub rate_gbit_s: Option<f64>,
    pub gpus: Option<usize>,
}

impl Expectations {
    /// Whether the site's word removes this doubt of the other rules.
    pub fn settle(&self, host: &Hardware, fault: &Fault) -> bool {
        let port = host.port(&fault.part).filter(|_| fault.certainty == Certainty::Doubt);
        let Some(port) = port.filter(|_| self.is_count_met_by_one_kind(host)) else { return false };
        let is_covered = self.covered(host).contains(&port);
        match fault.code {
            Code::PortDown => self.ports.is_some() && (is_covered || port.is_rdma()),
            Code::PortDegraded => {
                self.rate_gbit_s.is_some() && is_covered && fault.evidence.starts_with("runs at")
            }
            _ => false,
        }
    }

    /// Otherwise a storage port may be standing in for a bad one.
    fn is_count_met_by_one_kind(&self, host: &Hardware) -> bool {
        let Some(ExpectedPorts::Count(count)) = self.ports else { return true };
        let is_sound = |port: &&&Port| port.is_active() && self.of_rate(port).is_none();
        self.covered(host)
            .iter()
            .any(|port| host.like(port).iter().filter(is_sound).count() >= count)
    }

    /// Without names, the ports of the host's fabric.
    pub fn covered<'a>(&self, host: &'a Hardware) -> Vec<&'a Port> {
        let those = |is_one: &dyn Fn(&Port) -> bool| {
            host.ports.iter().filter(|port| is_one(port)).collect_vec()
        };
        if let Some(ExpectedPorts::Named(names)) = &self.ports {
            return names.iter().flat_map(|name| called(host, name)).collect();
        }
        let fabric = fabric::ports(host);
        // A larger count takes in the storage's ports too.
        let count = if let Some(ExpectedPorts::Count(count)) = self.ports { count } else { 0 };
        let is_counted = |port: &Port| {
            fabric.contains(&port)
                || (count > fabric.len()
                    && port.is_meant_for_rdma()
                    && fabric.iter().all(|own| own.fabric == port.fabric))
        };
        let kinds = [
            those(&is_counted),
            those(&|port| port.is_rdma() && !port.reserved),
            those(&|port| self.ports.is_none() && port.is_in_use()),
        ];
        kinds.into_iter().find(|ports| !ports.is_empty()).unwrap_or_default()
    }

    pub fn faults(&self, host: &Hardware) -> Vec<Fault> {
        let mut faults = self.of_ports(host);
        if let Some(expected) = self.gpus.filter(|&expected| host.gpus.len() < expected) {
            let evidence = format!("has {} of {expected} expected GPUs", host.gpus.len());
            let fix = "look for the others with `lspci` and in the kernel's log";
            faults.push(missing(Code::GpuMissing, "the host", evidence, fix));
        }
        faults
    }

    fn of_ports(&self, host: &Hardware) -> Vec<Fault> {
        const LOOK: &str = "check that the card is on the bus and that its driver is loaded";
        let covered = self.covered(host);
        let active = covered.iter().copied().filter(|port| port.is_active()).collect_vec();
        let mut slow = active.iter().filter_map(|port| self.of_rate(port)).collect_vec();
        let inactive = |port: &&Port| match port.is_down() {
            true => Fault::down(port, Certainty::Certain, ""),
            false => missing(Code::PortDown, &port.name, "does not show its state".into(), LOOK),
        };
        match &self.ports {
            Some(ExpectedPorts::Named(names)) => {
                for name in names {
                    let called = called(host, name);
                    if called.is_empty() {
                        slow.push(missing(Code::PortDown, name, "is missing".into(), LOOK));
                    } else if !called.iter().any(|port| port.is_active()) {
                        slow.extend(called.iter().map(inactive));
                    }
                }
            }
            Some(ExpectedPorts::Count(count)) if active.len() - slow.len() >= *count => {
                slow.clear()
            }
            Some(ExpectedPorts::Count(count)) if active.len() < *count => {
                slow.extend(covered.iter().filter(|port| !port.is_active()).map(inactive));
                let have = counted(active.len(), "active RDMA port");
                let fix =
                    "check the cards, or for Ethernet ports give their names in place of a count";
                let evidence = format!("has {have} where {count} should be");
                let fix = if covered.len() < *count { fix } else { "mend those that are named" };
                slow.push(missing(Code::PortDown, "the host", evidence, fix));
            }
            None if active.is_empty() && self.rate_gbit_s.is_some() => {
                let evidence = "has no active port to hold to the expected rate".into();
                slow.push(missing(Code::PortDown, "the host", evidence, LOOK));
            }
            _ => {}
        }
        slow
    }

    fn of_rate(&self, port: &Port) -> Option<Fault> {
        let expected = self.rate_gbit_s?;
        let Some(each) = port.rate_gbit_s else {
            let (evidence, fix) = ("does not show its rate".into(), "leave out --expect-rate");
            let unknown = missing(Code::PortDegraded, &port.name, evidence, fix);
            return Some(Fault { certainty: Certainty::Doubt, ..unknown });
        };
        // An RDMA bond's members add up.
        let whole = each.max(port.rate_mb_s.unwrap_or(0.0) / 125.0);
        let in_all = if whole > each { format!(" and {whole} in all") } else { String::new() };
        let beside = format!("{in_all}, where {expected} Gbit/s is expected");
        (whole < 0.99 * expected).then(|| Fault::degraded(port, Certainty::Certain, &beside))
    }
}

/// The name of a bond without RDMA stands for its members.
fn called<'a>(host: &'a Hardware, name: &str) -> Vec<&'a Port> {
    let is_called = |port: &&Port| match host.port(name) {
        Some(_) => port.is_called(name),
        None => port.bond.as_deref() == Some(name),
    };
    host.ports.iter().filter(is_called).collect()
}

fn missing(code: Code, part: &str, evidence: String, fix: &'static str) -> Fault {
    Fault { code, certainty: Certainty::Certain, part: part.into(), evidence, fix }
}

#[cfg(test)]
mod tests {
    use super::*;
    use helpers::ports::*;
    use record::Fabric;

    /// Three InfiniBand ports of which one is slow and one down, beside RoCE and Ethernet.
    fn missed(ports: Option<ExpectedPorts>, rate_gbit_s: Option<f64>) -> String {
        let mut host = host("h1", 3);
        narrow(&mut host.ports[1], 2);
        take_down(&mut host.ports[2]);
        host.ports.extend([ethernet(0), Port { fabric: Fabric::Roce, ..infiniband(9) }]);
        let faults = Expectations { ports, rate_gbit_s, gpus: None }.faults(&host);
        faults.iter().map(|fault| &fault.part).join(", ")
    }

    #[test]
    fn a_count_is_of_the_fastest_fabric_and_of_ports_with_the_rate() {
        let count = |count| Some(ExpectedPorts::Count(count));
        assert_eq!([missed(count(2), None), missed(count(1), Some(400.0))], ["", ""]);
        assert_eq!(missed(count(3), None), "mlx5_2:1, the host");
        assert_eq!([missed(count(2), Some(400.0)), missed(None, Some(400.0))], ["mlx5_1:1"; 2]);
    }

    #[test]
    fn a_rate_alone_is_not_asked_of_an_idle_management_port() {
        let mut host = host("h1", 4);
        host.ports.iter_mut().for_each(|port| port.fabric = Fabric::Roce);
        host.ports.push(Port { fabric: Fabric::Roce, ..ethernet(0) });
        let expected = Expectations { rate_gbit_s: Some(400.0), ..Default::default() };
        assert_eq!(expected.faults(&host), []);
    }

    #[test]
    fn named_ports_must_each_be_there() {
        let named =
            |names: &str| Some(ExpectedPorts::Named(names.split(' ').map(str::to_owned).collect()));
        assert_eq!(missed(named("mlx5_0 mlx5_1:1 eth0"), None), "");
        assert_eq!(missed(named("eth0 mlx5_2 mlx5_7"), Some(100.0)), "eth0, mlx5_2:1, mlx5_7");
    }
}
