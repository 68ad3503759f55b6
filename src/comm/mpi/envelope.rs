//! The two-sided calls. Every other file makes them through an `Envelope`.

use super::datatype::MpiDatatype;
use super::shim;
use crate::foreign::blank;
use crate::{Direction, Rank, Tag};
use mpi::ffi::{MPI_Comm, MPI_Datatype, MPI_Request};
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// All of a call but its address.
///
/// # Safety
/// For every call, the address must have room for the datatype, and stay allocated until the call
/// has returned or its request has ended.
#[derive(Clone, Copy)]
pub struct Envelope<'a> {
    comm: MPI_Comm,
    count: i32,
    datatype: MPI_Datatype,
    peer: i32,
    tag: Tag,
    committed: PhantomData<&'a MpiDatatype>,
}

impl<'a> Envelope<'a> {
    #[inline]
    pub fn new(comm: MPI_Comm, datatype: &'a MpiDatatype, peer: Rank, tag: Tag) -> Self {
        let (count, datatype) = datatype.parts();
        Self { comm, count, datatype, peer: peer as i32, tag, committed: PhantomData }
    }

    #[inline]
    pub unsafe fn send(self, from: *const u8) {
        let Self { comm, count, datatype, peer, tag, .. } = self;
        // SAFETY: the caller's promise.
        unsafe { mpi!(MPI_Send(from.cast(), count, datatype, peer, tag, comm)) }
    }

    #[inline]
    pub unsafe fn receive(self, into: *mut u8) {
        let Self { comm, count, datatype, peer, tag, .. } = self;
        // Never read, but OSU's calls make the library fill one too.
        let mut status = MaybeUninit::uninit();
        let status = status.as_mut_ptr();
        // SAFETY: the caller's promise.
        unsafe { mpi!(MPI_Recv(into.cast(), count, datatype, peer, tag, comm, status)) }
    }

    #[inline]
    pub unsafe fn post(self, direction: Direction, at: *mut u8, request: &mut MPI_Request) {
        let Self { comm, count, datatype, peer, tag, .. } = self;
        // SAFETY: the caller's promise.
        unsafe {
            match direction {
                Direction::Send => {
                    mpi!(MPI_Isend(at.cast(), count, datatype, peer, tag, comm, request))
                }
                Direction::Receive => {
                    mpi!(MPI_Irecv(at.cast(), count, datatype, peer, tag, comm, request))
                }
            }
        }
    }

    /// An inactive persistent request, which the caller must free. Partitions need MPI 4.
    pub unsafe fn prepare(
        self,
        direction: Direction,
        at: *mut u8,
        partitions: Option<usize>,
    ) -> MPI_Request {
        let Self { comm, count, datatype, peer, tag, .. } = self;
        let (at, new) = (at.cast(), &mut blank());
        let parts = partitions.unwrap_or(1) as i32;
        let each = count / parts;
        // SAFETY: the caller's promise; the parts add up to the datatype at most.
        unsafe {
            match (direction, partitions) {
                (Direction::Send, None) => {
                    mpi!(MPI_Send_init(at, count, datatype, peer, tag, comm, new))
                }
                (Direction::Receive, None) => {
                    mpi!(MPI_Recv_init(at, count, datatype, peer, tag, comm, new))
                }
                (Direction::Send, Some(_)) => {
                    mpi!(shim::MPI_Psend_init(at, parts, each, datatype, peer, tag, comm, new))
                }
                (Direction::Receive, Some(_)) => {
                    mpi!(shim::MPI_Precv_init(at, parts, each, datatype, peer, tag, comm, new))
                }
            }
        }
        *new
    }
}
