//! One description of a port, whatever its fabric and driver.

mod ethernet;
mod found;
mod ibstatus;
mod slingshot;
#[cfg(test)]
mod tests;
mod verbs;

use super::kernel_files::link_name;
use super::{interfaces, pci};
use found::Found;
use record::{Carrier, Hardware};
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
