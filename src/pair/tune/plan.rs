//! What `linkgauge tune-trial` is to measure.

use memory::MemoryPlan;
use serde::Serialize;

/// One launch of `linkgauge tune`.
#[derive(Serialize)]
pub struct TrialPlan {
    #[serde(flatten)]
    pub memory: MemoryPlan,
    pub sizes: Vec<u64>,
    /// The variables whose values the ranks tell.
    pub read: Vec<String>,
    pub is_first: bool,
    pub checks_data: bool,
}
