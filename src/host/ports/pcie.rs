//! PCIe links that came up with less than both ends can do, or that hold a port back.

use super::{Certainty, Fault, fabric};
use itertools::Itertools;
use record::units::percent;
use record::{Code, Hardware, PciDevice, PcieLink, Port};

const RESEAT: &str = "reseat the card and its riser, and check the slot's settings in the BIOS";

/// `is_judged` chooses among the active ports.
pub fn faults(host: &Hardware, is_judged: impl Fn(&Port) -> bool) -> Vec<Fault> {
    let ports = host.ports.iter().filter(|port| port.is_active() && is_judged(port));
    ports.filter_map(of_port).collect()
}

fn links(device: &PciDevice) -> impl Iterator<Item = (&'static str, &PcieLink)> {
    let above = device.links_above.iter().map(|link| ("is behind a PCIe switch at", link));
    device.link.iter().map(|link| ("has a PCIe link of", link)).chain(above)
}

fn fault(part: String, certainty: Certainty, evidence: String, fix: &'static str) -> Fault {
    Fault { code: Code::PcieDegraded, certainty, part, evidence, fix }
}

fn of_port(port: &Port) -> Option<Fault> {
    let device = port.pci.as_ref()?;
    // A bond's members may be on several cards.
    let own_mb_s = port.rate_mb_s.zip(port.rate_gbit_s).map(|(all, each)| all.min(125.0 * each));
    let holds_back = |link: &PcieLink| own_mb_s.is_some_and(|rate| link.current.mb_s() < rate);
    let trained_low = links(device).filter_map(|(place, link)| {
        let possible = link.possible().filter(|&possible| possible != link.current)?;
        let evidence = format!("{place} {}, where both ends can do {possible}", link.current);
        Some(fault(port.name.clone(), Certainty::certain_if(holds_back(link)), evidence, RESEAT))
    });
    let held_by_slot = |(place, link): (&str, &PcieLink)| {
        // Some cards are sold with a link that is narrower than their port.
        let card = link.card.filter(|&card| card != link.current && holds_back(link))?;
        let evidence = format!(
            "{place} {}, too little for its {} Gbit/s, where the card can do {card}",
            link.current, port.rate_gbit_s?
        );
        let fix = "move the card to a slot that can do as much, or reseat it if this one can";
        Some(fault(port.name.clone(), Certainty::Doubt, evidence, fix))
    };
    trained_low.max_by_key(|fault| fault.certainty).or_else(|| links(device).find_map(held_by_slot))
}

/// Cards whose slot is wide enough for each port of the fabric, and not for all.
pub fn shared_slots(host: &Hardware) -> Vec<Fault> {
    let ports = fabric::ports(host).into_iter().filter(|port| port.is_active());
    let cards =
        ports.filter_map(|port| Some((port, port.pci.as_ref()?, port.rate_mb_s?))).collect_vec();
    let of_port = |(index, &(port, card, rate)): (usize, &(&Port, &PciDevice, f64))| {
        let (other, _, others_rate) =
            cards[index + 1..].iter().find(|own| own.1.is_on_card_of(card))?;
        let (link, both) = (card.link?.current, rate + others_rate);
        let evidence = format!(
            "shares a PCIe link of {link} with {}, which carries {} of their rates",
            other.name,
            percent(link.mb_s() / both)
        );
        let fix = "expect no more of both at once, or give each a card or a faster slot";
        (rate <= link.mb_s() && link.mb_s() < both)
            .then(|| fault(port.name.clone(), Certainty::Doubt, evidence, fix))
    };
    cards.iter().enumerate().filter_map(of_port).collect()
}

/// An idle GPU lowers the speed of its link, and some the width too, so only one that is narrower
/// than most others is certainly bad.
pub fn of_gpus(host: &Hardware) -> Vec<Fault> {
    let too_narrow = |device| {
        links(device).find_map(|(place, link)| {
            let (lanes, possible) = (link.current.lanes, link.possible()?.lanes);
            (lanes < possible)
                .then(|| format!("{place} x{lanes}, where both ends can do x{possible}"))
        })
    };
    let narrow = host.gpus.iter().filter_map(|gpu| Some((&gpu.pci.address, too_narrow(&gpu.pci)?)));
    let narrow = narrow.collect_vec();
    let certainty = Certainty::certain_if(2 * narrow.len() < host.gpus.len());
    let of_gpu = |(address, evidence)| fault(format!("GPU {address}"), certainty, evidence, RESEAT);
    narrow.into_iter().map(of_gpu).chain(without_link(host)).collect()
}

/// A card that no longer answers reads as all ones, which is no speed and no width.
fn without_link(host: &Hardware) -> impl Iterator<Item = Fault> {
    let has_link = |model| host.gpus.iter().any(|gpu| gpu.model == model && gpu.pci.link.is_some());
    let silent =
        host.gpus.iter().filter(move |gpu| gpu.pci.link.is_none() && has_link(gpu.model.clone()));
    silent.map(|gpu| {
        let evidence = "shows no PCIe link, where its like do".into();
        let fix = "look in the kernel's log whether it has fallen off the bus";
        fault(format!("GPU {}", gpu.pci.address), Certainty::Doubt, evidence, fix)
    })
}

#[cfg(test)]
mod tests {
    use super::Certainty::*;
    use super::*;
    use helpers::ports::{host, infiniband};
    use record::{InstalledGpu, PcieRate};

    fn link(rates: [(f64, u32); 3]) -> PcieLink {
        let [current, card, slot] = rates.map(|(gt_s, lanes)| PcieRate { gt_s, lanes });
        PcieLink { current, card: Some(card), slot: Some(slot) }
    }

    const FULL: (f64, u32) = (32.0, 16);

    #[test]
    fn a_link_is_held_to_both_ends_and_to_the_ports_rate() {
        let found = |rates, gigabits: f64| {
            let mut port = infiniband(0);
            (port.rate_gbit_s, port.rate_mb_s) = (Some(gigabits), Some(125.0 * gigabits));
            port.pci.as_mut().unwrap().link = Some(link(rates));
            of_port(&port).map(|fault| fault.certainty)
        };
        assert_eq!(found([FULL; 3], 400.0), None);
        assert_eq!(found([(32.0, 8), FULL, FULL], 400.0), Some(Certain));
        assert_eq!(found([(16.0, 16), FULL, FULL], 200.0), Some(Doubt));
        assert_eq!(found([(16.0, 16), FULL, (16.0, 16)], 200.0), None);
        assert_eq!(found([(16.0, 16), FULL, (16.0, 16)], 400.0), Some(Doubt));
        assert_eq!(found([(8.0, 8), (8.0, 8), FULL], 100.0), None);
    }

    #[test]
    fn a_switch_above_the_card_counts_too() {
        let mut port = infiniband(0);
        port.pci.as_mut().unwrap().links_above = vec![link([(32.0, 4), FULL, FULL])];
        assert!(of_port(&port).unwrap().evidence.contains("behind a PCIe switch at 32 GT/s x4"));
        port.pci.as_mut().unwrap().links_above = vec![link([(8.0, 4), FULL, (8.0, 4)])];
        assert!(of_port(&port).unwrap().evidence.contains("switch at 8 GT/s x4, too little"));
    }

    #[test]
    fn an_idle_gpu_may_be_slow_and_is_doubted_if_all_are_narrow() {
        let found = |widths: [u32; 3]| {
            let gpu = |lanes| InstalledGpu {
                pci: PciDevice {
                    link: (lanes > 0).then(|| link([(2.5, lanes), FULL, FULL])),
                    ..Default::default()
                },
                ..Default::default()
            };
            let faults = of_gpus(&Hardware { gpus: widths.map(gpu).into(), ..host("h1", 0) });
            faults.iter().map(|fault| fault.certainty).collect_vec()
        };
        assert_eq!([found([16; 3]), found([16, 8, 16])], [vec![], vec![Certain]]);
        assert_eq!(found([8; 3]), [Doubt; 3]);
        assert_eq!([found([16, 0, 16]), found([0; 3])], [vec![Doubt], vec![]]);
    }
}
