//! A rank's memory for a job: one arena for each source.

use crate::{Arena, Buffer, MemorySource};
use record::failure::Result;
use std::collections::BTreeMap;

/// A buffer to take from a pool.
#[derive(Clone, Copy)]
pub struct Allocation {
    pub source: MemorySource,
    pub bytes: usize,
}

/// The most that a rank will hold of each source at any time.
#[derive(Clone, Default)]
pub struct PoolSize {
    pub bytes: BTreeMap<MemorySource, usize>,
}

impl PoolSize {
    pub fn make_room_for(&mut self, at_once: &[Allocation]) {
        let mut totals: BTreeMap<MemorySource, usize> = BTreeMap::new();
        for allocation in at_once {
            let total = totals.entry(allocation.source).or_default();
            *total = total.saturating_add(Arena::footprint(allocation.bytes));
        }
        for (source, total) in totals {
            let most = self.bytes.entry(source).or_default();
            *most = total.max(*most);
        }
    }
}

pub struct BufferPool {
    pub arenas: BTreeMap<MemorySource, Arena>,
}

impl BufferPool {
    pub fn new(size: &PoolSize) -> Result<Self> {
        let arena = |(&source, &bytes)| Ok((source, Arena::new(source, bytes)?));
        Ok(Self { arenas: size.bytes.iter().map(arena).collect::<Result<_>>()? })
    }

    pub fn take(&self, allocation: Allocation) -> Result<Buffer> {
        self.arenas[&allocation.source].take(allocation.bytes)
    }
}
