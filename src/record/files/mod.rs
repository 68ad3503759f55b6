//! Writing to stdout, and replacing files without ever leaving half of one.

mod place;
pub mod text;

pub use place::check_apart;
pub use text::text_of;

use crate::failure::Result;
use place::{Place, unwritable};
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufWriter, StdoutLock, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// With a number, the ending of a file that made way for a job which has not finished.
const SET_ASIDE: &str = ".before-unfinished-";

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

/// Whether it can only be written to, and not replaced.
pub fn is_stream(path: &Path) -> bool {
    Place::of(path).is_ok_and(|place| place.is_stream())
}

pub fn is_set_aside(path: &Path) -> bool {
    path.to_string_lossy().trim_end_matches(|c: char| c.is_ascii_digit()).ends_with(SET_ASIDE)
}

fn names_aside(path: &Path) -> impl Iterator<Item = PathBuf> {
    (1..).map(move |number| {
        let mut name = path.as_os_str().to_owned();
        name.push(format!("{SET_ASIDE}{number}"));
        name.into()
    })
}

/// A destination that was writable when it was checked. Checking leaves an older file as it is.
pub struct OutputFile {
    /// As the user gave it.
    name: PathBuf,
    place: Place,
    /// Of the file that was set aside.
    older: Option<Metadata>,
}

impl OutputFile {
    pub fn check(path: &Path) -> Result<Self> {
        let place = Place::of(path).map_err(|error| unwritable(path, &error))?;
        let file = Self { name: path.into(), place, older: None };
        file.reporting(file.probe())?;
        Ok(file)
    }

    /// For a file that may be running, and so cannot be opened for writing, only replaced.
    pub fn unchecked(path: PathBuf) -> Self {
        Self { name: path.clone(), place: Place::File(path), older: None }
    }

    pub fn is_stream(&self) -> bool {
        self.place.is_stream()
    }

    pub fn exists(&self) -> bool {
        self.name.exists()
    }

    /// For a job that begins. Should it not finish, an older file is neither lost nor taken for its result.
    pub fn set_older_aside(&mut self) -> Result<()> {
        let Place::File(path) = &self.place else { return Ok(()) };
        self.older = path.metadata().ok().filter(|older| older.len() > 0);
        let free = names_aside(path).find(|name| name.symlink_metadata().is_err());
        let aside = free.filter(|_| self.older.is_some());
        self.reporting(aside.map_or(Ok(()), |aside| fs::rename(path, aside)))
    }

    /// With what is not finished. The files that were set aside stay.
    pub fn update(&self, contents: &[u8]) -> Result<()> {
        self.reporting(self.write(contents, |_| Ok(())))
    }

    /// With a finished result, which also takes the place of the files that were set aside.
    pub fn replace(&self, contents: &[u8]) -> Result<()> {
        // A file server may not tell of a full disk before it is asked to keep the data.
        self.reporting(self.write(contents, File::sync_all))?;
        if let Place::File(path) = &self.place {
            // This ends at the first name that is not there.
            let _ = names_aside(path).try_for_each(fs::remove_file);
        }
        Ok(())
    }

    fn probe(&self) -> io::Result<()> {
        match &self.place {
            Place::Descriptor(_) => self.place.open_to_append()?.write(&[]).map(drop),
            // Opening a pipe would wait for its reader, and closing it would send that away.
            Place::Stream(_) => Ok(()),
            _ if self.name.as_os_str().as_encoded_bytes().ends_with(b"/") => {
                Err(io::ErrorKind::IsADirectory.into())
            }
            Place::File(path) => match File::options().append(true).open(&self.name) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
                _ => self.draft(path)?.write_all(b"\n"),
            },
        }
    }

    fn write(&self, contents: &[u8], settle: fn(&File) -> io::Result<()>) -> io::Result<()> {
        let Place::File(path) = &self.place else {
            return self.place.open_to_append()?.write_all(contents);
        };
        let mut draft = self.draft(path)?;
        draft.write_all(contents)?;
        settle(draft.as_file())?;
        draft.persist(path)?;
        Ok(())
    }

    fn draft(&self, path: &Path) -> io::Result<NamedTempFile> {
        let older = path.metadata().ok().or(self.older.clone());
        let draft = tempfile::Builder::new()
            .prefix(".linkgauge")
            .permissions(Permissions::from_mode(if older.is_some() { 0o600 } else { 0o666 }))
            .tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
        if let Some(older) = older {
            // Only root may give a file away, and some file systems have neither owners nor modes.
            let _ = fchown(&draft, None, Some(older.gid()));
            let _ = draft.as_file().set_permissions(older.permissions());
            let _ = fchown(&draft, Some(older.uid()), None);
        }
        Ok(draft)
    }

    fn reporting(&self, outcome: io::Result<()>) -> Result<()> {
        outcome.map_err(|error| unwritable(&self.name, &error))
    }
}

/// Lines that go to the system as they come, after whatever the file has.
pub struct AppendedFile {
    path: PathBuf,
    file: File,
}

impl AppendedFile {
    /// A new file or a stream gets the `header`.
    pub fn open(path: &Path, header: &str) -> Result<Self> {
        let file = match Place::of(path) {
            Ok(Place::File(_)) => File::options().create(true).append(true).open(path),
            stream => stream.and_then(|stream| stream.open_to_append()),
        };
        let mut opened =
            Self { path: path.into(), file: file.map_err(|error| unwritable(path, &error))? };
        if is_stream(path) || path.metadata().is_ok_and(|file| file.len() == 0) {
            opened.add(header)?;
        }
        Ok(opened)
    }

    pub fn add(&mut self, lines: &str) -> Result<()> {
        self.file.write_all(lines.as_bytes()).map_err(|error| unwritable(&self.path, &error))
    }
}
