//! What a run was asked to do. Flags, ranks and saved results share these types.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// A key is absent where the benchmark has no such setting, or an imported log does not say.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Timed iterations for every size, in place of the benchmark's own counts.
    pub iterations: Option<u64>,
    /// Untimed iterations for every size, likewise.
    pub warmup: Option<u64>,
    /// Messages in flight to each peer.
    pub window: Option<usize>,
    pub buffers: Option<Buffers>,
    pub accelerator: Option<Accelerator>,
    /// The operands, if any were given: the memory of the sending and of the receiving side.
    pub memory: Option<[MemoryKind; 2]>,
}

impl Settings {
    pub fn memory_of(&self, side: Side) -> MemoryKind {
        self.memory.map_or(MemoryKind::Host, |kinds| kinds[side as usize])
    }

    pub fn needs_gpu(&self) -> bool {
        self.memory.is_some_and(|kinds| kinds != [MemoryKind::Host; 2])
    }
}

/// Which operand places a rank's buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Source,
    Destination,
}

/// Whether the messages of a window share one buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Buffers {
    Single,
    Multiple,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lower")]
pub enum Accelerator {
    Cuda,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
pub enum MemoryKind {
    /// Ordinary host memory
    #[serde(rename = "H")]
    #[value(name = "H")]
    Host,
    /// GPU memory
    #[serde(rename = "D")]
    #[value(name = "D")]
    Device,
}

impl MemoryKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Device => "device",
        }
    }
}

/// A setting's spelling on the command line.
pub fn keyword(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}
