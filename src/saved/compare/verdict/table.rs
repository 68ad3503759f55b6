//! One judged table, in the units that people read, and the verdicts that it can have.

use record::Unit;
use record::failure::Status;
use serde::Serialize;
use serde_with::skip_serializing_none;
use strum::Display;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Unchanged,
    Improvement,
    /// No loss is seen, but noise could hide one.
    Inconclusive,
    /// A loss is seen and not proved, or something is untested or unfinished.
    #[serde(rename = "inconclusive")]
    #[strum(to_string = "inconclusive")]
    Doubtful,
    Regression,
}

impl Verdict {
    pub fn in_common_terms(self) -> record::Verdict {
        match self {
            Self::Unchanged | Self::Improvement => record::Verdict::Pass,
            Self::Inconclusive | Self::Doubtful => record::Verdict::Doubtful,
            Self::Regression => record::Verdict::Fail,
        }
    }

    pub fn status(self, strict: bool) -> Status {
        match self {
            Self::Inconclusive if !strict => Status::Measured,
            _ => self.in_common_terms().status(strict),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    Permutation,
    /// Too few launches to relabel.
    StudentT,
    /// One launch a side.
    Threshold,
}

#[derive(Serialize)]
pub struct Table {
    pub name: String,
    pub unit: Unit,
    pub verdict: Verdict,
    pub method: Method,
    pub base_launches: usize,
    pub new_launches: usize,
    /// Of the geometric mean over the rows.
    #[serde(flatten)]
    pub change: Change,
    /// The new launches that are far worse than the rest of both sides, with their hosts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub far_launches: Vec<String>,
    pub rows: Vec<TableRow>,
}

#[skip_serializing_none]
#[derive(Serialize)]
pub struct TableRow {
    pub size: Option<u64>,
    /// Stands in for the size where rows are hosts or links.
    pub label: Option<String>,
    /// Geometric means over launches.
    pub base: f64,
    pub new: f64,
    #[serde(flatten)]
    pub change: Change,
    pub verdict: Verdict,
    /// It changed in a band that has moved, whatever its own interval says.
    #[serde(skip)]
    pub has_moved: bool,
}

/// New over base, less one, with its 95% interval.
#[skip_serializing_none]
#[derive(Serialize)]
pub struct Change {
    pub change: f64,
    pub change_low: Option<f64>,
    pub change_high: Option<f64>,
}

impl Change {
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.change_low.zip(self.change_high)
    }
}
