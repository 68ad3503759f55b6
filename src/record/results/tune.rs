//! The outcome of `linkgauge tune`, and the sizes at which a curve breaks.

use super::left_out::is_false;
use super::row::Unit;
use super::secrets::{hide_values, shown_message};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;
use strum::IntoStaticStr;

/// Environment variables with their values.
pub type Variables = BTreeMap<String, String>;

/// A step in the time that a message takes.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Break {
    pub benchmark: String,
    /// The last size that was measured before it, and the first after it.
    pub below: u64,
    pub from: u64,
    /// A message takes so many times longer after it, beyond what its further bytes explain.
    pub factor: f64,
    /// The library's limit that sits there, as `VARIABLE=value`.
    pub setting: Option<String>,
}

impl Break {
    pub fn is_exact(&self) -> bool {
        self.from == self.below + 1
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Tune {
    /// What to set. It is empty unless a gain was confirmed.
    pub settings: Variables,
    /// Shared memory, TCP or RDMA.
    pub path: String,
    /// The library's values before any change, where it tells them.
    pub present: Variables,
    pub breaks: Vec<Break>,
    pub trials: Vec<TuneTrial>,
    /// Of the best trial, on launches that had no part in choosing it.
    pub confirmation: Option<Confirmation>,
    /// A trial may gain, and the time ran out before its confirmation could tell.
    pub confirmation_cut_short: bool,
    /// What the settings take, where that is known.
    pub memory: Vec<String>,
    /// Those of the settings that reached the ranks, and of which the library does not tell.
    pub unconfirmed: Vec<String>,
    /// Those of the settings to which the launcher gives a value of its own.
    pub overruled: Vec<String>,
    pub launches: usize,
    pub seconds: f64,
}

impl Tune {
    pub(super) fn hide_secrets(&mut self, launcher: &[String]) {
        for trial in &mut self.trials {
            hide_values(&mut trial.settings);
            if let Some(loss) = &mut trial.loss {
                loss.message = shown_message(&loss.message, launcher);
            }
        }
        let confirmed = self.confirmation.iter_mut().map(|own| &mut own.settings);
        confirmed.chain([&mut self.settings, &mut self.present]).for_each(hide_values);
    }
}

/// One candidate, over all its launches.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TuneTrial {
    pub settings: Variables,
    pub launches: usize,
    /// Over the default, as a geometric mean of bandwidth and latency at all sizes.
    pub speedup: Option<f64>,
    /// It had no confirmation, and its launches show a gain or leave room for a large one at some size.
    #[serde(default, skip_serializing_if = "is_false")]
    pub may_gain: bool,
    pub loss: Option<Loss>,
}

/// Why a candidate is out, whatever its speed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Loss {
    pub kind: LossKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum LossKind {
    Hung,
    Crashed,
    WrongData,
    /// A rank's library had another value.
    NotApplied,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Confirmation {
    pub settings: Variables,
    /// Of the default, and as many of the candidate.
    pub launches: usize,
    /// As in a trial, and the ends of its 95% interval.
    pub speedup: f64,
    pub speedup_range: [f64; 2],
    pub rows: Vec<TunedRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TunedRow {
    pub size: u64,
    /// MB/s for `bw`, and microseconds for `latency`.
    pub unit: Unit,
    pub default: f64,
    pub tuned: f64,
    /// By the test of `compare`. Otherwise the change may be noise.
    pub is_proven: bool,
}

impl TunedRow {
    pub fn speedup(&self) -> f64 {
        if self.unit.more_is_better() {
            self.tuned / self.default
        } else {
            self.default / self.tuned
        }
    }
}
