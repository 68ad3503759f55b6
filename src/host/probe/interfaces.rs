//! This host's addresses, and the interfaces that have them.

use super::kernel_files::entries;
use if_addrs::{IfAddr, Interface};
use record::device_of;
use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::path::Path;

/// This host's addresses, each with its interface.
pub fn addresses() -> BTreeMap<IpAddr, String> {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    // An alias such as eth0:1 has no counters of its own.
    interfaces.iter().map(|own| (own.ip(), device_of(&own.name).to_owned())).collect()
}

/// By interface, its first IPv4 network, as in `10.1.0.0/16`.
pub fn subnets() -> BTreeMap<String, String> {
    let subnet = |own: Interface| match own.addr {
        IfAddr::V4(at) => {
            Some((device_of(&own.name).into(), format!("{}/{}", at.ip & at.netmask, at.prefixlen)))
        }
        IfAddr::V6(_) => None,
    };
    if_addrs::get_if_addrs().unwrap_or_default().into_iter().rev().filter_map(subnet).collect()
}

/// Those with an address that somebody gave them, and the interfaces that they lie on.
pub(super) fn configured() -> BTreeSet<String> {
    let is_automatic = |address: &IpAddr| match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    };
    let given = addresses().into_iter().filter(|(address, _)| !is_automatic(address));
    let mut names = BTreeSet::from_iter(given.map(|(_, name)| name));
    for upper in names.clone() {
        let directory = Path::new("/sys/class/net").join(upper);
        // A bridge may well have idle ports.
        if !directory.join("bridge").exists() {
            let links = entries(directory);
            names.extend(links.iter().filter_map(|link| Some(link.strip_prefix("lower_")?.into())));
        }
    }
    names
}
