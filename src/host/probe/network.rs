//! The NICs that a job could use, and the memory that it may lock for them.

use super::interfaces::addresses;
use super::kernel_files::{entries, field, read};
use super::ports;
use crate::ports::fabric::Nic;
use record::{Carrier, CarrierKind, device_of};
use std::path::Path;

const CAP_IPC_LOCK: u64 = 1 << 14;

/// Every interface, and every RDMA port that is active.
pub fn usable_ports(root: &Path) -> Vec<Carrier> {
    ports::counters(root).into_iter().filter_map(|(port, is_up)| is_up.then_some(port)).collect()
}

/// The active NICs of this host's fabric.
pub fn rails(root: &Path) -> Vec<String> {
    ports::hardware(root, String::new()).rails
}

/// The interface or RDMA port of this name. A device's name stands for its first active port.
pub fn find_port(root: &Path, name: &str) -> Option<Nic> {
    let has_address = addresses().values().any(|own| own == name);
    let has_link = read(root.join("sys/class/net").join(name).join("operstate"))
        .is_some_and(|state| !state.ends_with("down"));
    let called = ports::counters(root)
        .into_iter()
        .filter(|own| own.0.name == name || device_of(&own.0.name) == name);
    let nic = |(Carrier { name, kind, .. }, is_active)| {
        let is_up = if kind == CarrierKind::Rdma { is_active } else { has_address && has_link };
        Nic { name, kind, is_up }
    };
    called.map(nic).min_by_key(|own| !own.is_up)
}

/// Whether an interface surely leads nowhere beyond its own subnet.
pub fn is_unrouted(interface: &str) -> bool {
    let routes = read("/proc/net/route").unwrap_or_default();
    let own = routes.lines().filter(|line| line.split('\t').next() == Some(interface));
    // Routes by the source address are in further tables, which do not show their interfaces here.
    let has_more_tables = read("/proc/net/fib_trie")
        .is_none_or(|own| own.lines().any(|line| line.starts_with("Id ")));
    own.count() == 1 && !has_more_tables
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
