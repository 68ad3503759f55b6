//! Huge pages and caches.

use super::{entries, number_field, read, read_number};
use crate::units::{MIB, parse_bytes};

pub fn huge_page_size() -> usize {
    read_number("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size").unwrap_or(2 * MIB) as usize
}

/// The bytes of this process that are in huge pages, transparent or reserved.
pub fn huge_bytes_held() -> u64 {
    let totals = read("/proc/self/smaps_rollup").unwrap_or_default();
    1024 * ["AnonHugePages", "Private_Hugetlb"]
        .iter()
        .filter_map(|key| number_field(&totals, key))
        .sum::<u64>()
}

/// The largest CPU cache, or a generous guess where the kernel does not say.
pub fn last_level_cache() -> u64 {
    const CACHES: &str = "/sys/devices/system/cpu/cpu0/cache";
    let size = |index: &String| parse_bytes(&read(format!("{CACHES}/{index}/size"))?).ok();
    entries(CACHES).iter().filter_map(size).max().unwrap_or(256 * MIB)
}
