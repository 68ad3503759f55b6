//! What holds for a whole job, and the plans of the commands that measure no table.

use super::MemoryPlan;
use crate::analysis::pass_marks::PassMarks;
use crate::message::cases::Choices;
use crate::results::Rate;
use clap::ValueEnum;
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

#[derive(Serialize)]
pub struct VerifyPlan {
    #[serde(flatten)]
    pub memory: MemoryPlan,
    pub choices: Choices,
    /// The user chose the transfers, so none is left out.
    pub transfers_named: bool,
    pub cases: std::ops::Range<u64>,
    pub seed: Option<u64>,
}

/// These may differ between the ranks of a job.
#[derive(Clone, Default)]
pub struct JobOptions {
    pub labels: Vec<(String, String)>,
    pub cuda_aware: Choice,
    /// The devices to choose among by local rank; all if empty.
    pub gpus: Vec<usize>,
    /// Choose among them by the PCIe tree instead.
    pub nearest_gpu: bool,
    /// Seconds without progress that end the job.
    pub timeout: Option<f64>,
    pub require: Option<Locality>,
    /// Of one link, in each direction.
    pub link_rate: Option<Rate>,
    /// The output will show a plain copy beside each figure.
    pub time_copies: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Locality {
    InterNode,
    IntraNode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Choice {
    #[default]
    Auto,
    Yes,
    No,
}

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
