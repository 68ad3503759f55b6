//! Ranks as threads, on a made-up network and a made-up clock. Data really moves; time only passes
//! as the network says, so every figure has an exact value.

mod rma;
mod transport;

use comm::{
    AnyTransport, Direction, Group, Packer, PersistentRequests, PersistentSetup, Rank, Reduction,
    RmaSetup, RmaWindow, Tag, TransportSetup,
};
use host::clock::Clock;
use memory::message::Datatype;
use memory::{Buffer, HandPacker};
use record::failure::Result;
use std::cell::Cell;
use std::collections::{HashMap, VecDeque};
use std::sync::{Condvar, Mutex};
use std::thread;
use std::time::Duration;

const CONTROL_TAG: Tag = -1;

/// Each direction of each pair has a link of its own.
#[derive(Clone, Copy)]
pub struct Network {
    /// Nanoseconds, by the sender and the number of its message.
    pub latency: fn(Rank, u64) -> u64,
    /// By the sender.
    pub nanoseconds_per_byte: fn(Rank) -> u64,
    /// Nanoseconds of the sender's own time for each message.
    pub send_cost: u64,
    /// Nanoseconds for each exchange of control messages.
    pub control_cost: u64,
    /// Messages of this size arrive with a wrong bit.
    pub corrupts: Option<usize>,
}

thread_local!(static NOW: Cell<u64> = const { Cell::new(0) });

/// Each thread has a time of its own, which starts at zero.
pub struct ThreadClock;

impl ThreadClock {
    fn wait_until(time: u64) {
        NOW.set(NOW.get().max(time));
    }

    fn pass(nanoseconds: u64) {
        NOW.set(NOW.get() + nanoseconds);
    }
}

impl Clock for ThreadClock {
    fn now(&self) -> u64 {
        NOW.get()
    }

    fn work(&self, steps: u64) {
        Self::pass(steps);
    }

    fn compute(&self, nanoseconds: u64) -> u64 {
        Self::pass(nanoseconds);
        nanoseconds
    }
}

struct Packet {
    arrival: u64,
    bytes: Vec<u8>,
}

#[derive(PartialEq, Eq, Hash)]
struct Queue {
    from: Rank,
    to: Rank,
    tag: Tag,
}

#[derive(Default)]
struct Shared {
    queues: Mutex<HashMap<Queue, VecDeque<Packet>>>,
    arrived: Condvar,
    exposed: Mutex<HashMap<Rank, Buffer>>,
}

pub struct SimulatedRank<'a> {
    rank: Rank,
    size: usize,
    network: Network,
    shared: &'a Shared,
}

/// Runs `work` on each rank of a new group.
pub fn run<T: Send>(
    size: usize,
    network: Network,
    work: impl Fn(&dyn Group) -> T + Sync,
) -> Vec<T> {
    let (shared, work) = (&Shared::default(), &work);
    thread::scope(|scope| {
        let start =
            |rank| scope.spawn(move || work(&SimulatedRank { rank, size, network, shared }));
        let ranks: Vec<_> = (0..size).map(start).collect();
        ranks.into_iter().map(|rank| rank.join().unwrap()).collect()
    })
}

impl SimulatedRank<'_> {
    fn put(&self, to: Rank, tag: Tag, packet: Packet) {
        let mut queues = self.shared.queues.lock().unwrap();
        queues.entry(Queue { from: self.rank, to, tag }).or_default().push_back(packet);
        self.shared.arrived.notify_all();
    }

    fn take(&self, from: Rank, tag: Tag) -> Vec<u8> {
        let queue = Queue { from, to: self.rank, tag };
        let mut queues = self.shared.queues.lock().unwrap();
        loop {
            if let Some(packet) = queues.get_mut(&queue).and_then(VecDeque::pop_front) {
                ThreadClock::wait_until(packet.arrival);
                return packet.bytes;
            }
            let (guard, wait) =
                self.shared.arrived.wait_timeout(queues, Duration::from_secs(30)).unwrap();
            assert!(!wait.timed_out(), "rank {from} never sent tag {tag} to rank {}", self.rank);
            queues = guard;
        }
    }

    fn put_at_once(&self, to: Rank, tag: Tag, bytes: Vec<u8>) {
        self.put(to, tag, Packet { arrival: NOW.get(), bytes });
    }

    fn exchange(&self, own: &[u8]) -> Vec<Vec<u8>> {
        ThreadClock::pass(self.network.control_cost);
        (0..self.size).for_each(|rank| self.put_at_once(rank, CONTROL_TAG, own.to_vec()));
        (0..self.size).map(|rank| self.take(rank, CONTROL_TAG)).collect()
    }
}

impl Group for SimulatedRank<'_> {
    fn rank(&self) -> Rank {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn barrier(&self) {
        self.exchange(&[]);
    }

    fn all_reduce(&self, values: &mut [u64], reduction: Reduction) -> Result<()> {
        for (rank, theirs) in self.exchange(&comm::encode(&values)).iter().enumerate() {
            if rank != self.rank {
                reduction.combine(values, &comm::decode::<Vec<u64>>(theirs));
            }
        }
        Ok(())
    }

    fn broadcast_bytes(&self, from: Rank, own: Vec<u8>) -> Result<Vec<u8>> {
        Ok(self.exchange(&own).swap_remove(from))
    }

    fn gather_bytes(&self, own: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        let all = self.exchange(&own);
        Ok(if self.rank == 0 { all } else { Vec::new() })
    }

    fn transport(&self, setup: TransportSetup) -> Result<AnyTransport<'_>> {
        Ok(AnyTransport::Other(Box::new(transport::Links::new(self, setup.sends, setup.receives))))
    }

    fn persistent(&self, setup: PersistentSetup) -> Result<Box<dyn PersistentRequests + '_>> {
        Ok(Box::new(transport::Persistent::new(self, setup)))
    }

    fn check_partitioned(&self) -> Result<()> {
        Ok(())
    }

    fn rma_window(&self, setup: RmaSetup) -> Result<Box<dyn RmaWindow + '_>> {
        Ok(Box::new(rma::Window::new(self, setup)))
    }

    fn packer(&self, scattered: Buffer, datatype: &Datatype, packed: Buffer) -> Result<Packer<'_>> {
        let hand = HandPacker::new(scattered, datatype.pieces().unwrap().clone(), packed);
        Ok(Box::new(move |direction| hand.copy(direction == Direction::Receive).unwrap()))
    }
}

fn read(buffer: &Buffer) -> Vec<u8> {
    let mut bytes = Vec::new();
    let append = |_, chunk: &[u8]| {
        bytes.extend_from_slice(chunk);
        None::<()>
    };
    buffer.read(append).unwrap();
    bytes
}

fn write(buffer: &Buffer, bytes: &[u8]) {
    let part = buffer.part(0, bytes.len());
    part.write(|at, chunk| chunk.copy_from_slice(&bytes[at..][..chunk.len()])).unwrap();
}
