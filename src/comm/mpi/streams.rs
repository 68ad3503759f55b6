//! Messages that their receiver asks for, from any rank and without ever waiting.
//!
//! A rank that only answers keeps no state, so one whose link is cut holds up nobody else.

use super::channel::Outbox;
use super::communicator::Communicator;
use super::datatype::MpiDatatype;
use super::request::Request;
use crate::abort::OrAbort;
use crate::nccl::link::{self, Link};
use crate::{Direction, Rank, Tag};
use memory::Buffer;
use std::collections::BTreeMap;
use std::sync::Arc;

const REQUEST_TAG: Tag = 7;
const DATA_TAG: Tag = 8;

enum Transfer {
    Mpi(Request),
    Nccl(link::Transfer),
}

impl Transfer {
    fn has_ended(&mut self) -> bool {
        match self {
            Self::Mpi(request) => request.has_ended(),
            Self::Nccl(transfer) => transfer.has_ended().or_abort(),
        }
    }
}

/// As in OSU's streams, all messages of a direction share one buffer.
pub struct Streams<'a> {
    world: &'a Communicator,
    /// By peer and direction, where NCCL carries the messages. A link works in order, so on one
    /// that went both ways, two ranks that ask at once would wait for each other.
    pub nccl: BTreeMap<Rank, [Arc<Link>; 2]>,
    source: Buffer,
    pub destination: Buffer,
    requests: Outbox<'a>,
    answers: Vec<Transfer>,
    /// Each with its length.
    awaited: BTreeMap<Rank, Vec<(Transfer, u64)>>,
    /// The bytes that have arrived, and those together with the answers' bytes.
    pub received: u64,
    pub moved: u64,
}

impl<'a> Streams<'a> {
    /// Every rank's buffers must have one length.
    pub fn new(world: &'a Communicator, source: Buffer, destination: Buffer) -> Self {
        let (nccl, answers, awaited) = Default::default();
        let requests = Outbox::new(world, REQUEST_TAG);
        Self { world, nccl, source, destination, requests, answers, awaited, received: 0, moved: 0 }
    }

    pub fn ask(&mut self, peer: Rank, bytes: u64) {
        self.accept(peer, bytes);
        self.ask_ahead(peer, bytes);
    }

    /// Has a message sent that a later `accept` must take.
    pub fn ask_ahead(&mut self, peer: Rank, bytes: u64) {
        self.requests.send(peer, &bytes);
    }

    pub fn accept(&mut self, peer: Rank, bytes: u64) {
        let transfer = self.start(Direction::Receive, peer, bytes);
        self.awaited.entry(peer).or_default().push((transfer, bytes));
    }

    fn start(&self, direction: Direction, peer: Rank, bytes: u64) -> Transfer {
        let buffer = if direction == Direction::Send { &self.source } else { &self.destination };
        if let Some(links) = self.nccl.get(&peer) {
            return Transfer::Nccl(
                links[direction as usize].start(direction, buffer, bytes as usize).or_abort(),
            );
        }
        let datatype = MpiDatatype::chars(bytes as usize);
        Transfer::Mpi(self.world.start_transfer(direction, buffer, &datatype, peer, DATA_TAG))
    }

    pub fn awaited_from(&self, peer: Rank) -> usize {
        self.awaited.get(&peer).map_or(0, Vec::len)
    }

    pub fn awaits_any(&self) -> bool {
        self.awaited.values().any(|own| !own.is_empty())
    }

    /// Answers what has been asked, and tells of each message that has arrived. Says whether anything happened.
    pub fn progress(&mut self, mut arrived: impl FnMut(Rank, u64)) -> bool {
        let before = self.moved;
        self.nccl.values().flatten().for_each(|link| link.health().or_abort());
        while let Some((peer, bytes)) = self.world.poll_any::<u64>(REQUEST_TAG) {
            self.answers.push(self.start(Direction::Send, peer, bytes));
            self.moved += bytes;
        }
        for (&peer, awaited) in &mut self.awaited {
            // One sender's messages are matched in order.
            while awaited.first_mut().is_some_and(|own| own.0.has_ended()) {
                let bytes = awaited.remove(0).1;
                self.received += bytes;
                self.moved += bytes;
                arrived(peer, bytes);
            }
        }
        self.answers.retain_mut(|answer| !answer.has_ended());
        self.requests.tidy();
        self.moved != before
    }

    /// For when no rank awaits anything.
    pub fn finish(mut self) {
        for answer in &mut self.answers {
            while !answer.has_ended() {}
        }
        self.requests.flush();
    }
}
