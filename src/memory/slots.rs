//! A buffer cut into one slot for each message.

use crate::Buffer;

/// Slots come in sets: an iteration uses the slots of one set, and the next the following one.
#[derive(Clone, Copy, Debug)]
pub struct SlotLayout {
    /// Bytes in a slot.
    pub length: usize,
    /// Bytes from one slot to the next.
    pub stride: usize,
    /// Slots in a set. If there is one, all messages of an iteration share it.
    pub per_set: usize,
    pub sets: usize,
}

impl SlotLayout {
    pub fn single(length: usize) -> Self {
        Self { length, stride: length, per_set: 1, sets: 1 }
    }

    pub fn bytes(&self) -> usize {
        let count = self.per_set.saturating_mul(self.sets);
        (count - 1).saturating_mul(self.stride).saturating_add(self.length)
    }

    #[inline]
    pub fn offset(&self, set: usize, slot: usize) -> usize {
        (set * self.per_set + slot) * self.stride
    }
}

/// Every slot of the layout lies inside the buffer.
#[derive(Clone)]
pub struct Slots {
    buffer: Buffer,
    layout: SlotLayout,
}

impl Slots {
    pub fn new(room: &Buffer, layout: SlotLayout) -> Self {
        assert!(layout.length > 0 && layout.per_set > 0 && layout.sets > 0, "there is a slot");
        Self { buffer: room.part(0, layout.bytes()), layout }
    }

    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    pub fn layout(&self) -> SlotLayout {
        self.layout
    }

    /// The slot of the `n`th message of an iteration.
    pub fn slot(&self, set: usize, n: usize) -> Buffer {
        let slot = if self.layout.per_set == 1 { 0 } else { n };
        assert!(set < self.layout.sets && slot < self.layout.per_set, "the slot exists");
        self.buffer.part(self.layout.offset(set, slot), self.layout.length)
    }

    /// The slots that the first `iterations` use.
    pub fn first_sets(&self, iterations: u64) -> Self {
        let sets = self.layout.sets.min(iterations as usize);
        Self::new(&self.buffer, SlotLayout { sets, ..self.layout })
    }
}

/// Hands out the addresses for one direction's requests. It gives none outside its buffer, and
/// abandons the buffer if it is dropped while requests are pending.
pub struct SlotCursor {
    slots: Slots,
    set_start: *mut u8,
    /// From one message's slot to the next.
    step: usize,
    capacity: usize,
    pending: usize,
}

impl SlotCursor {
    /// For up to `capacity` requests at a time.
    pub fn new(slots: Slots, capacity: usize) -> Self {
        let SlotLayout { per_set, stride, .. } = slots.layout;
        assert!(per_set == 1 || capacity <= per_set, "every request has a slot");
        let step = if per_set == 1 { 0 } else { stride };
        Self { set_start: slots.buffer.start(), slots, step, capacity, pending: 0 }
    }

    #[inline]
    pub fn use_set(&mut self, set: usize) {
        assert!(set < self.slots.layout.sets, "the set exists");
        self.set_start = self.slots.buffer.start().wrapping_add(self.slots.layout.offset(set, 0));
    }

    /// For a call that is over when it returns.
    #[inline]
    pub fn first(&self) -> *mut u8 {
        self.set_start
    }

    #[inline]
    pub fn pending(&self) -> usize {
        self.pending
    }

    /// The next `count` slots, which are pending until `complete`.
    #[inline]
    pub fn take(&mut self, count: usize) -> impl Iterator<Item = *mut u8> + use<> {
        assert!(count <= self.capacity - self.pending, "no more is posted than the window holds");
        let step = self.step;
        let first = self.set_start.wrapping_add(self.pending * step);
        self.pending += count;
        (0..count).map(move |n| first.wrapping_add(n * step))
    }

    /// # Safety
    /// Every request on the pending slots must have ended.
    #[inline]
    pub unsafe fn complete(&mut self) {
        self.pending = 0;
    }

    pub fn abandon(&self) {
        self.slots.buffer.abandon();
    }
}

impl Drop for SlotCursor {
    fn drop(&mut self) {
        if self.pending > 0 {
            self.abandon();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Arena, MemorySource, page_size};

    const LAYOUT: SlotLayout = SlotLayout { length: 10, stride: 16, per_set: 4, sets: 2 };

    fn arena() -> Arena {
        Arena::new(MemorySource::HOST, page_size()).unwrap()
    }

    fn cursor(arena: &Arena) -> SlotCursor {
        SlotCursor::new(Slots::new(&arena.take(LAYOUT.bytes()).unwrap(), LAYOUT), 4)
    }

    #[test]
    fn requests_get_consecutive_slots_of_the_set() {
        let arena = arena();
        let mut cursor = cursor(&arena);
        cursor.use_set(1);
        let addresses = cursor.take(1).chain(cursor.take(3));
        let offsets = addresses.map(|at| at as usize - arena.buffer().start() as usize);
        assert_eq!(Vec::from_iter(offsets), [64, 80, 96, 112]);
    }

    #[test]
    #[should_panic(expected = "no more is posted than the window holds")]
    fn a_request_beyond_the_window_gets_no_address() {
        let mut cursor = cursor(&arena());
        _ = cursor.take(4);
        _ = cursor.take(1);
    }

    #[test]
    #[should_panic(expected = "the set exists")]
    fn a_set_beyond_the_buffer_is_refused() {
        cursor(&arena()).use_set(2);
    }

    #[test]
    #[should_panic(expected = "a part is in its buffer")]
    fn slots_that_do_not_fit_are_refused() {
        Slots::new(&arena().take(100).unwrap(), LAYOUT);
    }

    #[test]
    fn memory_with_a_pending_request_is_never_handed_out_again() {
        let arena = arena();
        drop(cursor(&arena));
        let mut cursor = cursor(&arena);
        _ = cursor.take(1);
        drop(cursor);
        assert!(arena.take(1).is_err());
    }
}
