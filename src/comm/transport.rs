//! Two-sided messages of one size.

use crate::abort::OrAbort;
use crate::{Direction, Rank, Tag};
use memory::message::Datatype;
use memory::{Buffer, HandPacker, SlotLayout, Slots};

/// How a pattern moves messages. It names no address: the `n`th message that it posts in a
/// direction has the `n`th slot of the current set, and a blocking call has the first.
pub trait Transport {
    fn use_set(&mut self, set: usize);
    fn send(&mut self, to: Rank, tag: Tag);
    fn receive(&mut self, from: Rank, tag: Tag);
    fn post_sends(&mut self, count: usize, to: Rank, tag: Tag);
    fn post_receives(&mut self, count: usize, from: Rank, tag: Tag);
    /// Lets what is posted advance, without waiting for it.
    fn test(&mut self);
    fn wait_sends(&mut self);
    fn wait_receives(&mut self);
    /// One byte, whatever the message size.
    fn send_ack(&mut self, to: Rank, tag: Tag);
    fn receive_ack(&mut self, from: Rank, tag: Tag);
}

impl<T: Transport + ?Sized> Transport for Box<T> {
    fn use_set(&mut self, set: usize) {
        T::use_set(self, set);
    }

    fn send(&mut self, to: Rank, tag: Tag) {
        T::send(self, to, tag);
    }

    fn receive(&mut self, from: Rank, tag: Tag) {
        T::receive(self, from, tag);
    }

    fn post_sends(&mut self, count: usize, to: Rank, tag: Tag) {
        T::post_sends(self, count, to, tag);
    }

    fn post_receives(&mut self, count: usize, from: Rank, tag: Tag) {
        T::post_receives(self, count, from, tag);
    }

    fn test(&mut self) {
        T::test(self);
    }

    fn wait_sends(&mut self) {
        T::wait_sends(self);
    }

    fn wait_receives(&mut self) {
        T::wait_receives(self);
    }

    fn send_ack(&mut self, to: Rank, tag: Tag) {
        T::send_ack(self, to, tag);
    }

    fn receive_ack(&mut self, from: Rank, tag: Tag) {
        T::receive_ack(self, from, tag);
    }
}

/// The messages of one direction. Every slot holds the datatype.
#[derive(Clone)]
pub struct Messages {
    pub slots: Slots,
    pub datatype: Datatype,
    pub peers: Vec<Rank>,
    /// The most that are in flight for each peer.
    pub window: usize,
}

impl Messages {
    pub fn new(slots: Slots, datatype: Datatype, peers: Vec<Rank>, window: usize) -> Self {
        assert!(datatype.extent() <= slots.layout().length, "a message fits its slot");
        Self { slots, datatype, peers, window }
    }

    /// A direction that carries acknowledgements at most.
    pub fn none(slots: Slots) -> Self {
        Self::new(slots, Datatype::chars(1), Vec::new(), 0)
    }

    /// The same, in a byte of host memory.
    pub(super) fn acks_on_host() -> Self {
        Self::none(Slots::new(&Buffer::on_heap(1), SlotLayout::single(1)))
    }

    pub(super) fn in_flight(&self) -> usize {
        self.window * self.peers.len()
    }
}

pub struct Staging {
    pub chunk_bytes: usize,
    /// The chunks under way to or from one peer.
    pub depth: usize,
    /// On a rank whose buffers are on a GPU: `depth` chunks for each peer of each direction.
    pub pinned: Option<Buffer>,
}

/// Requests to or from one peer that are made once, a window of them for each set of slots.
pub trait PersistentRequests {
    /// For a window of one.
    fn start(&mut self, set: usize);
    fn wait(&mut self, set: usize);
    fn start_all(&mut self, set: usize);
    fn wait_all(&mut self, set: usize);
    /// Releases a partition of a started send.
    fn ready(&mut self, set: usize, partition: usize);
}

pub struct PersistentSetup {
    pub messages: Messages,
    pub direction: Direction,
    pub tag: Tag,
    /// Each message is sent in this many equal parts.
    pub partitions: Option<usize>,
}

/// Moves a message between its pieces and a contiguous buffer.
pub trait Packer {
    fn pack(&self);
    fn unpack(&self);
}

impl Packer for HandPacker {
    fn pack(&self) {
        self.gather().or_abort();
    }

    fn unpack(&self) {
        self.scatter().or_abort();
    }
}
