//! Some ranks of a communicator as a group, made without a collective call.
//!
//! Its control traffic goes to and from its first rank only, since a collective could cross a dead
//! link, and all its waits can have a deadline.

use super::channel::Channel;
use super::communicator::Communicator;
use super::datatype::MpiDatatype;
use super::direct::Requests;
use super::envelope::Envelope;
use super::post::{Kind, Post};
use super::request::has_ended;
use crate::deadline::Deadline;
use crate::foreign::blank;
use crate::group::{AnyTransport, Group, Reduction, TransportSetup, decode, encode};
use crate::nccl::transport::GroupedCalls;
use crate::transport::{Messages, Transport};
use crate::{Direction, Rank, Tag};
use mpi::raw::AsRaw;
use record::failure::Result;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

pub struct Subgroup<'a> {
    parent: &'a Communicator,
    /// Each rank's number in the parent.
    members: Vec<Rank>,
    tag: Tag,
    rank: Rank,
    deadline: Deadline,
    /// A peer has said that a whole window arrived.
    acknowledged: AtomicBool,
    post: Option<&'a Post<'a>>,
}

impl<'a> Subgroup<'a> {
    /// This rank must be among the members, and no other traffic between them may have `tag`.
    pub fn new(
        parent: &'a Communicator,
        members: Vec<Rank>,
        tag: Tag,
        deadline: Option<Instant>,
    ) -> Self {
        let rank = members.iter().position(|&member| member == parent.rank());
        let rank = rank.expect("a rank makes only groups that it is in");
        let (deadline, acknowledged) = (Deadline::new(deadline), AtomicBool::new(false));
        Self { parent, members, tag, rank, deadline, acknowledged, post: None }
    }

    /// For control traffic alone, with the parent's rank 0 as the first member.
    pub fn by_post(parent: &'a Communicator, members: Vec<Rank>, post: &'a Post) -> Self {
        Self { post: Some(post), ..Self::new(parent, members, 0, None) }
    }

    pub fn has_delivered_window(&self) -> bool {
        self.acknowledged.load(Ordering::Relaxed)
    }

    fn send(&self, to: Rank, bytes: Vec<u8>) -> Result<()> {
        if let Some(post) = self.post {
            post.send_bytes(self.members[to], Kind::Collective, bytes);
            return Ok(());
        }
        let sent = self.deadline.in_time(|| self.channel(to).send_bytes(bytes));
        sent.ok_or_else(|| self.deadline.failure())
    }

    fn receive(&self, from: Rank) -> Result<Vec<u8>> {
        let received = self.deadline.in_time(|| match self.post {
            Some(post) => self
                .deadline
                .wait
                .for_some(|| post.poll_bytes(self.members[from], Kind::Collective)),
            None => self.channel(from).receive_bytes(),
        });
        received.ok_or_else(|| self.deadline.failure())
    }

    fn channel(&self, peer: Rank) -> Channel<'_> {
        let Self { parent: communicator, tag, .. } = *self;
        Channel { communicator, peer: self.members[peer], tag, wait: self.deadline.wait }
    }
}

impl Group for Subgroup<'_> {
    fn rank(&self) -> Rank {
        self.rank
    }

    fn size(&self) -> usize {
        self.members.len()
    }

    fn barrier(&self) {
        // The next call with a result reports a missed deadline.
        let _ = self.all_reduce(&mut [], Reduction::Sum);
    }

    fn all_reduce(&self, values: &mut [u64], reduction: Reduction) -> Result<()> {
        for theirs in self.gather_bytes(encode(&values))?.iter().skip(1) {
            reduction.combine(values, &decode::<Vec<u64>>(theirs));
        }
        values.copy_from_slice(&decode::<Vec<u64>>(&self.broadcast_bytes(0, encode(&values))?));
        Ok(())
    }

    fn broadcast_bytes(&self, from: Rank, own: Vec<u8>) -> Result<Vec<u8>> {
        if self.rank != 0 {
            if self.rank == from {
                self.send(0, own)?;
            }
            return self.receive(0);
        }
        let bytes = if from == 0 { own } else { self.receive(from)? };
        // Relays come last, since they may leave once they have their own.
        for rank in (1..self.size()).rev() {
            self.send(rank, bytes.clone())?;
        }
        Ok(bytes)
    }

    fn gather_bytes(&self, own: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        if self.rank != 0 {
            self.send(0, own)?;
            return Ok(Vec::new());
        }
        let mut all = vec![own];
        for rank in 1..self.size() {
            all.push(self.receive(rank)?);
        }
        Ok(all)
    }

    fn transport(&self, setup: TransportSetup) -> Result<AnyTransport<'_>> {
        if setup.staging.is_some() {
            fail!(InternalFault, "staging needs a group with a communicator; please report it");
        }
        let TransportSetup { sends, receives, nccl, .. } = setup;
        Ok(AnyTransport::Other(match nccl {
            None => Box::new(Polled::new(self, sends, receives)),
            Some(link) => {
                let acks = Polled::new(self, Messages::acks_on_host(), Messages::acks_on_host());
                let deadline = Some(&self.deadline);
                Box::new(GroupedCalls::new(link, [sends, receives], Box::new(acks), deadline))
            }
        }))
    }
}

/// The same messages as `Direct`, with every wait under the deadline.
///
/// All messages take the subgroup's tag, so both ranks must post theirs in the same order.
struct Polled<'a> {
    group: &'a Subgroup<'a>,
    ack: MpiDatatype,
    sends: Requests,
    receives: Requests,
}

enum Payload {
    Message,
    Ack,
}

impl<'a> Polled<'a> {
    fn new(group: &'a Subgroup<'a>, sends: Messages, receives: Messages) -> Self {
        let (sends, receives) = (Requests::new(sends), Requests::new(receives));
        Self { group, ack: MpiDatatype::chars(1), sends, receives }
    }

    /// In place of a blocking call, which nothing could interrupt.
    fn transfer(&self, direction: Direction, payload: Payload, peer: Rank) {
        let Subgroup { parent, members, tag, .. } = self.group;
        if self.group.deadline.has_passed() {
            return;
        }
        let requests = if direction == Direction::Send { &self.sends } else { &self.receives };
        let datatype = match payload {
            Payload::Message => &requests.datatype,
            Payload::Ack => &self.ack,
        };
        let envelope = Envelope::new(parent.as_raw(), datatype, members[peer], *tag);
        let mut request = blank();
        // SAFETY: a slot holds either datatype, and is abandoned if the request does not end.
        unsafe { envelope.post(direction, requests.cursor.first(), &mut request) };
        if !self.group.deadline.wait_until(|| has_ended(&mut request)) {
            requests.cursor.abandon();
        }
    }

    fn post(&mut self, direction: Direction, count: usize, peer: Rank) {
        let Subgroup { parent, members, tag, .. } = self.group;
        if self.group.deadline.has_passed() {
            return;
        }
        let requests =
            if direction == Direction::Send { &mut self.sends } else { &mut self.receives };
        requests.post(parent.as_raw(), direction, count, members[peer], *tag);
    }
}

impl Transport for Polled<'_> {
    fn use_set(&mut self, set: usize) {
        self.sends.cursor.use_set(set);
        self.receives.cursor.use_set(set);
    }

    fn send(&mut self, to: Rank, _: Tag) {
        self.transfer(Direction::Send, Payload::Message, to);
    }

    fn receive(&mut self, from: Rank, _: Tag) {
        self.transfer(Direction::Receive, Payload::Message, from);
    }

    fn post_sends(&mut self, count: usize, to: Rank, _: Tag) {
        self.post(Direction::Send, count, to);
    }

    fn post_receives(&mut self, count: usize, from: Rank, _: Tag) {
        self.post(Direction::Receive, count, from);
    }

    fn test(&mut self) {
        self.sends.test();
        self.receives.test();
    }

    fn wait_sends(&mut self) {
        self.group.deadline.wait_until(|| self.sends.test());
    }

    fn wait_receives(&mut self) {
        self.group.deadline.wait_until(|| self.receives.test());
    }

    fn send_ack(&mut self, to: Rank, _: Tag) {
        self.transfer(Direction::Send, Payload::Ack, to);
    }

    fn receive_ack(&mut self, from: Rank, _: Tag) {
        self.transfer(Direction::Receive, Payload::Ack, from);
        if !self.group.deadline.has_passed() {
            self.group.acknowledged.store(true, Ordering::Relaxed);
        }
    }
}
