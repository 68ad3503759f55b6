//! One-sided communication.

use super::datatype::MpiDatatype;
use super::request::Request;
use super::shim;
use crate::foreign::blank;
use crate::group::Group;
use crate::rma::{Exposure, RmaSetup, RmaWindow, SyncCall};
use crate::{Direction, Rank};
use memory::{Buffer, page_size, whole_pages};
use mpi::ffi::{self, MPI_Aint, MPI_Comm, MPI_Group, MPI_Win};
use mpi::raw::AsRaw;
use record::WindowKind;
use record::failure::Result;
use serde::{Deserialize, Serialize};
use std::ffi::c_void;
use std::sync::Arc;

/// Keeps the window's memory until `MPI_Win_free`, after which no operation is pending.
struct Handle {
    raw: MPI_Win,
    attached: Option<*mut c_void>,
    _buffers: Vec<Buffer>,
}

// SAFETY: MPI handles belong to no thread, and this one never changes.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    /// Collective.
    fn drop(&mut self) {
        // SAFETY: the handle is not used again.
        unsafe {
            if let Some(base) = self.attached {
                mpi!(MPI_Win_detach(self.raw, base));
            }
            mpi!(MPI_Win_free(&mut self.raw));
        }
    }
}

/// Where a rank's exposed memory lies in the window.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Extent {
    displacement: MPI_Aint,
    length: usize,
}

/// One end of an operation.
#[derive(Clone, Copy)]
pub struct Area<'a> {
    pub offset: usize,
    pub datatype: &'a MpiDatatype,
}

/// Memory that every rank exposes, and the local buffer of this rank's operations.
pub struct Window {
    raw: MPI_Win,
    exposed: Buffer,
    local: Buffer,
    /// By rank.
    extents: Vec<Extent>,
    _handle: Arc<Handle>,
}

/// A new window, what this rank exposes in it, and at which displacement.
struct Created {
    handle: Arc<Handle>,
    exposed: Buffer,
    displacement: MPI_Aint,
}

fn over(comm: MPI_Comm, exposed: Buffer, kind: WindowKind, local: &Buffer) -> Created {
    // MPICH 4.0 misplaces a peer's data in a window that starts off a page.
    let skip = exposed.start() as usize % page_size();
    let base: *mut c_void = exposed.start().wrapping_sub(skip).cast();
    let length = (skip + exposed.length()) as MPI_Aint;
    let (mut raw, mut displacement, mut attached) = (blank(), skip as MPI_Aint, None);
    // SAFETY: the handle keeps the buffer for as long as the window lives. Buffers lie in whole
    // pages, and no operation reaches the bytes before this one.
    unsafe {
        if kind == WindowKind::Dynamic {
            mpi!(MPI_Win_create_dynamic(ffi::RSMPI_INFO_NULL, comm, &mut raw));
            mpi!(MPI_Win_attach(raw, base, length));
            mpi!(MPI_Get_address(exposed.start().cast(), &mut displacement));
            attached = Some(base);
        } else {
            mpi!(MPI_Win_create(base, length, 1, ffi::RSMPI_INFO_NULL, comm, &mut raw));
        }
    }
    let handle = Handle { raw, attached, _buffers: vec![exposed.clone(), local.clone()] };
    Created { handle: Arc::new(handle), exposed, displacement }
}

/// MPI's own alignment varies, so there is a page to spare.
fn allocate(comm: MPI_Comm, length: usize, offset: usize, local: &Buffer) -> Created {
    // MPICH 4.0 misplaces a peer's data in a window of an odd size.
    let padded = (whole_pages(length + offset) + page_size()) as MPI_Aint;
    let (mut raw, mut base) = (blank(), std::ptr::null_mut::<u8>());
    let base_pointer = (&raw mut base).cast::<c_void>();
    // SAFETY: the pointers are to locals.
    unsafe {
        mpi!(MPI_Win_allocate(padded, 1, ffi::RSMPI_INFO_NULL, comm, base_pointer, &mut raw))
    };
    let handle = Arc::new(Handle { raw, attached: None, _buffers: vec![local.clone()] });
    let skip = base.align_offset(page_size()) + offset;
    // SAFETY: MPI set `base` to `padded` bytes, which it keeps until the handle frees the window.
    let exposed = unsafe { Buffer::new(base.add(skip), length, None, handle.clone()) };
    Created { handle, exposed, displacement: skip as MPI_Aint }
}

impl Window {
    /// Collective.
    pub fn new(
        communicator: &(impl Group + AsRaw<Raw = MPI_Comm>),
        exposure: Exposure,
        local: Buffer,
    ) -> Result<Self> {
        let comm = communicator.as_raw();
        let Created { handle, exposed, displacement } = match exposure {
            Exposure::Own(buffer, kind) => over(comm, buffer, kind, &local),
            Exposure::Allocated { length, offset } => allocate(comm, length, offset, &local),
        };
        // SAFETY: the window is live.
        unsafe { mpi!(MPI_Win_set_errhandler(handle.raw, ffi::RSMPI_ERRORS_RETURN)) };
        let group: &dyn Group = communicator;
        let extents = group.all_gather(&Extent { displacement, length: exposed.length() })?;
        Ok(Self { raw: handle.raw, exposed, local, extents, _handle: handle })
    }

    #[inline]
    fn address(&self, local: Area) -> *mut c_void {
        self.local.address_of(local.offset, local.datatype.extent()).cast()
    }

    #[inline]
    fn displacement(&self, peer: Rank, remote: Area) -> MPI_Aint {
        let Extent { displacement, length } = self.extents[peer];
        let end = remote.offset.saturating_add(remote.datatype.extent());
        assert!(end <= length, "an operation stays in the memory that its peer exposes");
        displacement + remote.offset as MPI_Aint
    }

    /// A put or a get.
    #[inline(always)]
    pub fn transfer(&self, direction: Direction, peer: Rank, local: Area, remote: Area) {
        let (own, at) = (self.address(local), self.displacement(peer, remote));
        let ((n, near), (m, far)) = (local.datatype.parts(), remote.datatype.parts());
        let peer = peer as i32;
        // SAFETY: both sides have room, and their memory lives as long as the window.
        unsafe {
            match direction {
                Direction::Send => mpi!(MPI_Put(own, n, near, peer, at, m, far, self.raw)),
                Direction::Receive => mpi!(MPI_Get(own, n, near, peer, at, m, far, self.raw)),
            }
        }
    }

    /// A put or a get that completes locally through its request.
    pub fn start_transfer(
        &self,
        direction: Direction,
        peer: Rank,
        local: Area,
        remote: Area,
    ) -> Request {
        let (own, at) = (self.address(local), self.displacement(peer, remote));
        let ((n, near), (m, far)) = (local.datatype.parts(), remote.datatype.parts());
        let (peer, new) = (peer as i32, &mut blank());
        // SAFETY: as for `transfer`.
        unsafe {
            match direction {
                Direction::Send => mpi!(MPI_Rput(own, n, near, peer, at, m, far, self.raw, new)),
                Direction::Receive => mpi!(MPI_Rget(own, n, near, peer, at, m, far, self.raw, new)),
            }
        }
        Request::new(*new, self.local.clone())
    }

    pub fn lock(&self, peer: Rank, exclusive: bool) {
        let kind =
            if exclusive { shim::linkgauge_lock_exclusive } else { shim::linkgauge_lock_shared };
        // SAFETY: the window is live.
        unsafe { mpi!(MPI_Win_lock(kind, peer as i32, 0, self.raw)) }
    }

    pub fn unlock(&self, peer: Rank) {
        // SAFETY: the window is live.
        unsafe { mpi!(MPI_Win_unlock(peer as i32, self.raw)) }
    }

    pub fn flush_local(&self, peer: Rank) {
        // SAFETY: the window is live.
        unsafe { mpi!(MPI_Win_flush_local(peer as i32, self.raw)) }
    }
}

/// A window with one peer and one datatype, as a benchmark uses it.
pub struct PeerWindow {
    window: Window,
    peer: Rank,
    peer_group: MPI_Group,
    datatype: MpiDatatype,
}

impl PeerWindow {
    pub fn new(
        communicator: &(impl Group + AsRaw<Raw = MPI_Comm>),
        setup: RmaSetup,
    ) -> Result<Self> {
        let window = Window::new(communicator, setup.exposed, setup.local)?;
        let (mut everyone, mut peer_group) = (blank(), blank());
        // SAFETY: the pointers are to locals.
        unsafe {
            mpi!(MPI_Comm_group(communicator.as_raw(), &mut everyone));
            mpi!(MPI_Group_incl(everyone, 1, &(setup.peer as i32), &mut peer_group));
            mpi!(MPI_Group_free(&mut everyone));
        }
        let datatype = MpiDatatype::new(&setup.datatype);
        Ok(Self { window, peer: setup.peer, peer_group, datatype })
    }

    #[inline]
    fn area(&self, offset: usize) -> Area<'_> {
        Area { offset, datatype: &self.datatype }
    }

    #[inline]
    fn local(&self, offset: usize) -> *mut c_void {
        self.window.address(self.area(offset))
    }

    /// The peer, the displacement and the window, as every operation takes them.
    #[inline]
    fn target(&self, offset: usize) -> (i32, MPI_Aint, MPI_Win) {
        let displacement = self.window.displacement(self.peer, self.area(offset));
        (self.peer as i32, displacement, self.window.raw)
    }

    fn one_element(&self) -> ffi::MPI_Datatype {
        let (count, datatype) = self.datatype.parts();
        assert!(count == 1, "this operation moves one element");
        datatype
    }
}

impl RmaWindow for PeerWindow {
    fn exposed(&self) -> Buffer {
        self.window.exposed.clone()
    }

    fn put(&self, from: usize, remote: usize) {
        self.window.transfer(Direction::Send, self.peer, self.area(from), self.area(remote));
    }

    fn get(&self, into: usize, remote: usize) {
        self.window.transfer(Direction::Receive, self.peer, self.area(into), self.area(remote));
    }

    fn accumulate(&self, operand: usize, remote: usize) {
        let ((n, kind), (peer, at, window)) = (self.datatype.parts(), self.target(remote));
        let from = self.local(operand);
        // SAFETY: both sides have room, and their memory lives as long as the window.
        unsafe { mpi!(MPI_Accumulate(from, n, kind, peer, at, n, kind, ffi::RSMPI_SUM, window)) }
    }

    fn get_accumulate(&self, operand: usize, result: usize, remote: usize) {
        let ((n, kind), (peer, at, window)) = (self.datatype.parts(), self.target(remote));
        let (from, old) = (self.local(operand), self.local(result));
        // SAFETY: as for `accumulate`.
        unsafe {
            let sum = ffi::RSMPI_SUM;
            mpi!(MPI_Get_accumulate(from, n, kind, old, n, kind, peer, at, n, kind, sum, window))
        }
    }

    fn fetch_and_add(&self, operand: usize, result: usize, remote: usize) {
        let (kind, (peer, at, window)) = (self.one_element(), self.target(remote));
        let (from, old) = (self.local(operand), self.local(result));
        // SAFETY: as for `accumulate`.
        unsafe { mpi!(MPI_Fetch_and_op(from, old, kind, peer, at, ffi::RSMPI_SUM, window)) }
    }

    fn compare_and_swap(&self, operand: usize, compare: usize, result: usize, remote: usize) {
        let (kind, (peer, at, window)) = (self.one_element(), self.target(remote));
        let (from, compare, old) = (self.local(operand), self.local(compare), self.local(result));
        // SAFETY: as for `accumulate`.
        unsafe { mpi!(MPI_Compare_and_swap(from, compare, old, kind, peer, at, window)) }
    }

    fn synchronize(&self, call: SyncCall) {
        let window = self.window.raw;
        // SAFETY: the window and the group are live, and no pointer is passed.
        unsafe {
            match call {
                SyncCall::Fence => mpi!(MPI_Win_fence(0, window)),
                SyncCall::Post => mpi!(MPI_Win_post(self.peer_group, 0, window)),
                SyncCall::Start => mpi!(MPI_Win_start(self.peer_group, 0, window)),
                SyncCall::Complete => mpi!(MPI_Win_complete(window)),
                SyncCall::Wait => mpi!(MPI_Win_wait(window)),
                SyncCall::LockShared => self.window.lock(self.peer, false),
                SyncCall::LockExclusive => self.window.lock(self.peer, true),
                SyncCall::Unlock => self.window.unlock(self.peer),
                SyncCall::LockAll => mpi!(MPI_Win_lock_all(0, window)),
                SyncCall::UnlockAll => mpi!(MPI_Win_unlock_all(window)),
                SyncCall::Flush => mpi!(MPI_Win_flush(self.peer as i32, window)),
                SyncCall::FlushLocal => self.window.flush_local(self.peer),
            }
        }
    }
}

impl Drop for PeerWindow {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again.
        unsafe { mpi!(MPI_Group_free(&mut self.peer_group)) }
    }
}
