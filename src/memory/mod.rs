//! Message buffers, on the host or a GPU.
//!
//! MPI sees them as plain addresses, and Rust copies in and out of them. There is never a Rust
//! reference into one.

mod arena;
mod buffer;
pub mod c_library;
mod gpu;
mod pack;
mod pool;
mod region;
mod slots;
mod touch;

pub use arena::Arena;
pub use buffer::Buffer;
pub use gpu::{Gpu, Runtime, Stream, StreamEvent};
pub use pack::HandPacker;
pub use pool::{Allocation, BufferPool, PoolSize};
pub use region::MemorySource;
pub use slots::{SlotCursor, SlotLayout, Slots};
pub use touch::Touch;

pub fn page_size() -> usize {
    // SAFETY: sysconf has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Rounds up, and saturates so that an absurd size is refused rather than wrapped.
pub fn whole_pages(bytes: usize) -> usize {
    bytes.checked_next_multiple_of(page_size()).unwrap_or(usize::MAX)
}
