//! What each format prints as a record grows.

use super::{Format, Style, csv, table};
use crate::bench;
use crate::results::Record;

/// When the record's last run has begun.
pub fn heading(record: &Record, style: &Style) -> String {
    let run = record.runs.last().expect("a run has begun");
    let benchmark = bench::find(&run.benchmark).expect("a measured run is in the registry");
    match style.format {
        Format::Classic => table::header(benchmark, run, style),
        Format::Csv if record.runs.len() == 1 => csv::header(),
        Format::Csv | Format::Json => String::new(),
    }
}

/// When the last run has gained a row.
pub fn row(record: &Record, style: &Style) -> String {
    let run = record.runs.last().expect("a run has begun");
    let row = run.rows.last().expect("a row is finished");
    match style.format {
        Format::Classic => table::row(row, style),
        Format::Csv => csv::row(record, run, row),
        Format::Json => String::new(),
    }
}
