//! Ports and GPUs as lines of a table, and the ports that a job's messages took.

use itertools::Itertools;
use record::columns::cells;
use record::units::some_of;
use record::{Carrier, InstalledGpu, PciDevice, Port, Record};
use std::collections::BTreeMap;

const UNKNOWN: &str = "-";

pub fn port_heading() -> Vec<String> {
    cells!["port", "kind", "state", "rate", "PCIe", "NUMA", "firmware", "card"]
}

pub fn port_line(port: &Port) -> Vec<String> {
    let name = match (&port.interface, &port.bond) {
        (Some(interface), _) => format!("{} ({interface})", port.name),
        (_, Some(bond)) => format!("{} (in {bond})", port.name),
        _ => port.name.clone(),
    };
    let kind = format!("{}{}", if port.software { "software " } else { "" }, port.fabric);
    let members =
        port.rate_mb_s.zip(port.rate_gbit_s).map(|(all, each)| (all / 125.0 / each) as u32);
    let rate = port.rate_in_words().map(|rate| match members {
        Some(members @ 2..) => format!("{members} x {rate}"),
        _ => rate,
    });
    let card = port.board.as_ref().or(port.model.as_ref()).cloned();
    let [pcie, numa] = place(port.pci.as_ref());
    cells![
        name,
        kind,
        port.state,
        known(rate),
        pcie,
        numa,
        known(port.firmware.clone()),
        known(card)
    ]
}

pub fn gpu_heading() -> Vec<String> {
    cells!["GPU", "model", "driver", "PCIe", "NUMA"]
}

pub fn gpu_line(gpu: &InstalledGpu) -> Vec<String> {
    let [pcie, numa] = place(Some(&gpu.pci));
    cells![gpu.pci.address, known(gpu.model.clone()), known(gpu.driver.clone()), pcie, numa]
}

fn known(fact: Option<String>) -> String {
    fact.unwrap_or(UNKNOWN.into())
}

/// The best of the card and of the slot show only where they differ from the link.
fn place(device: Option<&PciDevice>) -> [String; 2] {
    let link = device.and_then(|device| device.link).map(|link| {
        let ends = [("card", link.card), ("slot", link.slot)].into_iter();
        let better = ends.filter_map(|(end, best)| {
            best.filter(|&best| best != link.current).map(|best| format!("{end} {best}"))
        });
        match better.collect_vec() {
            better if better.is_empty() => link.current.to_string(),
            better => format!("{} ({})", link.current, better.join(", ")),
        }
    });
    let node = device.and_then(|device| device.numa_node);
    [known(link), known(node.map(|node| node.to_string()))]
}

/// Those above zero.
pub fn error_counts(port: &Port) -> String {
    let count = |(name, count): (&String, &u64)| {
        format!("{name} {count}{}", if port.saturated.contains(name) { " or more" } else { "" })
    };
    port.error_counts.iter().filter(|found| *found.1 > 0).map(count).join(", ")
}

/// Each port that took messages in any run, with its host and all that it counted.
fn carriers(record: &Record) -> Vec<(&str, Carrier)> {
    let mut totals: BTreeMap<_, Carrier> = BTreeMap::new();
    for own in record.runs.iter().flat_map(|run| &run.counters) {
        let Some(rank) = record.environment.ranks.get(own.rank) else { continue };
        for port in own.ports.iter().filter(|port| port.carried) {
            let total = totals.entry((&*rank.host, &port.name));
            total.and_modify(|total| total.add(port)).or_insert_with(|| port.clone());
        }
    }
    totals.into_iter().map(|((host, _), total)| (host, total)).collect()
}

/// `h1 mlx5_0:1 at 400 Gbit/s (4X NDR), h2 ...`
pub fn used(record: &Record) -> Option<String> {
    let named = |(host, carrier): &(&str, Carrier)| {
        let hardware = record.environment.hardware.iter().find(|own| own.host == *host);
        let rate = hardware.and_then(|own| own.port(&carrier.name)?.rate_in_words());
        format!(
            "{} of {host}{}",
            carrier.name,
            rate.map_or(String::new(), |rate| format!(" at {rate}"))
        )
    };
    let ports = carriers(record).iter().map(named).collect_vec();
    (!ports.is_empty()).then(|| some_of(&ports))
}

/// The error counters that rose on those ports, however little.
pub fn risen(record: &Record) -> Option<String> {
    rises(carriers(record).iter().map(|(host, port)| (*host, port)))
}

pub fn rises<'a>(ports: impl Iterator<Item = (&'a str, &'a Carrier)>) -> Option<String> {
    let ports = ports.filter(|(_, port)| !port.error_counts.is_empty());
    let ports = ports.map(|(host, port)| format!("{} of {host} ({})", port.name, port.rises()));
    Some(ports.collect_vec()).filter(|ports| !ports.is_empty()).map(|ports| some_of(&ports))
}
