//! Reading results: our JSON, our tables, and the logs of OSU and other tools as people keep them.

mod columns;
mod empty_logs;
pub(crate) mod file_dates;
mod heading;
mod joining;
pub mod json;
mod last_words;
mod line;
mod log;
mod other_tools;
mod pair_names;
mod progress;
#[cfg(test)]
mod tests;

pub use joining::Joined;

use itertools::Itertools;
use pair_names::Section;
use record::failure::{Failure, Result};
use record::files::text::{self, STDIN, text_of, unreadable};
use record::units::{MIB, amount};
use record::{Code, Record, Saved, Scan};
use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

const LARGEST_FILE: u64 = 512 * MIB;
/// How the archives that we cannot open begin, as text.
const ARCHIVES: [(&str, &str); 4] = [
    ("\u{fffd}7zXZ", "xz"),
    ("PK\x03\x04", "zip"),
    ("BZh", "bzip2"),
    ("(\u{fffd}/\u{fffd}", "zstd"),
];
/// Reports and metrics are kept beside the results that they come from.
const OUTPUTS: [&str; 5] = [".html", ".svg", ".png", ".prom", ".series.csv"];

#[derive(Clone, Copy, Default)]
pub struct Reading {
    /// Also the directories below a directory.
    pub whole_tree: bool,
    /// See `Run::pack`.
    pub packed: bool,
    /// A log gives a record for each pair of hosts that it names.
    pub by_pair: bool,
}

/// A file of a directory that holds no result, with the reason.
type PassedOver = (PathBuf, String);

enum Contents {
    Records(Vec<Record>),
    /// Nothing, or only this complaint.
    Empty(Option<String>),
    /// What the file is instead.
    Other(String),
    Packed(&'static str),
}

const WHAT_WE_READ: &str = "give linkgauge's JSON or tables (not its CSV), or a log of OSU, IMB, \
                            perftest or nccl-tests with its headings";
const NO_TABLE: &str = "holds no point-to-point or one-sided table";

/// A file, `-` for stdin, or every result in a directory.
pub(crate) fn each(
    path: &Path,
    how: Reading,
    take: &mut dyn FnMut(Saved) -> Result<()>,
) -> Result<Vec<PassedOver>> {
    if path != Path::new(STDIN) && path.is_dir() {
        return each_in(path, how, take);
    }
    let name = path.display();
    match contents(path, how)? {
        Contents::Records(records) => hand_over(path, how, records, take).map(|()| Vec::new()),
        Contents::Empty(complaint) if how.by_pair && !pair_names::in_path(path).is_empty() => {
            let (logs, _) = empty_logs::pick(vec![(path.into(), complaint)], &[]);
            let jobs = logs.into_iter().map(|own| failed_job(&name, own.1)).collect();
            hand_over(path, how, jobs, take).map(|()| Vec::new())
        }
        Contents::Empty(None) => fail!("{name} is empty; see why its job wrote nothing"),
        Contents::Empty(_) | Contents::Other(_) => fail!("{name} {NO_TABLE}; {WHAT_WE_READ}"),
        Contents::Packed(form) => fail!("{name} is packed with {form}; unpack it, or use gzip"),
    }
}

fn each_in(
    directory: &Path,
    how: Reading,
    take: &mut dyn FnMut(Saved) -> Result<()>,
) -> Result<Vec<PassedOver>> {
    let (mut results, mut empty, mut damaged) = (Vec::new(), Vec::new(), Vec::new());
    let (mut passed_over, mut advice) = (Vec::new(), WHAT_WE_READ.to_owned());
    for file in files_in(directory, how.whole_tree)? {
        if file.is_dir() {
            advice = format!("{WHAT_WE_READ}, and name the directory that they are directly in");
        }
        match obstacle(&file).map_or_else(|| contents(&file, how), |own| Ok(Contents::Other(own))) {
            Ok(Contents::Records(records)) => {
                hand_over(&file, how, records, take)?;
                results.push(file);
            }
            Ok(Contents::Empty(complaint)) => empty.push((file, complaint)),
            Ok(Contents::Other(reason)) => passed_over.push((file, reason)),
            Ok(Contents::Packed(form)) => {
                advice = format!("unpack {}, which is packed with {form}", file.display());
                passed_over.push((file, format!("is packed with {form}")))
            }
            Err(failure) => damaged.push((file, failure)),
        }
    }
    let (logs, others) = empty_logs::pick(empty, &results);
    if results.is_empty() && logs.is_empty() {
        let nothing = failure!("{} {NO_TABLE}; {advice}", directory.display());
        return Err(damaged.into_iter().next().map_or(nothing, |own| own.1));
    }
    // Among many files, one that is damaged must not keep the others from being read.
    for (file, failure) in damaged {
        hand_over(&file, how, vec![unread_job(&failure)], take)?;
    }
    for (file, complaint) in logs {
        hand_over(&file, how, vec![failed_job(&file.display(), complaint)], take)?;
    }
    passed_over.extend(
        others.into_iter().map(|(file, own)| (file, own.map_or("is empty", |_| NO_TABLE).into())),
    );
    Ok(passed_over)
}

fn hand_over(
    file: &Path,
    how: Reading,
    mut records: Vec<Record>,
    take: &mut dyn FnMut(Saved) -> Result<()>,
) -> Result<()> {
    // A log without a table has only its name to go by.
    for record in
        records.iter_mut().filter(|own| how.by_pair && own.incomplete && own.runs.is_empty())
    {
        pair_names::sections("", file)[0].place(record, file);
    }
    let dating = file_dates::of(file).filter(|_| file != Path::new(STDIN));
    records.into_iter().try_for_each(|record| take(Saved { path: file.into(), dating, record }))
}

/// Of a log without a table.
fn failed_job(name: &dyn std::fmt::Display, complaint: Option<String>) -> Record {
    let failure = match complaint {
        Some(words) => failure!(
            Crashed,
            "{name} has no table, and says \"{words}\"; see there why the job died"
        ),
        None => failure!(Unfinished, "{name} is empty; see why its job wrote nothing"),
    };
    Record { failure: Some((&failure).into()), ..unread_job(&failure) }
}

fn unread_job(failure: &Failure) -> Record {
    let findings = vec![Code::DamagedLog.warning(failure.message.clone())];
    Record { incomplete: true, findings, ..Record::new(Default::default()) }
}

/// Why a file that nobody has named is not even opened.
fn obstacle(path: &Path) -> Option<String> {
    match path.metadata() {
        Ok(file) if file.is_dir() => Some("is a directory, which only history looks into".into()),
        Ok(file) if !file.is_file() => Some("is no plain file".into()),
        Ok(file) if file.len() > LARGEST_FILE && large_record(path).is_none() => {
            Some(format!("is larger than the limit of {}", amount(LARGEST_FILE)))
        }
        Ok(_) => None,
        Err(_) => Some("is a link that leads nowhere".into()),
    }
}

fn contents(path: &Path, how: Reading) -> Result<Contents> {
    let name = path.display().to_string();
    if let Some(reader) = large_record(path) {
        return Ok(Contents::Records(vec![json::streamed(&name, reader)?]));
    }
    let text = text_of(path, LARGEST_FILE)?;
    if let Some((_, form)) = ARCHIVES.iter().find(|(start, _)| text.starts_with(start)) {
        return Ok(Contents::Packed(form));
    }
    Ok(match parse(&name, &text, how)? {
        records if !records.is_empty() => Contents::Records(records),
        _ if text::trimmed(&text).is_empty() => Contents::Empty(None),
        _ => match last_words::complaint(&text) {
            None => Contents::Other("holds no result".into()),
            complaint => Contents::Empty(complaint),
        },
    })
}

pub fn scan(path: &Path) -> Result<Scan> {
    let mut scans = Vec::new();
    each(path, Reading::default(), &mut |saved| {
        scans.extend(saved.record.scan);
        Ok(())
    })?;
    scans.into_iter().exactly_one().map_err(|_| {
        failure!(
            "{} does not hold one scan; give the file that scan's --output saved",
            path.display()
        )
    })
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
        let is_output = OUTPUTS.iter().any(|ending| path.to_string_lossy().ends_with(ending));
        if !(is_output || whole_tree && path.is_dir()) {
            files.push(path);
        }
    }
    files.retain(|path| !record::files::is_set_aside(path));
    // A link such as `latest` leads to results that are there already, under a name with their date.
    let identity = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
    let mut seen = HashSet::new();
    let own_first = files.into_iter().sorted_by_key(|path| path.is_symlink());
    Ok(own_first.filter(|path| seen.insert(identity(path))).sorted().collect())
}

/// A scan's file grows with the square of its hosts, so one that we saved may have any size.
fn large_record(path: &Path) -> Option<BufReader<File>> {
    path.metadata().ok().filter(|file| file.len() > LARGEST_FILE)?;
    let mut reader = BufReader::new(File::open(path).ok()?);
    reader.fill_buf().ok()?.starts_with(br#"{"schema":"#).then_some(reader)
}

/// The records in a text, which may be none. `name` is for messages.
fn parse(name: &str, text: &str, how: Reading) -> Result<Vec<Record>> {
    let (mut records, rest) = json::split(name, text)?;
    let unfolded = json::with_strings_unfolded(&rest);
    let (quoted, rest) = json::split(name, &unfolded)?;
    records.extend(quoted);
    let path = Path::new(name);
    for section in
        if how.by_pair { pair_names::sections(&rest, path) } else { vec![Section::whole(&rest)] }
    {
        let mut record = log::read(name, section.text, section.lines_before, how.packed)?;
        // With only its path to go by, the whole file tells whether its job failed.
        if record.is_none()
            && section.hosts.len() == 2
            && section.hosts != pair_names::in_path(path)
            && records.iter().all(|own| own.environment.started.is_none())
        {
            let place = format!("{name}:{}", section.lines_before + 1);
            record = last_words::complaint(section.text).map(|own| failed_job(&place, Some(own)));
        }
        record.iter_mut().filter(|_| how.by_pair).for_each(|own| section.place(own, path));
        records.extend(record);
    }
    if how.packed {
        records.iter_mut().flat_map(|record| &mut record.runs).for_each(|run| run.pack());
    }
    Ok(records)
}
