//! The verdict on one host.

use bench::findings::devices::LOW_MEMLOCK;
use host::ports::counts::{self, Earlier};
use host::ports::expectations::Expectations;
use host::ports::{Certainty, Fault, fabric, one_host, pcie, vanished};
use itertools::Itertools;
use record::units::amount;
use record::{Code, Finding, Hardware, Node, Port, device_of};

/// So that `sinfo -R` and a log's line stay readable.
const MOST_REASONS: usize = 4;

#[derive(Default)]
pub struct Criteria<'a> {
    pub expected: Expectations,
    pub earlier: Option<Earlier<'a>>,
    /// The limit on locked memory, if it binds.
    pub memlock_bytes: Option<u64>,
    pub ignored: &'a [Code],
    pub ignored_ports: &'a [String],
}

/// Fills in the node's faults and reason.
pub fn judge(node: &mut Node, criteria: &Criteria) -> Vec<Finding> {
    let mut host = node.hardware.clone();
    host.ports.retain(|port| !criteria.ignored_ports.iter().any(|name| port.is_called(name)));
    let is_skipped = |part: &str| {
        criteria.ignored_ports.iter().any(|name| name == part || name == device_of(part))
    };
    let mut faults = criteria.expected.faults(&host);
    faults.extend(node.vanished.iter().map(|part| vanished::fault(part)));
    let guessed = one_host::faults(&host).into_iter();
    faults.extend(guessed.filter(|fault| !criteria.expected.settle(&host, fault)));
    faults.extend(counts::faults(&host, criteria.earlier));
    faults.extend(pcie::faults(&host, |port| port.configured || fabric::is_for_rdma(&host, port)));
    faults.extend(pcie::shared_slots(&host));
    faults.extend(pcie::of_gpus(&host));
    faults.extend(far_gpus(&host));
    faults.extend(low_memlock(&host, criteria.memlock_bytes));
    faults.extend(nothing_to_judge(&node.hardware));
    faults.retain(|fault| !criteria.ignored.contains(&fault.code) && !is_skipped(&fault.part));
    for fault in faults.iter_mut().filter(|fault| is_for_management(&host, fault, criteria)) {
        fault.certainty = fault.certainty.min(Certainty::Doubt);
    }
    faults.sort_by_key(|fault| std::cmp::Reverse(fault.certainty));
    let faults =
        faults.into_iter().unique_by(|fault| (fault.code, fault.part.clone())).collect_vec();

    let statement = |fault: &Fault| format!("{} {}", fault.part, fault.evidence);
    let those = |certainty| {
        faults.iter().filter(|fault| fault.certainty == certainty).map(statement).collect_vec()
    };
    node.faults = those(Certainty::Certain);
    node.reason = reason(&node.faults).or_else(|| reason(&those(Certainty::Doubt)));
    let finding = |fault: &Fault| Finding {
        level: fault.certainty.level(),
        ..fault.code.warning(format!("{}; {}", statement(fault), fault.fix))
    };
    faults.iter().map(finding).collect()
}

/// Beside RDMA, one restart of an Ethernet switch must not drain a rack.
fn is_for_management(host: &Hardware, fault: &Fault, criteria: &Criteria) -> bool {
    let is_side_port = |port: &Port| {
        let in_rdma_bond = port.bond.as_deref().is_some_and(|bond| host.port(bond).is_some());
        !port.is_meant_for_rdma()
            && !in_rdma_bond
            && !criteria.expected.covered(host).contains(&port)
    };
    !fabric::ports(host).is_empty() && host.port(&fault.part).is_some_and(is_side_port)
}

/// NHC passes it through a shell, so it has nothing that one would act on.
fn reason(statements: &[String]) -> Option<String> {
    let mut line = statements.iter().take(MOST_REASONS).join(" / ");
    if statements.len() > MOST_REASONS {
        line += &format!(" / and {} more", statements.len() - MOST_REASONS);
    }
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " _:.,+-/()".contains(c);
    (!line.is_empty()).then(|| line.replace(|c| !is_plain(c), "_"))
}

fn doubt(code: Code, evidence: String, fix: &'static str) -> Fault {
    Fault { code, certainty: Certainty::Doubt, part: "the host".into(), evidence, fix }
}

fn rdma_ports(host: &Hardware) -> impl Iterator<Item = &Port> {
    host.ports.iter().filter(|port| port.is_active() && port.is_meant_for_rdma())
}

fn far_gpus(host: &Hardware) -> Vec<Fault> {
    let near: Option<Vec<_>> = rdma_ports(host)
        .map(|port| port.pci.as_ref().filter(|pci| pci.numa_node.is_some()))
        .collect();
    let near = near.iter().flatten().flat_map(|pci| &pci.near_numa_nodes).collect_vec();
    let far = host.gpus.iter().filter_map(|gpu| {
        let node = gpu.pci.numa_node.filter(|node| !near.is_empty() && !near.contains(&node))?;
        Some(Fault {
            code: Code::FarNuma,
            certainty: Certainty::Remark,
            part: format!("GPU {}", gpu.pci.address),
            evidence: format!("is on NUMA node {node}, whose socket has no active RDMA port"),
            fix: "its messages cross between the sockets, so give it the jobs that send least",
        })
    });
    far.collect()
}

fn low_memlock(host: &Hardware, limit: Option<u64>) -> Option<Fault> {
    let limit = limit.filter(|&limit| limit < LOW_MEMLOCK && rdma_ports(host).next().is_some())?;
    Some(doubt(
        Code::LowMemlock,
        format!("lets this process lock only {} of memory", amount(limit)),
        "set `ulimit -l unlimited` where the launcher's daemon starts",
    ))
}

fn nothing_to_judge(host: &Hardware) -> Option<Fault> {
    let unknown = |port: &&Port| port.is_rdma() && !port.is_active() && !port.is_down();
    let unknown = host.ports.iter().filter(unknown).map(|port| &port.name);
    let unknown = unknown.chain(&host.unlisted).join(" and ");
    let evidence = if !unknown.is_empty() {
        format!("does not show the state of {unknown}")
    } else if !host.ports.iter().any(|port| port.is_active() || port.fabric.is_dedicated()) {
        "shows no active port".into()
    } else {
        return None;
    };
    let fix =
        "check the drivers, or that a copied tree has sys/class with the targets of its links";
    Some(doubt(Code::PortsUnknown, evidence, fix))
}

#[cfg(test)]
mod tests {
    use super::*;
    use helpers::ports::*;
    use host::ports::expectations::ExpectedPorts;

    fn judged(hardware: &Hardware, criteria: &Criteria) -> (usize, Option<String>) {
        let mut node = Node { hardware: hardware.clone(), ..Node::default() };
        judge(&mut node, criteria);
        (node.faults.len(), node.reason)
    }

    #[test]
    fn the_sites_word_settles_a_doubt_either_way() {
        let mut host = host("h1", 2);
        take_down(&mut host.ports[1]);
        let expecting = |count| {
            let ports = Some(ExpectedPorts::Count(count));
            let expected = Expectations { ports, ..Default::default() };
            judged(&host, &Criteria { expected, ..Default::default() })
        };
        let doubt = "mlx5_1:1 is down, with 1 of 2 such ports active";
        assert_eq!(judged(&host, &Criteria::default()), (0, Some(doubt.into())));
        assert_eq!((expecting(1), expecting(2).0), ((0, None), 2));
        let ignored_ports = &["mlx5_1".to_owned()];
        assert_eq!(judged(&host, &Criteria { ignored_ports, ..Default::default() }), (0, None));
    }

    #[test]
    fn a_storage_port_does_not_stand_in_for_a_bad_one() {
        let expecting_eight = |spoil: fn(&mut Port)| {
            let mut host = host("h1", 10);
            host.ports[8..].iter_mut().for_each(|port| port.board = Some("storage".into()));
            spoil(&mut host.ports[3]);
            let (ports, rate_gbit_s) = (Some(ExpectedPorts::Count(8)), Some(400.0));
            let expected = Expectations { ports, rate_gbit_s, gpus: None };
            let (faults, reason) = judged(&host, &Criteria { expected, ..Default::default() });
            (faults, reason.is_some_and(|reason| reason.starts_with("mlx5_3:1")))
        };
        assert_eq!([expecting_eight(|_| ()), expecting_eight(take_down)], [(0, false), (0, true)]);
        assert_eq!(expecting_eight(|port| narrow(port, 1)), (1, true));
        let after_use = |port: &mut Port| {
            mark_as_used(port);
            take_down(port);
        };
        assert_eq!(expecting_eight(after_use), (1, true));
    }

    #[test]
    fn a_management_port_beside_rdma_fails_only_if_it_is_named() {
        let mut host = host("h1", 1);
        host.ports.push(Port { bond: Some("bond0".into()), ..ethernet(0) });
        take_down(&mut host.ports[1]);
        let doubt = "eth0 is down, though it is a member of bond0";
        assert_eq!(judged(&host, &Criteria::default()), (0, Some(doubt.into())));
        let ports = Some(ExpectedPorts::Named(vec!["bond0".into()]));
        let expected = Expectations { ports, ..Default::default() };
        assert_eq!(judged(&host, &Criteria { expected, ..Default::default() }).0, 1);
    }

    #[test]
    fn the_reason_is_one_short_line_that_a_shell_leaves_alone() {
        let mut host = host("h1", 8);
        host.ports.iter_mut().for_each(|port| narrow(port, 1));
        host.ports[0].name = "a'$(b)\n".into();
        let (faults, reason) = judged(&host, &Criteria::default());
        let reason = reason.unwrap();
        assert!(
            reason.starts_with("a__(b)_ runs at") && reason.ends_with("/ and 4 more"),
            "{reason}"
        );
        assert_eq!(faults, 8);
    }
}
