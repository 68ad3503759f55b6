//! One exporter for each format: what it prints as a record grows.

use super::table::Table;
use super::text::printable;
use super::{
    Format, Style, check, csv, load, noncontiguous, osu_extras, prometheus, record_json, scan,
    sweep, watch, wide,
};
use crate::results::{Record, Row, Run};

pub trait Exporter: Send {
    /// When `run`, the record's last, has begun.
    fn heading(&self, _record: &Record, _run: &Run) -> String {
        String::new()
    }

    fn row(&self, _record: &Record, _run: &Run, _row: &Row) -> String {
        String::new()
    }

    /// When the job is over, also after a failure.
    fn ending(&self, _record: &Record) -> String {
        String::new()
    }
}

pub fn exporter(style: Style) -> Box<dyn Exporter> {
    match style.format {
        Format::Classic | Format::Osu7 if style.window_grid => Box::new(WindowGrid(style)),
        Format::Classic | Format::Osu7 => Box::new(OsuTable(style)),
        Format::Wide => Box::new(Wide(style)),
        Format::Csv if style.at_end => Box::new(CsvAtEnd),
        Format::Csv => Box::new(Csv),
        Format::Json => Box::new(Json),
        Format::Prometheus => Box::new(Prometheus),
        Format::Summary => Box::new(Summary),
    }
}

fn is_at_first_run(record: &Record) -> bool {
    record.runs.len() == 1
}

struct OsuTable(Style);

impl Exporter for OsuTable {
    fn heading(&self, record: &Record, run: &Run) -> String {
        Table::new(run, &self.0).header(is_at_first_run(record), record.environment_of(run))
    }

    fn row(&self, _: &Record, run: &Run, row: &Row) -> String {
        Table::new(run, &self.0).row(row)
    }

    fn ending(&self, record: &Record) -> String {
        if self.0.format == Format::Osu7 {
            osu_extras::validation_summary(record)
        } else {
            String::new()
        }
    }
}

struct WindowGrid(Style);

impl Exporter for WindowGrid {
    fn ending(&self, record: &Record) -> String {
        if record.has_figures() { osu_extras::window_grid(record, &self.0) } else { String::new() }
    }
}

struct Wide(Style);

impl Exporter for Wide {
    fn heading(&self, record: &Record, run: &Run) -> String {
        let header = wide::header(run, &self.0);
        if is_at_first_run(record) { wide::setting(&record.environment) + &header } else { header }
    }

    fn row(&self, _: &Record, run: &Run, row: &Row) -> String {
        wide::row(run, row, &self.0)
    }

    fn ending(&self, record: &Record) -> String {
        if record.has_figures() { wide::ending(record, &self.0) } else { String::new() }
    }
}

struct Csv;

impl Exporter for Csv {
    fn heading(&self, record: &Record, _: &Run) -> String {
        if is_at_first_run(record) { csv::Lines::Sizes.header() } else { String::new() }
    }

    fn row(&self, record: &Record, run: &Run, row: &Row) -> String {
        csv::rows(record, run, std::slice::from_ref(row), csv::Origin::default())
    }
}

struct CsvAtEnd;

impl Exporter for CsvAtEnd {
    fn ending(&self, record: &Record) -> String {
        if record.has_figures() { csv::whole(record) } else { String::new() }
    }
}

struct Json;

impl Exporter for Json {
    fn ending(&self, record: &Record) -> String {
        record_json(record)
    }
}

struct Prometheus;

impl Exporter for Prometheus {
    fn ending(&self, record: &Record) -> String {
        prometheus::of_job(record)
    }
}

struct Summary;

impl Exporter for Summary {
    /// A job that ended early has only its findings to show.
    fn ending(&self, record: &Record) -> String {
        if let Some(outcome) = &record.check {
            return check::screen(record, outcome);
        }
        let summary = match record {
            Record { sweep: Some(outcome), incomplete: false, .. } => sweep::summary(outcome),
            Record { scan: Some(outcome), incomplete: false, .. } => scan::summary(record, outcome),
            Record { scan: Some(outcome), .. } => {
                scan::last_known(outcome).map_or(String::new(), |pairs| pairs + ".\n")
            }
            Record { watch: Some(outcome), .. } => watch::summary(record, outcome),
            Record { load: Some(outcome), .. } => load::summary(record, outcome),
            Record { verify: Some(outcome), .. } => {
                noncontiguous::verification_summary(record, outcome)
            }
            _ if !record.layouts.is_empty() => noncontiguous::layouts_summary(record),
            _ => String::new(),
        };
        let findings: String =
            record.findings.iter().map(|finding| format!("{finding}\n")).collect();
        let nccl = record.environment.nccl_with_settings().filter(|_| !summary.is_empty());
        let nccl = nccl.map(|nccl| format!("Via NCCL: {}\n", printable(&nccl)));
        findings + &nccl.unwrap_or_default() + &summary
    }
}
