//! The transport of a subgroup: the same messages as `Direct`, with every wait under a deadline.

use super::direct::Requests;
use super::envelope::Envelope;
use super::request::has_ended;
use super::{MpiDatatype, Subgroup, blank};
use crate::{Direction, Messages, Rank, Tag, Transport};
use std::sync::atomic::Ordering;

/// All messages take the subgroup's tag, so both ranks must post theirs in the same order.
pub struct Polled<'a> {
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
    pub fn new(group: &'a Subgroup<'a>, sends: Messages, receives: Messages) -> Self {
        let (sends, receives) = (Requests::new(sends), Requests::new(receives));
        Self { group, ack: MpiDatatype::chars(1), sends, receives }
    }

    /// In place of a blocking call, which nothing could interrupt.
    fn transfer(&self, direction: Direction, payload: Payload, peer: Rank) {
        let Subgroup { parent, members, tag, .. } = self.group;
        if self.group.has_timed_out() {
            return;
        }
        let requests = if direction == Direction::Send { &self.sends } else { &self.receives };
        let datatype = match payload {
            Payload::Message => &requests.datatype,
            Payload::Ack => &self.ack,
        };
        let envelope = Envelope::new(parent.raw(), datatype, members[peer], *tag);
        let mut request = blank();
        // SAFETY: a slot holds either datatype, and is abandoned if the request does not end.
        unsafe { envelope.post(direction, requests.cursor.first(), &mut request) };
        if !self.group.wait_until(|| has_ended(&mut request)) {
            requests.cursor.abandon();
        }
    }

    fn post(&mut self, direction: Direction, count: usize, peer: Rank) {
        let Subgroup { parent, members, tag, .. } = self.group;
        if self.group.has_timed_out() {
            return;
        }
        let requests =
            if direction == Direction::Send { &mut self.sends } else { &mut self.receives };
        requests.post(parent.raw(), direction, count, members[peer], *tag);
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
        self.group.wait_until(|| self.sends.test());
    }

    fn wait_receives(&mut self) {
        self.group.wait_until(|| self.receives.test());
    }

    fn send_ack(&mut self, to: Rank, _: Tag) {
        self.transfer(Direction::Send, Payload::Ack, to);
    }

    fn receive_ack(&mut self, from: Rank, _: Tag) {
        self.transfer(Direction::Receive, Payload::Ack, from);
        if !self.group.has_timed_out() {
            self.group.acknowledged.store(true, Ordering::Relaxed);
        }
    }
}
