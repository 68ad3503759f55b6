//! Writing to stdout, and replacing files without ever leaving half of one.

use crate::failure::{Failure, Result, cause};
use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, BufWriter, StdoutLock, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

pub fn print(text: &str) -> Result<()> {
    print_with(|stdout| stdout.write_all(text.as_bytes()))
}

pub fn print_with(write: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) -> Result<()> {
    let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            fail!("cannot write to standard output: {error}; send it somewhere with room")
        }
        _ => Ok(()),
    }
}

/// A destination that was writable when it was checked. Checking leaves an older file as it is.
pub struct OutputFile {
    path: PathBuf,
}

impl OutputFile {
    pub fn check(path: &Path) -> Result<Self> {
        // Write through a symbolic link rather than over it.
        let file = Self { path: path.canonicalize().unwrap_or_else(|_| path.to_owned()) };
        file.probe().map_err(|error| file.refusal(&error))?;
        Ok(file)
    }

    /// For a file that may be running, and so cannot be opened for writing, only replaced.
    pub fn unchecked(path: PathBuf) -> Self {
        Self { path }
    }

    /// A device or pipe, which can be written once but not replaced.
    pub fn is_stream(&self) -> bool {
        self.path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    pub fn replace(&self, contents: &[u8]) -> Result<()> {
        self.write(contents).map_err(|error| self.refusal(&error))
    }

    fn probe(&self) -> io::Result<()> {
        if self.is_stream() {
            return Ok(());
        }
        if self.path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        match OpenOptions::new().append(true).open(&self.path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => self.draft()?.write_all(b"\n"),
        }
    }

    fn write(&self, contents: &[u8]) -> io::Result<()> {
        if self.is_stream() {
            return fs::write(&self.path, contents);
        }
        let mut draft = self.draft()?;
        draft.write_all(contents)?;
        draft.persist(&self.path)?;
        Ok(())
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        let directory = self.path.parent().unwrap_or(Path::new("."));
        let permissions =
            self.path.metadata().map_or(Permissions::from_mode(0o666), |old| old.permissions());
        tempfile::Builder::new()
            .prefix(".linkgauge")
            .permissions(permissions)
            .tempfile_in(directory)
    }

    fn refusal(&self, error: &io::Error) -> Failure {
        unwritable(&self.path, error)
    }
}

/// Lines that go to the system as they come, after whatever the file has.
pub struct AppendedFile {
    path: PathBuf,
    file: fs::File,
}

impl AppendedFile {
    /// A new file gets the `header`.
    pub fn open(path: &Path, header: &str) -> Result<Self> {
        let file = OpenOptions::new().create(true).append(true).open(path);
        let mut opened =
            Self { path: path.into(), file: file.map_err(|error| unwritable(path, &error))? };
        if path.metadata().is_ok_and(|file| file.len() == 0) {
            opened.add(header)?;
        }
        Ok(opened)
    }

    pub fn add(&mut self, lines: &str) -> Result<()> {
        self.file.write_all(lines.as_bytes()).map_err(|error| unwritable(&self.path, &error))
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Failure {
    failure!(
        "cannot write {}: {}; name a file in a directory that you can write to",
        path.display(),
        cause(error)
    )
}
