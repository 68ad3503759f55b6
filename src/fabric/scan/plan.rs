//! What `linkgauge scan` is to measure.

use super::budget::Budget;
use super::flags::SiteFlags;
use memory::MemoryPlan;
use record::Placement;
use record::host_list::is_same_host;
use record::pass_marks::PassMarks;
use serde::Serialize;
use std::time::Duration;

const USUAL_GRACE: Duration = Duration::from_secs(3);

#[derive(Default, Serialize)]
pub struct ScanPlan {
    #[serde(flatten)]
    pub memory: MemoryPlan,
    pub marks: PassMarks,
    pub host_rates: Vec<HostRate>,
    pub rounds: Option<usize>,
    pub seed: Option<u64>,
    pub serial: bool,
    pub every_rank: bool,
    pub fast: bool,
    /// It stands for a check with more than two ranks.
    pub is_check: bool,
    /// It follows the link, unless it is given.
    pub size: Option<u64>,
    /// Only rank 0 reads these files.
    #[serde(skip)]
    pub site: SiteFlags,
    #[serde(skip)]
    pub skip_dead: Option<std::path::PathBuf>,
    pub rail: Option<String>,
    pub min_bisection: Option<f64>,
    /// Seconds, like the deadline.
    pub time_per_link: f64,
    pub deadline: f64,
    pub budget: Option<Budget>,
}

/// Of one NIC of each of these hosts.
#[derive(Clone, Serialize)]
pub struct HostRate {
    pub hosts: Vec<String>,
    pub mb_s: f64,
}

impl HostRate {
    pub fn names(&self, host: &str) -> bool {
        self.hosts.iter().any(|own| is_same_host(own, host))
    }
}

impl ScanPlan {
    /// A rank that has not reported this long after its pair's deadline is itself stuck or cut off.
    pub fn grace(&self) -> Duration {
        self.budget.map_or(USUAL_GRACE, |own| own.patience().min(USUAL_GRACE))
    }

    pub fn host_rate(&self, place: &Placement) -> Option<f64> {
        self.host_rates.iter().rfind(|own| own.names(place.own_name())).map(|own| own.mb_s)
    }
}
