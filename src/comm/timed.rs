//! Messages with a deadline, for a peer that may never answer.

use super::{Payload, Rank, Tag, World, activity, blank};
use crate::memory::Address;
use mpi::ffi::{self, MPI_Request};
use std::time::{Duration, Instant};

/// The deadline passed. The requests are abandoned, so their memory must never be used again.
#[derive(Debug)]
pub struct Late;

/// A small control message.
pub type Note = [u64; 4];

#[derive(Clone, Copy)]
pub struct Line {
    pub world: World,
    pub peer: Rank,
    pub tag: Tag,
    pub deadline: Option<Instant>,
    /// Sleep while waiting, and leave the core to ranks that are measuring.
    pub idle: bool,
}

impl Line {
    /// Sends or receives `count` messages in one slot, which must hold the payload.
    pub fn transfer(
        &self,
        outgoing: bool,
        slot: Address,
        payload: &Payload,
        count: usize,
    ) -> Result<(), Late> {
        self.move_raw(outgoing, slot.raw(), payload, count)
    }

    pub fn tell(&self, note: Note) -> Result<(), Late> {
        self.move_note(true, note).map(drop)
    }

    pub fn hear(&self) -> Result<Note, Late> {
        self.move_note(false, Note::default())
    }

    fn move_note(&self, outgoing: bool, note: Note) -> Result<Note, Late> {
        let place = Box::into_raw(Box::new(note));
        // A late note's box is leaked, since MPI may still write to it.
        self.move_raw(outgoing, place.cast(), &Payload::bytes(size_of::<Note>()), 1)?;
        // SAFETY: the request has ended, so the box is ours again.
        Ok(*unsafe { Box::from_raw(place) })
    }

    fn move_raw(
        &self,
        outgoing: bool,
        at: *mut std::ffi::c_void,
        payload: &Payload,
        messages: usize,
    ) -> Result<(), Late> {
        let mut handles: [MPI_Request; MOST_IN_FLIGHT] = [blank(); MOST_IN_FLIGHT];
        let (requests, &Payload { count, datatype, .. }) = (&mut handles[..messages], payload);
        let (peer, tag, comm, mut done) = (self.peer as i32, self.tag, self.world.comm, 0);
        for request in &mut *requests {
            // SAFETY: `at` holds the payload, and stays allocated even if the request is abandoned.
            unsafe {
                if outgoing {
                    mpi!(MPI_Isend(at, count, datatype, peer, tag, comm, request));
                } else {
                    mpi!(MPI_Irecv(at, count, datatype, peer, tag, comm, request));
                }
            }
        }
        for polls in 1u64.. {
            // SAFETY: the requests were just made.
            unsafe {
                mpi!(MPI_Testall(
                    messages as i32,
                    requests.as_mut_ptr(),
                    &mut done,
                    ffi::RSMPI_STATUSES_IGNORE
                ))
            };
            if done != 0 {
                break;
            }
            // Not every time: reading the clock would add to a latency.
            if polls % 16 == 0 {
                if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
                    return Err(Late);
                }
                activity::beat();
                if self.idle {
                    std::thread::sleep(Duration::from_millis(1));
                }
            }
        }
        Ok(())
    }
}

pub const MOST_IN_FLIGHT: usize = 64;
