//! The cases that passed, by family.

use document::verdicts::doubtful;
use document::{Document, Table};
use record::units::figure;
use record::{FamilyTally, Record, Verdict, Verification, keyword};

pub const TALLY_COLUMNS: [&str; 6] =
    ["family", "cases", "operations", "min_us", "mean_us", "max_us"];

pub fn document<'a>(record: &'a Record, outcome: &Verification) -> Document<'a> {
    Document::of_job("Verify", record)
        .with(Table::new(TALLY_COLUMNS.map(String::from).into(), tallies(outcome), 1..6))
        .judged(record, verdict(record, outcome))
}

fn verdict(record: &Record, outcome: &Verification) -> String {
    let (cases, seed) =
        (outcome.families.iter().map(|tally| tally.cases).sum::<u64>(), outcome.seed);
    match outcome.failure {
        Some(_) => format!(
            "FAIL after {cases} good cases (seed {seed}); replay the case that failed, and report it with the MPI's version"
        ),
        None if record.verdict == Some(Verdict::Doubtful) => {
            format!("{}. All {cases} cases passed (seed {seed})", doubtful(record))
        }
        None => format!("all {cases} cases passed (seed {seed})"),
    }
}

pub fn tallies(outcome: &Verification) -> Vec<Vec<String>> {
    let line = |tally: &FamilyTally| {
        cells![
            keyword(tally.family),
            tally.cases,
            tally.operations,
            figure(tally.min_us),
            figure(tally.mean_us),
            figure(tally.max_us)
        ]
    };
    outcome.families.iter().map(line).collect()
}
