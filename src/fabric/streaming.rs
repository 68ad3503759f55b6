//! What `watch` and `load` share: buffers for streams, and waiting without hogging a core.

use bench::job::Job;
use bench::job::admission::Needs;
use comm::mpi::Streams;
use memory::{Allocation, BufferPool, MemoryPlan, MemorySource};
use record::Side;
use record::failure::Result;
use std::time::{Duration, Instant};

/// An answer on a fast link comes within this time, and a sleep would delay it.
const ALERT: Duration = Duration::from_micros(200);
pub const SHORT_SLEEP: Duration = Duration::from_micros(200);
/// Of each message. More would take the time of the next stream.
const CHECKED_BYTES: usize = 128 << 10;

fn allocations(memory: &MemoryPlan, bytes: u64) -> [Allocation; 2] {
    [Side::Source, Side::Destination].map(|side| Allocation {
        source: MemorySource::new(memory.kind(side), memory),
        bytes: bytes as usize,
    })
}

pub fn needs(memory: &MemoryPlan, bytes: u64) -> Needs {
    let mut needs = Needs::default();
    needs.add_messages(&allocations(memory, bytes), memory);
    needs
}

/// The period is prime, so that a shifted page shows.
fn content(offset: usize) -> u8 {
    (offset % 251 + 1) as u8
}

pub fn open<'a>(
    job: &Job<'a>,
    pool: &BufferPool,
    memory: &MemoryPlan,
    bytes: u64,
) -> Result<Streams<'a>> {
    let [source, destination] = allocations(memory, bytes).map(|own| pool.take(own));
    let source = source?;
    source.write(|start, chunk| {
        chunk.iter_mut().zip(start..).for_each(|(byte, at)| *byte = content(at))
    })?;
    Ok(Streams::new(job.world, source, destination?))
}

/// Where the last message first differs from what every rank sends. Nothing may be awaited.
pub fn first_wrong_byte(streams: &Streams, bytes: u64) -> Result<Option<usize>> {
    let checked = streams.destination.part(0, CHECKED_BYTES.min(bytes as usize));
    checked.read(|start, chunk| {
        (start..).zip(chunk).find(|&(at, &byte)| byte != content(at)).map(|own| own.0)
    })
}

/// Sleeps between polls, except just after something has happened.
pub struct Pacer {
    last_news: Instant,
}

impl Pacer {
    pub fn new() -> Self {
        Self { last_news: Instant::now() }
    }

    /// Gives the time for which it meant to sleep.
    pub fn pause(&mut self, has_news: bool, sleep: Duration) -> Duration {
        if has_news {
            self.last_news = Instant::now();
        }
        if self.last_news.elapsed() < ALERT {
            return Duration::ZERO;
        }
        std::thread::sleep(sleep);
        sleep
    }
}
