//! The record as text for people and programs.

mod check;
pub mod colour;
pub mod comparison;
pub mod csv;
mod exporters;
pub mod history;
mod junit;
mod load;
pub mod node;
mod noncontiguous;
mod osu_extras;
pub mod picture;
pub mod plot;
mod ports;
pub mod prometheus;
pub mod report;
mod scale;
pub mod scan;
mod style;
mod sweep;
pub mod table;
pub mod text;
pub mod tune;
pub mod watch;
mod wide;

pub use exporters::{Exporter, exporter};
pub use style::{Format, Style};

use crate::results::Record;
use std::io::{self, Write};

/// Indentation would triple the size of a large record, which nobody reads by eye.
pub fn write_record(record: &Record, out: &mut impl Write) -> io::Result<()> {
    let large =
        record.runs.len() > 1000 || record.scan.as_ref().is_some_and(|scan| scan.hosts.len() > 32);
    if large {
        serde_json::to_writer(&mut *out, record)
    } else {
        serde_json::to_writer_pretty(&mut *out, record)
    }?;
    out.write_all(b"\n")
}

pub fn record_json(record: &Record) -> String {
    let mut bytes = Vec::new();
    write_record(record, &mut bytes).expect("the record is plain data");
    String::from_utf8(bytes).expect("JSON is text")
}

pub fn json(record: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(record).expect("the record is plain data") + "\n"
}
