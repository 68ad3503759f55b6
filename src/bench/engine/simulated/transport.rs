//! Two-sided messages: each occupies its link for its bytes, and arrives one latency later.

use super::{NOW, Packet, SimulatedRank, ThreadClock, read, write};
use comm::{Direction, Messages, PersistentRequests, PersistentSetup, Rank, Tag, Transport};
use std::collections::HashMap;

pub struct Links<'a> {
    rank: &'a SimulatedRank<'a>,
    sends: Messages,
    receives: Messages,
    set: usize,
    /// When the last message to each peer has left.
    busy_until: HashMap<Rank, u64>,
    sent: u64,
    pending_sends: usize,
    pending_receives: Vec<(Rank, Tag)>,
}

impl<'a> Links<'a> {
    pub fn new(rank: &'a SimulatedRank, sends: Messages, receives: Messages) -> Self {
        let (busy_until, pending_receives) = Default::default();
        Self {
            rank,
            sends,
            receives,
            set: 0,
            busy_until,
            sent: 0,
            pending_sends: 0,
            pending_receives,
        }
    }

    fn transmit(&mut self, mut bytes: Vec<u8>, to: Rank, tag: Tag) {
        let (network, from) = (self.rank.network, self.rank.rank);
        if network.corrupts == Some(bytes.len()) {
            bytes[0] ^= 1;
        }
        ThreadClock::pass(network.send_cost);
        let busy = self.busy_until.entry(to).or_default();
        *busy = NOW.get().max(*busy) + bytes.len() as u64 * (network.nanoseconds_per_byte)(from);
        let arrival = *busy + (network.latency)(from, self.sent);
        self.sent += 1;
        self.rank.put(to, tag, Packet { arrival, bytes });
    }
}

impl Transport for Links<'_> {
    fn use_set(&mut self, set: usize) {
        self.set = set;
    }

    fn post_sends(&mut self, count: usize, to: Rank, tag: Tag) {
        assert!(self.sends.peers.contains(&to), "the role's `sends_to` lacks rank {to}");
        for _ in 0..count {
            let Messages { slots, datatype, .. } = &self.sends;
            let slot = read(&slots.slot(self.set, self.pending_sends));
            let bytes = match datatype.pieces() {
                Some(pieces) => pieces.gather(&slot),
                None => slot[..datatype.bytes()].to_vec(),
            };
            self.pending_sends += 1;
            self.transmit(bytes, to, tag);
        }
    }

    fn post_receives(&mut self, count: usize, from: Rank, tag: Tag) {
        assert!(
            self.receives.peers.contains(&from),
            "the role's `receives_from` lacks rank {from}"
        );
        self.pending_receives.extend(vec![(from, tag); count]);
    }

    fn test(&mut self) {}

    fn wait_sends(&mut self) {
        self.pending_sends = 0;
        self.busy_until.values().for_each(|&time| ThreadClock::wait_until(time));
    }

    fn wait_receives(&mut self) {
        for (n, (from, tag)) in self.pending_receives.drain(..).enumerate() {
            let slot = self.receives.slots.slot(self.set, n);
            let mut bytes = self.rank.take(from, tag);
            if let Some(pieces) = self.receives.datatype.pieces() {
                let packed = std::mem::replace(&mut bytes, read(&slot));
                pieces.scatter(&packed, &mut bytes);
            }
            write(&slot, &bytes);
        }
    }

    fn send_ack(&mut self, to: Rank, tag: Tag) {
        self.transmit(Vec::new(), to, tag);
    }

    fn receive_ack(&mut self, from: Rank, tag: Tag) {
        self.rank.take(from, tag);
    }
}

/// A partitioned message leaves when its last partition is ready.
pub struct Persistent<'a> {
    links: Links<'a>,
    setup: PersistentSetup,
}

impl<'a> Persistent<'a> {
    pub fn new(rank: &'a SimulatedRank, setup: PersistentSetup) -> Self {
        Self { links: Links::new(rank, setup.messages.clone(), setup.messages.clone()), setup }
    }

    fn post(&mut self, set: usize) {
        let PersistentSetup { ref messages, direction, tag, .. } = self.setup;
        self.links.use_set(set);
        match direction {
            Direction::Send => self.links.post_sends(messages.window, messages.peers[0], tag),
            Direction::Receive => self.links.post_receives(messages.window, messages.peers[0], tag),
        }
    }
}

impl PersistentRequests for Persistent<'_> {
    fn start(&mut self, set: usize) {
        if self.setup.partitions.is_none() || self.setup.direction == Direction::Receive {
            self.post(set);
        }
    }

    fn wait(&mut self, _: usize) {
        self.links.wait_sends();
        self.links.wait_receives();
    }

    fn start_all(&mut self, set: usize) {
        self.start(set);
    }

    fn wait_all(&mut self, set: usize) {
        self.wait(set);
    }

    fn ready(&mut self, set: usize, partition: usize) {
        if self.setup.partitions == Some(partition + 1) {
            self.post(set);
        }
    }
}
