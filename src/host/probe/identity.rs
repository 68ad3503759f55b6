//! What tells one host from another when their names do not.

use super::interfaces;
use super::kernel_files::read_text;
use crate::host_names::HostIdentity;
use std::net::IpAddr;
use std::path::Path;

/// A sosreport has the name in a file at its top.
pub fn name_in(root: &Path) -> Option<String> {
    let places = ["proc/sys/kernel/hostname", "hostname", "etc/hostname"];
    places.iter().find_map(|place| read_text(root.join(place)))
}

pub fn boot_id(root: &Path) -> Option<String> {
    read_text(root.join("proc/sys/kernel/random/boot_id"))
}

pub fn of_host(name: String) -> HostIdentity {
    let stack = std::fs::read_link("/proc/self/ns/net").ok();
    let usable = |address: &IpAddr| address.is_ipv4() && !address.is_loopback();
    HostIdentity {
        name,
        kernel: boot_id(Path::new("/")),
        network_stack: stack.map(|link| link.display().to_string()),
        addresses: interfaces::addresses().into_keys().filter(usable).take(4).collect(),
        slurm_name: std::env::var("SLURMD_NODENAME").ok(),
    }
}
