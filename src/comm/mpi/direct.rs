//! The transport that hands buffers straight to MPI, in OSU's calls.

use super::datatype::MpiDatatype;
use super::envelope::Envelope;
use crate::foreign::blank;
use crate::transport::{Messages, Transport};
use crate::{Direction, Rank, Tag};
use memory::SlotCursor;
use mpi::ffi::{MPI_Comm, MPI_Request, MPI_Status};
use mpi::raw::AsRaw;
use mpi::topology::SimpleCommunicator;
use std::marker::PhantomData;

/// One direction's slots, and room for a window of requests.
pub(super) struct Requests {
    pub cursor: SlotCursor,
    pub datatype: MpiDatatype,
    handles: Box<[MPI_Request]>,
    /// Filled, though never read, because OSU's calls make the library do that work too.
    statuses: Box<[MPI_Status]>,
}

impl Requests {
    pub fn new(messages: Messages) -> Self {
        let capacity = messages.in_flight();
        Self {
            datatype: MpiDatatype::new(&messages.datatype),
            cursor: SlotCursor::new(messages.slots, capacity),
            handles: vec![blank(); capacity].into(),
            statuses: vec![blank(); capacity].into(),
        }
    }

    #[inline(always)]
    pub fn post(
        &mut self,
        comm: MPI_Comm,
        direction: Direction,
        count: usize,
        peer: Rank,
        tag: Tag,
    ) {
        let envelope = Envelope::new(comm, &self.datatype, peer, tag);
        let first = self.cursor.pending();
        let slots = self.cursor.take(count);
        for (request, slot) in self.handles[first..].iter_mut().zip(slots) {
            // SAFETY: a slot holds the datatype, and the cursor keeps it while it is pending.
            unsafe { envelope.post(direction, slot, request) };
        }
    }

    #[inline]
    fn wait(&mut self) {
        let count = self.cursor.pending() as i32;
        // SAFETY: MPI filled the first `count` handles, each has a status, and they end here.
        unsafe {
            mpi!(MPI_Waitall(count, self.handles.as_mut_ptr(), self.statuses.as_mut_ptr()));
            self.cursor.complete();
        }
    }

    /// Whether all have ended.
    pub fn test(&mut self) -> bool {
        let (count, handles) = (self.cursor.pending() as i32, self.handles.as_mut_ptr());
        let mut done = 0;
        // SAFETY: as for a wait.
        unsafe {
            mpi!(MPI_Testall(count, handles, &mut done, self.statuses.as_mut_ptr()));
            if done != 0 {
                self.cursor.complete();
            }
        }
        done != 0
    }
}

pub struct Direct<'a> {
    comm: MPI_Comm,
    ack: MpiDatatype,
    sends: Requests,
    receives: Requests,
    communicator: PhantomData<&'a SimpleCommunicator>,
}

impl<'a> Direct<'a> {
    pub(super) fn new(
        communicator: &'a SimpleCommunicator,
        sends: Messages,
        receives: Messages,
    ) -> Self {
        Self {
            comm: communicator.as_raw(),
            ack: MpiDatatype::chars(1),
            sends: Requests::new(sends),
            receives: Requests::new(receives),
            communicator: PhantomData,
        }
    }
}

impl Transport for Direct<'_> {
    #[inline]
    fn use_set(&mut self, set: usize) {
        self.sends.cursor.use_set(set);
        self.receives.cursor.use_set(set);
    }

    #[inline]
    fn send(&mut self, to: Rank, tag: Tag) {
        let envelope = Envelope::new(self.comm, &self.sends.datatype, to, tag);
        // SAFETY: a slot holds the datatype.
        unsafe { envelope.send(self.sends.cursor.first()) }
    }

    #[inline]
    fn receive(&mut self, from: Rank, tag: Tag) {
        let envelope = Envelope::new(self.comm, &self.receives.datatype, from, tag);
        // SAFETY: a slot holds the datatype.
        unsafe { envelope.receive(self.receives.cursor.first()) }
    }

    #[inline]
    fn post_sends(&mut self, count: usize, to: Rank, tag: Tag) {
        self.sends.post(self.comm, Direction::Send, count, to, tag);
    }

    #[inline]
    fn post_receives(&mut self, count: usize, from: Rank, tag: Tag) {
        self.receives.post(self.comm, Direction::Receive, count, from, tag);
    }

    fn test(&mut self) {
        for requests in [&mut self.sends, &mut self.receives] {
            if requests.cursor.pending() > 0 {
                requests.test();
            }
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
    fn send_ack(&mut self, to: Rank, tag: Tag) {
        // SAFETY: a slot has at least one byte.
        unsafe { Envelope::new(self.comm, &self.ack, to, tag).send(self.sends.cursor.first()) }
    }

    #[inline]
    fn receive_ack(&mut self, from: Rank, tag: Tag) {
        let envelope = Envelope::new(self.comm, &self.ack, from, tag);
        // SAFETY: a slot has at least one byte.
        unsafe { envelope.receive(self.receives.cursor.first()) }
    }
}
