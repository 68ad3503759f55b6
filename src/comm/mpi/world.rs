//! Starting and ending MPI.

use super::call::text_from;
use super::communicator::Communicator;
use super::shim;
use crate::abort;
use crate::foreign::blank;
use crate::group::Group;
use mpi::ffi;
use mpi::raw::{AsRaw, FromRaw};
use mpi::topology::SimpleCommunicator;
use std::ptr::null_mut;

/// How to start MPI.
#[derive(Clone, Copy, Default)]
pub struct Startup {
    /// Several threads will call MPI at once.
    pub threads: bool,
    /// Needs MPI 4.
    pub session: bool,
}

pub struct World {
    pub communicator: Communicator,
    pub host: String,
    /// MPI granted the thread level that was asked for.
    pub has_thread_level: bool,
    session: bool,
}

impl World {
    /// Call once.
    pub fn start(Startup { threads, session }: Startup) -> Self {
        // SAFETY: MPI accepts null for the arguments, the other pointers are to locals, and a
        // session's communicator is a new one that nothing else owns.
        let (inner, has_thread_level) = unsafe {
            // Any level above single turns on Open MPI's locks, which slows small messages. The
            // watchdog's thread calls MPI only to abort.
            let (wanted, name) = if threads {
                (ffi::RSMPI_THREAD_MULTIPLE, c"MPI_THREAD_MULTIPLE")
            } else {
                (ffi::RSMPI_THREAD_SINGLE, c"MPI_THREAD_SINGLE")
            };
            if session {
                let mut comm = blank();
                mpi!(shim::MPI_Session_init(name.as_ptr(), &mut comm));
                (SimpleCommunicator::from_raw(comm), true)
            } else {
                let mut given = wanted;
                mpi!(MPI_Init_thread(null_mut(), null_mut(), wanted, &mut given));
                (SimpleCommunicator::world(), !threads || given >= wanted)
            }
        };
        let communicator = Communicator::new(inner);
        // SAFETY: the array is longer than MPI_MAX_PROCESSOR_NAME.
        let host = text_from(|text, length| unsafe { mpi!(MPI_Get_processor_name(text, length)) });
        abort::identify(communicator.rank(), host.clone());
        abort::set_running(Some(communicator.as_raw()));
        Self { communicator, host, has_thread_level, session }
    }

    /// Every datatype and window must be gone.
    pub fn finish(self) {
        abort::set_running(None);
        drop(self.communicator);
        // SAFETY: MPI is running.
        unsafe {
            if self.session { mpi!(shim::MPI_Session_finalize()) } else { mpi!(MPI_Finalize()) }
        }
    }
}
