//! The record as JSON.

use crate::Record;
use crate::failure::Status;
use std::io::{self, Write};

/// Indentation would triple the size of a large record, which nobody reads by eye.
pub fn write_record(record: &Record, out: &mut impl Write) -> io::Result<()> {
    let large = record.runs.len() > 1000
        || record.scan.as_ref().is_some_and(|scan| scan.hosts.len() * scan.rails.len().max(1) > 32);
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

pub fn pretty(record: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(record).expect("the record is plain data") + "\n"
}

/// With the exit status as one more key.
pub fn with_status(judged: &impl serde::Serialize, status: Status) -> String {
    #[derive(serde::Serialize)]
    struct WithStatus<'a, T> {
        status: u8,
        #[serde(flatten)]
        judged: &'a T,
    }
    pretty(&WithStatus { status: status as u8, judged })
}
