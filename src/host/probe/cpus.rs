//! Which CPUs this process may use.

use super::kernel_files::{entries, field, read};
use itertools::Itertools;
use record::{Placement, cpu_set};
use std::collections::BTreeSet;
use std::path::Path;

const NODES: &str = "/sys/devices/system/node";

pub fn allowed() -> Option<String> {
    Some(field(&read("/proc/self/status")?, "Cpus_allowed_list")?.to_owned())
}

pub fn placement(rank: usize, host: String) -> Placement {
    let (root, cpus) = (Path::new("/"), allowed());
    Placement {
        rank,
        host,
        numa_nodes: cpus.as_deref().and_then(numa_nodes),
        cores: cpus.as_deref().and_then(|cpus| cores(root, cpus)),
        cpus,
        cpu_model: read("/proc/cpuinfo").and_then(|info| model(&info)),
        kernel: read("/proc/sys/kernel/osrelease"),
        memlock_bytes: super::network::rdma_memlock(root),
        ..Placement::default()
    }
}

/// ARM has only the numbers of the maker and the design, and POWER has another key.
fn model(cpuinfo: &str) -> Option<String> {
    let value = |key: &str| {
        let mut lines = cpuinfo.lines().filter_map(|line| line.split_once(':'));
        lines.find(|line| line.0.trim() == key).map(|line| line.1.trim().to_owned())
    };
    let arm = || {
        Some(format!("ARM implementer {}, part {}", value("CPU implementer")?, value("CPU part")?))
    };
    value("model name").or_else(arm).or_else(|| value("cpu"))
}

/// The first CPU of each core that these belong to, unless that is the same list.
fn cores(root: &Path, cpus: &str) -> Option<String> {
    let first_sibling = |&cpu: &u16| {
        let path = format!("sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list");
        read(root.join(path)).and_then(|list| cpu_set(&list).first().copied()).unwrap_or(cpu)
    };
    let allowed = cpu_set(cpus);
    let cores: BTreeSet<u16> = allowed.iter().map(first_sibling).collect();
    let range = |run: &[u16]| [run[0], run[run.len() - 1]].iter().dedup().join("-");
    (cores != allowed)
        .then(|| Vec::from_iter(cores).chunk_by(|a, b| a + 1 == *b).map(range).join(","))
}

pub fn of_node(node: u16) -> BTreeSet<u16> {
    cpu_set(&read(format!("{NODES}/node{node}/cpulist")).unwrap_or_default())
}

pub fn numa_nodes(cpus: &str) -> Option<String> {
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

#[cfg(test)]
mod tests {
    #[test]
    fn each_architecture_names_its_cpu() {
        for (cpuinfo, model) in [
            ("cpu family\t: 6\nmodel\t: 85\nmodel name\t: Xeon", "Xeon"),
            ("CPU implementer\t: 0x41\nCPU part\t: 0xd4f", "ARM implementer 0x41, part 0xd4f"),
            ("cpu\t\t: POWER9, altivec supported\nmodel\t: 8335", "POWER9, altivec supported"),
        ] {
            assert_eq!(super::model(cpuinfo).unwrap(), model);
        }
    }
    #[test]
    fn hardware_threads_count_as_their_core() {
        let paths = [0, 1, 4, 5]
            .map(|cpu| format!("sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list"));
        let files = paths.iter().map(String::as_str).zip(["0,4", "1,5", "0,4", "1,5"]);
        let root = crate::probe::kernel_files::tree(&Vec::from_iter(files));
        let found = ["0-1", "5", "0-1,4-5,7"].map(|cpus| super::cores(root.path(), cpus));
        assert_eq!(found, [None, Some("1".into()), Some("0-1,7".into())]);
    }
}
