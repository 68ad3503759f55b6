//! Messages in chunks, with those of a GPU passing through pinned host memory.
//!
//! A chunk has two legs: out of a GPU it is copied and then sent, and into one it is received and
//! then copied. Several chunks are under way for each peer, so the legs overlap. A rank with host
//! buffers cuts its messages the same way, and has no copies to make.

use super::datatype::MpiDatatype;
use super::envelope::Envelope;
use super::request::has_ended;
use crate::abort::OrAbort;
use crate::foreign::blank;
use crate::transport::{Messages, Staging, Transport};
use crate::{Direction, Rank, Tag};
use memory::{Buffer, SlotCursor, Stream, StreamEvent};
use mpi::ffi::{MPI_Comm, MPI_Request};
use mpi::raw::AsRaw;
use mpi::topology::SimpleCommunicator;
use record::failure::Result;
use std::collections::VecDeque;

/// MPI may move a whole chunk while it is posted. From this size on, that takes long enough that
/// earlier chunks should start their second leg in between.
const SLOW_TO_POST: usize = 64 << 10;

/// A part of a pending slot.
#[derive(Clone, Copy)]
struct Chunk {
    at: *mut u8,
    bytes: usize,
    tag: Tag,
}

struct Place {
    chunk: Option<Chunk>,
    request: MPI_Request,
}

#[derive(Clone, Copy, PartialEq)]
enum Leg {
    Copy,
    Transfer,
}

/// The pinned memory of a pipeline, and the copies into or out of it.
struct Bounce {
    pinned: Buffer,
    stream: Stream,
    /// For each place, the end of its copy.
    copies: Vec<StreamEvent>,
}

/// One direction with one peer. Chunks take the places in turn.
struct Pipeline {
    comm: MPI_Comm,
    peer: Rank,
    direction: Direction,
    chunk_bytes: usize,
    bounce: Option<Bounce>,
    /// What is left of each posted message.
    waiting: VecDeque<Chunk>,
    places: Vec<Place>,
    /// How many chunks have begun their first leg, begun their second, and ended.
    begun: usize,
    handed_over: usize,
    ended: usize,
}

impl Pipeline {
    fn first_leg(&self) -> Leg {
        if self.direction == Direction::Send { Leg::Copy } else { Leg::Transfer }
    }

    fn second_leg(&self) -> Leg {
        if self.direction == Direction::Send { Leg::Transfer } else { Leg::Copy }
    }

    fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.ended == self.begun
    }

    /// Moves every chunk on as far as it can go now.
    fn advance(&mut self) {
        self.hand_over();
        // Asking earlier would free places that nothing waits for.
        if !self.waiting.is_empty() || self.handed_over == self.begun {
            while self.ended < self.handed_over && self.is_done(self.second_leg(), self.ended) {
                self.ended += 1;
            }
        }
        self.fill();
    }

    /// Starts a chunk in every free place.
    fn fill(&mut self) {
        let depth = self.places.len();
        while self.begun < self.ended + depth
            && let Some(chunk) = self.cut()
        {
            self.places[self.begun % depth].chunk = Some(chunk);
            self.start(self.first_leg(), self.begun);
            self.begun += 1;
            if self.bounce.is_some() && chunk.bytes >= SLOW_TO_POST {
                self.hand_over();
            }
        }
    }

    fn hand_over(&mut self) {
        while self.handed_over < self.begun && self.is_done(self.first_leg(), self.handed_over) {
            self.start(self.second_leg(), self.handed_over);
            self.handed_over += 1;
        }
    }

    fn cut(&mut self) -> Option<Chunk> {
        let rest = self.waiting.front_mut()?;
        if rest.bytes <= self.chunk_bytes {
            return self.waiting.pop_front();
        }
        let chunk = Chunk { bytes: self.chunk_bytes, ..*rest };
        rest.at = rest.at.wrapping_add(chunk.bytes);
        rest.bytes -= chunk.bytes;
        Some(chunk)
    }

    fn start(&mut self, leg: Leg, number: usize) {
        let index = number % self.places.len();
        let place = &mut self.places[index];
        let Chunk { at, bytes, tag } = place.chunk.expect("a chunk is in this place");
        let on_host = match &self.bounce {
            Some(bounce) => bounce.pinned.address_of(index * self.chunk_bytes, bytes),
            None => at,
        };
        if leg == Leg::Transfer {
            let datatype = MpiDatatype::chars(bytes);
            let envelope = Envelope::new(self.comm, &datatype, self.peer, tag);
            // SAFETY: the address has room for the chunk, and is kept until the pipeline is idle.
            unsafe { envelope.post(self.direction, on_host, &mut place.request) };
        } else if let Some(bounce) = &self.bounce {
            let (into, from) =
                if self.direction == Direction::Send { (on_host, at) } else { (at, on_host) };
            // SAFETY: as above, for both addresses.
            unsafe { bounce.stream.start_copy(into, from, bytes) }.or_abort();
            bounce.copies[index].record(&bounce.stream).or_abort();
        }
    }

    fn is_done(&mut self, leg: Leg, number: usize) -> bool {
        let index = number % self.places.len();
        match (leg, &self.bounce) {
            (Leg::Transfer, _) => has_ended(&mut self.places[index].request),
            (Leg::Copy, Some(bounce)) => bounce.copies[index].has_passed().or_abort(),
            (Leg::Copy, None) => true,
        }
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        if !self.is_idle()
            && let Some(bounce) = &self.bounce
        {
            bounce.pinned.abandon();
        }
    }
}

/// One direction with all peers.
struct Pipelines {
    cursor: SlotCursor,
    message_bytes: usize,
    by_peer: Vec<Pipeline>,
}

impl Pipelines {
    /// Takes its pinned memory from the front of the staging's.
    fn new(
        comm: MPI_Comm,
        direction: Direction,
        messages: Messages,
        staging: &mut Staging,
    ) -> Result<Self> {
        let Staging { chunk_bytes, depth, .. } = *staging;
        let mut by_peer = Vec::new();
        for &peer in &messages.peers {
            let mut bounce = None;
            if let Some(rest) = &mut staging.pinned {
                let pinned = rest.part(0, depth * chunk_bytes);
                *rest = rest.part(pinned.length(), rest.length() - pinned.length());
                let copies = (0..depth).map(|_| StreamEvent::new()).collect::<Result<_>>()?;
                bounce = Some(Bounce { pinned, stream: Stream::new()?, copies });
            }
            by_peer.push(Pipeline {
                comm,
                peer,
                direction,
                chunk_bytes,
                bounce,
                waiting: VecDeque::with_capacity(messages.window),
                places: (0..depth).map(|_| Place { chunk: None, request: blank() }).collect(),
                begun: 0,
                handed_over: 0,
                ended: 0,
            });
        }
        let (message_bytes, capacity) = (messages.datatype.extent(), messages.in_flight());
        Ok(Self { cursor: SlotCursor::new(messages.slots, capacity), message_bytes, by_peer })
    }

    fn post(&mut self, count: usize, peer: Rank, tag: Tag) {
        let pipeline = self.by_peer.iter_mut().find(|pipeline| pipeline.peer == peer);
        let pipeline = pipeline.expect("messages go to the peers of the role");
        let bytes = self.message_bytes;
        pipeline.waiting.extend(self.cursor.take(count).map(|at| Chunk { at, bytes, tag }));
        pipeline.fill();
    }

    fn advance(&mut self) {
        self.by_peer.iter_mut().for_each(Pipeline::advance);
    }

    /// Whether all that was posted has ended.
    fn test(&mut self) -> bool {
        let idle = self.by_peer.iter().all(Pipeline::is_idle);
        if idle {
            // SAFETY: no chunk is under way.
            unsafe { self.cursor.complete() };
        }
        idle
    }
}

pub struct Staged<'a> {
    communicator: &'a SimpleCommunicator,
    sends: Pipelines,
    receives: Pipelines,
}

impl<'a> Staged<'a> {
    pub fn new(
        communicator: &'a SimpleCommunicator,
        sends: Messages,
        receives: Messages,
        mut staging: Staging,
    ) -> Result<Self> {
        let comm = communicator.as_raw();
        let sends = Pipelines::new(comm, Direction::Send, sends, &mut staging)?;
        let receives = Pipelines::new(comm, Direction::Receive, receives, &mut staging)?;
        Ok(Self { communicator, sends, receives })
    }

    /// Both directions advance in either wait, as they do inside MPI.
    fn advance(&mut self) {
        self.receives.advance();
        self.sends.advance();
    }
}

impl Transport for Staged<'_> {
    fn use_set(&mut self, set: usize) {
        self.sends.cursor.use_set(set);
        self.receives.cursor.use_set(set);
    }

    fn post_sends(&mut self, count: usize, to: Rank, tag: Tag) {
        self.sends.post(count, to, tag);
    }

    fn post_receives(&mut self, count: usize, from: Rank, tag: Tag) {
        self.receives.post(count, from, tag);
    }

    fn test(&mut self) {
        self.advance();
    }

    fn wait_sends(&mut self) {
        while !self.sends.test() {
            self.advance();
        }
    }

    fn wait_receives(&mut self) {
        while !self.receives.test() {
            self.advance();
        }
    }

    /// An acknowledgement holds no data, so it stays on the host.
    fn send_ack(&mut self, to: Rank, tag: Tag) {
        let one = MpiDatatype::chars(1);
        // SAFETY: the call is over before the byte is gone.
        unsafe { Envelope::new(self.communicator.as_raw(), &one, to, tag).send(&0) }
    }

    fn receive_ack(&mut self, from: Rank, tag: Tag) {
        let one = MpiDatatype::chars(1);
        // SAFETY: the call is over before the byte is gone.
        unsafe { Envelope::new(self.communicator.as_raw(), &one, from, tag).receive(&mut 0) }
    }
}
