//! The NICs that a job could use, and the memory that it may lock for them.

use super::interfaces::addresses;
use super::kernel_files::{entries, field, read, read_number};
use super::ports;
use record::{Carrier, CarrierKind, device_of};
use std::path::Path;

const CAP_IPC_LOCK: u64 = 1 << 14;

/// Every interface, and every RDMA port that is active.
pub fn usable_ports(root: &Path) -> Vec<Carrier> {
    ports::counters(root).into_iter().filter_map(|(port, is_up)| is_up.then_some(port)).collect()
}

/// The NICs that a job could use: the active RDMA ports, or else the fastest interfaces with an address.
pub fn rails(root: &Path) -> Vec<String> {
    /// A management network is at least ten times slower.
    const LEAST_SHARE: u64 = 5;
    let all = ports::hardware(root, String::new()).ports;
    let active = || all.iter().filter(|port| port.is_active());
    // An Ethernet card offers RDMA also where its site has no use for it.
    let in_use = active().filter(|port| port.is_meant_for_rdma()).map(|port| port.fabric);
    let in_use = Vec::from_iter(in_use);
    if !in_use.is_empty() {
        let rails = active().filter(|port| in_use.contains(&port.fabric));
        return rails.map(|port| port.name.clone()).collect();
    }
    let addresses = addresses();
    let speed = |Carrier { name, .. }| {
        let directory = root.join("sys/class/net").join(&name);
        let is_usable = addresses.iter().any(|(address, own)| *own == name && address.is_ipv4())
            && read(directory.join("operstate"))? == "up"
            && !directory.join("bridge").exists();
        is_usable.then(|| (name, read_number(directory.join("speed")).unwrap_or(0)))
    };
    let speeds: Vec<_> = usable_ports(root).into_iter().filter_map(speed).collect();
    let fastest = speeds.iter().map(|found| found.1).max().unwrap_or(0);
    speeds
        .into_iter()
        .filter(|found| LEAST_SHARE * found.1 >= fastest)
        .map(|found| found.0)
        .collect()
}

/// The interface or active RDMA port of this name. A device's name stands for its first active port.
pub fn find_port(root: &Path, name: &str) -> Option<Carrier> {
    let has_address = addresses().values().any(|own| own == name);
    let is_up = read(root.join("sys/class/net").join(name).join("operstate"))
        .is_some_and(|state| !state.ends_with("down"));
    usable_ports(root).into_iter().find(|port| match port.kind {
        CarrierKind::Interface => port.name == name && has_address && is_up,
        CarrierKind::Rdma => port.name == name || device_of(&port.name) == name,
    })
}

/// This process's limit on locked memory: a number of bytes, or `unlimited`.
pub fn memlock(root: &Path) -> Option<String> {
    let limits = read(root.join("proc/self/limits"))?;
    Some(field(&limits, "Max locked memory")?.split_whitespace().next()?.into())
}

/// That limit, where there are RDMA devices and it binds this process.
pub fn rdma_memlock(root: &Path) -> Option<u64> {
    let has_devices = |class| !entries(root.join("sys/class").join(class)).is_empty();
    ["infiniband", "cxi"].into_iter().find(|&class| has_devices(class))?;
    let status = read(root.join("proc/self/status")).unwrap_or_default();
    let powers = field(&status, "CapEff").and_then(|hex| u64::from_str_radix(hex, 16).ok());
    memlock(root)?.parse().ok().filter(|_| powers.unwrap_or(0) & CAP_IPC_LOCK == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host() -> std::path::PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/rdma-host")
    }

    #[test]
    fn active_ports_count_in_bytes_and_virtual_interfaces_have_no_rate() {
        let found = usable_ports(&host());
        let found: Vec<_> = found.iter().map(|c| (c.name.as_str(), c.sent, c.rate_mb_s)).collect();
        assert_eq!(found, [("veth0", 700, None), ("mlx5_0:1", 4000, Some(25_000.0))]);
    }

    #[test]
    fn memlock_matters_only_beside_rdma_devices() {
        assert_eq!(rdma_memlock(&host()), Some(65536));
        let plain = crate::probe::kernel_files::tree(&[(
            "proc/self/limits",
            "Max locked memory  65536  65536  bytes\n",
        )]);
        assert_eq!(rdma_memlock(plain.path()), None);
    }
}
