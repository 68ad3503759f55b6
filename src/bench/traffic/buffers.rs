//! The memory that one size needs.

use super::measurement::Measurement;
use comm::{Direction, Messages, Staging, TransportSetup};
use memory::{Allocation, Buffer, BufferPool, MemorySource, SlotLayout, Slots, whole_pages};
use record::failure::Result;

/// The smallest is still worth a call to the GPU's driver, and with the largest those calls weigh little.
const CHUNK_SIZES: [usize; 2] = [512 << 10, 1 << 20];
/// The copy of a window's first or last chunk overlaps nothing.
const CHUNKS_IN_WINDOW: usize = 64;

pub struct BufferNeeds {
    pub source: MemorySource,
    /// Bytes between a page boundary and the first slot.
    pub offset: usize,
    pub send: SlotLayout,
    pub receive: SlotLayout,
    /// Room for staging or packing.
    pub scratch: Option<Allocation>,
    /// Host memory that the MPI library will allocate.
    pub held_by_mpi: usize,
}

#[derive(Clone)]
pub struct Buffers {
    pub send: Slots,
    pub receive: Slots,
    pub scratch: Option<Buffer>,
}

impl BufferNeeds {
    /// Page-aligned slots for the windows of a role: one for each message, or one for all.
    pub fn for_messages(measurement: &Measurement, slot_for_each: bool) -> Self {
        let Measurement { plan, role, message, window, validating, .. } = *measurement;
        let sets = set_count(measurement);
        let layout = |peers: usize| {
            let used = peers > 0;
            // A direction without data still carries acknowledgements.
            let length = if used { message.length.max(1) } else { 1 };
            let separate = used && (slot_for_each || validating);
            let per_set = if separate { window * peers } else { 1 };
            SlotLayout { length, stride: whole_pages(length), per_set, sets }
        };
        let kind = plan.memory.kind(role.side);
        let mut scratch = None;
        if plan.memory.staged && kind.is_on_gpu() {
            let chunks = (role.sends_to.len() + role.receives_from.len()) * depth(measurement);
            let bytes = chunks.saturating_mul(chunk_bytes(measurement));
            scratch = Some(Allocation { source: MemorySource::STAGING, bytes });
        }
        Self {
            source: MemorySource::new(kind, &plan.memory),
            offset: plan.memory.offset.unwrap_or(0),
            send: layout(role.sends_to.len()),
            receive: layout(role.receives_from.len()),
            scratch,
            held_by_mpi: 0,
        }
    }

    pub fn allocations(&self) -> Vec<Allocation> {
        let mut allocations = vec![self.room_for(self.send), self.room_for(self.receive)];
        allocations.extend(self.scratch);
        allocations
    }

    pub fn take_from(&self, pool: &BufferPool) -> Result<Buffers> {
        let slots = |layout: SlotLayout| -> Result<Slots> {
            let room = pool.take(self.room_for(layout))?;
            Ok(Slots::new(&room.part(self.offset, layout.bytes()), layout))
        };
        Ok(Buffers {
            send: slots(self.send)?,
            receive: slots(self.receive)?,
            scratch: self.scratch.map(|scratch| pool.take(scratch)).transpose()?,
        })
    }

    fn room_for(&self, layout: SlotLayout) -> Allocation {
        Allocation { source: self.source, bytes: layout.bytes().saturating_add(self.offset) }
    }
}

/// Each thread has a set, and a cold run has enough of them to outgrow the cache.
fn set_count(measurement: &Measurement) -> usize {
    let Measurement { plan, role, message, window, limits, .. } = *measurement;
    let threads = plan.parameters.threads;
    if measurement.validating {
        // As many on both ranks, so that their slots correspond.
        return threads[0].max(threads[1]);
    }
    let mut sets = 1;
    if plan.memory.is_cold() {
        let set_bytes = whole_pages(message.length.max(1)).saturating_mul(window);
        sets = (2 * limits.cache_bytes).div_ceil(set_bytes);
    }
    sets.next_multiple_of(threads[role.side as usize])
}

fn chunk_bytes(measurement: &Measurement) -> usize {
    let Measurement { plan, message, window, .. } = *measurement;
    let fitting = (message.length.saturating_mul(window) / CHUNKS_IN_WINDOW)
        .clamp(CHUNK_SIZES[0], CHUNK_SIZES[1]);
    plan.memory.chunk_size.unwrap_or(1 << fitting.ilog2()).min(message.length)
}

/// The window, and enough that copies overlap transfers.
fn depth(measurement: &Measurement) -> usize {
    const FEWEST: usize = 4;
    /// Inside a host, more would fall out of the CPU's caches between MPI's copy and the GPU's.
    const MOST_BYTES_IN_HOST: usize = 4 << 20;
    const MOST_BYTES_BETWEEN_HOSTS: usize = 32 << 20;
    let Measurement { plan, role, window, .. } = *measurement;
    // A rank with host buffers runs ahead, so that its peer never waits for the next chunk.
    if !plan.memory.kind(role.side).is_on_gpu() {
        return window.max(2 * FEWEST);
    }
    let most = if measurement.is_local() { MOST_BYTES_IN_HOST } else { MOST_BYTES_BETWEEN_HOSTS };
    window.min(most / chunk_bytes(measurement).max(1)).max(FEWEST)
}

impl Buffers {
    pub fn messages(&self, measurement: &Measurement, direction: Direction) -> Messages {
        let Measurement { role, message, window, .. } = *measurement;
        let (slots, datatype, peers) = match direction {
            Direction::Send => (&self.send, &message.sent, &role.sends_to),
            Direction::Receive => (&self.receive, &message.received, &role.receives_from),
        };
        if peers.is_empty() {
            return Messages::none(slots.clone());
        }
        Messages::new(slots.clone(), datatype.clone(), peers.clone(), window)
    }

    pub fn transport_setup(&self, measurement: &Measurement) -> TransportSetup {
        let staging = Staging {
            chunk_bytes: chunk_bytes(measurement),
            depth: depth(measurement),
            pinned: self.scratch.clone(),
        };
        TransportSetup {
            sends: self.messages(measurement, Direction::Send),
            receives: self.messages(measurement, Direction::Receive),
            staging: measurement.plan.memory.staged.then_some(staging),
            nccl: measurement.nccl.cloned(),
        }
    }
}
