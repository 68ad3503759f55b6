//! What `linkgauge watch` saw over time.

use super::{Via, is_false, is_zero};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use strum::IntoStaticStr;

/// Times are in seconds since `started`, on rank 0's clock.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Watch {
    pub hosts: Vec<String>,
    /// RFC 3339.
    pub started: String,
    /// How long it has watched.
    pub seconds: f64,
    /// Of the streams' messages, in bytes.
    pub size: u64,
    /// Absent where MPI carried them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<Via>,
    /// How long a pair stays together, and the share of that in which it streams.
    pub round_s: f64,
    pub duty: f64,
    /// By start. Of a long run with very many, only the latest.
    pub events: Vec<WatchEvent>,
    /// All events, added up for each cause and place.
    pub recurrences: Vec<Recurrence>,
    /// Low readings that were too few to make an event.
    #[serde(skip_serializing_if = "is_zero")]
    pub brief_dips: u64,
    /// The whole run, in a few hundred intervals at most.
    pub series: Vec<Interval>,
    /// The last one that was printed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest: Option<Interval>,
}

impl Watch {
    pub fn time_at(&self, seconds: f64) -> Option<Timestamp> {
        let since = SignedDuration::try_from_secs_f64(seconds).ok()?;
        self.started.parse::<Timestamp>().ok()?.checked_add(since).ok()
    }

    pub fn bad_parts(&self) -> impl Iterator<Item = &Recurrence> {
        self.recurrences.iter().filter(|own| own.cause.is_a_part())
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    IntoStaticStr,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    Host,
    Switch,
    /// The path between two hosts.
    Pair,
    /// Several parts dropped at one moment.
    Shared,
    /// Scattered low readings may have met on one part.
    Chance,
    OtherTraffic,
    /// Ranks did not get to run.
    Cpu,
    #[default]
    Unknown,
}

impl Cause {
    pub fn is_a_part(self) -> bool {
        matches!(self, Self::Host | Self::Switch | Self::Pair)
    }
}

/// A time in which streams got clearly less than they usually do.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct WatchEvent {
    pub start_s: f64,
    pub seconds: f64,
    /// It had not ended when the watch did, or when the file was saved.
    #[serde(skip_serializing_if = "is_false")]
    pub ongoing: bool,
    pub cause: Cause,
    /// Those of the part that it is traced to, if any.
    pub hosts: Vec<String>,
    /// That switch, or two that the readings cannot tell apart.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub switches: Vec<String>,
    /// Only some of the paths through the switch dropped.
    #[serde(skip_serializing_if = "is_false")]
    pub one_uplink: bool,
    /// The hosts of an event that is traced to no part.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub affected: Vec<String>,
    /// `sending` or `receiving`, where only that dropped.
    pub direction: Option<String>,
    /// What was left of the usual rate, from 0 to 1.
    pub share: f64,
    /// The longest that one of its ranks did not run meanwhile.
    pub cpu_lost_s: f64,
    /// The most that one of its hosts moved beside the watch's own streams.
    pub other_mb_s: Option<f64>,
    /// The error counters that rose, as `HOST PORT COUNTER +N`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub counters: Vec<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Recurrence {
    pub cause: Cause,
    /// The part, or nothing for a cause that is none.
    pub place: String,
    pub count: u64,
    /// Of all those events together.
    pub seconds: f64,
    /// The mean time from one start to the next, or the period if they are `regular`.
    pub every_s: Option<f64>,
    #[serde(skip_serializing_if = "is_false")]
    pub regular: bool,
}

/// The readings of all pairs over some time.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Interval {
    pub start_s: f64,
    pub readings: u64,
    pub mean_mb_s: f32,
    pub lowest_mb_s: f32,
    /// The sender and the receiver of that reading, as places in `hosts`.
    pub lowest_link: [usize; 2],
    /// Half a round trip.
    pub mean_ping_us: Option<f32>,
    pub worst_ping_us: Option<f32>,
}

impl WatchEvent {
    /// The part that it is traced to.
    pub fn place(&self) -> String {
        if self.switches.is_empty() { self.hosts.join(" and ") } else { self.switches.join(" or ") }
    }
}
