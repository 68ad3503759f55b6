//! How a job ended: its verdict, and its failure if it had one.

use super::{Code, Environment, Record, keyword};
use crate::failure::{Failure, FailureCode, Status};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    #[default]
    Pass,
    /// Nothing is known to be bad, but there are warnings or something is missing.
    Doubtful,
    Fail,
}

impl Verdict {
    pub fn status(self, strict: bool) -> Status {
        match self {
            Self::Pass => Status::Measured,
            Self::Doubtful if !strict => Status::Doubtful,
            Self::Doubtful | Self::Fail => Status::BadVerdict,
        }
    }
}

/// Why a job that had begun to measure did not end well.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct JobFailure {
    /// Stable between releases.
    pub code: String,
    /// The cause, a semicolon, and the fix.
    pub message: String,
    /// With `size`, the measurement in which data arrived wrong.
    pub benchmark: Option<String>,
    pub size: Option<u64>,
}

impl JobFailure {
    pub fn is(&self, code: FailureCode) -> bool {
        self.code == keyword(code)
    }

    /// The one to keep of two. Wrong data outranks all else, since it voids the figures.
    pub fn graver(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        let is_wrong_data = |failure: &Option<Self>| {
            failure.as_ref().is_some_and(|failure| failure.is(FailureCode::WrongData))
        };
        if is_wrong_data(&second) && !is_wrong_data(&first) { second } else { first.or(second) }
    }
}

impl From<&Failure> for JobFailure {
    fn from(failure: &Failure) -> Self {
        Self {
            code: keyword(failure.code),
            message: failure.message.clone(),
            benchmark: failure.benchmark.clone(),
            size: failure.size,
        }
    }
}

/// Where data arrived wrong. A job without tables has neither a benchmark nor a size.
#[derive(PartialEq)]
pub struct WrongData<'a> {
    pub benchmark: Option<&'a str>,
    pub size: Option<u64>,
}

impl Record {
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
            for row in run.rows.iter().filter(|row| row.valid == Some(false)) {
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
