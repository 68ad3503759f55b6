//! The summary of `linkgauge sweep`.

use super::text::{cells, columns, figure};
use crate::results::{Best, Sweep};
use crate::units::{size_range, some_of};
use itertools::Itertools;

pub fn summary(sweep: &Sweep) -> String {
    let mut text = String::new();
    for (reason, runs) in skipped(sweep) {
        text += &format!("Skipped {runs}: {reason}\n\n");
    }
    for ranges in sweep.best.chunk_by(|a, b| a.job == b.job) {
        text += &format!("{}\n{}\n", ranges[0].job, columns(&lines(ranges), 1..3));
    }
    text + &format!(
        "The winners were measured again; these are the second figures. The gain is over the\nsetting with the fewest flags. Seed: {}\n",
        sweep.seed
    )
}

/// Each reason once, with the runs that it kept out.
pub fn skipped(sweep: &Sweep) -> Vec<(&str, String)> {
    let reasons = sweep.skipped.iter().map(|skipped| skipped.reason.as_str()).unique();
    let runs = |reason: &str| {
        sweep.skipped.iter().filter(|s| s.reason == reason).map(|s| &*s.run).collect_vec()
    };
    reasons.map(|reason| (reason, some_of(&runs(reason)))).collect()
}

pub fn lines(ranges: &[Best]) -> Vec<Vec<String>> {
    let line = |best: &Best| {
        let sizes = size_range(best.from_size, best.to_size);
        cells![
            sizes,
            format!("{} {}", figure(best.value), best.unit.symbol()),
            format!("{:.2}x", best.speedup),
            best.command
        ]
    };
    [cells!["sizes", "at the largest", "gain", "best setting"]]
        .into_iter()
        .chain(ranges.iter().map(line))
        .collect()
}
