//! The record as text for people and programs.

pub mod csv;
pub mod live;
pub mod table;

use crate::results::Record;
use clap::ValueEnum;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// OSU's 2013 table
    #[default]
    Classic,
    /// The whole result record
    Json,
    /// One line for each size
    Csv,
}

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub format: Format,
    pub decimals: usize,
    pub field_width: Option<usize>,
}

impl Default for Style {
    fn default() -> Self {
        Self { format: Format::Classic, decimals: 2, field_width: None }
    }
}

pub fn json(record: &Record) -> String {
    serde_json::to_string_pretty(record).expect("the record is plain data") + "\n"
}
