//! Whether one set of results is worse than another.

mod bands;
mod change;
mod fabrics;
mod failures;
mod launches;
mod scan_figures;
mod scans;
mod significance;
mod sizes;
mod survey;
mod table;
#[cfg(test)]
mod tests;

pub use scan_figures::host_figures;
pub use survey::{File, Note};
pub use table::{Change, Method, Table, TableRow, Verdict};

use crate::experiments::{self, Experiment};
use crate::setup::{self, Difference};
use itertools::Itertools;
use record::Environment;
use record::failure::Result;
use record::units::some_of;
use serde::Serialize;
use survey::Survey;

pub const USUAL_THRESHOLD: f64 = 0.05;

#[derive(Serialize)]
pub struct Comparison {
    pub verdict: Verdict,
    /// The smallest change that counts, as a fraction.
    pub threshold: f64,
    pub tables: Vec<Table>,
    /// What differs between the two set-ups.
    pub differences: Vec<Difference>,
    /// What was left out and why, and what is wrong beyond the tables.
    pub notes: Vec<Note>,
}

impl Comparison {
    pub fn impossible(reason: String) -> Self {
        let (verdict, tables, differences) = (Verdict::Doubtful, Vec::new(), Vec::new());
        let notes = vec![Note { words: reason, verdict: Some(verdict) }];
        Self { verdict, threshold: USUAL_THRESHOLD, tables, differences, notes }
    }

    /// Launches are pooled only if they have the same value of `label`.
    pub fn new(sides: [&[File]; 2], threshold: f64, label: Option<&str>) -> Result<Self> {
        let [base, new] = sides;
        experiments::check_label(label, jobs(base).chain(jobs(new)))?;
        let mut survey = Survey { threshold, ..Survey::default() };
        let launches = sides.map(|side| experiments::launches(side.iter().map(|file| file.1)));
        let groups = experiments::group(launches, label);
        let partner = |group| Some([group, experiments::partner(group, &groups[0], &groups[1])?]);
        let pairs = groups[0].iter().filter_map(partner).collect_vec();
        pairs.iter().for_each(|&pair| sizes::pair(pair, sides, &mut survey));
        scans::compare(sides, label, &mut survey);
        failures::compare(base, new, &mut survey);
        if survey.tables.is_empty() && survey.notes.iter().all(|own| own.verdict.is_none()) {
            return Err(refusal(&groups, survey.gaps.last()));
        }

        let alone = |side: usize| {
            let names = groups[side].iter().map(|group| &group.name);
            let pairs = &pairs;
            names.filter(move |&name| !pairs.iter().any(|pair| pair[side].name == *name))
        };
        alone(1).for_each(|name| survey.note(format!("{name} is only in NEW")));
        survey.gaps.extend(alone(0).map(|name| format!("{name} is only in BASE")));
        for gap in std::mem::take(&mut survey.gaps) {
            survey.object(Verdict::Doubtful, gap);
        }
        let (tables, notes) = (change::judge(&survey.tables), survey.notes);
        let verdicts = tables
            .iter()
            .map(|table| table.verdict)
            .chain(notes.iter().flat_map(|own| own.verdict));
        let verdict = verdicts.fold(Verdict::Unchanged, Verdict::max);
        Ok(Self { verdict, threshold, tables, differences: differences(sides, &pairs), notes })
    }
}

fn refusal(groups: &[Vec<Experiment>; 2], gap: Option<&String>) -> record::failure::Failure {
    let [base, new] = groups.each_ref().map(|side| {
        let names = side.iter().map(|group| &group.name).collect_vec();
        if names.is_empty() { "no table".into() } else { some_of(&names) }
    });
    match gap {
        Some(gap) => failure!("{gap}; measure both sides in the same way"),
        None if groups.iter().all(Vec::is_empty) => failure!(
            "neither side has a table or a scan; compare takes those and the results of verify, so use report for the others"
        ),
        None => failure!(
            "BASE has {base} and NEW has {new}, which do not compare; give results of the same benchmark"
        ),
    }
}

fn jobs<'a>(files: &[File<'a>]) -> impl Iterator<Item = &'a Environment> {
    files.iter().flat_map(|file| experiments::jobs(file.1))
}

fn differences(sides: [&[File]; 2], pairs: &[[&Experiment; 2]]) -> Vec<Difference> {
    let [base, new] = sides.map(|side| jobs(side).collect_vec());
    let of_settings =
        pairs.iter().flat_map(|pair| setup::of_settings(pair.map(|own| &*own.launches)));
    setup::of_jobs([&base, &new]).into_iter().chain(of_settings).unique().collect()
}
