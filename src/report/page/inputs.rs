//! The results of a report, with the names that the page gives them.

use document::{Block, Document, Tone};
use itertools::Itertools;
use jiff::Timestamp;
use record::{DatedBy, Environment, Finding, Hardware, Record, Saved, Verdict};
use std::collections::HashSet;
use std::path::Path;

/// As many as there are colours. More are nights or jobs, and not things to tell apart.
const MOST_DIRECTORIES: usize = 8;
/// Those of the newest scans. A map takes a megabyte or more.
const MOST_MAPS: usize = 8;

pub struct Inputs<'a> {
    pub(super) jobs: Vec<Job<'a>>,
    /// In the order given. There are none unless they set the files apart.
    pub(super) directories: Vec<String>,
}

pub(super) struct Job<'a> {
    pub name: String,
    pub directory: Option<usize>,
    pub time: Option<Timestamp>,
    pub documents: Vec<Document<'a>>,
    pub record: &'a Record,
}

/// A file holds one launch, unless it joins several.
pub(super) struct Launch<'a> {
    pub name: &'a str,
    pub directory: Option<usize>,
    pub environment: &'a Environment,
}

impl<'a> Inputs<'a> {
    /// `joined` is their diagnosis.
    pub fn new(results: &'a [Saved], joined: Option<&'a Record>) -> Self {
        let mut paths = results.iter().map(directory).unique().collect_vec();
        if !(2..=MOST_DIRECTORIES).contains(&paths.len()) {
            paths.clear();
        }
        let scans = results.iter().positions(|saved| saved.record.scan.is_some());
        let mapped: HashSet<_> =
            scans.k_largest_by_key(MOST_MAPS, |&index| (results[index].time(), index)).collect();
        let job = |(index, saved): (usize, &'a Saved)| Job {
            name: saved.path.display().to_string(),
            directory: paths.iter().position(|&path| path == directory(saved)),
            // A file's own time is often that of its copying.
            time: saved
                .dating_of(&saved.record.environment)
                .filter(|own| own.by != DatedBy::FileTime)
                .map(|own| own.time),
            documents: documents(&saved.record, mapped.contains(&index)),
            record: &saved.record,
        };
        let name = |path: &&Path| match path.as_os_str().is_empty() {
            true => "./".into(),
            false => format!("{}/", path.display()),
        };
        let mut jobs = results.iter().enumerate().map(job).collect_vec();
        if let Some(record) = joined {
            // A small scan can pass a host that the others show to be bad.
            if record.verdict == Some(Verdict::Fail) {
                let scans = jobs.iter_mut().filter(|job| job.record.scan.is_some());
                scans.for_each(|job| job.documents.retain(|own| own.tone() != Tone::Good));
            }
            let (name, documents) = ("all results together".into(), documents(record, true));
            jobs.insert(0, Job { name, directory: None, time: None, documents, record });
        }
        Self { jobs, directories: paths.iter().map(name).collect() }
    }

    /// Each with the name of its result.
    pub(super) fn findings(&self) -> impl Iterator<Item = (&Finding, &str)> {
        self.jobs.iter().flat_map(|job| job.record.findings.iter().map(|own| (own, &*job.name)))
    }

    pub(super) fn environments(&self) -> impl Iterator<Item = Launch<'_>> {
        self.jobs.iter().flat_map(|job| {
            let joined = job.record.runs.iter().filter_map(|run| {
                Some((file_name(run.source.as_deref()?), run.environment.as_deref()?))
            });
            let all = [(&*job.name, &job.record.environment)].into_iter().chain(joined);
            all.map(|(name, environment)| Launch { name, directory: job.directory, environment })
        })
    }

    pub(super) fn hardware(&self) -> impl Iterator<Item = &Hardware> {
        let nodes = self.jobs.iter().filter_map(|job| Some(&job.record.node.as_ref()?.hardware));
        self.environments().flat_map(|own| &own.environment.hardware).chain(nodes)
    }

    pub(super) fn documents(&self) -> impl Iterator<Item = (&Job<'a>, &Document<'a>)> {
        self.jobs.iter().flat_map(|job| job.documents.iter().map(move |own| (job, own)))
    }
}

/// An absolute path tells another reader nothing, and may tell who wrote the page.
pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').find(|own| !own.is_empty()).filter(|_| path.starts_with('/')).unwrap_or(path)
}

fn directory(saved: &Saved) -> &Path {
    saved.path.parent().unwrap_or(Path::new(""))
}

/// Drops the directories that all paths begin with, also where a result speaks of its file.
pub fn shorten_paths(results: &mut [Saved]) {
    let is_shared = |top: &&Path| results.iter().all(|own| directory(own).starts_with(top));
    let top = results.first().and_then(|first| directory(first).ancestors().find(is_shared));
    let top = top.map(Path::to_owned).unwrap_or_default();
    for Saved { path, record, .. } in results {
        let short = path.strip_prefix(&top).unwrap_or(path).to_owned();
        let messages = record.findings.iter_mut().map(|own| &mut own.message);
        let sources = record.runs.iter_mut().filter_map(|run| run.source.as_mut());
        for text in messages.chain(sources) {
            *text = text.replace(&*path.to_string_lossy(), &short.to_string_lossy());
        }
        *path = short;
    }
}

fn documents(record: &Record, has_map: bool) -> Vec<Document<'_>> {
    let mut all = crate::views::documents(record);
    for block in all.iter_mut().flat_map(|own| &mut own.blocks) {
        match block {
            // The report lists those of all its results together.
            Block::Findings(_) => *block = Block::Gap,
            Block::Map(_) if !has_map => {
                *block =
                    "Only the newest scans have a map. For this one's, make a report of it alone."
                        .to_owned()
                        .into()
            }
            _ => {}
        }
    }
    all
}
