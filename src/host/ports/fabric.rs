//! Which of a host's ports are its fabric, and which of those a rank takes.

use itertools::Itertools;
use record::{CarrierKind, Hardware, PciePath, Port};
use std::cmp::Reverse;

/// So many fast ports of one kind are there for RDMA, even before they have carried any.
const FEWEST_RAILS: usize = 4;
const SLOWEST_RAIL_GBIT_S: f64 = 100.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Nic {
    pub name: String,
    pub kind: CarrierKind,
    pub is_up: bool,
}

/// Whether the port is for RDMA, used or not.
pub fn is_for_rdma(host: &Hardware, port: &Port) -> bool {
    let like = host.like(port);
    let fast = like.iter().filter(|own| own.rate_gbit_s >= Some(SLOWEST_RAIL_GBIT_S)).count();
    let are_many = port.is_rdma() && like.len() >= FEWEST_RAILS && 2 * fast > like.len();
    // The other port of a card that carries RDMA may be the site's slower front end.
    let is_no_slower = |other: &Port| port.is_down() || port.rate_gbit_s >= other.rate_gbit_s;
    !port.reserved
        && (are_many || like.iter().any(|own| own.is_meant_for_rdma() && is_no_slower(own)))
}

/// The RDMA ports that are there for jobs' messages, with those that are down. They are of the kind
/// that sits beside the GPUs, or else of the one that carries most. Another card of the same rate
/// and place may be a replacement, so it counts too, after them.
pub fn ports(host: &Hardware) -> Vec<&Port> {
    let all = host.ports.iter().filter(|port| is_for_rdma(host, port)).collect_vec();
    let is_beside_gpu = |port: &Port| {
        let mut both = port.pci.iter().cartesian_product(&host.gpus);
        both.any(|(nic, gpu)| nic.path_to(&gpu.pci) <= PciePath::Pxb)
    };
    let rate =
        |port: &Port| if port.is_active() { port.rate_gbit_s.unwrap_or(1.0) as u64 } else { 0 };
    let weight = |port: &&&Port| {
        let like = all.iter().filter(|own| own.is_like(port) && own.is_active());
        (
            like.clone().filter(|own| is_beside_gpu(own)).count(),
            like.map(|own| rate(own)).sum::<u64>(),
            is_beside_gpu(port),
            rate(port),
        )
    };
    let Some(&best) = all.iter().max_by_key(weight) else { return all };
    let belongs = |port: &&Port| {
        let is_as_fast = port.fabric == best.fabric && rate(port) >= rate(best);
        (port.is_like(best) || is_as_fast) && (is_beside_gpu(port) || !is_beside_gpu(best))
    };
    let order = |port: &&Port| (!port.is_like(best), Reverse(port.is_in_use()));
    all.iter().copied().filter(belongs).sorted_by_key(order).collect()
}

/// The NICs that a list leaves, as a library's variable has it: with a leading ^ it names those to
/// avoid. None if it names no NIC that `find` knows, as `all` does.
pub fn left_by(nics: &[Nic], list: &str, find: impl Fn(&str) -> Option<Nic>) -> Option<Vec<Nic>> {
    let named = list.trim_start_matches(['^', '=']).split(',').filter_map(find).collect_vec();
    // UCX takes an interface only where it has no RDMA port.
    let kind = named.iter().map(|own| own.kind).max_by_key(|&own| own == CarrierKind::Rdma)?;
    if list.starts_with('^') {
        return Some(nics.iter().filter(|own| !named.contains(own)).cloned().collect());
    }
    let named = named.into_iter().filter(|own| own.kind == kind);
    let (known, others): (Vec<_>, _) = named.partition(|own| nics.contains(own));
    Some(if known.is_empty() { others } else { known })
}

/// One NIC for each of so many ranks, as far as they go, in an order that all hosts share. One that
/// is down keeps its place where the others are too few, so that those stay on their rails.
pub fn dealt(nics: Vec<Nic>, ranks: usize) -> Vec<Nic> {
    let taken = nics.into_iter().sorted_by_key(|own| !own.is_up).take(ranks);
    taken.sorted_by_key(|own| (own.name.len(), own.name.clone())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use helpers::ports::*;
    use record::{Fabric, device_of};

    fn names(host: &Hardware) -> String {
        ports(host).iter().map(|port| device_of(&port.name).trim_start_matches("mlx5_")).join("")
    }

    #[test]
    fn slower_cards_of_another_kind_are_no_fabric_and_a_replaced_card_is() {
        let mut host = host("h1", 6);
        host.ports[0].board = Some("storage".into());
        narrow(&mut host.ports[0], 2);
        host.ports[1].board = Some("replaced".into());
        narrow(&mut host.ports[2], 2);
        take_down(&mut host.ports[3]);
        host.ports.extend([ethernet(0), Port { fabric: Fabric::Roce, ..ethernet(1) }]);
        assert_eq!(names(&host), "24531");
    }

    #[test]
    fn a_port_that_is_down_keeps_its_rank_unless_the_others_suffice() {
        let nic =
            |(name, is_up): (&str, _)| Nic { name: name.into(), kind: CarrierKind::Rdma, is_up };
        let all = [("m10", true), ("m2", false), ("m1", true), ("m3", false)].map(nic);
        let taken = |ranks| dealt(all.to_vec(), ranks).iter().map(|own| &own.name).join(" ");
        assert_eq!([taken(2), taken(3)], ["m1 m10", "m1 m2 m10"]);
    }
}
