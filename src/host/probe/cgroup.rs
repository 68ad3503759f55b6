//! The control groups that limit this process.

use super::kernel_files::read;
use procfs_core::{FromRead, ProcessCGroups};
use std::path::{Path, PathBuf};

pub struct Cgroup {
    /// Without the leading slash.
    pub name: PathBuf,
    pub directory: PathBuf,
    pub is_version_2: bool,
}

/// This process's group for a controller, and every group above it.
pub fn groups(root: &Path, controller: &str) -> Vec<Cgroup> {
    let memberships = read(root.join("proc/self/cgroup"))
        .and_then(|text| ProcessCGroups::from_read(text.as_bytes()).ok());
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
