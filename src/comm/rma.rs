//! One-sided operations on one peer's memory.

use crate::Rank;
use memory::Buffer;
use memory::message::Datatype;
use record::WindowKind;

/// The memory that a rank opens to its peer.
pub enum Exposure {
    /// Ours, by `MPI_Win_create`, or attached if the kind is dynamic.
    Own(Buffer, WindowKind),
    /// Host memory from the library, starting `offset` bytes after a page boundary.
    Allocated { length: usize, offset: usize },
}

pub struct RmaSetup {
    pub peer: Rank,
    pub exposed: Exposure,
    /// Where this rank's operations take their data from, and put what they fetch.
    pub local: Buffer,
    pub datatype: Datatype,
}

/// `remote` is an offset in the peer's exposed memory, and every other number one in the local buffer.
pub trait RmaWindow {
    fn exposed(&self) -> Buffer;
    fn put(&self, from: usize, remote: usize);
    fn get(&self, into: usize, remote: usize);
    fn accumulate(&self, operand: usize, remote: usize);
    fn get_accumulate(&self, operand: usize, result: usize, remote: usize);
    fn fetch_and_add(&self, operand: usize, result: usize, remote: usize);
    fn compare_and_swap(&self, operand: usize, compare: usize, result: usize, remote: usize);
    fn synchronize(&self, call: SyncCall);
}

/// The `MPI_Win_` call of that name.
#[derive(Clone, Copy)]
pub enum SyncCall {
    Fence,
    Post,
    Start,
    Complete,
    Wait,
    LockShared,
    LockExclusive,
    Unlock,
    LockAll,
    UnlockAll,
    Flush,
    FlushLocal,
}
