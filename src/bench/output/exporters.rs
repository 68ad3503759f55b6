//! What each format prints as a record grows.

use super::style::Style;
use super::table::Table;
use super::{osu_extras, wide};
use record::formats::csv::{self, SIZE_COLUMNS};
use record::formats::json::record_json;
use record::formats::{Format, gauges};
use record::{Record, Row, Run};

/// A finished record as a summary, as CSV or as gauges. These depend on the command.
pub type Show = fn(&Record, Format) -> String;

/// A benchmark has no summary, and prints its CSV row by row.
pub const OF_TABLES: Show = |record, _| gauges::of_job(record, |_, _, _| {});

pub struct Exporter {
    pub style: Style,
    pub show: Show,
}

impl Exporter {
    /// When `run`, the record's last, has begun.
    pub fn heading(&self, record: &Record, run: &Run) -> String {
        let (style, is_first) = (&self.style, record.runs.len() == 1);
        match style.format {
            Format::Classic | Format::Osu7 if !style.window_grid => {
                Table::new(run, style).header(is_first, record.environment_of(run))
            }
            Format::Wide if is_first => {
                wide::setting(&record.environment) + &wide::header(run, style)
            }
            Format::Wide => wide::header(run, style),
            Format::Csv if is_first && !style.at_end => format!("{SIZE_COLUMNS}\n"),
            _ => String::new(),
        }
    }

    pub fn row(&self, record: &Record, run: &Run, row: &Row) -> String {
        let style = &self.style;
        match style.format {
            Format::Classic | Format::Osu7 if !style.window_grid => Table::new(run, style).row(row),
            Format::Wide => wide::row(run, row, style),
            Format::Csv if !style.at_end => {
                csv::rows(record, run, std::slice::from_ref(row), csv::Origin::default())
            }
            _ => String::new(),
        }
    }

    /// When the job is over, also after a failure.
    pub fn ending(&self, record: &Record) -> String {
        let style = &self.style;
        match style.format {
            Format::Json => record_json(record),
            Format::Summary | Format::Prometheus => (self.show)(record, style.format),
            Format::Osu7 if !style.window_grid => osu_extras::validation_summary(record),
            _ if !record.has_figures() => String::new(),
            Format::Classic | Format::Osu7 if style.window_grid => {
                osu_extras::window_grid(record, style)
            }
            Format::Wide => wide::ending(record, style),
            Format::Csv if style.at_end => (self.show)(record, style.format),
            _ => String::new(),
        }
    }
}
