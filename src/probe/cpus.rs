//! Which CPUs this process may use.

use super::{entries, field, read};
use crate::results::Placement;
use crate::results::cpu_set;

const NODES: &str = "/sys/devices/system/node";

pub fn placement(rank: usize, host: String) -> Placement {
    let fact = |path, key| Some(field(&read(path)?, key)?.to_owned());
    let cpus = fact("/proc/self/status", "Cpus_allowed_list");
    Placement {
        rank,
        host,
        numa_nodes: cpus.as_deref().and_then(numa_nodes),
        cpus,
        cpu_model: fact("/proc/cpuinfo", "model name"),
        kernel: read("/proc/sys/kernel/osrelease"),
        memlock_bytes: super::network::rdma_memlock(std::path::Path::new("/")),
        gpu: None,
    }
}

fn numa_nodes(cpus: &str) -> Option<String> {
    let allowed = cpu_set(cpus);
    let nodes: Vec<_> = entries(NODES)
        .iter()
        .filter_map(|name| {
            let members = cpu_set(&read(format!("{NODES}/{name}/cpulist"))?);
            name.strip_prefix("node").filter(|_| !members.is_disjoint(&allowed)).map(str::to_owned)
        })
        .collect();
    (!nodes.is_empty()).then(|| nodes.join(","))
}
