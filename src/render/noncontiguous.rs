//! The tables of `linkgauge layouts` and `linkgauge verify`.

use super::text::{cells, columns, doubtful, figure};
use crate::results::{FamilyTally, LayoutWinner, Packing, Record, Verdict, Verification, keyword};
use crate::units;
use itertools::Itertools;
use strum::VariantArray;

pub const TALLY_COLUMNS: [&str; 6] =
    ["family", "cases", "operations", "min_us", "mean_us", "max_us"];

pub fn layouts_summary(record: &Record) -> String {
    let table = columns(&layouts(record), 1..6);
    format!(
        "One-way time in us, with packing and unpacking. A dash is a way that cannot run here.\n\n{table}"
    )
}

pub fn layouts(record: &Record) -> Vec<Vec<String>> {
    let line = |LayoutWinner { layout, size, winner, tied }: &LayoutWinner| {
        let time = |&packing: &Packing| {
            let run = record.runs.iter().find(|run| {
                (run.settings.layout, run.settings.packing) == (Some(*layout), Some(packing))
            });
            run.and_then(|run| run.rows.iter().find(|row| row.size == *size))
                .map_or("-".into(), |row| figure(row.value))
        };
        let winners =
            [winner].into_iter().chain(tied).map(|&packing| keyword(packing)).join(" or ");
        [
            cells![keyword(*layout), units::size(*size)],
            Packing::VARIANTS.iter().map(time).collect(),
            vec![winners],
        ]
        .concat()
    };
    let head = cells!["layout", "size", "contiguous", "datatype", "mpi-pack", "hand", "winner"];
    [head].into_iter().chain(record.layouts.iter().map(line)).collect()
}

pub fn verification_summary(record: &Record, outcome: &Verification) -> String {
    format!("{}Verdict: {}\n", columns(&tallies(outcome), 1..6), verdict(record, outcome))
}

pub fn verdict(record: &Record, outcome: &Verification) -> String {
    let (cases, seed) =
        (outcome.families.iter().map(|tally| tally.cases).sum::<u64>(), outcome.seed);
    match outcome.failure {
        Some(_) => format!("FAIL after {cases} good cases (seed {seed})"),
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
    let head = Vec::from(TALLY_COLUMNS.map(String::from));
    [head].into_iter().chain(outcome.families.iter().map(line)).collect()
}
