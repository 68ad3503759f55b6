//! Huge pages and caches.

use super::kernel_files::{entries, number_field, read, read_number};
use record::units::{KIB, MIB, parse_bytes};
use std::path::Path;

pub fn transparent_huge_page_size() -> usize {
    read_number("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size").unwrap_or(2 * MIB) as usize
}

/// Of those that an administrator sets aside. On ARM with 64 KiB pages it can be 2 MiB, where a
/// transparent one has 512.
pub fn reserved_huge_page_size() -> Option<usize> {
    Some((number_field(&read("/proc/meminfo")?, "Hugepagesize")? * KIB) as usize)
}

/// The bytes of those that nobody holds. The kernel does not count them as available memory.
pub fn free_reserved_bytes() -> Option<u64> {
    let free = number_field(&read("/proc/meminfo")?, "HugePages_Free")?;
    Some(free * reserved_huge_page_size()? as u64)
}

/// The bytes of this process that are in huge pages, transparent or reserved.
pub fn huge_bytes_held() -> u64 {
    let rollup = read("/proc/self/smaps_rollup").unwrap_or_default();
    let kib = |key| number_field(&rollup, key).unwrap_or(0);
    (kib("AnonHugePages") + kib("Private_Hugetlb")) * KIB
}

/// The largest cache of any CPU, or a generous guess where the kernel does not say.
pub fn last_level_cache() -> u64 {
    static SIZE: std::sync::OnceLock<u64> = std::sync::OnceLock::new();
    *SIZE.get_or_init(|| largest_cache(Path::new("/")).unwrap_or(256 * MIB))
}

fn largest_cache(root: &Path) -> Option<u64> {
    let cpus = root.join("sys/devices/system/cpu");
    let of_cpu = |cpu: String| {
        let caches = cpus.join(cpu).join("cache");
        let size = |index: &String| parse_bytes(&read(caches.join(index).join("size"))?).ok();
        entries(&caches).iter().filter_map(size).max()
    };
    entries(&cpus).into_iter().filter_map(of_cpu).max()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_largest_cache_may_be_another_cpus() {
        let root = crate::probe::kernel_files::tree(&[
            ("sys/devices/system/cpu/cpu0/cache/index3/size", "8192K"),
            ("sys/devices/system/cpu/cpu10/cache/index3/size", "16384K"),
        ]);
        assert_eq!(super::largest_cache(root.path()), Some(16 << 20));
    }
}
