//! The results of a report, with the names that the page gives them.

use document::{Block, Document, Tone};
use itertools::Itertools;
use jiff::Timestamp;
use record::{Finding, Record, Saved, Verdict};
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

impl<'a> Inputs<'a> {
    /// `joined` is their diagnosis.
    pub fn new(results: &'a [Saved], joined: Option<&'a Record>) -> Self {
        let directory = |saved: &'a Saved| saved.path.parent().unwrap_or(Path::new(""));
        let mut paths = results.iter().map(directory).unique().collect_vec();
        let is_shared = |top: &&Path| paths.iter().all(|path| path.starts_with(top));
        let top = paths
            .first()
            .and_then(|first| first.ancestors().find(is_shared))
            .unwrap_or(Path::new(""));
        let short = |path: &Path| path.strip_prefix(top).unwrap_or(path).display().to_string();
        if !(2..=MOST_DIRECTORIES).contains(&paths.len()) {
            paths.clear();
        }
        let scans = results.iter().positions(|saved| saved.record.scan.is_some());
        let mapped: HashSet<_> =
            scans.k_largest_by_key(MOST_MAPS, |&index| (results[index].time(), index)).collect();
        let job = |(index, saved): (usize, &'a Saved)| Job {
            name: short(&saved.path),
            directory: paths.iter().position(|&path| path == directory(saved)),
            time: saved.time(),
            documents: documents(&saved.record, mapped.contains(&index)),
            record: &saved.record,
        };
        let name = |path: &&Path| {
            Some(short(path)).filter(|name| !name.is_empty()).unwrap_or(".".into()) + "/"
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

    pub(super) fn documents(&self) -> impl Iterator<Item = (&Job<'a>, &Document<'a>)> {
        self.jobs.iter().flat_map(|job| job.documents.iter().map(move |own| (job, own)))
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
