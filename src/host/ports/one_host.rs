//! Ports that are down or slow, as far as their own host can tell.

use super::fabric::{self, is_for_rdma};
use super::{Certainty, Fault};
use itertools::Itertools;
use record::{Code, Fabric, Hardware, Port};

/// The same card may serve a storage fabric that is two generations older, but no more.
const LEAST_MEANT_SHARE: f64 = 0.25;

pub fn faults(host: &Hardware) -> Vec<Fault> {
    let of_port = |port: &Port| {
        let compared = || down(host, port).or_else(|| slower(host, port));
        by_itself(port).or_else(compared).or_else(|| fallen_back(port))
    };
    let ports = host.ports.iter().filter(|port| !port.reserved);
    ports.filter_map(of_port).chain(odd_mtus(host)).collect()
}

fn odd_mtus(host: &Hardware) -> Vec<Fault> {
    let ports = fabric::ports(host).into_iter().filter(|port| port.is_active());
    let mtus = ports.filter_map(|port| Some((port, port.mtu?))).collect_vec();
    let Some(usual) = mtus.iter().map(|own| own.1).sorted().nth(mtus.len() / 2) else {
        return Vec::new();
    };
    let fault = |(port, mtu): (&Port, u32)| Fault {
        code: Code::PortDegraded,
        certainty: Certainty::Doubt,
        part: port.name.clone(),
        evidence: format!("has an MTU of {mtu}, where its like have {usual}"),
        fix: "give its interface the same MTU",
    };
    mtus.into_iter().filter(|own| own.1 < usual).map(fault).collect()
}

/// What needs no other port to be compared with.
pub fn by_itself(port: &Port) -> Option<Fault> {
    if port.is_down() {
        let beside = match &port.bond {
            _ if port.virtual_function && !port.configured => return None,
            Some(bond) => format!(", though it is a member of {bond}"),
            None if port.is_rdma() && port.has_moved_data() => ", though it was in use".into(),
            None if port.configured && !port.fabric.is_dedicated() => {
                ", though it is configured".into()
            }
            None => return None,
        };
        return Some(Fault::down(port, Certainty::Certain, &beside));
    }
    // From HDR on, a split cable has two lanes, and from XDR on one.
    let fewest_lanes = match (port.fabric, port.lane_speed.as_deref()?) {
        (Fabric::InfiniBand, "XDR") => 1,
        (Fabric::InfiniBand, "HDR" | "NDR") => 2,
        _ => 4,
    };
    (port.is_active() && port.lanes? < fewest_lanes)
        .then(|| Fault::degraded(port, Certainty::Certain, ", so it has lost lanes"))
}

/// A port that has never been used may never have had a cable.
fn down(host: &Hardware, port: &Port) -> Option<Fault> {
    // One card for Ethernet often has a spare port.
    let is_rail =
        is_for_rdma(host, port) && (port.fabric.is_dedicated() || host.like(port).len() > 2);
    if !port.is_down() || port.virtual_function || !is_rail {
        return None;
    }
    let like = host.like(port);
    let beside = match like.iter().filter(|other| other.is_active()).count() {
        0 if host.ports.iter().any(|other| other.fabric == port.fabric && other.is_active()) => {
            return None;
        }
        0 => format!(", and no {} port is active", port.fabric),
        active => format!(", with {active} of {} such ports active", like.len()),
    };
    Some(Fault::down(port, Certainty::Doubt, &beside))
}

fn slower(host: &Hardware, port: &Port) -> Option<Fault> {
    let is_for_rdma = |port: &Port| is_for_rdma(host, port);
    let rate_in_use = |port: &Port| {
        port.rate_gbit_s.filter(|_| port.is_active() && (port.configured || is_for_rdma(port)))
    };
    let own = rate_in_use(port)?;
    // Outside a bond, Ethernet ports of one card often serve different networks.
    let is_comparable =
        |other: &&Port| is_for_rdma(port) || (port.bond.is_some() && port.bond == other.bond);
    let rates = host.like(port).into_iter().filter(is_comparable).filter_map(rate_in_use);
    let best = rates.reduce(f64::max).filter(|&best| best > own)?;
    let is_certain =
        own < LEAST_MEANT_SHARE * best && port.fabric.is_dedicated() && port.model.is_some();
    let beside = format!(", where its like run at {best} Gbit/s");
    Some(Fault::degraded(port, Certainty::certain_if(is_certain), &beside))
}

fn fallen_back(port: &Port) -> Option<Fault> {
    (port.is_active() && port.lane_speed.as_deref() == Some("SDR"))
        .then(|| Fault::degraded(port, Certainty::Doubt, ", to which a bad link falls back"))
}

#[cfg(test)]
mod tests {
    use super::Certainty::*;
    use super::*;
    use helpers::ports::*;

    fn found(ports: usize, spoil: impl Fn(&mut [Port])) -> Vec<(String, Certainty)> {
        let mut host = host("h1", ports);
        spoil(&mut host.ports);
        faults(&host).into_iter().map(|fault| (fault.part, fault.certainty)).collect()
    }

    #[test]
    fn a_port_that_is_down_is_certainly_bad_only_if_it_was_in_use() {
        let second = |certainty| [("mlx5_1:1".to_owned(), certainty)];
        assert_eq!(found(8, |_| ()), []);
        assert_eq!(found(9, |ports| take_down(&mut ports[1])), second(Doubt));
        assert_eq!(found(2, |ports| take_down(&mut ports[1])), second(Doubt));
        let was_used = |ports: &mut [Port]| {
            mark_as_used(&mut ports[1]);
            take_down(&mut ports[1]);
        };
        assert_eq!(found(2, was_used), second(Certain));
        assert_eq!(found(1, |ports| take_down(&mut ports[0]))[0].1, Doubt);
    }

    #[test]
    fn an_unused_port_of_an_ethernet_card_may_be_down_or_slow() {
        for fabric in [Fabric::Ethernet, Fabric::Roce, Fabric::Iwarp] {
            let spare = |configured: bool| {
                found(3, |ports| {
                    (0..3).for_each(|index| ports[index] = Port { fabric, ..ethernet(index) });
                    ports[1].configured = configured;
                    take_down(&mut ports[1]);
                    ports[2].rate_gbit_s = Some(1.0);
                })
            };
            assert_eq!((spare(false), spare(true)), (vec![], vec![("eth1".into(), Certain)]));
        }
    }

    #[test]
    fn unused_roce_ports_are_rails_if_they_are_many_and_fast() {
        let roce = |count, spoil: fn(&mut Port)| {
            found(count, |ports| {
                ports.iter_mut().for_each(|port| port.fabric = Fabric::Roce);
                spoil(&mut ports[1]);
            })
        };
        for spoil in [take_down, |port: &mut Port| port.rate_gbit_s = Some(25.0)] {
            assert_eq!(
                (roce(8, spoil), roce(2, spoil)),
                (vec![("mlx5_1:1".into(), Doubt)], vec![])
            );
        }
    }

    #[test]
    fn a_slow_port_may_serve_an_older_fabric_unless_it_is_far_slower() {
        let at = |count, rate, speed: &str| {
            let slow = found(count, |ports| {
                (ports[0].rate_gbit_s, ports[0].lane_speed) = (Some(rate), Some(speed.into()))
            });
            slow[0].1
        };
        assert_eq!([at(9, 100.0, "EDR"), at(2, 10.0, "SDR")], [Doubt, Certain]);
        assert_eq!(at(1, 10.0, "SDR"), Doubt);
    }

    #[test]
    fn one_lane_is_always_too_few_and_two_may_be_a_split_cable() {
        assert_eq!(found(1, |ports| narrow(&mut ports[0], 1))[0].1, Certain);
        assert_eq!(found(1, |ports| narrow(&mut ports[0], 2)), []);
        assert_eq!(found(2, |ports| narrow(&mut ports[1], 2)), [("mlx5_1:1".into(), Doubt)]);
        let other_card = |ports: &mut [Port]| {
            narrow(&mut ports[1], 2);
            ports[1].model = Some("MT4123".into());
        };
        assert_eq!(found(8, other_card), []);
    }
}
