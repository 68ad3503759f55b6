//! What each command makes of its own part of a record.

use bench::output::style::Style;
use bench::output::wide;
use document::{Block, Document, Table, Text, Tone, terminal};
use fabric::{load, node, scan, watch};
use itertools::Itertools;
use pair::{check, layouts, sweep, tune, verify};
use record::formats::exposition::{Labels, Samples};
use record::formats::{Format, gauges};
use record::units::size;
use record::{Record, Row, Run, Verdict};

pub(crate) fn documents(record: &Record) -> Vec<Document<'_>> {
    let documents = [
        record.check.as_ref().map(|own| check::text::document(record, own)),
        record.scan.as_ref().map(|own| scan::text::document(record, own)),
        record.watch.as_ref().map(|own| watch::text::document(record, own)),
        record.load.as_ref().map(|own| load::text::document(record, own)),
        record.node.as_ref().map(|own| node::text::document(record, own)),
        record.verify.as_ref().map(|own| verify::text::document(record, own)),
        record.layouts.first().map(|_| layouts::text::document(record)),
        record.tune.as_ref().map(|own| tune::text::document(record, own)),
        record
            .sweep
            .as_ref()
            .filter(|_| !record.incomplete)
            .map(|own| sweep::text::document(record, own)),
    ];
    documents.into_iter().flatten().collect()
}

/// For a saved record, whose failure was not printed just before.
pub(crate) fn of_saved(record: &Record) -> Vec<Document<'_>> {
    let mut all = documents(record);
    if all.is_empty() || record.runs.iter().any(|run| !run.rows.iter().all(is_right)) {
        all.push(of_tables(record));
    } else if let Some((cause, last)) = cause_of_failure(record).zip(all.last_mut()) {
        last.blocks.push(Text::new(Tone::Bad, format!("The job failed: {cause}")).into());
    }
    all
}

fn cause_of_failure(record: &Record) -> Option<&String> {
    let of_verify = record.verify.as_ref().and_then(|own| own.failure.as_ref());
    record.failure.as_ref().map(|own| &own.message).or(of_verify)
}

fn is_right(row: &Row) -> bool {
    row.valid != Some(false)
}

fn of_tables(record: &Record) -> Document<'_> {
    let of_run = |run: &Run| {
        let columns = |row| wide::columns(run, row, &Style::default()).into_iter();
        let all = run.rows.iter().map(|row| columns(row).map(|own| own.2).collect_vec());
        let all = all.collect_vec();
        let is_filled = |&(index, _): &(usize, _)| all.iter().any(|own| own[index] != "-");
        let (filled, labels): (Vec<_>, Vec<_>) = run
            .rows
            .iter()
            .take(1)
            .flat_map(columns)
            .map(|own| own.0)
            .enumerate()
            .filter(is_filled)
            .unzip();
        let rows = run.rows.iter().zip(&all).map(|(row, all)| {
            [size(row.size)]
                .into_iter()
                .chain(filled.iter().map(|&own| all[own].clone()))
                .collect_vec()
        });
        let table = Table::new([cells!["size"], labels].concat(), rows, 0..1 + filled.len());
        [run.name().into(), table.into(), Block::Gap]
    };
    let document = Document::of_job("Tables", record).with_all(record.runs.iter().flat_map(of_run));
    let unfinished = record.incomplete.then_some("the job did not come to its end");
    let wrong = (!record.wrong_data().is_empty()).then_some("data arrived wrong");
    match record.failure.as_ref().map(|own| &*own.message).or(wrong).or(unfinished) {
        Some(cause) if record.verdict == Some(Verdict::Doubtful) => {
            document.judged(record, format!("doubtful: {cause}"))
        }
        Some(cause) => document.concluded(Text::new(Tone::Bad, format!("FAIL: {cause}")), true),
        None => document,
    }
}

pub(crate) fn add_gauges(samples: &mut Samples, subject: &Labels, record: &Record) {
    for add in [
        check::gauges::add,
        scan::gauges::add,
        node::gauges::add,
        watch::gauges::add,
        load::gauges::add,
    ] {
        add(samples, subject, record);
    }
}

/// For the end of a job. One that ended early may have only its findings to show.
pub fn show(record: &Record, format: Format) -> String {
    match format {
        Format::Csv => crate::csv::whole(record),
        Format::Prometheus => gauges::of_job(record, add_gauges),
        _ => {
            let findings = || Document::default().with(Block::Findings(&record.findings));
            terminal::for_stdout(&documents(record).pop().unwrap_or_else(findings))
        }
    }
}
