//! How much host memory this process may still take.

use super::cgroup::{self, Cgroup};
use super::identity::boot_id;
use super::kernel_files::{number_field, read, read_number};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// A supply of memory that several ranks may draw on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pool {
    /// Equal on all ranks that share the pool.
    pub key: String,
    /// Completes "free ...".
    pub place: String,
    pub free: u64,
}

struct CgroupFiles {
    limit: &'static str,
    usage: &'static str,
    /// Page cache counts as used, but gives way.
    cache: [&'static str; 2],
}

const CGROUP_V1: CgroupFiles = CgroupFiles {
    limit: "memory.limit_in_bytes",
    usage: "memory.usage_in_bytes",
    cache: ["total_inactive_file", "total_active_file"],
};

const CGROUP_V2: CgroupFiles = CgroupFiles {
    limit: "memory.max",
    usage: "memory.current",
    cache: ["inactive_file", "active_file"],
};

/// The machine's memory, and every cgroup limit above this process.
pub fn pools(root: &Path, host: &str) -> Vec<Pool> {
    // Containers on one machine have their own names but the same memory.
    let machine = boot_id(root).unwrap_or_else(|| host.into());
    let available = read(root.join("proc/meminfo"))
        .and_then(|text| number_field(&text, "MemAvailable"))
        .map(|kib| Pool { key: machine.clone(), place: format!("on {host}"), free: kib * 1024 });
    let mut pools = Vec::from_iter(available);
    for Cgroup { name, directory, is_version_2 } in cgroup::groups(root, "memory") {
        let files = if is_version_2 { &CGROUP_V2 } else { &CGROUP_V1 };
        pools.extend(headroom(&directory, files).map(|free| Pool {
            key: format!("{machine} {}", directory.display()),
            place: format!("under the limit of cgroup /{} on {host}", name.display()),
            free,
        }));
    }
    pools
}

fn headroom(directory: &Path, files: &CgroupFiles) -> Option<u64> {
    let limit = read_number(directory.join(files.limit))?;
    let usage = read_number(directory.join(files.usage)).unwrap_or(0);
    let statistics = read(directory.join("memory.stat")).unwrap_or_default();
    let cache: u64 = files.cache.iter().filter_map(|key| number_field(&statistics, key)).sum();
    Some(limit.saturating_sub(usage.saturating_sub(cache)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probe::kernel_files::tree;

    fn free(files: &[(&str, &str)]) -> Vec<u64> {
        pools(tree(files).path(), "h1").iter().map(|pool| pool.free).collect()
    }

    #[test]
    fn a_limit_on_a_parent_group_counts_and_its_cache_is_free() {
        let files = [
            ("proc/meminfo", "MemTotal: 9 kB\nMemAvailable:    8 kB\n"),
            ("proc/self/cgroup", "0::/job/step\n"),
            ("sys/fs/cgroup/job/step/memory.max", "max\n"),
            ("sys/fs/cgroup/job/memory.max", "1000\n"),
            ("sys/fs/cgroup/job/memory.current", "700\n"),
            ("sys/fs/cgroup/job/memory.stat", "anon 400\ninactive_file 200\nactive_file 100\n"),
        ];
        assert_eq!(free(&files), [8192, 600]);
    }

    #[test]
    fn one_line_of_meminfo_and_no_cgroup_file_still_give_the_free_memory() {
        assert_eq!(free(&[("proc/meminfo", "MemAvailable: 8 kB\n")]), [8192]);
    }

    #[test]
    fn version_1_groups_are_read() {
        let files = [
            ("proc/self/cgroup", "5:cpu:/other\n4:memory:/job\n"),
            ("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1000\n"),
            ("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "100\n"),
        ];
        assert_eq!(free(&files), [900]);
    }
}
