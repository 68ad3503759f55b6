//! The result record, as plain data. Every output format is drawn from it.

mod check;
mod counters;
mod dating;
mod environment;
mod error_counters;
mod fabric;
mod finding;
mod hardware;
mod keywords;
mod load;
mod name;
mod node;
mod noncontiguous;
mod outcome;
mod packed_rows;
mod rate;
mod row;
mod scan;
pub mod secrets;
mod settings;
mod sweep;
mod transport;
mod tune;
mod watch;

pub use check::*;
pub use counters::*;
pub use dating::*;
pub use environment::*;
pub use error_counters::*;
pub use fabric::*;
pub use finding::*;
pub use hardware::*;
pub use keywords::*;
pub use load::*;
pub use node::*;
pub use noncontiguous::*;
pub use outcome::*;
pub use rate::*;
pub use row::*;
pub use scan::*;
pub use settings::*;
pub use sweep::*;
pub use transport::*;
pub use tune::*;
pub use watch::*;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The version of the file format that this build writes.
pub const SCHEMA: u32 = 1;

/// The benchmark of an imported fan-in or fan-out table, which OSU titles and labels alike.
pub const EITHER_FAN: &str = "bw_fan";

/// A linkgauge result file. A key that does not apply is absent.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Record {
    /// The version of this format.
    pub schema: u32,
    /// The job ended early. The rows that are present were finished.
    #[serde(default, skip_serializing_if = "is_false")]
    pub incomplete: bool,
    /// Of a command that judges.
    pub verdict: Option<Verdict>,
    pub failure: Option<JobFailure>,
    #[serde(default)]
    pub environment: Environment,
    #[serde(default, serialize_with = "packed_rows::serialize")]
    pub runs: Vec<Run>,
    #[serde(default)]
    pub findings: Vec<Finding>,
    pub check: Option<Check>,
    pub scan: Option<Scan>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub layouts: Vec<LayoutWinner>,
    pub verify: Option<Verification>,
    pub sweep: Option<Sweep>,
    pub node: Option<Node>,
    pub watch: Option<Watch>,
    pub load: Option<Load>,
    pub tune: Option<Tune>,
}

impl Record {
    pub fn new(environment: Environment) -> Self {
        Self { schema: SCHEMA, environment, ..Self::default() }
    }

    pub fn has_figures(&self) -> bool {
        self.verify.is_some()
            || self.watch.is_some()
            || self.load.is_some()
            || self.tune.is_some()
            || self.runs.iter().any(|run| !run.rows.is_empty())
            || self.scan.iter().any(|scan| scan.all().next().is_some())
    }

    pub fn environment_of<'a>(&'a self, run: &'a Run) -> &'a Environment {
        run.environment.as_deref().unwrap_or(&self.environment)
    }
}

/// One table: a benchmark under one set of settings.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Run {
    /// OSU's program name without `osu_`, or another tool's test, such as `imb_pingpong`.
    pub benchmark: String,
    pub unit: Unit,
    #[serde(default)]
    pub settings: Settings,
    /// Where an imported table began, as `FILE:LINE`.
    pub source: Option<String>,
    /// Present where the file joins several jobs, and then holds in place of the file's own.
    pub environment: Option<Box<Environment>>,
    pub transport: Option<Box<TransportEvidence>>,
    /// The rate of the link in each direction, from `--link-rate` or the system.
    pub link_rate_mb_s: Option<f64>,
    /// Of every rank, in rank order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counters: Vec<RankCounters>,
    /// The steps in its curve, where the job could ask the library what sits there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub breaks: Vec<Break>,
    pub rows: Vec<Row>,
    #[serde(skip)]
    pub packed_rows: Option<packed_rows::PackedRows>,
}

impl Run {
    pub fn new(benchmark: &str, unit: Unit, settings: Settings) -> Self {
        let benchmark = benchmark.to_owned();
        Self {
            benchmark,
            unit,
            settings,
            source: None,
            environment: None,
            transport: None,
            link_rate_mb_s: None,
            counters: Vec::new(),
            breaks: Vec::new(),
            rows: Vec::new(),
            packed_rows: None,
        }
    }

    /// Keeps the rows in the order of their sizes.
    pub fn insert(&mut self, row: Row) {
        let place = self.rows.partition_point(|earlier| earlier.size < row.size);
        self.rows.insert(place, row);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Unit {
    /// 10^6 bytes per second.
    #[serde(rename = "MB/s")]
    MegabytesPerSecond,
    /// Microseconds.
    #[serde(rename = "us")]
    Microseconds,
    /// Of a transfer, the share that computation hid. It can be below 0 or above 100.
    #[serde(rename = "%")]
    Percent,
}

impl Unit {
    pub fn more_is_better(self) -> bool {
        self != Self::Microseconds
    }

    pub fn is_rate(self) -> bool {
        self == Self::MegabytesPerSecond
    }

    /// That of `Row::comparable`.
    pub fn comparable(self) -> Self {
        if self == Self::Percent { Self::Microseconds } else { self }
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::MegabytesPerSecond => "MB/s",
            Self::Microseconds => "us",
            Self::Percent => "%",
        }
    }
}

fn is_false(flag: &bool) -> bool {
    !flag
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

#[cfg(test)]
mod tests {
    use std::{env, fs};

    /// Set UPDATE_SCHEMA to write the file anew.
    #[test]
    fn the_published_schema_describes_the_record() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/result.schema.json");
        let schema = schemars::schema_for!(super::Record);
        let schema = serde_json::to_string_pretty(&schema).unwrap() + "\n";
        if env::var_os("UPDATE_SCHEMA").is_some() {
            fs::write(path, &schema).unwrap();
        }
        assert!(fs::read_to_string(path).unwrap() == schema, "run the tests with UPDATE_SCHEMA=1");
    }
}
