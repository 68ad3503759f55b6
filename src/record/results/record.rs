//! A result file as a whole.

use super::check::Check;
use super::environment::Environment;
use super::finding::{Code, Finding};
use super::left_out::is_false;
use super::load::Load;
use super::node::Node;
use super::noncontiguous::{LayoutWinner, Verification};
use super::outcome::{JobFailure, Verdict};
use super::run::{Run, serialize_unpacked};
use super::scan::Scan;
use super::secrets::split_at_launcher;
use super::sweep::Sweep;
use super::tune::Tune;
use super::watch::Watch;
use crate::failure::{Failure, FailureCode};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The version of the file format that this build writes.
pub const SCHEMA: u32 = 1;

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
    #[serde(default, serialize_with = "serialize_unpacked")]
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
    /// That of each rail, and then its own, unless that has not been measured.
    pub fn scans(&self) -> impl Iterator<Item = &Scan> + Clone {
        let rails = self.scan.iter().flat_map(|own| &own.rails);
        rails.chain(self.scan.iter().filter(|own| own.rails.is_empty() || own.baseline.is_some()))
    }

    /// Without those of a diagnosis, which only joins the figures of other records.
    pub fn measured_scans(&self) -> impl Iterator<Item = &Scan> + Clone {
        self.scans().filter(|own| own.jobs.is_none())
    }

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

    pub fn hide_secrets(&mut self) {
        if let Some(tune) = &mut self.tune {
            tune.hide_secrets(split_at_launcher(&self.environment.command).1);
        }
        let of_runs = self.runs.iter_mut().filter_map(|run| run.environment.as_deref_mut());
        of_runs.chain([&mut self.environment]).for_each(Environment::hide_secrets);
    }

    /// Of a job that has no figure yet.
    pub fn ended_early(environment: Environment, failure: &Failure) -> Self {
        Self { incomplete: true, failure: Some(failure.into()), ..Self::new(environment) }
    }

    /// A watch that a signal ends has a whole record, but not the one that was asked for.
    pub fn is_finished(&self) -> bool {
        !self.incomplete && !self.findings.iter().any(|finding| finding.is(Code::CutShort))
    }

    /// From the rows that failed their check and from the failure, each place once.
    pub fn wrong_data(&self) -> Vec<WrongData<'_>> {
        let mut places = Vec::new();
        for run in &self.runs {
            for row in run.unpacked().rows.iter().filter(|row| row.valid == Some(false)) {
                places.push(WrongData { benchmark: Some(&run.benchmark), size: Some(row.size) });
            }
        }
        let failure = self.failure.as_ref().filter(|failure| failure.is(FailureCode::WrongData));
        let verify_failed = self.verify.as_ref().is_some_and(|outcome| outcome.failure.is_some());
        if failure.is_some() || verify_failed {
            let place = WrongData {
                benchmark: failure.and_then(|failure| failure.benchmark.as_deref()),
                size: failure.and_then(|failure| failure.size),
            };
            if !places.contains(&place) {
                places.push(place);
            }
        }
        places
    }
}

/// Where data arrived wrong. A job without tables has neither a benchmark nor a size.
#[derive(PartialEq)]
pub struct WrongData<'a> {
    pub benchmark: Option<&'a str>,
    pub size: Option<u64>,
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
