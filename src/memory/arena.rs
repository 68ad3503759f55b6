//! Page-aligned blocks of one region, so that MPI registers memory once.

use crate::{Buffer, MemorySource, region, whole_pages};
use range_alloc::RangeAllocator;
use record::failure::Result;
use record::units::amount;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

type FreeRanges = Arc<Mutex<RangeAllocator<usize>>>;

pub struct Arena {
    buffer: Buffer,
    huge_share: Option<f64>,
    free: FreeRanges,
}

/// Returns its range to the arena when the last buffer on it is gone.
struct Block {
    free: FreeRanges,
    range: Range<usize>,
}

impl Arena {
    pub fn new(source: MemorySource, length: usize) -> Result<Self> {
        let free = Arc::new(Mutex::new(RangeAllocator::new(0..length)));
        let (buffer, huge_share) = region::allocate(source, length)?;
        Ok(Self { buffer, huge_share, free })
    }

    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// The share of the arena in huge pages, if those were asked for.
    pub fn huge_share(&self) -> Option<f64> {
        self.huge_share
    }

    /// What a buffer of `length` bytes takes from an arena.
    pub(crate) fn footprint(length: usize) -> usize {
        whole_pages(length.max(1))
    }

    pub fn take(&self, length: usize) -> Result<Buffer> {
        let mut free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        let Ok(range) = free.allocate_range(Self::footprint(length)) else {
            let free = free.total_available();
            let [asked, held, free] =
                [length, self.buffer().length() - free, free].map(|bytes| amount(bytes as u64));
            fail!("no room for a buffer: {asked} asked, {held} held, {free} free; lower -m or -W")
        };
        let part = self.buffer().part(range.start, length);
        Ok(part.guarded_by(Block { free: self.free.clone(), range }))
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.free.lock().unwrap_or_else(PoisonError::into_inner).free_range(self.range.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::page_size;
    use proptest::prelude::*;

    const PAGES: usize = 32;

    fn arena() -> Arena {
        Arena::new(MemorySource::HOST, PAGES * page_size()).unwrap()
    }

    proptest! {
        #![proptest_config(helpers::seeded!(200))]

        /// The model is one flag for each page.
        #[test]
        fn blocks_are_aligned_apart_and_refused_only_without_room(
            steps in prop::collection::vec((any::<bool>(), 0..40_000usize), 0..80)
        ) {
            let (arena, page) = (arena(), page_size());
            let mut used = [false; PAGES];
            let mut blocks: Vec<Buffer> = Vec::new();
            let pages = |block: &Buffer| {
                let first = (block.start() as usize - arena.buffer().start() as usize) / page;
                first..first + Arena::footprint(block.length()) / page
            };
            for (free, number) in steps {
                if free && !blocks.is_empty() {
                    used[pages(&blocks.swap_remove(number % blocks.len()))].fill(false);
                    continue;
                }
                let wanted = number.max(1).div_ceil(page);
                let fits = used.split(|&used| used).any(|gap| gap.len() >= wanted);
                let taken = arena.take(number);
                prop_assert_eq!(taken.is_ok(), fits);
                if let Ok(block) = taken {
                    prop_assert_eq!(block.start() as usize % page, 0);
                    prop_assert_eq!(block.length(), number);
                    prop_assert!(!used[pages(&block)].contains(&true));
                    used[pages(&block)].fill(true);
                    blocks.push(block);
                }
            }
            blocks.clear();
            prop_assert!(arena.take(PAGES * page).is_ok());
        }
    }

    #[test]
    fn a_refusal_says_what_was_asked_held_and_free() {
        let arena = arena();
        let _held = arena.take(24 * page_size()).unwrap();
        let message = arena.take(9 * page_size()).err().unwrap().message;
        let [asked, held, free] = [9, 24, 8].map(|pages| amount((pages * page_size()) as u64));
        assert!(message.contains(&format!("{asked} asked, {held} held, {free} free")), "{message}");
    }
}
