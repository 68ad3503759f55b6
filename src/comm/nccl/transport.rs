//! The transport that hands each window to NCCL as one group of calls.

use super::link::Link;
use crate::deadline::Deadline;
use crate::transport::{Messages, Transport};
use crate::{Direction, Rank, Tag, abort};
use memory::SlotCursor;
use record::failure::Result;
use std::sync::Arc;

/// After so many polls, NCCL's network thread may be waiting for this core.
const POLLS_BEFORE_YIELDING: u64 = 64;

/// One direction's slots.
struct Way {
    cursor: SlotCursor,
    bytes: usize,
}

/// NCCL has no tags, and matches a pair's messages in their order. Both directions of a group end together.
pub struct GroupedCalls<'a> {
    link: Arc<Link>,
    /// By direction.
    ways: [Way; 2],
    is_group_open: bool,
    /// An acknowledgement holds no data, so MPI carries it between bytes on the host.
    acks: Box<dyn Transport + 'a>,
    deadline: Option<&'a Deadline>,
}

impl<'a> GroupedCalls<'a> {
    pub fn new(
        link: Arc<Link>,
        messages: [Messages; 2],
        acks: Box<dyn Transport + 'a>,
        deadline: Option<&'a Deadline>,
    ) -> Self {
        let ways = messages.map(|own| {
            let (bytes, capacity) = (own.datatype.extent(), own.in_flight());
            Way { cursor: SlotCursor::new(own.slots, capacity), bytes }
        });
        Self { link, ways, is_group_open: false, acks, deadline }
    }

    fn unless_given_up(&mut self, action: impl FnOnce(&mut Self) -> Result<()>) {
        if self.deadline.is_some_and(Deadline::has_passed) {
            return;
        }
        if let Err(failure) = action(self) {
            let Some(deadline) = self.deadline else { abort::job(&failure) };
            deadline.give_up(failure);
        }
        if self.deadline.is_some_and(Deadline::has_passed) {
            let _ = self.close_group();
            Link::abort_all([&*self.link]);
        }
    }

    fn post(&mut self, direction: Direction, count: usize) -> Result<()> {
        let Way { cursor, bytes } = &mut self.ways[direction as usize];
        // SAFETY: a slot holds a message, and the cursor keeps it while it is pending.
        cursor.take(count).try_for_each(|slot| unsafe { self.link.post(direction, slot, *bytes) })
    }

    fn post_in_group(&mut self, direction: Direction, count: usize) {
        self.unless_given_up(|this| {
            if !std::mem::replace(&mut this.is_group_open, true) {
                this.link.start_group()?;
            }
            this.post(direction, count)
        });
    }

    fn close_group(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_group_open) { self.link.end_group() } else { Ok(()) }
    }

    fn finish(&mut self) -> Result<()> {
        self.close_group()?;
        if self.ways.iter().all(|way| way.cursor.pending() == 0) {
            return Ok(());
        }
        let (mut polls, mut state) = (0, Ok(false));
        let mut is_over = || {
            polls += 1;
            if polls > POLLS_BEFORE_YIELDING {
                std::thread::yield_now();
            }
            state = self.link.is_idle();
            !matches!(state, Ok(false))
        };
        match self.deadline {
            Some(deadline) => _ = deadline.wait_until(&mut is_over),
            None => while !is_over() {},
        }
        if state? {
            // SAFETY: the stream has passed all that was posted.
            self.ways.iter_mut().for_each(|way| unsafe { way.cursor.complete() });
        }
        Ok(())
    }
}

impl Transport for GroupedCalls<'_> {
    fn use_set(&mut self, set: usize) {
        self.ways.iter_mut().for_each(|way| way.cursor.use_set(set));
    }

    fn send(&mut self, _: Rank, _: Tag) {
        self.unless_given_up(|this| this.post(Direction::Send, 1).and_then(|()| this.finish()));
    }

    fn receive(&mut self, _: Rank, _: Tag) {
        self.unless_given_up(|this| this.post(Direction::Receive, 1).and_then(|()| this.finish()));
    }

    fn post_sends(&mut self, count: usize, _: Rank, _: Tag) {
        self.post_in_group(Direction::Send, count);
    }

    fn post_receives(&mut self, count: usize, _: Rank, _: Tag) {
        self.post_in_group(Direction::Receive, count);
    }

    fn test(&mut self) {
        // The GPU needs no help, but a group starts only once it is closed.
        self.unless_given_up(Self::close_group);
    }

    fn wait_sends(&mut self) {
        self.unless_given_up(Self::finish);
    }

    fn wait_receives(&mut self) {
        self.unless_given_up(Self::finish);
    }

    fn send_ack(&mut self, to: Rank, tag: Tag) {
        self.acks.send_ack(to, tag);
    }

    fn receive_ack(&mut self, from: Rank, tag: Tag) {
        self.acks.receive_ack(from, tag);
    }
}
