//! Reading results: our JSON, our tables, and the logs of OSU and other tools as people keep them.

mod columns;
mod complaints;
pub mod file_dates;
mod heading;
pub mod index_file;
mod joining;
mod json;
mod last_words;
mod line;
mod log;
mod node_state;
mod other_tools;
#[cfg(test)]
mod tests;
pub mod topology;
mod tunables;

pub use node_state::node_state;
pub use tunables::tunables;

pub use joining::Joined;

use crate::failure::{Failure, Result, cause};
use crate::results::{Code, Record, Saved, Scan};
use crate::units::{MIB, amount};
use flate2::bufread::MultiGzDecoder;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

const LARGEST_FILE: u64 = 512 * MIB;
const STDIN: &str = "-";
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// Reports and metrics are kept beside the results that they come from.
const OUTPUTS: [&str; 5] = [".html", ".svg", ".png", ".prom", ".series.csv"];

#[derive(Clone, Copy, Default)]
pub struct Reading {
    /// Also the directories below a directory.
    pub whole_tree: bool,
    /// See `Run::pack`.
    pub packed: bool,
}

/// What a path turns out to hold.
pub enum Found {
    Result(Box<Saved>),
    /// In a directory, with the reason.
    PassedOver(PathBuf, String),
}

/// A file, `-` for stdin, or every result in a directory.
pub fn each(path: &Path, how: Reading, take: &mut dyn FnMut(Found) -> Result<()>) -> Result<()> {
    let (is_directory, mut count) = (path != Path::new(STDIN) && path.is_dir(), 0);
    let files = if is_directory { files_in(path, how.whole_tree)? } else { vec![path.to_owned()] };
    for file in files {
        let records = match obstacle(&file).filter(|_| is_directory) {
            Some(reason) => Err(reason),
            None => Ok(match records_in(&file, how.packed) {
                Err(failure) if is_directory && how.whole_tree => vec![failed_job(&failure)],
                records => records?,
            }),
        };
        match records {
            Ok(records) if !records.is_empty() => {
                let dating = file_dates::of(&file).filter(|_| file != Path::new(STDIN));
                count += 1;
                for record in records {
                    take(Found::Result(Box::new(Saved { path: file.clone(), dating, record })))?;
                }
            }
            Ok(_) if is_directory => take(Found::PassedOver(file, "holds no result".into()))?,
            Ok(_) => {}
            Err(reason) => take(Found::PassedOver(file, reason))?,
        }
    }
    if count == 0 {
        let below = is_directory && !how.whole_tree && !files_in(path, true)?.is_empty();
        fail!(
            "{} holds no point-to-point or one-sided table; give linkgauge's JSON or tables (not its \
             CSV), or a log of OSU, IMB, perftest or nccl-tests with its headings{}",
            path.display(),
            if below { ", and name the directory that they are directly in" } else { "" }
        );
    }
    Ok(())
}

/// In a tree of years, one damaged file must not stop every later reading.
fn failed_job(failure: &Failure) -> Record {
    let findings = vec![Code::DamagedLog.warning(failure.message.clone())];
    Record { incomplete: true, findings, ..Record::new(Default::default()) }
}

/// Why a file that nobody has named is not even opened.
fn obstacle(path: &Path) -> Option<String> {
    match path.metadata() {
        Ok(file) if !file.is_file() => Some("is no plain file".into()),
        Ok(file) if file.len() > LARGEST_FILE && large_record(path).is_none() => {
            Some(format!("is larger than the limit of {}", amount(LARGEST_FILE)))
        }
        Ok(_) => None,
        Err(_) => Some("is a link that leads nowhere".into()),
    }
}

fn records_in(path: &Path, packed: bool) -> Result<Vec<Record>> {
    let name = path.display().to_string();
    match large_record(path) {
        Some(reader) => Ok(vec![json::streamed(&name, reader)?]),
        None => parse(&name, &text_of(path, LARGEST_FILE)?, packed),
    }
}

pub fn scan(path: &Path) -> Result<Scan> {
    let mut scans = Vec::new();
    each(path, Reading::default(), &mut |found| {
        if let Found::Result(saved) = found {
            scans.extend(saved.record.scan);
        }
        Ok(())
    })?;
    match <[Scan; 1]>::try_from(scans) {
        Ok([scan]) => Ok(scan),
        _ => fail!(
            "{} does not hold one scan; give the file that scan's --output saved",
            path.display()
        ),
    }
}

fn files_in(directory: &Path, whole_tree: bool) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(directory).min_depth(1).sort_by_file_name();
    let walk = if whole_tree { walk.follow_links(true) } else { walk.max_depth(1) };
    let mut files = Vec::new();
    for entry in
        walk.into_iter().filter_entry(|own| !own.file_name().to_string_lossy().starts_with('.'))
    {
        let path = match entry {
            Ok(entry) => entry.into_path(),
            Err(error) => match error.path().unwrap_or(directory).to_owned() {
                link if link.is_symlink() => link,
                path => return Err(unreadable(&path, &error.into())),
            },
        };
        if !path.is_dir() && !OUTPUTS.iter().any(|ending| path.to_string_lossy().ends_with(ending))
        {
            files.push(path);
        }
    }
    files.retain(|path| !crate::files::is_set_aside(path));
    // A link such as `latest` leads to results that the tree has already.
    let mut seen = std::collections::HashSet::new();
    files.retain(|path| {
        !whole_tree || path.canonicalize().ok().is_none_or(|real| seen.insert(real))
    });
    Ok(files)
}

/// A scan's file grows with the square of its hosts, so one that we saved may have any size.
fn large_record(path: &Path) -> Option<BufReader<File>> {
    path.metadata().ok().filter(|file| file.len() > LARGEST_FILE)?;
    let mut reader = BufReader::new(File::open(path).ok()?);
    reader.fill_buf().ok()?.starts_with(br#"{"schema":"#).then_some(reader)
}

/// A file of up to `limit` bytes as text.
fn text_of(path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    let stated = path.metadata().map_or(0, |file| file.len());
    if stated <= limit {
        opened(path)
            .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
            .map_err(|error| unreadable(path, &error))?;
    }
    if stated.max(bytes.len() as u64) > limit {
        fail!("{} is larger than the limit of {}; split it", path.display(), amount(limit));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn opened(path: &Path) -> io::Result<Box<dyn Read>> {
    let mut reader: Box<dyn BufRead> = match path == Path::new(STDIN) {
        true => Box::new(io::stdin().lock()),
        false => Box::new(BufReader::new(File::open(path)?)),
    };
    let is_gzip = reader.fill_buf()?.starts_with(&GZIP_MAGIC);
    Ok(if is_gzip { Box::new(MultiGzDecoder::new(reader)) } else { Box::new(reader) })
}

fn unreadable(path: &Path, error: &io::Error) -> Failure {
    match error.raw_os_error() {
        Some(_) => failure!("cannot read {}: {}; check the path", path.display(), cause(error)),
        None => failure!("cannot unpack {}: {error}; get a whole copy of it", path.display()),
    }
}

/// The records in a text, which may be none. `name` is for messages.
fn parse(name: &str, text: &str, packed: bool) -> Result<Vec<Record>> {
    let mut records = json::records(name, text)?;
    records.extend(log::read(name, &json::with_strings_unfolded(text), packed)?);
    if packed {
        records.iter_mut().flat_map(|record| &mut record.runs).for_each(|run| run.pack());
    }
    Ok(records)
}
