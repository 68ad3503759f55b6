//! Requests that are set up once and started many times.

use super::datatype::MpiDatatype;
use super::envelope::Envelope;
use super::shim;
use crate::foreign::blank;
use crate::transport::{PersistentRequests, PersistentSetup};
use memory::Slots;
use mpi::ffi::{MPI_Request, MPI_Status};
use mpi::raw::AsRaw;
use mpi::topology::SimpleCommunicator;

pub struct Persistent {
    slots: Slots,
    /// A window of requests for each set of slots.
    handles: Vec<Vec<MPI_Request>>,
    /// For each set, whether any of its requests may be active.
    started: Vec<bool>,
    statuses: Vec<MPI_Status>,
    _datatype: MpiDatatype,
}

impl Persistent {
    pub fn new(communicator: &SimpleCommunicator, setup: PersistentSetup) -> Self {
        let PersistentSetup { messages, direction, tag, partitions } = setup;
        let datatype = MpiDatatype::new(&messages.datatype);
        let envelope = Envelope::new(communicator.as_raw(), &datatype, messages.peers[0], tag);
        let (slots, sets) = (&messages.slots, messages.slots.layout().sets);
        let prepare = |set, n| {
            // SAFETY: a slot holds the datatype, and this value keeps the slots.
            unsafe { envelope.prepare(direction, slots.slot(set, n).start(), partitions) }
        };
        let window = |set| (0..messages.window).map(|n| prepare(set, n)).collect();
        Self {
            handles: (0..sets).map(window).collect(),
            started: vec![false; sets],
            statuses: vec![blank(); messages.window],
            slots: messages.slots,
            _datatype: datatype,
        }
    }
}

impl PersistentRequests for Persistent {
    fn start(&mut self, set: usize) {
        self.started[set] = true;
        // SAFETY: the handle is a persistent request.
        unsafe { mpi!(MPI_Start(&mut self.handles[set][0])) }
    }

    fn wait(&mut self, set: usize) {
        let [request] = &mut self.handles[set][..] else { panic!("the window is one message") };
        // SAFETY: both pointers are to elements of the arrays.
        unsafe { mpi!(MPI_Wait(request, &mut self.statuses[0])) };
        self.started[set] = false;
    }

    fn start_all(&mut self, set: usize) {
        self.started[set] = true;
        let handles = &mut self.handles[set];
        // SAFETY: the handles are persistent requests.
        unsafe { mpi!(MPI_Startall(handles.len() as i32, handles.as_mut_ptr())) }
    }

    fn wait_all(&mut self, set: usize) {
        let (handles, statuses) = (&mut self.handles[set], self.statuses.as_mut_ptr());
        // SAFETY: there is a status for each handle.
        unsafe { mpi!(MPI_Waitall(handles.len() as i32, handles.as_mut_ptr(), statuses)) };
        self.started[set] = false;
    }

    fn ready(&mut self, set: usize, partition: usize) {
        // SAFETY: MPI checks the request's kind and the partition's number.
        unsafe { mpi!(shim::MPI_Pready(partition as i32, self.handles[set][0])) }
    }
}

impl Drop for Persistent {
    fn drop(&mut self) {
        if self.started.contains(&true) {
            return self.slots.buffer().abandon();
        }
        for request in self.handles.iter_mut().flatten() {
            // SAFETY: the request is inactive, and is not used again.
            unsafe { mpi!(MPI_Request_free(request)) }
        }
    }
}
