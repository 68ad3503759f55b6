//! One description of a port, whatever its fabric and driver.

mod ethernet;
mod ibstatus;
mod slingshot;
#[cfg(test)]
mod tests;
mod verbs;

use super::{link_name, network, pci};
use record::{Carrier, Hardware, Port};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A port with its state, rate and counters, and the directory of its card.
struct Found {
    port: Port,
    device: PathBuf,
}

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
    let addressed = (!is_copy).then(network::configured_interfaces);
    let claimed = Vec::from_iter(found.iter().filter_map(|found| found.port.interface.clone()));
    let interfaces = ethernet::ports(root, addressed.as_ref());
    found.extend(interfaces.into_iter().filter(|own| !claimed.contains(&own.port.name)));
    let complete = |Found { mut port, device }| {
        let interface = port.interface.as_ref().unwrap_or(&port.name);
        port.configured |= addressed.as_ref().is_some_and(|names| names.contains(interface));
        port.virtual_function = device.join("physfn").is_symlink();
        port.driver = link_name(device.join("driver"));
        port.model = port.model.or_else(|| pci::identifier(&device));
        port.pci = pci::device(root, &device);
        port
    };
    Hardware { host, ports: found.into_iter().map(complete).collect(), gpus: pci::gpus(root) }
}

/// Every interface and RDMA port with its counts so far, and whether it can carry messages now.
pub fn counters(root: &Path) -> Vec<(Carrier, bool)> {
    let interfaces = ethernet::counters(root).into_iter().map(|carrier| (carrier, true));
    let rdma = rdma_ports(root).into_iter();
    interfaces
        .chain(rdma.map(|Found { port, .. }| (Carrier::of(&port), port.is_active())))
        .collect()
}

/// Those of the named counters that can be read.
fn read_counts<'a>(
    names: impl IntoIterator<Item = &'a str>,
    read: impl Fn(&str) -> Option<u64>,
) -> BTreeMap<String, u64> {
    names.into_iter().filter_map(|name| Some((name.to_owned(), read(name)?))).collect()
}
