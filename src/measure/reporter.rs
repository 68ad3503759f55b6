//! The record as it grows on rank 0, printed and saved row by row. Elsewhere these calls do nothing.

use crate::failure::{Result, tell};
use crate::files::{self, OutputFile};
use crate::plan::JobOptions;
use crate::render::{self, Format, Style};
use crate::results::{Environment, Finding, Level, Record, Row, Run};
use std::sync::{Mutex, PoisonError};

struct Reporter {
    record: Record,
    style: Style,
    plot: bool,
    file: Option<OutputFile>,
}

/// Global, so that whatever ends the job can still hand over the finished rows.
static REPORTER: Mutex<Option<Reporter>> = Mutex::new(None);

fn with(action: impl FnOnce(&mut Reporter) -> Result<()>) -> Result<()> {
    REPORTER.lock().unwrap_or_else(PoisonError::into_inner).as_mut().map_or(Ok(()), action)
}

pub fn open(environment: Environment, options: &JobOptions) -> Result<()> {
    let file = options.output.as_deref().map(OutputFile::check).transpose()?;
    let record = Record { incomplete: true, ..Record::new(environment) };
    let reporter = Reporter { record, style: options.style, plot: options.plot, file };
    *REPORTER.lock().unwrap_or_else(PoisonError::into_inner) = Some(reporter);
    Ok(())
}

pub fn begin_run(run: Run) -> Result<()> {
    with(|reporter| {
        reporter.record.runs.push(run);
        files::print(&render::live::heading(&reporter.record, &reporter.style))
    })
}

pub fn add_row(row: Row) -> Result<()> {
    with(|reporter| {
        reporter.record.runs.last_mut().expect("a row belongs to a run").rows.push(row);
        files::print(&render::live::row(&reporter.record, &reporter.style))?;
        match &reporter.file {
            Some(file) if !file.is_stream() => reporter.save(),
            _ => Ok(()),
        }
    })
}

pub fn add_finding(finding: Finding) -> Result<()> {
    with(|reporter| {
        if !reporter.record.findings.contains(&finding) {
            if finding.level == Level::Warning && reporter.style.format != Format::Wide {
                tell(&finding.to_string());
            }
            reporter.record.findings.push(finding);
        }
        Ok(())
    })
}

pub fn finish() -> Result<()> {
    let Some(mut reporter) = REPORTER.lock().unwrap_or_else(PoisonError::into_inner).take() else {
        return Ok(());
    };
    reporter.record.incomplete = false;
    reporter.hand_over()
}

/// Hands over what was measured before a failure. With no row, an older file stays as it is.
pub fn abandon() {
    // The thread that failed may hold the lock; the file then has every row but the last.
    let reporter = REPORTER.try_lock().ok().and_then(|mut reporter| reporter.take());
    if let Some(reporter) = reporter.filter(Reporter::has_rows) {
        // The job is already ending with a message of its own.
        let _ = reporter.hand_over();
    }
}

impl Reporter {
    fn has_rows(&self) -> bool {
        self.record.runs.iter().any(|run| !run.rows.is_empty())
    }

    fn save(&self) -> Result<()> {
        let save = |file: &OutputFile| file.replace(render::json(&self.record).as_bytes());
        self.file.as_ref().map_or(Ok(()), save)
    }

    fn hand_over(&self) -> Result<()> {
        let saved = self.save();
        files::print(&render::live::ending(&self.record, &self.style))?;
        if self.plot {
            let plots: String = self.record.runs.iter().map(render::plot::curve).collect();
            // Every other format's stdout is for programs.
            if self.style.format == Format::Wide { files::print(&plots)? } else { tell(&plots) }
        }
        saved
    }
}
