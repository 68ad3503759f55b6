//! What each command makes of its own part of a record.

use document::{Block, Document, Table, terminal};
use fabric::{load, node, scan, watch};
use pair::{check, layouts, sweep, tune, verify};
use record::formats::exposition::{Labels, Samples};
use record::formats::{Format, gauges};
use record::units::{figure, size};
use record::{Record, Row, Run};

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

/// For a record that has no other document.
pub(crate) fn of_tables(record: &Record) -> Document<'_> {
    let of_run = |run: &Run| {
        let row = |row: &Row| {
            let interval =
                row.interval().map(|(low, high)| format!("{} to {}", figure(low), figure(high)));
            cells![size(row.size), figure(row.value), interval.unwrap_or_default()]
        };
        let table = Table::new(
            cells!["size", run.unit.symbol(), "95% interval"],
            run.rows.iter().map(row),
            0..3,
        );
        [run.name().into(), table.into(), Block::Gap]
    };
    let document = Document::of_job("Tables", record).with_all(record.runs.iter().flat_map(of_run));
    let unfinished = record.incomplete.then_some("the job did not come to its end");
    let wrong = (!record.wrong_data().is_empty()).then_some("data arrived wrong");
    match record.failure.as_ref().map(|own| &*own.message).or(wrong).or(unfinished) {
        Some(cause) => document
            .concluded(document::Text::new(document::Tone::Bad, format!("FAIL: {cause}")), true),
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
