//! Tidy CSV: one line for each size. New columns are only ever added at the end.

use crate::results::{Record, Row, Run, Side, keyword};

type Column = (&'static str, fn(&Record, &Run, &Row) -> String);

const COLUMNS: &[Column] = &[
    ("benchmark", |_, run, _| text(&run.benchmark)),
    ("size", |_, _, row| row.size.to_string()),
    ("value", |_, _, row| row.value.to_string()),
    ("unit", |_, run, _| run.unit.symbol().to_owned()),
    ("iterations", |_, _, row| optional(row.iterations)),
    ("window", |_, run, row| optional(row.window.or(run.settings.window))),
    ("source", |_, run, _| keyword(run.settings.memory_of(Side::Source))),
    ("destination", |_, run, _| keyword(run.settings.memory_of(Side::Destination))),
    ("buffers", |_, run, _| optional(run.settings.buffers.map(keyword))),
];

pub fn header() -> String {
    line(COLUMNS.iter().map(|(name, _)| name))
}

pub fn row(record: &Record, run: &Run, row: &Row) -> String {
    line(COLUMNS.iter().map(|(_, cell)| cell(record, run, row)))
}

pub fn line(cells: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    writer.write_record(cells).expect("writing to memory");
    String::from_utf8(writer.into_inner().expect("writing to memory")).expect("cells are text")
}

/// Text from a user or a file, which a spreadsheet must not take for a formula.
pub fn text(cell: &str) -> String {
    let risky = cell.trim_start().starts_with(['=', '+', '-', '@']);
    if risky { format!("'{cell}") } else { cell.to_owned() }
}

pub fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
