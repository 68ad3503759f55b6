//! The interfaces in /sys/class/net.

use super::found::{Found, read_counts, traffic_in_bytes};
use crate::probe::kernel_files::{entries, link_name, read, read_number};
use record::{
    CARRIER_LOSSES, Carrier, CarrierKind, Fabric, INTERFACE_COUNTERS, LOOPBACK, Port, PortState,
};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Drivers of virtual devices, whose stated speed is a placeholder and no limit.
const VIRTUAL_DRIVERS: [&str; 6] = ["virtio_net", "vmxnet3", "hv_netvsc", "vif", "e1000", "gve"];
const ARPHRD_ETHER: u64 = 1;

fn directory_of(root: &Path, interface: &str) -> PathBuf {
    root.join("sys/class/net").join(interface)
}

pub fn state(directory: &Path) -> PortState {
    match read(directory.join("operstate")).as_deref() {
        Some("up") => PortState::Active,
        Some("down" | "lowerlayerdown" | "notpresent") => PortState::Down,
        _ if read_number(directory.join("carrier")) == Some(1) => PortState::Active,
        _ => PortState::Unknown,
    }
}

/// An interface without a link gives -1, which older kernels print without its sign.
pub fn megabits(directory: &Path) -> Option<f64> {
    let is_real = |speed: &u64| ![0, u16::MAX.into(), u32::MAX.into()].contains(speed);
    read_number(directory.join("speed")).filter(is_real).map(|speed| speed as f64)
}

fn megabits_of_card(directory: &Path) -> Option<f64> {
    let driver = link_name(directory.join("device/driver"))?;
    megabits(directory).filter(|_| !VIRTUAL_DRIVERS.contains(&&*driver))
}

fn statistic(directory: &Path, name: &str) -> Option<u64> {
    read_number(directory.join("statistics").join(name))
}

fn error_counts(directory: &Path) -> BTreeMap<String, u64> {
    let mut counts =
        read_counts(INTERFACE_COUNTERS.map(|known| known.0), |name| statistic(directory, name));
    counts.extend(read_counts([CARRIER_LOSSES], |name| read_number(directory.join(name))));
    counts
}

fn bond_members(directory: &Path) -> Vec<String> {
    let members = read(directory.join("bonding/slaves")).unwrap_or_default();
    members.split_whitespace().map(str::to_owned).collect()
}

/// Those that stand for a cable. `addressed` is unknown for a copied tree.
pub fn ports(root: &Path, addressed: Option<&BTreeSet<String>>) -> Vec<Found> {
    let names = entries(root.join("sys/class/net"));
    let bonds: BTreeMap<_, _> = names
        .iter()
        .flat_map(|bond| {
            bond_members(&directory_of(root, bond)).into_iter().map(move |member| (member, bond))
        })
        .collect();
    let found = |name: &String| {
        let (directory, bond) = (directory_of(root, name), bonds.get(name).copied());
        let device = directory.join("device");
        let is_layered = |entry: &String| {
            ["bridge", "bonding", "tun_flags"].contains(&&**entry) || entry.starts_with("lower_")
        };
        let is_cable = name != LOOPBACK
            && directory.is_dir()
            && read_number(directory.join("type")).is_none_or(|kind| kind == ARPHRD_ETHER)
            && (device.exists()
                || bond.is_some()
                || addressed.is_none_or(|own| own.contains(name)))
            && !entries(&directory).iter().any(is_layered);
        is_cable.then(|| Found { port: port(name, &directory, bond), device })
    };
    names.iter().filter_map(found).collect()
}

fn port(name: &str, directory: &Path, bond: Option<&String>) -> Port {
    let megabits = megabits_of_card(directory);
    Port {
        name: name.into(),
        fabric: Fabric::Ethernet,
        state: state(directory),
        rate_gbit_s: megabits.map(|megabits| megabits / 1e3),
        rate_mb_s: megabits.map(|megabits| megabits / 8.0),
        bond: bond.cloned(),
        configured: bond.is_some(),
        traffic: traffic_in_bytes(
            statistic(directory, "tx_bytes"),
            statistic(directory, "rx_bytes"),
        ),
        error_counts: error_counts(directory),
        ..Port::default()
    }
}

/// Where RDMA runs over Ethernet, the interface counts the cable's faults and knows of a bond.
pub fn add_interface_facts(root: &Path, port: &mut Port) {
    if !matches!(port.fabric, Fabric::Roce | Fabric::Iwarp | Fabric::Slingshot) {
        return;
    }
    let directory = port.interface.as_ref().map(|name| directory_of(root, name));
    let members = directory.as_deref().map(bond_members).unwrap_or_default();
    if let Some(directory) = &directory {
        port.error_counts.extend(error_counts(directory));
        port.configured = !members.is_empty() || directory.join("master").exists();
    }
    if port.software || (members.is_empty() && !port.name.contains("bond")) {
        return;
    }
    let is_up = |name: &&String| state(&directory_of(root, name)) == PortState::Active;
    let mode = directory.and_then(|bond| read(bond.join("bonding/mode"))).unwrap_or_default();
    let most = if mode.starts_with("active-backup") { 1 } else { usize::MAX };
    let of_member = |name: &str| megabits(&directory_of(root, name)).map(|megabits| megabits / 8.0);
    let rates = members.iter().filter(is_up).take(most);
    let rates = rates.filter_map(|name| of_member(name).or(port.rate_mb_s));
    port.rate_mb_s = rates.reduce(|sum, rate| sum + rate);
}

pub fn counters(root: &Path) -> Vec<Carrier> {
    let carrier = |name: String| {
        let directory = directory_of(root, &name);
        let sum =
            |names: &[&str]| names.iter().filter_map(|name| statistic(&directory, name)).sum();
        Some(Carrier {
            name,
            kind: CarrierKind::Interface,
            sent: statistic(&directory, "tx_bytes")?,
            received: statistic(&directory, "rx_bytes")?,
            rate_mb_s: megabits_of_card(&directory).map(|megabits| megabits / 8.0),
            errors: sum(&["rx_errors", "tx_errors"]),
            drops: sum(&["rx_dropped", "rx_missed_errors", "tx_dropped"]),
            error_counts: error_counts(&directory),
            ..Carrier::default()
        })
    };
    entries(root.join("sys/class/net")).into_iter().filter_map(carrier).collect()
}
