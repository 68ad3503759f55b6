//! The outcome of `linkgauge node`.

use super::hardware::Hardware;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Node {
    #[serde(flatten)]
    pub hardware: Hardware,
    /// The limit on locked memory, in bytes or as `unlimited`.
    pub memlock: Option<String>,
    /// The kernel draws it at boot, when the counters start again.
    pub boot_id: Option<String>,
    /// The time of the run in the state file, if the counts were judged against it.
    pub since: Option<String>,
    /// Ports and GPUs that an earlier run since boot saw, and that are gone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub vanished: Vec<String>,
    /// What makes the verdict a failure.
    pub faults: Vec<String>,
    /// Those, or else the doubts, on one line.
    pub reason: Option<String>,
}
