//! Requests that are set up once and started many times.

use super::{Payload, Rank, Tag, World, blank, shim};
use crate::memory::{Address, Lane};
use mpi::ffi::{MPI_Request, MPI_Status};

/// The slots must outlive this value, and each start must be waited for within its iteration.
pub struct Persistent {
    handles: Vec<MPI_Request>,
    statuses: Vec<MPI_Status>,
}

/// Where the messages of some requests go, or come from.
#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub world: World,
    pub payload: &'a Payload,
    pub peer: Rank,
    pub tag: Tag,
    pub outgoing: bool,
}

impl Persistent {
    pub fn new(route: Route, lane: Lane, messages: usize) -> Self {
        let Route {
            world: World { comm, .. },
            payload: &Payload { count, datatype, .. },
            peer,
            tag,
            ..
        } = route;
        let mut handles = vec![blank(); messages];
        for (request, slot) in handles.iter_mut().zip(lane.slots()) {
            // SAFETY: a slot holds the payload and outlives the request.
            unsafe {
                if route.outgoing {
                    mpi!(MPI_Send_init(slot.raw(), count, datatype, peer as _, tag, comm, request));
                } else {
                    mpi!(MPI_Recv_init(slot.raw(), count, datatype, peer as _, tag, comm, request));
                }
            }
        }
        Self { handles, statuses: vec![blank(); messages] }
    }

    /// One message in `parts` equal parts. Needs MPI 4.
    pub fn partitioned(route: Route, slot: Address, parts: usize) -> Self {
        let Route {
            world: World { comm, .. },
            payload: &Payload { count, datatype, .. },
            peer,
            tag,
            ..
        } = route;
        let (mut request, parts, peer) = (blank(), parts as i32, peer as i32);
        // SAFETY: as in `new`.
        unsafe {
            if route.outgoing {
                mpi!(shim::MPI_Psend_init(
                    slot.raw(),
                    parts,
                    count / parts,
                    datatype,
                    peer,
                    tag,
                    comm,
                    &mut request
                ));
            } else {
                mpi!(shim::MPI_Precv_init(
                    slot.raw(),
                    parts,
                    count / parts,
                    datatype,
                    peer,
                    tag,
                    comm,
                    &mut request
                ));
            }
        }
        Self { handles: vec![request], statuses: vec![blank()] }
    }

    #[inline]
    pub fn start_all(&mut self) {
        // SAFETY: the handles are inactive persistent requests.
        unsafe { mpi!(MPI_Startall(self.handles.len() as i32, self.handles.as_mut_ptr())) }
    }

    #[inline]
    pub fn wait_all(&mut self) {
        let (count, statuses) = (self.handles.len() as i32, self.statuses.as_mut_ptr());
        // SAFETY: there is a status for each handle.
        unsafe { mpi!(MPI_Waitall(count, self.handles.as_mut_ptr(), statuses)) }
    }

    #[inline]
    pub fn start_first(&mut self) {
        // SAFETY: as in `start_all`.
        unsafe { mpi!(MPI_Start(&mut self.handles[0])) }
    }

    #[inline]
    pub fn wait_first(&mut self) {
        // SAFETY: both pointers are to elements of the arrays.
        unsafe { mpi!(MPI_Wait(&mut self.handles[0], &mut self.statuses[0])) }
    }

    /// Releases a part of a started partitioned send.
    #[inline]
    pub fn ready(&mut self, part: usize) {
        // SAFETY: MPI checks the request's kind and the part's number.
        unsafe { mpi!(shim::MPI_Pready(part as i32, self.handles[0])) }
    }
}

impl Drop for Persistent {
    fn drop(&mut self) {
        for request in &mut self.handles {
            // SAFETY: the request is inactive, and is not used again.
            unsafe { mpi!(MPI_Request_free(request)) }
        }
    }
}
