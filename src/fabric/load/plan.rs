//! What `linkgauge load` is to measure.

use crate::flags::FabricFlags;
use bench::plan::Sampling;
use memory::MemoryPlan;
use pair::traffic::PairPlans;
use record::Congestion;
use record::pass_marks::PassMarks;
use record::units::KIB;
use serde::Serialize;

/// GPCNeT's traffic for bandwidth.
const MID_SIZE: u64 = 128 * KIB;
const MID_WINDOW: usize = 8;

#[derive(Serialize)]
pub struct LoadPlan {
    #[serde(flatten)]
    pub memory: MemoryPlan,
    #[serde(flatten)]
    pub fabric: FabricFlags,
    pub marks: PassMarks,
    pub max_impact: Option<f64>,
    pub loads: Vec<Congestion>,
    pub pairs: Vec<[String; 2]>,
    /// For each figure of each phase.
    pub seconds: f64,
}

impl LoadPlan {
    pub fn pair_plans(&self) -> PairPlans {
        let mut plans = PairPlans::new(self.memory, MID_SIZE, self.seconds, self.seconds);
        plans.stream.parameters.window = MID_WINDOW;
        for plan in [&mut plans.latency, &mut plans.stream] {
            plan.sampling =
                Sampling { percentiles: vec![99.0], ..Sampling::for_seconds(self.seconds) };
        }
        plans
    }
}
