//! The kernel's accounts of the time that this process could not run.

use super::cgroup::{self, Cgroup};
use super::kernel_files::{number_field, read, read_number};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// /proc/stat counts hundredths of a second.
const TICK_NS: u64 = 10_000_000;

/// Of one thread since it began.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ThreadTimes {
    pub running_ns: u64,
    pub waiting_ns: u64,
    pub turns: u64,
}

/// Of the calling thread. All zero on a kernel that keeps no such account.
pub fn of_thread() -> ThreadTimes {
    let text = read("/proc/thread-self/schedstat").unwrap_or_default();
    let mut numbers = text.split(' ').map(|word| word.parse().unwrap_or(0));
    let [running_ns, waiting_ns, turns] = std::array::from_fn(|_| numbers.next().unwrap_or(0));
    ThreadTimes { running_ns, waiting_ns, turns }
}

/// What was kept from the process from above, since some fixed moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Withheld {
    /// For each CPU that the process may use.
    pub stolen_ns: Vec<u64>,
    /// A sum over the CPUs that its groups ran on.
    pub throttled_ns: u64,
}

/// Found once, so that a machine with neither steal nor a quota is not asked again.
pub struct Limits {
    root: PathBuf,
    stolen_from: BTreeSet<u16>,
    with_quota: Vec<Cgroup>,
}

impl Limits {
    pub fn find(root: &Path, cpus: BTreeSet<u16>) -> Self {
        let mut with_quota = cgroup::groups(root, "cpu");
        with_quota.retain(|group| quota(group).is_some());
        let mut limits = Self { root: root.into(), stolen_from: cpus, with_quota };
        if limits.stolen().iter().all(|&stolen| stolen == 0) {
            limits.stolen_from.clear();
        }
        limits
    }

    /// The tightest one, in CPUs.
    pub fn quota(&self) -> Option<f64> {
        self.with_quota.iter().filter_map(quota).reduce(f64::min)
    }

    pub fn withheld(&self) -> Withheld {
        let throttled_ns = self.with_quota.iter().filter_map(throttled_ns).sum();
        Withheld { stolen_ns: self.stolen(), throttled_ns }
    }

    fn stolen(&self) -> Vec<u64> {
        if self.stolen_from.is_empty() {
            return Vec::new();
        }
        let of_cpu = |line: &str| {
            let mut words = line.split_whitespace();
            let cpu = words.next()?.strip_prefix("cpu")?.parse().ok()?;
            let ticks: u64 = words.nth(7)?.parse().ok()?;
            self.stolen_from.contains(&cpu).then_some(ticks * TICK_NS)
        };
        read(self.root.join("proc/stat")).unwrap_or_default().lines().filter_map(of_cpu).collect()
    }
}

/// No quota reads as `max` or as -1.
fn quota(Cgroup { directory, is_version_2, .. }: &Cgroup) -> Option<f64> {
    let (quota, period): (u64, u64) = if *is_version_2 {
        let text = read(directory.join("cpu.max"))?;
        let (quota, period) = text.split_once(' ')?;
        (quota.parse().ok()?, period.parse().ok()?)
    } else {
        let number = |name| read_number(directory.join(name));
        (number("cpu.cfs_quota_us")?, number("cpu.cfs_period_us")?)
    };
    Some(quota as f64 / period as f64)
}

fn throttled_ns(group: &Cgroup) -> Option<u64> {
    let statistics = read(group.directory.join("cpu.stat"))?;
    if group.is_version_2 {
        Some(1000 * number_field(&statistics, "throttled_usec")?)
    } else {
        number_field(&statistics, "throttled_time")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probe::kernel_files::tree;

    #[test]
    fn a_quota_on_a_parent_group_counts_in_both_versions() {
        let version_2 = [
            ("proc/self/cgroup", "0::/job/step\n"),
            ("sys/fs/cgroup/job/step/cpu.max", "max 100000\n"),
            ("sys/fs/cgroup/job/cpu.max", "50000 100000\n"),
            ("sys/fs/cgroup/job/cpu.stat", "nr_throttled 2\nthrottled_usec 7\n"),
        ];
        let version_1 = [
            ("proc/self/cgroup", "3:cpu,cpuacct:/job\n"),
            ("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"),
            ("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "50000\n"),
            ("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n"),
            ("sys/fs/cgroup/cpu/job/cpu.stat", "throttled_time 7000\n"),
        ];
        for root in [tree(&version_2), tree(&version_1)] {
            let limits = Limits::find(root.path(), BTreeSet::new());
            assert_eq!((limits.quota(), limits.withheld().throttled_ns), (Some(0.5), 7000));
        }
    }

    #[test]
    fn steal_is_that_of_the_allowed_cpus() {
        let lines = "cpu  1 1 1 1 1 1 1 12 0\ncpu0 1 1 1 1 1 1 1 9 0\ncpu1 1 1 1 1 1 1 1 3 0\n";
        let root = tree(&[("proc/stat", lines)]);
        assert_eq!(Limits::find(root.path(), [1].into()).withheld().stolen_ns, [3 * TICK_NS]);
    }
}
