//! Single messages, each with a buffer and a datatype of its own.

use super::envelope::Envelope;
use super::{Communicator, MpiDatatype, blank};
use crate::{Direction, Rank, Tag};
use memory::Buffer;
use mpi::ffi::{self, MPI_Request};

/// Abandons its buffer if it is dropped before it has been waited for.
#[must_use]
pub struct Request {
    handle: MPI_Request,
    pending: Option<Buffer>,
}

impl Request {
    pub(super) fn new(handle: MPI_Request, buffer: Buffer) -> Self {
        Self { handle, pending: Some(buffer) }
    }

    pub fn has_ended(&mut self) -> bool {
        let has_ended = has_ended(&mut self.handle);
        self.pending.take_if(|_| has_ended);
        has_ended
    }

    pub fn wait(mut self) {
        // SAFETY: MPI made the request.
        unsafe { mpi!(MPI_Wait(&mut self.handle, ffi::RSMPI_STATUS_IGNORE)) };
        self.pending = None;
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        if let Some(buffer) = &self.pending {
            buffer.abandon();
        }
    }
}

/// The request must be one that MPI made.
pub(super) fn has_ended(request: &mut MPI_Request) -> bool {
    let mut done = 0;
    // SAFETY: the pointers are valid.
    unsafe { mpi!(MPI_Test(request, &mut done, ffi::RSMPI_STATUS_IGNORE)) };
    done != 0
}

impl Communicator {
    /// A blocking send or receive.
    pub fn transfer(
        &self,
        direction: Direction,
        buffer: &Buffer,
        datatype: &MpiDatatype,
        peer: Rank,
        tag: Tag,
    ) {
        let at = buffer.address_of(0, datatype.extent());
        let envelope = Envelope::new(self.raw(), datatype, peer, tag);
        // SAFETY: the buffer holds the datatype.
        unsafe {
            match direction {
                Direction::Send => envelope.send(at),
                Direction::Receive => envelope.receive(at),
            }
        }
    }

    pub fn start_transfer(
        &self,
        direction: Direction,
        buffer: &Buffer,
        datatype: &MpiDatatype,
        peer: Rank,
        tag: Tag,
    ) -> Request {
        let at = buffer.address_of(0, datatype.extent());
        let mut handle = blank();
        // SAFETY: the buffer holds the datatype, and the request keeps it.
        unsafe { Envelope::new(self.raw(), datatype, peer, tag).post(direction, at, &mut handle) };
        Request::new(handle, buffer.clone())
    }
}
