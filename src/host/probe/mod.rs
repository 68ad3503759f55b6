//! Facts about this machine and this launch, from the environment, /proc and /sys.

mod cgroup;
pub mod cpu_time;
pub mod cpus;
pub mod free_memory;
pub mod identity;
pub mod interfaces;
mod kernel_files;
pub mod launcher;
pub mod network;
pub mod pages;
pub mod path_end;
mod pci;
pub mod pcie_tree;
pub mod ports;
pub mod terminal;
pub mod variables;

use std::path::Path;

pub fn host_name() -> String {
    identity::name_in(Path::new("/")).unwrap_or_else(|| "this host".into())
}
