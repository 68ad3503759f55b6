//! What holds for a whole job.

use clap::ValueEnum;
use record::Rate;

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
