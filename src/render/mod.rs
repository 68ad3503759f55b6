//! The record as text for people and programs.

mod check;
pub mod comparison;
pub mod csv;
pub mod live;
mod noncontiguous;
mod osu_extras;
pub mod picture;
pub mod plot;
pub mod report;
mod scale;
mod scan;
mod sweep;
pub mod table;
pub mod text;
mod wide;

use crate::results::Record;
use clap::ValueEnum;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// OSU's 2013 table
    #[default]
    Classic,
    /// OSU 7.4's table
    Osu7,
    /// For people: placement, intervals, spread and notes
    Wide,
    /// The whole result record
    Json,
    /// One line for each size
    Csv,
    /// What a command such as `check` prints for people
    #[value(skip)]
    Summary,
}

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub format: Format,
    pub decimals: usize,
    pub field_width: Option<usize>,
    /// OSU's tables get a column for each direction.
    pub split: bool,
    /// `mbw_mr` leaves out the message rate.
    pub hide_rate: bool,
    /// `mbw_mr` has a column for each window.
    pub window_grid: bool,
    /// Nothing is printed before the job is over.
    pub at_end: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            format: Format::Classic,
            decimals: 2,
            field_width: None,
            split: false,
            hide_rate: false,
            window_grid: false,
            at_end: false,
        }
    }
}

/// Indentation would triple the size of a large record, which nobody reads by eye.
pub fn record_json(record: &Record) -> String {
    let large =
        record.runs.len() > 1000 || record.scan.as_ref().is_some_and(|scan| scan.hosts.len() > 32);
    if large {
        serde_json::to_string(record).expect("the record is plain data") + "\n"
    } else {
        json(record)
    }
}

pub fn json(record: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(record).expect("the record is plain data") + "\n"
}
