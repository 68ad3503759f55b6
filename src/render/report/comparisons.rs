//! Each further directory of a report, judged against the first as `compare` would.

use super::Inputs;
use super::document::{marked_table, table};
use crate::analysis::compare::{Comparison, Table, USUAL_THRESHOLD, Verdict};
use crate::render::comparison::{differences, heading, lines, method, word};
use itertools::Itertools;
use maud::{Markup, html};
use std::collections::HashSet;

/// A scan has two rows for each host.
const MOST_ROWS_IN_VIEW: usize = 40;

pub struct Compared {
    /// `new/ against old/`.
    pub title: String,
    pub comparison: Comparison,
}

/// Directories with nothing in common are parts of one report, and no comparison.
pub fn of(inputs: &Inputs) -> Vec<Compared> {
    let side = |index| {
        inputs
            .jobs
            .iter()
            .filter(|job| job.directory == Some(index))
            .map(|job| (&*job.name, job.record))
            .collect_vec()
    };
    let compared = |index: usize| {
        let sides = [side(0), side(index)];
        let [base, new] = sides.each_ref().map(|side| {
            let runs = side.iter().flat_map(|file| &file.1.runs).filter(|run| !run.rows.is_empty());
            runs.map(|run| &run.benchmark).collect::<HashSet<_>>()
        });
        let comparison = Comparison::new([&sides[0], &sides[1]], USUAL_THRESHOLD, None)
            .unwrap_or_else(|refusal| Comparison::impossible(refusal.message));
        let title = format!("{} against {}", inputs.directories[index], inputs.directories[0]);
        (!comparison.tables.is_empty() || !base.is_disjoint(&new))
            .then_some(Compared { title, comparison })
    };
    (1..inputs.directories.len()).filter_map(compared).collect()
}

fn class(verdict: Verdict) -> Option<&'static str> {
    match verdict {
        Verdict::Regression => Some("bad"),
        Verdict::Inconclusive | Verdict::Doubtful => Some("unsure"),
        Verdict::Improvement => Some("good"),
        Verdict::Unchanged => None,
    }
}

/// The change and its verdict come last and together, where a narrow screen keeps them in view.
fn rows(table: &Table) -> Markup {
    let line = |cells: Vec<String>| {
        let [place, base, new, change, interval, verdict] = cells.try_into().expect("six columns");
        vec![place, base, new, interval, format!("{change} {verdict}")]
    };
    let mut lines = lines(table).into_iter().map(line).collect_vec();
    lines[0][4] = "change".into();
    marked_table(&lines, |row| class(table.rows[row].verdict).filter(|&class| class != "unsure"))
}

impl Compared {
    pub fn html(&self) -> Markup {
        let comparison = &self.comparison;
        html! {
            section.comparison {
                h2 { (self.title) ": " span class=[class(comparison.verdict)] { (word(comparison.verdict)) } }
                p.quiet { "The directory that was named first is BASE, and the other is NEW." }
                @for note in &comparison.notes { p.finding.note { (note) } }
                @for table in &comparison.tables {
                    details.answer open[table.verdict >= Verdict::Doubtful && table.rows.len() <= MOST_ROWS_IN_VIEW] {
                        summary class=[class(table.verdict)] { (heading(table)) }
                        (rows(table))
                        p.quiet { (method(table, comparison)) }
                    }
                }
                @if !comparison.differences.is_empty() {
                    h3 { "What differs" }
                    div.text.wrapped { (table(&differences(comparison))) }
                }
            }
        }
    }
}
