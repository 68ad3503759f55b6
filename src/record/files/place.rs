//! Where a path really leads, and whether two lead to the same file.

use crate::failure::{Failure, Result, cause};
use itertools::Itertools;
use std::fs::{self, File};
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The kernel's limit.
const MOST_LINKS: usize = 40;
const STANDARD_STREAMS: [&str; 2] = ["/dev/stdout", "/dev/stderr"];

pub enum Place {
    /// One of this process, as `/dev/stdout` or `/dev/fd/3` is, whatever it was redirected to.
    Descriptor(RawFd),
    /// A device, a pipe, or a descriptor of another process.
    Stream(PathBuf),
    /// At the end of all symbolic links. It need not exist.
    File(PathBuf),
}

impl Place {
    pub fn of(path: &Path) -> io::Result<Self> {
        let mut path = std::path::absolute(path)?;
        for _ in 0..MOST_LINKS {
            let names = path.parent().zip(path.file_name());
            let (directory, name) = names.ok_or(io::ErrorKind::IsADirectory)?;
            let directory = directory.canonicalize()?;
            let entry = directory.join(name);
            if directory.starts_with("/proc") && directory.ends_with("fd") {
                entry.symlink_metadata()?;
                let is_own = directory.starts_with(fs::canonicalize("/proc/self")?);
                let number = name.to_string_lossy().parse().ok().filter(|_| is_own);
                return Ok(number.map_or(Self::Stream(entry), Self::Descriptor));
            }
            match entry.symlink_metadata() {
                Ok(found) if found.is_symlink() => path = directory.join(entry.read_link()?),
                Ok(found) if !found.is_file() && !found.is_dir() => return Ok(Self::Stream(entry)),
                _ => return Ok(Self::File(entry)),
            }
        }
        Err(io::Error::from_raw_os_error(libc::ELOOP))
    }

    pub fn is_stream(&self) -> bool {
        !matches!(self, Self::File(_))
    }

    pub fn open_to_append(&self) -> io::Result<File> {
        match self {
            Self::Descriptor(number) => duplicate(*number),
            Self::Stream(path) | Self::File(path) => File::options().append(true).open(path),
        }
    }
}

/// Opened anew by its name, it would have an offset of its own, and the two would write over each other.
#[allow(unsafe_code)]
fn duplicate(number: RawFd) -> io::Result<File> {
    // SAFETY: /proc listed the descriptor, and nothing here closes one that it has inherited.
    Ok(unsafe { BorrowedFd::borrow_raw(number) }.try_clone_to_owned()?.into())
}

#[derive(PartialEq)]
enum Identity {
    Inode(u64, u64),
    YetToBeMade(PathBuf),
}

/// None for a device or a pipe, which holds nothing that could be lost.
fn identity(path: &Path) -> Option<Identity> {
    match (path.metadata(), Place::of(path)) {
        (Ok(found), _) => found.is_file().then(|| Identity::Inode(found.dev(), found.ino())),
        (_, Ok(Place::File(path))) => Some(Identity::YetToBeMade(path)),
        _ => None,
    }
}

/// Refuses an output that is also an input or another output. Only streams may share a file.
pub fn check_apart<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let mut written = Vec::new();
    for path in outputs {
        let place = Place::of(path).map_err(|error| unwritable(path, &error))?;
        written.extend(identity(path).map(|own| (path.as_path(), own, place.is_stream())));
    }
    for input in inputs {
        let read = identity(if input == Path::new("-") { Path::new("/dev/stdin") } else { input });
        if let Some((output, ..)) = written.iter().find(|own| Some(&own.1) == read.as_ref()) {
            let (output, input) = (output.display(), input.display());
            fail!("the output {output} is also the input {input}; write to another file");
        }
    }
    let standard = STANDARD_STREAMS.map(Path::new).into_iter();
    written.extend(standard.filter_map(|path| Some((path, identity(path)?, true))));
    match written.iter().tuple_combinations().find(|(a, b)| a.1 == b.1 && !(a.2 && b.2)) {
        Some((a, b)) => fail!(
            "the outputs {} and {} are the same file; give each a file of its own",
            a.0.display(),
            b.0.display()
        ),
        None => Ok(()),
    }
}

pub fn unwritable(path: &Path, error: &io::Error) -> Failure {
    failure!(
        "cannot write {}: {}; name a file in a directory that you can write to",
        path.display(),
        cause(error)
    )
}
