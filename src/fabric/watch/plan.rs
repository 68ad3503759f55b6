//! What `linkgauge watch` is to measure.

use crate::flags::FabricFlags;
use memory::MemoryPlan;
use serde::Serialize;
use std::path::PathBuf;

#[derive(Serialize)]
pub struct WatchPlan {
    #[serde(flatten)]
    pub memory: MemoryPlan,
    #[serde(flatten)]
    pub fabric: FabricFlags,
    pub duration_s: Option<f64>,
    pub interval_s: f64,
    pub round_s: f64,
    pub duty: f64,
    /// It follows the links, unless it is given.
    pub size: Option<u64>,
    /// Only rank 0 writes these two.
    #[serde(skip)]
    pub series: Option<PathBuf>,
    #[serde(skip)]
    pub metrics: Option<PathBuf>,
}

impl WatchPlan {
    pub fn rounds(&self) -> Option<u64> {
        self.duration_s.map(|seconds| (seconds / self.round_s).round() as u64)
    }

    /// Of one direction.
    pub fn stream_s(&self) -> f64 {
        self.duty * self.round_s / 2.0
    }
}
