//! What a run was asked to do, as a result file holds it.

use super::keywords::*;
use super::left_out::is_false;
use super::noncontiguous::{DataLayout, Derived, Packing};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// A key is absent where the benchmark has no such setting, or an imported log does not say.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Settings {
    /// Timed iterations for every size, in place of the benchmark's own counts.
    pub iterations: Option<u64>,
    /// Untimed iterations for every size, likewise.
    pub warmup: Option<u64>,
    /// Rising sizes, each with the count that takes the place of those up to and including it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub iterations_up_to: Vec<(u64, u64)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warmup_up_to: Vec<(u64, u64)>,
    /// Messages in flight to each peer.
    pub window: Option<usize>,
    pub buffers: Option<Buffers>,
    pub accelerator: Option<Accelerator>,
    /// The operands, if any were given: the memory of the sending and of the receiving side.
    pub memory: Option<[MemoryKind; 2]>,
    /// Absent where MPI carried the messages.
    pub via: Option<Via>,
    pub pages: Option<Pages>,
    /// Bytes between a page boundary and the start of each buffer.
    pub offset: Option<usize>,
    pub cache: Option<Cache>,
    /// GPU data passed through pinned host buffers, so MPI saw only those.
    #[serde(skip_serializing_if = "is_false")]
    pub staged: bool,
    /// Bytes in each piece of a staged message.
    pub chunk_size: Option<usize>,
    /// The most that a rank's buffers may take, in bytes.
    pub memory_limit: Option<u64>,
    /// The element type of a message.
    pub datatype: Option<Element>,
    pub derived: Option<Derived>,
    /// With `packing`, one measurement of `linkgauge layouts`.
    pub layout: Option<DataLayout>,
    pub packing: Option<Packing>,
    /// Pairs of ranks that communicate at once.
    pub pairs: Option<usize>,
    /// Threads of the sender and of the receiver.
    pub threads: Option<[usize; 2]>,
    /// Processes forked by the sender and by the receiver.
    pub forks: Option<[usize; 2]>,
    pub partitions: Option<usize>,
    /// The calls of MPI_Test in one computation.
    pub tests: Option<usize>,
    pub window_kind: Option<WindowKind>,
    pub synchronization: Option<Synchronization>,
    /// Rank 1 is the sending side.
    #[serde(skip_serializing_if = "is_false")]
    pub reverse: bool,
    /// bibw posts its sends before its receives, and ends each window with a barrier.
    #[serde(skip_serializing_if = "is_false")]
    pub sends_first: bool,
    /// Every message was sent again and checked.
    #[serde(skip_serializing_if = "is_false")]
    pub validation: bool,
    /// Checked iterations beyond the timed count.
    pub validation_warmup: Option<u64>,
    /// MPI was started through a session.
    #[serde(skip_serializing_if = "is_false")]
    pub session: bool,
    /// Present where MPI ran at a higher thread level than this benchmark needs.
    pub thread_level: Option<ThreadLevel>,
    /// Not even the last message of a size was checked.
    #[serde(skip_serializing_if = "is_false")]
    pub skip_data_check: bool,
    /// Sample until each end of the interval is within this fraction of the value.
    pub precision: Option<f64>,
    /// Stop sampling a size after this many seconds.
    pub time_per_size: Option<f64>,
    /// The window may shrink for large messages. Each row has the one that was used.
    #[serde(skip_serializing_if = "is_false")]
    pub quick: bool,
    /// Every iteration was timed, for these percentiles.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub percentiles: Vec<f64>,
    /// Of another tool's table: what else shapes its traffic, in that tool's words.
    pub variant: Option<String>,
}

pub const DEFAULT_WINDOW: usize = 64;
pub const DEFAULT_TESTS: usize = 8;
pub const DEFAULT_PARTITIONS: usize = 8;

impl Settings {
    pub fn element(&self) -> Element {
        self.datatype.unwrap_or(Element::Char)
    }

    pub fn memory_of(&self, side: Side) -> MemoryKind {
        self.memory.map_or(MemoryKind::Host, |kinds| kinds[side as usize])
    }

    pub fn needs_gpu(&self) -> bool {
        self.memory.is_some_and(|kinds| kinds != [MemoryKind::Host; 2])
    }
}
