//! Facts about this machine and this launch, from the environment, /proc and /sys.

mod cgroup;
pub mod cpu_time;
pub mod cpus;
pub mod free_memory;
pub mod identity;
pub mod launcher;
pub mod network;
pub mod pages;
mod pci;
pub mod pcie_tree;
pub mod ports;
pub mod terminal;
pub mod variables;

use std::path::Path;

pub fn host_name() -> String {
    identity::name_in(Path::new("/")).unwrap_or_else(|| "this host".into())
}

/// A small kernel file, trimmed. A missing file is a missing fact, never an error.
fn read(path: impl AsRef<Path>) -> Option<String> {
    Some(std::fs::read_to_string(path).ok()?.trim().to_owned())
}

fn read_text(path: impl AsRef<Path>) -> Option<String> {
    read(path).filter(|text| !text.is_empty())
}

fn read_number(path: impl AsRef<Path>) -> Option<u64> {
    read(path)?.parse().ok()
}

/// The last part of a symbolic link's target.
fn link_name(path: impl AsRef<Path>) -> Option<String> {
    Some(std::fs::read_link(path).ok()?.file_name()?.to_string_lossy().into())
}

/// A kernel file as `procfs_core` reads it. Only for files of which it demands no particular line.
fn parsed<T: procfs_core::FromRead>(path: impl AsRef<Path>) -> Option<T> {
    T::from_read(read(path)?.as_bytes()).ok()
}

/// The rest of the line that starts with `key`, in a file such as /proc/meminfo.
///
/// `procfs_core` rejects all of meminfo, status or limits over one absent line, and sandboxed
/// kernels such as gVisor leave out several.
fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().find_map(|line| {
        let rest = line.strip_prefix(key)?;
        rest.starts_with([':', ' ', '\t']).then(|| rest.trim_start_matches([':', ' ', '\t']))
    })
}

fn number_field(text: &str, key: &str) -> Option<u64> {
    field(text, key)?.split_whitespace().next()?.parse().ok()
}

/// The names in a directory, sorted.
fn entries(directory: impl AsRef<Path>) -> Vec<String> {
    let found = std::fs::read_dir(directory).into_iter().flatten().flatten();
    let mut names: Vec<_> = found.map(|entry| entry.file_name().to_string_lossy().into()).collect();
    names.sort();
    names
}

#[cfg(test)]
fn tree(files: &[(&str, &str)]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (path, contents) in files {
        let path = root.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }
    root
}
