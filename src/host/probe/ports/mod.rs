//! One description of a port, whatever its fabric and driver.

mod ethernet;
mod found;
mod ibstatus;
mod slingshot;
#[cfg(test)]
mod tests;
mod verbs;

use super::kernel_files::{link_name, read_number, read_text};
use super::{interfaces, pci};
use crate::ports::fabric::{self, Nic};
use found::Found;
use record::{Carrier, CarrierKind, Fabric, Hardware, LOOPBACK, Port, PortState, device_of};
use std::path::Path;

fn rdma_ports(root: &Path) -> Vec<Found> {
    let mut found = verbs::ports(root);
    found.extend(slingshot::ports(root));
    for Found { port, .. } in &mut found {
        ethernet::add_interface_facts(root, port);
    }
    found
}

/// `root` is `/`, or a copy of another host's files.
pub fn hardware(root: &Path, host: String) -> Hardware {
    let mut found = rdma_ports(root);
    if found.is_empty() {
        found = ibstatus::ports(root);
    }
    let is_copy = root != Path::new("/");
    let addressed = (!is_copy).then(interfaces::configured);
    let claimed = Vec::from_iter(found.iter().filter_map(|found| found.port.interface.clone()));
    let interfaces = ethernet::ports(root, addressed.as_ref());
    found.extend(interfaces.into_iter().filter(|own| !claimed.contains(&own.port.name)));
    let subnets = if is_copy { Default::default() } else { interfaces::subnets() };
    let addresses = if is_copy { Default::default() } else { interfaces::addresses() };
    let open = verbs::open_to_programs(root);
    let complete = |Found { mut port, device }| {
        let interface = port.interface.as_ref().unwrap_or(&port.name);
        port.configured |= addressed.as_ref().is_some_and(|names| names.contains(interface));
        if !port.fabric.is_dedicated() || port.fabric == Fabric::Slingshot {
            let fact = |name| read_text(root.join("sys/class/net").join(interface).join(name));
            (port.mac, port.mtu) = (fact("address"), fact("mtu").and_then(|own| own.parse().ok()));
            port.subnet = subnets.get(interface).cloned();
            let own = addresses.iter().find(|own| own.0.is_ipv4() && own.1 == interface);
            port.address = own.map(|own| own.0.to_string());
        }
        let is_closed = |open: &Vec<String>| !open.iter().any(|own| own == device_of(&port.name));
        port.reserved = port.name.contains(':') && open.as_ref().is_some_and(is_closed);
        port.serial = pci::product_data(&device, *b"SN");
        port.virtual_function = device.join("physfn").is_symlink();
        port.driver = link_name(device.join("driver"));
        port.model = port.model.or_else(|| pci::identifier(&device));
        port.pci = pci::device(root, &device);
        port
    };
    let mut ports = Vec::from_iter(found.into_iter().map(complete));
    let managing = Vec::from_iter(ports.iter().map(|port| manages_switches(port, &ports)));
    ports.iter_mut().zip(managing).for_each(|(port, manages)| port.reserved |= manages);
    let (gpus, unlisted) = (pci::gpus(root), verbs::without_ports(root));
    let mut hardware = Hardware { host, ports, gpus, unlisted, ..Hardware::default() };
    let rails = rails(root, &hardware).into_iter().filter(|own| own.is_up);
    hardware.rails = rails.map(|own| own.name).collect();
    hardware
}

/// HGX B200 and B300 manage their NVSwitches through one InfiniBand card with four functions. No
/// card for a fabric has more than two, and only root could read the mark in its product data.
fn manages_switches(port: &Port, all: &[Port]) -> bool {
    let is_on_card = |other: &&Port| {
        let both = port.pci.as_ref().zip(other.pci.as_ref());
        other.fabric == Fabric::InfiniBand
            && !other.virtual_function
            && other.rate_gbit_s <= Some(100.0)
            && both.is_some_and(|(own, other)| own.is_on_card_of(other))
    };
    all.iter().filter(is_on_card).count() > 2
}

/// The NICs of a host's fabric, those that are down too: its RDMA ports, or else its fastest
/// interfaces with an address. Those that are surest to belong come first.
pub fn rails(root: &Path, host: &Hardware) -> Vec<Nic> {
    /// Of the best rate. Management on the same kind of card is slower still.
    const LEAST_SHARE: u64 = 5;
    let fabric = fabric::ports(host);
    if fabric.iter().any(|port| port.is_active()) || root != Path::new("/") {
        let nic = |port: &Port| Nic {
            name: port.name.clone(),
            kind: CarrierKind::Rdma,
            is_up: port.is_active(),
        };
        return fabric.into_iter().map(nic).collect();
    }
    let addressed = interfaces::subnets().into_keys().filter_map(|name| {
        let directory = root.join("sys/class/net").join(&name);
        let is_up = ethernet::state(&directory) == PortState::Active;
        let speed = read_number(directory.join("speed")).unwrap_or(0);
        let is_cable = name != LOOPBACK
            && !directory.join("bridge").exists()
            && !directory.join("tun_flags").exists();
        is_cable.then_some((Nic { name, kind: CarrierKind::Interface, is_up }, speed))
    });
    let addressed = Vec::from_iter(addressed);
    let Some((best, fastest)) = addressed.iter().max_by_key(|own| own.1) else { return Vec::new() };
    let model = |nic: &Nic| host.port(&nic.name).map(|port| &port.model);
    let belongs = |(nic, speed): &&(Nic, u64)| {
        2 * speed >= *fastest
            || (model(nic) == model(best) && (!nic.is_up || LEAST_SHARE * speed >= *fastest))
    };
    addressed.iter().filter(belongs).map(|own| own.0.clone()).collect()
}

/// Every interface and RDMA port with its counts so far, and whether it can carry messages now.
pub fn counters(root: &Path) -> Vec<(Carrier, bool)> {
    let interfaces = ethernet::counters(root).into_iter().map(|carrier| (carrier, true));
    let rdma = rdma_ports(root).into_iter();
    interfaces
        .chain(rdma.map(|Found { port, .. }| (Carrier::of(&port), port.is_active())))
        .collect()
}
