//! Letters between rank 0 and the others, for a job in which not every rank can reach every other.
//!
//! Rails may be separate networks. So a rank can have a relay: the one on rank 0's host that is on
//! its own rail. A relay passes letters on whenever it looks for its own.

use super::channel::Channel;
use super::communicator::Communicator;
use crate::deadline::{TimedOut, Wait};
use crate::group::{Group, decode, encode};
use crate::{Rank, Tag};
use serde::{Serialize, de::DeserializeOwned};
use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const TAG: Tag = 3;
/// For the rest of a letter that has begun to arrive.
const PATIENCE: Duration = Duration::from_secs(30);
/// A send that has not ended in this time still goes on.
const SENDING: Duration = Duration::from_millis(300);

/// Letters of one kind from one rank keep their order.
#[derive(Clone, Copy)]
pub enum Kind {
    RollCall,
    Collective,
    Order,
}

pub struct Post<'a> {
    world: &'a Communicator,
    relay: Rank,
    sorted: Mutex<Sorted>,
}

#[derive(Default)]
struct Sorted {
    /// By sender and kind.
    waiting: HashMap<[u32; 2], VecDeque<Vec<u8>>>,
    /// For each rank that has written, the one that brought its letter.
    ways_back: HashMap<u32, Rank>,
}

impl<'a> Post<'a> {
    /// Rank 0 can write only to ranks from which it has heard.
    pub fn new(world: &'a Communicator, relay: Rank) -> Self {
        Self { world, relay, sorted: Mutex::default() }
    }

    pub fn send(&self, to: Rank, kind: Kind, value: &impl Serialize) {
        self.send_bytes(to, kind, encode(value));
    }

    pub fn poll<T: DeserializeOwned>(&self, from: Rank, kind: Kind) -> Option<T> {
        self.poll_bytes(from, kind).map(|bytes| decode(&bytes))
    }

    /// On rank 0.
    pub fn is_relayed(&self, rank: Rank) -> bool {
        self.sorted().ways_back.get(&(rank as u32)).is_some_and(|&own| own != rank)
    }

    fn sorted(&self) -> MutexGuard<'_, Sorted> {
        self.sorted.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn send_bytes(&self, to: Rank, kind: Kind, mut letter: Vec<u8>) {
        let address = [to as u32, self.world.rank() as u32, kind as u32];
        letter.extend(address.map(u32::to_le_bytes).as_flattened());
        self.pass_on(&self.sorted(), to as u32, letter);
    }

    pub(super) fn poll_bytes(&self, from: Rank, kind: Kind) -> Option<Vec<u8>> {
        let mut sorted = self.sorted();
        let key = [from as u32, kind as u32];
        if sorted.waiting.get(&key).is_none_or(VecDeque::is_empty) {
            while let Some(peer) = self.world.first_sender(TAG) {
                // One whose link dies meanwhile is lost, like any that never began.
                let _ = self.sort(&mut sorted, peer);
            }
        }
        sorted.waiting.get_mut(&key)?.pop_front()
    }

    fn sort(&self, sorted: &mut Sorted, peer: Rank) -> Result<(), TimedOut> {
        let mut letter = self.channel(peer, PATIENCE).receive_bytes()?;
        let (text, address) = letter.split_last_chunk::<12>().expect("every letter has an address");
        let (length, words) = (text.len(), address.as_chunks().0);
        let [to, from, kind] = [0, 1, 2].map(|own| u32::from_le_bytes(words[own]));
        sorted.ways_back.insert(from, peer);
        if to as Rank == self.world.rank() {
            letter.truncate(length);
            sorted.waiting.entry([from, kind]).or_default().push_back(letter);
        } else {
            self.pass_on(sorted, to, letter);
        }
        Ok(())
    }

    fn pass_on(&self, sorted: &Sorted, to: u32, letter: Vec<u8>) {
        let next = sorted.ways_back.get(&to).copied().unwrap_or(self.relay);
        self.channel(next, SENDING).offer(letter);
    }

    fn channel(&self, peer: Rank, time: Duration) -> Channel<'a> {
        Channel { communicator: self.world, peer, tag: TAG, wait: Wait::at_most(time) }
    }
}
