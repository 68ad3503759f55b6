//! Control messages to and from one rank that may never answer.

use super::envelope::Envelope;
use super::request::has_ended;
use super::{Communicator, MpiDatatype, blank, shim};
use crate::group::{decode, encode};
use crate::{Direction, Rank, Tag, activity};
use mpi::ffi::{MPI_Request, MPI_Status, RSMPI_ANY_SOURCE};
use serde::{Serialize, de::DeserializeOwned};
use std::time::{Duration, Instant};

#[derive(Debug)]
pub struct TimedOut;

/// How to wait.
#[derive(Clone, Copy, Default)]
pub struct Wait {
    pub deadline: Option<Instant>,
    /// Sleep meanwhile, and leave the core to ranks that are measuring.
    pub idle: bool,
}

impl Wait {
    pub fn until(self, mut done: impl FnMut() -> bool) -> Result<(), TimedOut> {
        loop {
            // Reading the clock at every poll would add to a latency.
            if (0..16).any(|_| done()) {
                return Ok(());
            }
            if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return Err(TimedOut);
            }
            // Any other wait is the watchdog's to end.
            if self.idle || self.deadline.is_some() {
                activity::beat();
            }
            if self.idle {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Channel<'a> {
    pub communicator: &'a Communicator,
    pub peer: Rank,
    pub tag: Tag,
    pub wait: Wait,
}

impl Communicator {
    /// A rank whose message with this tag has begun to arrive.
    pub fn first_sender(&self, tag: Tag) -> Option<Rank> {
        let (mut found, mut status) = (0, blank::<MPI_Status>());
        // SAFETY: the pointers are to locals.
        unsafe { mpi!(MPI_Iprobe(RSMPI_ANY_SOURCE, tag, self.raw(), &mut found, &mut status)) };
        (found != 0).then_some(status.MPI_SOURCE as Rank)
    }

    /// For messages so small that one which has begun to arrive is whole.
    pub fn poll_any<T: DeserializeOwned>(&self, tag: Tag) -> Option<(Rank, T)> {
        let peer = self.first_sender(tag)?;
        let channel = Channel { communicator: self, peer, tag, wait: Wait::default() };
        Some((peer, channel.receive().ok()?))
    }
}

/// Sends that nobody waits for.
pub struct Outbox<'a> {
    communicator: &'a Communicator,
    tag: Tag,
    under_way: Vec<(MPI_Request, Vec<u8>)>,
}

impl<'a> Outbox<'a> {
    pub fn new(communicator: &'a Communicator, tag: Tag) -> Self {
        Self { communicator, tag, under_way: Vec::new() }
    }

    pub fn send(&mut self, peer: Rank, value: &impl Serialize) {
        let (mut bytes, mut request) = (encode(value), blank());
        let datatype = MpiDatatype::chars(bytes.len());
        let envelope = Envelope::new(self.communicator.raw(), &datatype, peer, self.tag);
        // SAFETY: the datatype is that of the bytes, which stay until the request has ended.
        unsafe { envelope.post(Direction::Send, bytes.as_mut_ptr(), &mut request) };
        self.under_way.push((request, bytes));
    }

    /// Frees those that have ended.
    pub fn tidy(&mut self) {
        self.under_way.retain_mut(|(request, _)| !has_ended(request));
    }

    pub fn flush(&mut self) {
        while !self.under_way.is_empty() {
            self.tidy();
        }
    }
}

impl Drop for Outbox<'_> {
    fn drop(&mut self) {
        // MPI may still use them.
        self.under_way.drain(..).for_each(std::mem::forget);
    }
}

impl Channel<'_> {
    pub fn send(&self, value: &impl Serialize) -> Result<(), TimedOut> {
        self.send_bytes(encode(value))
    }

    pub fn receive<T: DeserializeOwned>(&self) -> Result<T, TimedOut> {
        Ok(decode(&self.receive_bytes()?))
    }

    /// A message that has begun to arrive, if there is one.
    pub fn poll<T: DeserializeOwned>(&self) -> Option<T> {
        let (peer, comm, mut found) = (self.peer as i32, self.communicator.raw(), 0);
        // SAFETY: the pointers are to locals.
        unsafe { mpi!(MPI_Iprobe(peer, self.tag, comm, &mut found, &mut blank())) };
        (found != 0).then(|| self.receive().ok())?
    }

    pub(super) fn send_bytes(&self, mut bytes: Vec<u8>) -> Result<(), TimedOut> {
        let datatype = MpiDatatype::chars(bytes.len());
        let envelope = Envelope::new(self.communicator.raw(), &datatype, self.peer, self.tag);
        let mut request = blank();
        // SAFETY: the datatype is that of the bytes, which `finish` keeps for the request.
        unsafe { envelope.post(Direction::Send, bytes.as_mut_ptr(), &mut request) };
        self.finish(request, bytes).map(drop)
    }

    pub(super) fn receive_bytes(&self) -> Result<Vec<u8>, TimedOut> {
        let (peer, comm) = (self.peer as i32, self.communicator.raw());
        let (mut message, mut status) = (blank(), blank());
        self.wait.until(|| {
            let mut found = 0;
            // SAFETY: the pointers are to locals.
            unsafe {
                mpi!(MPI_Improbe(peer, self.tag, comm, &mut found, &mut message, &mut status))
            };
            found != 0
        })?;
        let (mut length, mut request, char) = (0, blank(), shim::linkgauge_char);
        // SAFETY: the probe filled the status.
        unsafe { mpi!(MPI_Get_count(&status, char, &mut length)) };
        let mut bytes = vec![0u8; length as usize];
        // SAFETY: there is room for the message, which `finish` keeps for the request.
        unsafe {
            mpi!(MPI_Imrecv(bytes.as_mut_ptr().cast(), length, char, &mut message, &mut request))
        };
        activity::beat();
        self.finish(request, bytes)
    }

    fn finish(&self, mut request: MPI_Request, bytes: Vec<u8>) -> Result<Vec<u8>, TimedOut> {
        if self.wait.until(|| has_ended(&mut request)).is_err() {
            // MPI may still use them.
            std::mem::forget(bytes);
            return Err(TimedOut);
        }
        Ok(bytes)
    }
}
