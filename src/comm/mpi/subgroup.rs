//! Some ranks of a communicator as a group, made without a collective call.
//!
//! Its control traffic goes to and from its first rank only, since a collective could cross a dead
//! link, and all its waits can have a deadline.

use super::channel::TimedOut;
use super::polled::Polled;
use super::{Channel, Communicator, Wait};
use crate::group::{decode, encode};
use crate::nccl::{Deadline, GroupedCalls};
use crate::{AnyTransport, Group, Messages, Rank, Reduction, Tag, TransportSetup};
use record::failure::{Failure, Result};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

pub struct Subgroup<'a> {
    pub(super) parent: &'a Communicator,
    /// Each rank's number in the parent.
    pub(super) members: Vec<Rank>,
    pub(super) tag: Tag,
    rank: Rank,
    wait: Wait,
    timed_out: AtomicBool,
    /// What has ended its waits before the deadline.
    cause: OnceLock<Failure>,
    /// A peer has said that a whole window arrived.
    pub(super) acknowledged: AtomicBool,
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
        let wait = Wait { deadline, idle: false };
        let (timed_out, cause, acknowledged) = Default::default();
        Self { parent, members, tag, rank, wait, timed_out, cause, acknowledged }
    }

    pub fn has_delivered_window(&self) -> bool {
        self.acknowledged.load(Ordering::Relaxed)
    }

    pub fn has_timed_out(&self) -> bool {
        self.timed_out.load(Ordering::Relaxed)
    }

    /// Says whether `done` came true in time.
    pub(super) fn wait_until(&self, done: impl FnMut() -> bool) -> bool {
        self.in_time(|| self.wait.until(done)).is_some()
    }

    fn in_time<T>(&self, action: impl FnOnce() -> std::result::Result<T, TimedOut>) -> Option<T> {
        if self.has_timed_out() {
            return None;
        }
        action().inspect_err(|_| self.timed_out.store(true, Ordering::Relaxed)).ok()
    }

    fn send(&self, to: Rank, bytes: Vec<u8>) -> Result<()> {
        self.in_time(|| self.channel(to).send_bytes(bytes)).ok_or_else(|| self.failure())
    }

    fn receive(&self, from: Rank) -> Result<Vec<u8>> {
        self.in_time(|| self.channel(from).receive_bytes()).ok_or_else(|| self.failure())
    }

    fn channel(&self, peer: Rank) -> Channel<'_> {
        let Self { parent: communicator, tag, wait, .. } = *self;
        Channel { communicator, peer: self.members[peer], tag, wait }
    }

    /// Shared, as the other ranks' deadline passes too.
    fn failure(&self) -> Failure {
        let missed =
            || failure!(NoProgress, "a group of ranks missed its deadline; check their links");
        Failure { shared: true, ..self.cause.get().cloned().unwrap_or_else(missed) }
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
        for rank in 1..self.size() {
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
                Box::new(GroupedCalls::new(link, [sends, receives], Box::new(acks), Some(self)))
            }
        }))
    }
}

impl Deadline for Subgroup<'_> {
    fn has_passed(&self) -> bool {
        self.has_timed_out()
    }

    fn wait_until(&self, done: &mut dyn FnMut() -> bool) -> bool {
        Subgroup::wait_until(self, done)
    }

    fn give_up(&self, cause: Failure) {
        self.cause.get_or_init(|| cause);
        self.timed_out.store(true, Ordering::Relaxed);
    }
}
