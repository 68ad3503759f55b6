//! Control messages to and from one rank that may never answer.

use super::communicator::Communicator;
use super::datatype::MpiDatatype;
use super::envelope::Envelope;
use super::request::has_ended;
use super::shim;
use crate::deadline::{TimedOut, Wait};
use crate::foreign::blank;
use crate::group::{decode, encode};
use crate::{Direction, Rank, Tag, activity};
use mpi::ffi::{self, MPI_Request, MPI_Status, RSMPI_ANY_SOURCE};
use mpi::raw::AsRaw;
use serde::{Serialize, de::DeserializeOwned};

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
        // SAFETY: the library's constant never changes.
        self.probe(unsafe { RSMPI_ANY_SOURCE }, tag)
    }

    fn probe(&self, source: i32, tag: Tag) -> Option<Rank> {
        let (mut found, mut status) = (0, blank::<MPI_Status>());
        // SAFETY: the pointers are to locals.
        unsafe { mpi!(MPI_Iprobe(source, tag, self.as_raw(), &mut found, &mut status)) };
        (found != 0).then_some(status.MPI_SOURCE as Rank)
    }

    /// For messages so small that one which has begun to arrive is whole.
    pub fn poll_any<T: DeserializeOwned>(&self, tag: Tag) -> Option<(Rank, T)> {
        let peer = self.first_sender(tag)?;
        let channel = Channel { communicator: self, peer, tag, wait: Wait::default() };
        Some((peer, channel.receive().ok()?))
    }

    /// The bytes come back with the request, and must stay until that has ended.
    fn start_send(&self, peer: Rank, tag: Tag, mut bytes: Vec<u8>) -> (MPI_Request, Vec<u8>) {
        let (datatype, mut request) = (MpiDatatype::chars(bytes.len()), blank());
        let envelope = Envelope::new(self.as_raw(), &datatype, peer, tag);
        // SAFETY: the datatype is that of the bytes, which both callers keep for the request.
        unsafe { envelope.post(Direction::Send, bytes.as_mut_ptr(), &mut request) };
        (request, bytes)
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
        self.under_way.push(self.communicator.start_send(peer, self.tag, encode(value)));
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
        self.communicator.probe(self.peer as i32, self.tag)?;
        self.receive().ok()
    }

    /// For a peer that may be gone. Neither that nor the deadline is an error, since it is the answer that counts.
    pub fn offer(&self, bytes: Vec<u8>) {
        let (peer, comm, char) =
            (self.peer as i32, self.communicator.as_raw(), shim::linkgauge_char);
        let (mut request, mut done) = (blank(), 0);
        // SAFETY: the bytes are kept unless the request has ended, and the other pointers are to locals.
        unsafe {
            if ffi::MPI_Isend(
                bytes.as_ptr().cast(),
                bytes.len() as i32,
                char,
                peer,
                self.tag,
                comm,
                &mut request,
            ) == 0
            {
                let _ = self.wait.until(|| {
                    ffi::MPI_Test(&mut request, &mut done, ffi::RSMPI_STATUS_IGNORE) != 0
                        || done != 0
                });
            }
        }
        if done == 0 {
            std::mem::forget(bytes);
        }
    }

    pub(super) fn send_bytes(&self, bytes: Vec<u8>) -> Result<(), TimedOut> {
        let (request, bytes) = self.communicator.start_send(self.peer, self.tag, bytes);
        self.finish(request, bytes).map(drop)
    }

    pub(super) fn receive_bytes(&self) -> Result<Vec<u8>, TimedOut> {
        let (peer, comm) = (self.peer as i32, self.communicator.as_raw());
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
