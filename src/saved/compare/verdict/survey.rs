//! What the two sides show before their figures are judged.

use super::change::Verdict;
use super::table::Pairing;
use record::units::some_of;
use record::{Environment, Record};

/// A record, and what messages call it.
pub type File<'a> = (&'a str, &'a Record);

#[derive(Default)]
pub(super) struct Survey {
    pub threshold: f64,
    pub pairings: Vec<Pairing>,
    pub notes: Vec<String>,
    /// What BASE has and NEW lacks.
    pub gaps: Vec<String>,
    pub objections: Vec<(Verdict, String)>,
}

impl Survey {
    /// The verdict is at least this bad, whatever the figures say.
    pub fn object(&mut self, verdict: Verdict, note: String) {
        self.notes.push(note.clone());
        self.objections.push((verdict, note));
    }
}

pub fn launch_name(source: &str, job: &Environment) -> String {
    match &job.hosts()[..] {
        [] => source.into(),
        hosts => format!("{source} (on {})", some_of(hosts)),
    }
}
