//! The settings that are one word from a list.

use serde::{Deserialize, Serialize};

/// An enum whose variants are words: in a result file, in a run's name and on the command line.
macro_rules! keyword_enum {
    ($item:item) => {
        #[derive(
            Clone,
            Copy,
            Debug,
            PartialEq,
            Eq,
            Hash,
            Serialize,
            Deserialize,
            strum::EnumMessage,
            strum::EnumString,
            strum::IntoStaticStr,
            strum::VariantArray,
        )]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        $item
    };
}
pub(super) use keyword_enum;

/// Which operand places a rank's buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Source,
    Destination,
}

keyword_enum! {
    #[serde(rename_all = "snake_case")]
    #[strum(serialize_all = "kebab-case")]
    pub enum Pages {
        /// Whatever the system gives
        #[strum(to_string = "default", serialize = "normal", serialize = "small")]
        Default,
        Huge,
    }
}

keyword_enum! {
    #[serde(rename_all = "snake_case")]
    #[strum(serialize_all = "kebab-case")]
    pub enum Cache {
        /// One buffer that never changes, as in OSU
        Hot,
        /// A walk through a pool of twice the last-level cache
        Cold,
        /// Written before each send and read after each receive
        Touched,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ThreadLevel {
    Multiple,
}

keyword_enum! {
    /// Whether the messages of a window share one buffer.
    #[serde(rename_all = "snake_case")]
    #[strum(serialize_all = "kebab-case")]
    pub enum Buffers {
        Single,
        Multiple,
    }
}

keyword_enum! {
    #[serde(rename_all = "lowercase")]
    #[strum(serialize_all = "lowercase")]
    pub enum Accelerator {
        #[strum(to_string = "cuda", serialize = "managed")]
        Cuda,
        OpenAcc,
        Rocm,
        /// Only in imported logs.
        Sycl,
    }
}

keyword_enum! {
    /// What carries the messages.
    #[serde(rename_all = "lowercase")]
    #[strum(serialize_all = "lowercase")]
    pub enum Via {
        Mpi,
        #[strum(to_string = "nccl", serialize = "rccl")]
        Nccl,
    }
}

keyword_enum! {
    #[strum(ascii_case_insensitive)]
    pub enum Element {
        #[serde(rename = "mpi_char")]
        #[strum(to_string = "mpi_char")]
        Char,
        #[serde(rename = "mpi_int")]
        #[strum(to_string = "mpi_int")]
        Int,
        #[serde(rename = "mpi_float")]
        #[strum(to_string = "mpi_float")]
        Float,
    }
}

impl Element {
    pub fn bytes(self) -> usize {
        if self == Self::Char { 1 } else { 4 }
    }
}

keyword_enum! {
    /// How a one-sided benchmark makes its window.
    #[serde(rename_all = "snake_case")]
    #[strum(serialize_all = "kebab-case")]
    pub enum WindowKind {
        Create,
        Allocate,
        Dynamic,
    }
}

impl WindowKind {
    pub fn osu_name(self) -> &'static str {
        match self {
            Self::Create => "MPI_Win_create",
            Self::Allocate => "MPI_Win_allocate",
            Self::Dynamic => "MPI_Win_create_dynamic",
        }
    }
}

keyword_enum! {
    /// How a one-sided benchmark completes its operations.
    #[serde(rename_all = "snake_case")]
    #[strum(serialize_all = "snake_case")]
    pub enum Synchronization {
        Lock,
        Flush,
        FlushLocal,
        LockAll,
        Pscw,
        Fence,
    }
}

impl Synchronization {
    pub fn involves_target(self) -> bool {
        matches!(self, Self::Pscw | Self::Fence)
    }

    pub fn osu_name(self) -> &'static str {
        match self {
            Self::Lock => "MPI_Win_lock/unlock",
            Self::Flush => "MPI_Win_flush",
            Self::FlushLocal => "MPI_Win_flush_local",
            Self::LockAll => "MPI_Win_lock_all/unlock_all",
            Self::Pscw => "MPI_Win_post/start/complete/wait",
            Self::Fence => "MPI_Win_fence",
        }
    }
}

keyword_enum! {
    #[derive(PartialOrd, Ord)]
    #[strum(ascii_case_insensitive)]
    pub enum MemoryKind {
        /// Ordinary host memory
        #[serde(rename = "H")]
        #[strum(to_string = "H")]
        Host,
        /// GPU memory
        #[serde(rename = "D")]
        #[strum(to_string = "D")]
        Device,
        /// Page-locked host memory
        #[serde(rename = "P")]
        #[strum(to_string = "P")]
        Pinned,
        /// Managed memory, resident on the host
        #[serde(rename = "MH")]
        #[strum(to_string = "MH", serialize = "M")]
        ManagedHost,
        /// Managed memory, resident on the GPU
        #[serde(rename = "MD")]
        #[strum(to_string = "MD")]
        ManagedDevice,
    }
}

impl MemoryKind {
    pub fn is_host_ram(self) -> bool {
        matches!(self, Self::Host | Self::Pinned)
    }

    pub fn is_managed(self) -> bool {
        matches!(self, Self::ManagedHost | Self::ManagedDevice)
    }

    pub fn is_on_gpu(self) -> bool {
        matches!(self, Self::Device | Self::ManagedDevice)
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Device => "device",
            Self::Pinned => "pinned",
            Self::ManagedHost | Self::ManagedDevice => "managed",
        }
    }
}

/// A setting's spelling on the command line.
pub fn keyword(value: impl Into<&'static str>) -> String {
    value.into().to_owned()
}
