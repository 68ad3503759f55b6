//! What `linkgauge scan` is to measure.

use memory::MemoryPlan;
use pair::pass_marks::PassMarks;
use serde::Serialize;

#[derive(Serialize)]
pub struct ScanPlan {
    #[serde(flatten)]
    pub memory: MemoryPlan,
    pub marks: PassMarks,
    pub rounds: Option<usize>,
    pub seed: Option<u64>,
    pub serial: bool,
    pub every_rank: bool,
    pub fast: bool,
    /// It follows the link, unless it is given.
    pub size: Option<u64>,
    /// Only rank 0 reads these two.
    #[serde(skip)]
    pub topology: Option<std::path::PathBuf>,
    #[serde(skip)]
    pub skip_dead: Option<std::path::PathBuf>,
    pub rail: Option<String>,
    pub min_bisection: Option<f64>,
    /// Seconds, like the deadline.
    pub time_per_link: f64,
    pub deadline: f64,
}
