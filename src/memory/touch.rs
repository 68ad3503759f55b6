//! Using a buffer as an application would, without changing what it holds.

use crate::gpu::Sectors;
use crate::{SlotLayout, Slots};
use record::failure::Result;

const CACHE_LINE: usize = 64;
const GPU_SECTOR: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Touch {
    Read,
    /// Reads and writes back, which leaves every cache line modified.
    Write,
}

impl Slots {
    /// Touches one set's slots where they live. No transfer should be pending on them.
    pub fn touch(&self, set: usize, touch: Touch) -> Result<()> {
        let layout = self.layout();
        let SlotLayout { length, per_set, stride, .. } = layout;
        let set_bytes = SlotLayout { sets: 1, ..layout }.bytes();
        let start = self.buffer().address_of(layout.offset(set, 0), set_bytes);
        if let Some(gpu) = self.buffer().device {
            let in_slot = length.div_ceil(GPU_SECTOR);
            let (count, write) = (in_slot * per_set, touch == Touch::Write);
            // SAFETY: the sectors lie in the slots of this set.
            unsafe {
                gpu.device.start_touch(Sectors { first: start, stride, in_slot, count, write })
            }?;
            return gpu.synchronize();
        }
        for slot in 0..per_set {
            for offset in (0..length).step_by(CACHE_LINE).chain([length - 1]) {
                // SAFETY: the byte lies in a slot of this set, in host memory.
                unsafe {
                    let byte = start.add(slot * stride + offset);
                    let value = byte.read_volatile();
                    if touch == Touch::Write {
                        byte.write_volatile(value);
                    }
                }
            }
        }
        Ok(())
    }
}
