//! The most that a host's ports can carry: their own rates, or what PCIe lets through.

use itertools::Itertools;
use record::{Carrier, Fabric, Hardware, PciDevice, PcieLink, Port};

/// Around each packet's data on the wire, with Ethernet's preamble and gap.
const ROCE_HEADER_BYTES: f64 = 82.0;
const ETHERNET_HEADER_BYTES: f64 = 38.0;
const TCP_HEADER_BYTES: f64 = 52.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Ceiling {
    pub mb_s: f64,
    /// Completes "set by".
    pub limit: String,
}

/// What is left of a port's rate for data.
fn beside_headers(carrier: &Carrier, port: Option<&Port>) -> Option<f64> {
    let share = |port: &Port| match (carrier.is_rdma(), port.fabric) {
        (false, _) => port
            .mtu
            .map(f64::from)
            .map(|mtu| (mtu - TCP_HEADER_BYTES) / (mtu + ETHERNET_HEADER_BYTES)),
        (true, Fabric::Roce) => {
            port.roce_mtu().map(f64::from).map(|mtu| mtu / (mtu + ROCE_HEADER_BYTES))
        }
        _ => None,
    };
    Some(carrier.rate_mb_s? * port.and_then(share).unwrap_or(1.0))
}

/// A link that came up with less than it can do is a fault, and no ceiling. An idle GPU's is slow too.
fn best(link: &PcieLink) -> record::PcieRate {
    link.possible().unwrap_or(link.current)
}

/// Of these ports at once, from the host's memory or from that of a GPU. None if one states no rate.
pub fn of(host: &Hardware, carriers: &[&Carrier], gpu: Option<&PciDevice>) -> Option<Ceiling> {
    let with_card = |carrier: &&Carrier| {
        let port = host.port(&carrier.name);
        // A bond's members may be on several cards.
        let is_single = |own: &&Port| own.rate_mb_s <= own.rate_gbit_s.map(|each| 126.0 * each);
        Some((
            beside_headers(carrier, port)?,
            port.filter(is_single).and_then(|own| own.pci.as_ref()),
        ))
    };
    let ports: Vec<_> = carriers.iter().map(with_card).collect::<Option<_>>()?;
    let is_under = |card: Option<&PciDevice>, slot: Option<&String>| {
        card.zip(slot).is_some_and(|(card, slot)| card.bridges.contains(slot))
    };
    // Each port gets its share of every link on its way. Traffic to a GPU turns at their switch.
    let through_links = |(carrier, &(rate, card)): (&&Carrier, &(f64, Option<&PciDevice>))| {
        let links = card.into_iter().flat_map(PciDevice::links).filter(|own| !is_under(gpu, own.1));
        let limits = links.map(|(link, slot)| {
            let users =
                ports.iter().filter(|own| is_under(own.1, slot)).map(|own| own.0).collect_vec();
            let sharing = if users.len() > 1 {
                format!(", which {} ports share", users.len())
            } else {
                String::new()
            };
            Ceiling {
                mb_s: best(link).mb_s() * rate / users.iter().sum::<f64>().max(rate),
                limit: format!("a PCIe link of {} above {}{sharing}", best(link), carrier.name),
            }
        });
        let headers =
            if carrier.rate_mb_s == Some(rate) { "" } else { ", less the packets' headers" };
        lowest(limits.chain([Ceiling { mb_s: rate, limit: format!("the port's rate{headers}") }]))
    };
    let each = carriers.iter().zip(&ports).filter_map(through_links).collect_vec();
    let loss = |own: &(&Ceiling, &(f64, _))| own.1.0 - own.0.mb_s;
    let limit = each.iter().zip(&ports).max_by(|a, b| loss(a).total_cmp(&loss(b)))?.0.limit.clone();
    let of_gpu = gpu.into_iter().flat_map(PciDevice::links);
    let of_gpu = of_gpu.filter(|own| {
        own.0.possible().is_some() && !ports.iter().any(|port| is_under(port.1, own.1))
    });
    let of_gpu = of_gpu.map(|(link, _)| Ceiling {
        mb_s: best(link).mb_s(),
        limit: format!("the GPU's PCIe link of {}", best(link)),
    });
    lowest(
        [Ceiling { mb_s: each.iter().map(|own| own.mb_s).sum(), limit }].into_iter().chain(of_gpu),
    )
}

fn lowest(all: impl Iterator<Item = Ceiling>) -> Option<Ceiling> {
    all.min_by(|a, b| a.mb_s.total_cmp(&b.mb_s))
}

#[cfg(test)]
mod tests {
    use super::*;
    use helpers::ports::host;
    use record::PcieRate;

    fn link(gt_s: f64) -> PcieLink {
        let rate = PcieRate { gt_s, lanes: 16 };
        PcieLink { current: rate, card: Some(rate), slot: Some(rate) }
    }

    /// Under one switch, whose link to the CPU is of this speed.
    fn card(slot: &str, own: f64, above: f64) -> PciDevice {
        let bridges = ["host", "root", "up", slot].map(String::from).into();
        PciDevice {
            link: Some(link(own)),
            links_above: vec![link(above)],
            bridges,
            ..Default::default()
        }
    }

    fn found(cards: &[PciDevice], gpu: Option<PciDevice>, change: fn(&mut Port)) -> (u32, String) {
        let mut host = host("h1", cards.len());
        host.ports.iter_mut().zip(cards).for_each(|(port, card)| port.pci = Some(card.clone()));
        host.ports.iter_mut().for_each(change);
        let carriers = host.ports.iter().map(Carrier::of).collect_vec();
        let Ceiling { mb_s, limit } =
            of(&host, &carriers.iter().collect_vec(), gpu.as_ref()).unwrap();
        ((mb_s / 100.0).round() as u32 * 100, limit)
    }

    #[test]
    fn the_lowest_of_the_port_its_links_and_the_gpus_is_named() {
        let (gen_5, gen_4) = (card("a", 32.0, 32.0), card("a", 16.0, 32.0));
        let alone = |card: &PciDevice, gpu| found(std::slice::from_ref(card), gpu, |_| ());
        assert_eq!(alone(&gen_5, None), (50_000, "the port's rate".into()));
        assert_eq!(
            alone(&gen_4, None),
            (28_200, "a PCIe link of 16 GT/s x16 above mlx5_0:1".into())
        );
        let slow_gpu = Some(card("g", 16.0, 32.0));
        assert_eq!(alone(&gen_5, slow_gpu), (28_200, "the GPU's PCIe link of 16 GT/s x16".into()));
        let narrow_switch = card("a", 32.0, 8.0);
        assert_eq!(alone(&narrow_switch, None).0, 14_100);
        assert_eq!(alone(&narrow_switch, Some(card("g", 32.0, 8.0))).0, 50_000);
    }

    #[test]
    fn ports_share_a_switch_and_pay_for_small_packets() {
        let both = found(&["a", "b"].map(|slot| card(slot, 32.0, 32.0)), None, |_| ());
        assert!(both.0 == 56_400 && both.1.ends_with("which 2 ports share"), "{both:?}");
        let roce = |port: &mut Port| (port.fabric, port.mtu) = (Fabric::Roce, Some(1500));
        assert_eq!(found(&[card("a", 32.0, 32.0)], None, roce).0, 46_300);
    }

    #[test]
    fn a_link_that_came_up_narrow_is_no_excuse() {
        let narrow =
            |port: &mut Port| port.pci.as_mut().unwrap().link.as_mut().unwrap().current.lanes = 4;
        assert_eq!(found(&[card("a", 32.0, 32.0)], None, narrow).0, 50_000);
    }
}
