//! One-sided operations on chars: each takes the time of its bytes, and remote completion one latency.

use super::{SimulatedRank, ThreadClock, read, write};
use comm::{Exposure, Group, Rank, RmaSetup, RmaWindow, SyncCall, Tag};
use memory::{Arena, Buffer, MemorySource};
use std::cell::Cell;

const COMPLETE_TAG: Tag = -2;

pub struct Window<'a> {
    rank: &'a SimulatedRank<'a>,
    peer: Rank,
    exposed: Buffer,
    remote: Buffer,
    local: Buffer,
    bytes: usize,
    incomplete: Cell<bool>,
}

impl<'a> Window<'a> {
    pub fn new(rank: &'a SimulatedRank, setup: RmaSetup) -> Self {
        let exposed = match setup.exposed {
            Exposure::Own(buffer, _) => buffer,
            Exposure::Allocated { length, .. } => {
                Arena::new(MemorySource::HOST, length).unwrap().buffer().clone()
            }
        };
        rank.shared.exposed.lock().unwrap().insert(rank.rank, exposed.clone());
        rank.barrier();
        let remote = rank.shared.exposed.lock().unwrap().remove(&setup.peer).unwrap();
        let RmaSetup { peer, local, datatype, .. } = setup;
        Self {
            rank,
            peer,
            exposed,
            remote,
            local,
            bytes: datatype.bytes(),
            incomplete: false.into(),
        }
    }

    fn local(&self, offset: usize) -> Buffer {
        self.local.part(offset, self.bytes)
    }

    /// Every operation comes here once.
    fn target(&self, offset: usize) -> Buffer {
        let per_byte = (self.rank.network.nanoseconds_per_byte)(self.rank.rank);
        ThreadClock::pass(self.bytes as u64 * per_byte);
        self.incomplete.set(true);
        self.remote.part(offset, self.bytes)
    }

    /// Gives what was there before.
    fn add(&self, operand: usize, remote: usize) -> Vec<u8> {
        let target = self.target(remote);
        let before = read(&target);
        let sums = before.iter().zip(read(&self.local(operand))).map(|(a, b)| a.wrapping_add(b));
        write(&target, &Vec::from_iter(sums));
        before
    }

    fn complete(&self) {
        if self.incomplete.take() {
            ThreadClock::pass((self.rank.network.latency)(self.rank.rank, 0));
        }
    }
}

/// Collective, so that no rank still holds a buffer that its peer wants to take again.
impl Drop for Window<'_> {
    fn drop(&mut self) {
        self.remote = self.exposed.clone();
        self.rank.barrier();
    }
}

impl RmaWindow for Window<'_> {
    fn exposed(&self) -> Buffer {
        self.exposed.clone()
    }

    fn put(&self, from: usize, remote: usize) {
        write(&self.target(remote), &read(&self.local(from)));
    }

    fn get(&self, into: usize, remote: usize) {
        write(&self.local(into), &read(&self.target(remote)));
    }

    fn accumulate(&self, operand: usize, remote: usize) {
        self.add(operand, remote);
    }

    fn get_accumulate(&self, operand: usize, result: usize, remote: usize) {
        write(&self.local(result), &self.add(operand, remote));
    }

    fn fetch_and_add(&self, operand: usize, result: usize, remote: usize) {
        self.get_accumulate(operand, result, remote);
    }

    fn compare_and_swap(&self, operand: usize, compare: usize, result: usize, remote: usize) {
        let target = self.target(remote);
        let before = read(&target);
        if before == read(&self.local(compare)) {
            write(&target, &read(&self.local(operand)));
        }
        write(&self.local(result), &before);
    }

    fn synchronize(&self, call: SyncCall) {
        use SyncCall::*;
        match call {
            Flush | Unlock | UnlockAll => self.complete(),
            Fence => {
                self.complete();
                self.rank.barrier();
            }
            Complete => {
                self.complete();
                self.rank.put_at_once(self.peer, COMPLETE_TAG, Vec::new());
            }
            Wait => _ = self.rank.take(self.peer, COMPLETE_TAG),
            Post | Start | LockShared | LockExclusive | LockAll | FlushLocal => {}
        }
    }
}
