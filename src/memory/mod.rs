//! Message buffers, on the host or a GPU.
//!
//! MPI sees them as plain addresses. A Rust slice exists only inside `Span::write` and
//! `Span::read`, which run between iterations, and never over device memory.

#[macro_use]
mod cuda;

mod arena;
pub mod fault;
mod openacc;
mod pack;
mod region;
mod slots;
mod span;
mod stream;
mod touch;

pub use arena::{Arena, Block};
pub use cuda::Gpu;
pub use region::{Region, Store};
pub use slots::{Lane, Layout, Slots};
pub use span::{Address, Span};
pub use stream::CopyStream;
pub use touch::Touch;

pub fn page_size() -> usize {
    // SAFETY: sysconf has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Rounds up, and saturates so that an absurd size is refused rather than wrapped.
pub fn whole_pages(bytes: usize) -> usize {
    bytes.checked_next_multiple_of(page_size()).unwrap_or(usize::MAX)
}
