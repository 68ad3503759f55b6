//! Each further directory of a report, judged against the first as `compare` would.

use super::inputs::Inputs;
use document::{Document, html};
use itertools::Itertools;
use maud::Markup;
use saved::compare::text;
use saved::compare::verdict::{Comparison, USUAL_THRESHOLD};
use std::collections::HashSet;

pub struct Compared {
    /// `new/ against old/`.
    pub title: String,
    pub comparison: Comparison,
    /// Which side is which.
    sides: String,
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
        let sides =
            format!("BASE is {}, and NEW is {}.", inputs.directories[0], inputs.directories[index]);
        (!comparison.tables.is_empty() || !base.is_disjoint(&new)).then_some(Compared {
            title,
            comparison,
            sides,
        })
    };
    (1..inputs.directories.len()).filter_map(compared).collect()
}

impl Compared {
    pub fn html(&self) -> Markup {
        let document =
            Document { title: self.title.clone(), ..text::document(&self.comparison, false) };
        html::section(&document, &self.sides)
    }
}
