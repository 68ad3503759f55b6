//! When a result was measured, and how that is known.

use super::environment::Environment;
use super::record::Record;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::Serialize;
use std::path::PathBuf;
use strum::Display;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, Serialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum DatedBy {
    Record,
    FileName,
    FileTime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dating {
    pub time: Timestamp,
    pub by: DatedBy,
}

impl Dating {
    /// In UTC.
    pub fn day(self) -> Date {
        Offset::UTC.to_datetime(self.time).date()
    }
}

/// Midnight in UTC.
pub fn start_of(date: Date) -> Option<Timestamp> {
    Offset::UTC.to_timestamp(date.into()).ok()
}

impl Environment {
    pub fn dating(&self) -> Option<Dating> {
        Some(Dating { time: self.started.as_ref()?.parse().ok()?, by: DatedBy::Record })
    }
}

/// A record as it was found in a file.
pub struct Saved {
    pub path: PathBuf,
    /// By the file's name or time.
    pub dating: Option<Dating>,
    pub record: Record,
}

impl Saved {
    /// `job` is the record's environment, or that of one of its runs.
    pub fn dating_of(&self, job: &Environment) -> Option<Dating> {
        job.dating().or(self.dating)
    }

    /// Of the record as a whole.
    pub fn time(&self) -> Option<Timestamp> {
        self.dating_of(&self.record.environment).map(|dating| dating.time)
    }
}
