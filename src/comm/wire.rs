//! Two-sided messages of one size.

use super::{Payload, Rank, Tag, World, blank};
use crate::memory::{Address, Lane};
use mpi::ffi::{MPI_Comm, MPI_Datatype, MPI_Request, MPI_Status};

/// How a traffic pattern moves messages. Addresses must be slots of the stage that made the wire,
/// and everything posted must be waited for within the iteration.
pub trait Wire {
    fn send(&mut self, from: Address, to: Rank, tag: Tag);
    fn receive(&mut self, into: Address, from: Rank, tag: Tag);
    fn post_sends(&mut self, from: Lane, count: usize, to: Rank, tag: Tag);
    fn post_receives(&mut self, into: Lane, count: usize, from: Rank, tag: Tag);
    fn wait_sends(&mut self);
    fn wait_receives(&mut self);
    /// One byte, whatever the message size.
    fn send_ack(&mut self, from: Address, to: Rank, tag: Tag);
    fn receive_ack(&mut self, into: Address, from: Rank, tag: Tag);
}

/// Room for a window of requests, allocated before the timing starts.
pub(super) struct Requests {
    handles: Box<[MPI_Request]>,
    /// Filled, though never read, because OSU's calls make the library do that work too.
    statuses: Box<[MPI_Status]>,
    pending: usize,
}

impl Requests {
    pub fn new(capacity: usize) -> Self {
        let (handles, statuses) = (vec![blank(); capacity].into(), vec![blank(); capacity].into());
        Self { handles, statuses, pending: 0 }
    }

    /// Room for `count` more, which the caller must fill.
    #[inline]
    pub fn next(&mut self, count: usize) -> &mut [MPI_Request] {
        self.pending += count;
        &mut self.handles[self.pending - count..self.pending]
    }

    #[inline]
    pub fn wait(&mut self) {
        let count = std::mem::take(&mut self.pending) as i32;
        // SAFETY: MPI filled the first `count` handles, and there is a status for each.
        unsafe { mpi!(MPI_Waitall(count, self.handles.as_mut_ptr(), self.statuses.as_mut_ptr())) }
    }
}

/// Hands buffers straight to MPI.
pub struct Direct<'a> {
    comm: MPI_Comm,
    count: i32,
    datatype: MPI_Datatype,
    ack: Payload,
    sends: Requests,
    receives: Requests,
    status: MPI_Status,
    payload: std::marker::PhantomData<&'a Payload>,
}

impl<'a> Direct<'a> {
    pub fn new(world: World, payload: &'a Payload, in_flight: usize) -> Self {
        Self {
            comm: world.comm,
            count: payload.count,
            datatype: payload.datatype,
            ack: Payload::bytes(1),
            sends: Requests::new(in_flight),
            receives: Requests::new(in_flight),
            status: blank(),
            payload: std::marker::PhantomData,
        }
    }
}

impl Wire for Direct<'_> {
    #[inline]
    fn send(&mut self, from: Address, to: Rank, tag: Tag) {
        // SAFETY: a slot holds the payload and outlives the wire.
        unsafe { mpi!(MPI_Send(from.raw(), self.count, self.datatype, to as _, tag, self.comm)) }
    }

    #[inline]
    fn receive(&mut self, into: Address, from: Rank, tag: Tag) {
        let Self { count, datatype, comm, .. } = *self;
        // SAFETY: as in `send`, and no Rust reference to a slot exists during an iteration.
        unsafe {
            mpi!(MPI_Recv(into.raw(), count, datatype, from as _, tag, comm, &mut self.status))
        }
    }

    #[inline]
    fn post_sends(&mut self, from: Lane, messages: usize, to: Rank, tag: Tag) {
        let Self { count, datatype, comm, .. } = *self;
        for (request, slot) in self.sends.next(messages).iter_mut().zip(from.slots()) {
            // SAFETY: as in `send`; the request ends within the iteration.
            unsafe { mpi!(MPI_Isend(slot.raw(), count, datatype, to as _, tag, comm, request)) }
        }
    }

    #[inline]
    fn post_receives(&mut self, into: Lane, messages: usize, from: Rank, tag: Tag) {
        let Self { count, datatype, comm, .. } = *self;
        for (request, slot) in self.receives.next(messages).iter_mut().zip(into.slots()) {
            // SAFETY: as in `receive`; the request ends within the iteration.
            unsafe { mpi!(MPI_Irecv(slot.raw(), count, datatype, from as _, tag, comm, request)) }
        }
    }

    #[inline]
    fn wait_sends(&mut self) {
        self.sends.wait();
    }

    #[inline]
    fn wait_receives(&mut self) {
        self.receives.wait();
    }

    #[inline]
    fn send_ack(&mut self, from: Address, to: Rank, tag: Tag) {
        // SAFETY: every slot has at least one byte.
        unsafe { mpi!(MPI_Send(from.raw(), 1, self.ack.datatype, to as _, tag, self.comm)) }
    }

    #[inline]
    fn receive_ack(&mut self, into: Address, from: Rank, tag: Tag) {
        let (datatype, comm) = (self.ack.datatype, self.comm);
        // SAFETY: every slot has at least one byte, and no Rust reference to it exists.
        unsafe { mpi!(MPI_Recv(into.raw(), 1, datatype, from as _, tag, comm, &mut self.status)) }
    }
}
