//! Single messages, each with a buffer and a datatype of its own.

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
