//! The result for one message size.

use super::left_out::is_false;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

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

/// One message size. Figures are in the run's unit.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Row {
    /// Message size in bytes.
    pub size: u64,
    /// Total bytes over total time, or the mean one-way time.
    pub value: f64,
    /// The 95% interval for `value` within this one launch. Launches differ by more.
    pub ci_low: Option<f64>,
    pub ci_high: Option<f64>,
    /// How many samples `min`, `median` and `max` describe.
    pub samples: Option<u64>,
    /// Each sample is the mean of several iterations, so `min` and `max` are not tails.
    #[serde(default, skip_serializing_if = "is_false")]
    pub batch_means: bool,
    pub min: Option<f64>,
    pub median: Option<f64>,
    pub max: Option<f64>,
    /// Present if any sample took more than twice the median's time.
    pub stalls: Option<Stalls>,
    /// Of single iterations.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub percentiles: Vec<Percentile>,
    /// Whether the interval became as narrow as was asked.
    pub precision_met: Option<bool>,
    /// Timed iterations.
    pub iterations: Option<u64>,
    /// Untimed iterations before them.
    pub warmup: Option<u64>,
    /// Messages in flight to each peer.
    pub window: Option<usize>,
    /// The timed span in seconds.
    pub seconds: Option<f64>,
    /// Messages per second, over all pairs.
    pub message_rate: Option<f64>,
    /// The bytes that travel, where a derived datatype selects fewer than `size`.
    pub transmit_size: Option<u64>,
    /// Whether every byte of every message arrived, if that was checked.
    pub valid: Option<bool>,
    /// While both directions run: the rate from rank 0 to rank 1, and back.
    pub each_way: Option<[f64; 2]>,
    /// A plain copy of this size between the same kinds of memory. A reference, not a bound.
    pub copy_mb_s: Option<f64>,
    /// How many links of the run's rate carried this row at once, if more than one.
    pub links: Option<usize>,
    pub overlap: Option<Box<Overlap>>,
    /// Of `overlap`, whose value is the median share while both ranks compute.
    pub hidden: Option<Box<Hidden>>,
}

/// What the slow samples took beyond the median's time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Stalls {
    pub seconds: f64,
    /// Of the timed span.
    pub share: f64,
}

impl Row {
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.ci_low.zip(self.ci_high)
    }

    /// The rate at which this row moved its bytes.
    pub fn megabytes_per_second(&self, unit: Unit) -> f64 {
        let bytes = self.transmit_size.unwrap_or(self.size) as f64;
        match unit {
            Unit::MegabytesPerSecond => self.value,
            Unit::Microseconds => bytes / self.value,
            Unit::Percent => self.hidden.as_ref().map_or(0.0, |own| bytes / own.transfer_us),
        }
    }

    /// A figure of which ratios mean something. For a share that is the time of the transfer with as
    /// much computation beside it.
    pub fn comparable(&self, unit: Unit) -> f64 {
        let with_work = |own: &Hidden| own.transfer_us * (2.0 - self.value / 100.0);
        if unit == Unit::Percent {
            self.hidden.as_deref().map_or(0.0, with_work)
        } else {
            self.value
        }
    }

    /// The longer side of the interval, as a fraction of the value.
    pub fn uncertainty(&self) -> Option<f64> {
        let (low, high) = self.interval()?;
        let side = (high - self.value).max(self.value - low);
        Some(if side > 0.0 { side / self.value } else { 0.0 })
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Percentile {
    pub percent: f64,
    /// This share of iterations was at least as fast.
    pub slow_end: Option<f64>,
    /// OSU's figure, counted upwards from the lowest value. For bandwidth that is the fast end.
    pub osu: Option<f64>,
}

/// A second pass with computation between start and completion. `value` is the first pass.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Overlap {
    pub overall_us: f64,
    pub compute_us: f64,
    /// The share of the transfer that the computation hid.
    pub percent: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Hidden {
    /// While only that rank computes.
    pub sender: Share,
    pub receiver: Share,
    /// While both compute, and call MPI_Test now and then.
    pub with_tests: Share,
    /// With no computation.
    pub transfer_us: f64,
    /// Inside the post and the wait while both compute, for the sender and for the receiver.
    pub calls_us: [f64; 2],
}

/// The median of the rounds, and its 95% interval.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Share {
    pub percent: f64,
    pub ci_low: Option<f64>,
    pub ci_high: Option<f64>,
}

impl Hidden {
    /// As the tables call them.
    pub const LABELS: [&str; 6] =
        ["Sender(%)", "Receiver(%)", "Tests(%)", "Transfer(us)", "SendCalls(us)", "RecvCalls(us)"];

    pub fn figures(&self) -> [f64; 6] {
        let Self { sender, receiver, with_tests, transfer_us, calls_us } = *self;
        [
            sender.percent,
            receiver.percent,
            with_tests.percent,
            transfer_us,
            calls_us[0],
            calls_us[1],
        ]
    }
}
