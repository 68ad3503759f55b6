//! Single transfers that are completed one at a time, in any order.

use super::{Payload, Rank, Tag, World, blank, shim};
use crate::memory::{Address, Span};
use mpi::ffi::{self, MPI_Request};

/// Its memory must be left alone until `wait` has returned.
#[must_use]
pub struct Request(pub(super) MPI_Request);

impl Request {
    pub fn wait(mut self) {
        // SAFETY: MPI made the request.
        unsafe { mpi!(MPI_Wait(&mut self.0, ffi::RSMPI_STATUS_IGNORE)) }
    }
}

/// Each address must be a slot that holds its payload.
impl World {
    pub fn send(&self, from: Address, payload: &Payload, to: Rank, tag: Tag) {
        // SAFETY: see above.
        unsafe {
            mpi!(MPI_Send(from.raw(), payload.count, payload.datatype, to as _, tag, self.comm))
        }
    }

    pub fn receive(&self, into: Address, payload: &Payload, from: Rank, tag: Tag) {
        // SAFETY: see above.
        unsafe {
            mpi!(MPI_Recv(
                into.raw(),
                payload.count,
                payload.datatype,
                from as _,
                tag,
                self.comm,
                ffi::RSMPI_STATUS_IGNORE
            ))
        }
    }

    pub fn start_send(&self, from: Address, payload: &Payload, to: Rank, tag: Tag) -> Request {
        let mut request = blank();
        // SAFETY: see above, and `Request`.
        unsafe {
            mpi!(MPI_Isend(
                from.raw(),
                payload.count,
                payload.datatype,
                to as _,
                tag,
                self.comm,
                &mut request
            ))
        };
        Request(request)
    }

    pub fn start_receive(&self, into: Address, payload: &Payload, from: Rank, tag: Tag) -> Request {
        let mut request = blank();
        // SAFETY: see above, and `Request`.
        unsafe {
            mpi!(MPI_Irecv(
                into.raw(),
                payload.count,
                payload.datatype,
                from as _,
                tag,
                self.comm,
                &mut request
            ))
        };
        Request(request)
    }

    /// Packs with MPI, and gives what to send from `packed`.
    pub fn pack(&self, from: Address, payload: &Payload, packed: Span) -> Payload {
        let (into, room, mut end) = (packed.start().raw(), packed.length() as i32, 0);
        // SAFETY: see above; MPI is told the room in `packed`.
        unsafe {
            mpi!(MPI_Pack(
                from.raw(),
                payload.count,
                payload.datatype,
                into,
                room,
                &mut end,
                self.comm
            ))
        };
        Payload::packed(end as usize)
    }

    pub fn unpack(&self, packed: Span, into: Address, payload: &Payload) {
        let (from, room) = (packed.start().raw(), packed.length() as i32);
        // SAFETY: as in `pack`.
        unsafe {
            mpi!(MPI_Unpack(
                from,
                room,
                &mut 0,
                into.raw(),
                payload.count,
                payload.datatype,
                self.comm
            ))
        }
    }
}

impl Payload {
    pub fn packed(bytes: usize) -> Self {
        Self::plain(shim::linkgauge_packed, bytes as i32)
    }
}
