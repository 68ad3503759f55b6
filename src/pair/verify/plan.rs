//! What `linkgauge verify` is to measure.

use super::cases::Choices;
use memory::MemoryPlan;
use serde::Serialize;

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
