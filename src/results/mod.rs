//! The result record, as plain data. Every output format is drawn from it.

mod environment;
mod settings;

pub use environment::*;
pub use settings::*;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The version of the file format that this build writes.
pub const SCHEMA: u32 = 1;

/// A linkgauge result file. A key that does not apply is absent.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The version of this format.
    pub schema: u32,
    /// The job ended early. The rows that are present were finished.
    #[serde(default, skip_serializing_if = "is_false")]
    pub incomplete: bool,
    #[serde(default)]
    pub environment: Environment,
    #[serde(default)]
    pub runs: Vec<Run>,
    #[serde(default)]
    pub findings: Vec<Finding>,
}

impl Record {
    pub fn new(environment: Environment) -> Self {
        Self { schema: SCHEMA, environment, ..Self::default() }
    }
}

/// One table: a benchmark under one set of settings.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// OSU's program name without `osu_`.
    pub benchmark: String,
    pub unit: Unit,
    #[serde(default)]
    pub settings: Settings,
    pub rows: Vec<Row>,
}

impl Run {
    pub fn new(benchmark: &str, unit: Unit, settings: Settings) -> Self {
        Self { benchmark: benchmark.to_owned(), unit, settings, rows: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    /// 10^6 bytes per second.
    #[serde(rename = "MB/s")]
    MegabytesPerSecond,
    /// Microseconds.
    #[serde(rename = "us")]
    Microseconds,
}

impl Unit {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::MegabytesPerSecond => "MB/s",
            Self::Microseconds => "us",
        }
    }
}

/// One message size.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// Message size in bytes.
    pub size: u64,
    /// Total bytes over total time, or the mean one-way time.
    pub value: f64,
    /// Timed iterations.
    pub iterations: Option<u64>,
    /// Untimed iterations before them.
    pub warmup: Option<u64>,
    /// Messages in flight to each peer.
    pub window: Option<usize>,
    /// The timed span in seconds.
    pub seconds: Option<f64>,
}

/// A reason to doubt a number, or its explanation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub code: String,
    pub message: String,
}

fn is_false(flag: &bool) -> bool {
    !flag
}
