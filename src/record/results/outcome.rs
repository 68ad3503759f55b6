//! How a job ended: its verdict, and its failure if it had one.

use super::keywords::keyword;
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
