//! The fastest settings of a sweep.

use document::{Block, Document, Table};
use itertools::Itertools;
use record::units::{figure, size_range, some_of};
use record::{Best, Record, Sweep};

pub fn document<'a>(record: &'a Record, sweep: &Sweep) -> Document<'a> {
    let reasons = sweep.skipped.iter().map(|own| &own.reason).unique();
    let skipped = reasons.flat_map(|reason| {
        let runs = sweep.skipped.iter().filter(|own| own.reason == *reason).map(|own| &own.run);
        [format!("Skipped {}: {reason}", some_of(&runs.collect_vec())).into(), Block::Gap]
    });
    let jobs = sweep.best.chunk_by(|a, b| a.job == b.job);
    Document::of_job("Fastest settings", record)
        .with_all(skipped)
        .with_all(jobs.flat_map(|own| [own[0].job.clone().into(), table(own).into(), Block::Gap]))
        .with("The winners were measured again; these are the second figures.".to_owned())
        .with(format!("The gain is over the setting with the fewest flags. Seed: {}", sweep.seed))
}

fn table(ranges: &[Best]) -> Table {
    let row = |best: &Best| {
        cells![
            size_range(best.from_size, best.to_size),
            format!("{} {}", figure(best.value), best.unit.symbol()),
            format!("{:.2}x", best.speedup),
            best.command
        ]
    };
    let head = cells!["sizes", "at the largest", "gain", "best setting"];
    Table::new(head, ranges.iter().map(row), 1..3).with_answer(&[3])
}
