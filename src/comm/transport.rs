//! Two-sided messages of one size.

use crate::{Direction, Rank, Tag};
use memory::message::Datatype;
use memory::{Buffer, SlotLayout, Slots};

/// How a pattern moves messages. It names no address: the `n`th message that it posts in a
/// direction has the `n`th slot of the current set, and a blocking call has the first.
pub trait Transport {
    fn use_set(&mut self, set: usize);
    fn post_sends(&mut self, count: usize, to: Rank, tag: Tag);
    fn post_receives(&mut self, count: usize, from: Rank, tag: Tag);
    /// Lets what is posted advance, without waiting for it.
    fn test(&mut self);
    fn wait_sends(&mut self);
    fn wait_receives(&mut self);
    /// One byte, whatever the message size.
    fn send_ack(&mut self, to: Rank, tag: Tag);
    fn receive_ack(&mut self, from: Rank, tag: Tag);

    fn send(&mut self, to: Rank, tag: Tag) {
        self.post_sends(1, to, tag);
        self.wait_sends();
    }

    fn receive(&mut self, from: Rank, tag: Tag) {
        self.post_receives(1, from, tag);
        self.wait_receives();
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

/// Moves a message out of its pieces into a contiguous buffer for sending, or back on receipt.
pub type Packer<'a> = Box<dyn Fn(Direction) + 'a>;
