//! What the two sides show before their figures are judged.

use super::launches::Launches;
use super::table::Verdict;
use record::units::some_of;
use record::{Environment, Record};
use serde::Serialize;

/// A record, and what messages call it.
pub type File<'a> = (&'a str, &'a Record);

#[derive(Serialize)]
#[serde(transparent)]
pub struct Note {
    pub words: String,
    /// The comparison's is at least this bad, whatever the figures say.
    #[serde(skip)]
    pub verdict: Option<Verdict>,
}

#[derive(Default)]
pub(super) struct Survey {
    pub threshold: f64,
    pub tables: Vec<Launches>,
    pub notes: Vec<Note>,
    /// What BASE has and NEW lacks.
    pub gaps: Vec<String>,
}

impl Survey {
    pub fn note(&mut self, words: String) {
        self.notes.push(Note { words, verdict: None });
    }

    pub fn object(&mut self, verdict: Verdict, words: String) {
        self.notes.push(Note { words, verdict: Some(verdict) });
    }
}

pub fn launch_name(source: &str, job: &Environment) -> String {
    match &job.hosts()[..] {
        [] => source.into(),
        hosts => format!("{source} (on {})", some_of(hosts)),
    }
}
