//! The control groups that limit this process.

use super::parsed;
use procfs_core::ProcessCGroups;
use std::path::{Path, PathBuf};

pub struct Cgroup {
    /// Without the leading slash.
    pub name: PathBuf,
    pub directory: PathBuf,
    pub is_version_2: bool,
}

/// This process's group for a controller, and every group above it.
pub fn groups(root: &Path, controller: &str) -> Vec<Cgroup> {
    let memberships = parsed::<ProcessCGroups>(root.join("proc/self/cgroup"));
    let mut groups = Vec::new();
    for membership in memberships.into_iter().flatten() {
        let mut mount = root.join("sys/fs/cgroup");
        // Version 2 has one hierarchy for everything, so its line names no controller.
        let is_version_2 = membership.controllers.is_empty();
        if !is_version_2 {
            if !membership.controllers.iter().any(|name| name == controller) {
                continue;
            }
            mount.push(controller);
        }
        for name in Path::new(membership.pathname.trim_start_matches('/')).ancestors() {
            groups.push(Cgroup { name: name.into(), directory: mount.join(name), is_version_2 });
        }
    }
    groups
}
