//! Reading the small files of /proc and /sys.

use std::path::Path;

/// A small kernel file, trimmed. A missing file is a missing fact, never an error.
pub fn read(path: impl AsRef<Path>) -> Option<String> {
    Some(std::fs::read_to_string(path).ok()?.trim().to_owned())
}

pub fn read_text(path: impl AsRef<Path>) -> Option<String> {
    read(path).filter(|text| !text.is_empty())
}

pub fn read_number(path: impl AsRef<Path>) -> Option<u64> {
    read(path)?.parse().ok()
}

/// The last part of a symbolic link's target.
pub fn link_name(path: impl AsRef<Path>) -> Option<String> {
    Some(std::fs::read_link(path).ok()?.file_name()?.to_string_lossy().into())
}

/// The rest of the line that starts with `key`, in a file such as /proc/meminfo.
///
/// `procfs_core` rejects all of meminfo, status or limits over one absent line, and sandboxed
/// kernels such as gVisor leave out several.
pub fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().find_map(|line| {
        let rest = line.strip_prefix(key)?;
        rest.starts_with([':', ' ', '\t']).then(|| rest.trim_start_matches([':', ' ', '\t']))
    })
}

pub fn number_field(text: &str, key: &str) -> Option<u64> {
    field(text, key)?.split_whitespace().next()?.parse().ok()
}

/// The names in a directory, sorted.
pub fn entries(directory: impl AsRef<Path>) -> Vec<String> {
    let found = std::fs::read_dir(directory).into_iter().flatten().flatten();
    let mut names: Vec<_> = found.map(|entry| entry.file_name().to_string_lossy().into()).collect();
    names.sort();
    names
}

#[cfg(test)]
pub fn tree(files: &[(&str, &str)]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (path, contents) in files {
        let path = root.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }
    root
}
