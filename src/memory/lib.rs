//! Message buffers, on the host or a GPU.
//!
//! MPI sees them as plain addresses, and Rust copies in and out of them. There is never a Rust
//! reference into one.

#![allow(unsafe_code)]

#[macro_use]
extern crate record;

pub mod message;
mod plan;

#[cfg(feature = "buffers")]
mod arena;
#[cfg(feature = "buffers")]
mod buffer;
#[cfg(feature = "buffers")]
pub mod c_library;
#[cfg(feature = "buffers")]
mod gpu;
#[cfg(feature = "buffers")]
mod pack;
#[cfg(feature = "buffers")]
mod pool;
#[cfg(feature = "buffers")]
mod region;
#[cfg(feature = "buffers")]
mod slots;
#[cfg(feature = "buffers")]
mod touch;

#[cfg(feature = "buffers")]
pub use {
    arena::Arena,
    buffer::Buffer,
    gpu::{Gpu, Runtime, Stream, StreamEvent},
    pack::HandPacker,
    pool::{Allocation, BufferPool, PoolSize},
    region::MemorySource,
    slots::{SlotCursor, SlotLayout, Slots},
    touch::Touch,
};

pub use plan::MemoryPlan;

pub fn page_size() -> usize {
    // SAFETY: sysconf has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Rounds up, and saturates so that an absurd size is refused rather than wrapped.
pub fn whole_pages(bytes: usize) -> usize {
    bytes.checked_next_multiple_of(page_size()).unwrap_or(usize::MAX)
}
