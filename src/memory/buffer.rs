//! A stretch of host or device memory, and reading and writing it.

use crate::Gpu;
use record::failure::Result;
use std::ptr::copy_nonoverlapping;
use std::sync::Arc;

/// Small enough that a chunk and its expected contents stay in a core's own cache.
const HOST_CHUNK: usize = 64 << 10;
const DEVICE_CHUNK: usize = 4 << 20;

/// The memory stays allocated for as long as any clone or part of the buffer lives.
#[derive(Clone)]
pub struct Buffer {
    start: *mut u8,
    length: usize,
    /// The GPU that holds the memory, if the CPU cannot reach it.
    pub(super) device: Option<&'static Gpu>,
    owner: Arc<dyn Send + Sync>,
}

// SAFETY: the memory belongs to no thread, and no Rust reference into it is ever made.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// # Safety
    /// `owner` must keep the memory allocated until it is dropped, on `device` or else the host.
    pub unsafe fn new(
        start: *mut u8,
        length: usize,
        device: Option<&'static Gpu>,
        owner: Arc<dyn Send + Sync>,
    ) -> Self {
        Self { start, length, device, owner }
    }

    /// A few bytes of host memory outside any arena.
    pub fn on_heap(length: usize) -> Self {
        let mut bytes = vec![0; length];
        // SAFETY: the vector's contents stay where they are when it moves.
        unsafe { Self::new(bytes.as_mut_ptr(), length, None, Arc::new(bytes)) }
    }

    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.start
    }

    #[inline]
    pub fn length(&self) -> usize {
        self.length
    }

    /// Where `length` bytes from `offset` on start.
    #[inline]
    pub fn address_of(&self, offset: usize, length: usize) -> *mut u8 {
        assert!(length <= self.length && offset <= self.length - length, "a part is in its buffer");
        self.start.wrapping_add(offset)
    }

    pub fn part(&self, offset: usize, length: usize) -> Self {
        Self { start: self.address_of(offset, length), length, ..self.clone() }
    }

    /// The same memory, which also keeps `guard` alive.
    pub(super) fn guarded_by(&self, guard: impl Send + Sync + 'static) -> Self {
        Self { owner: Arc::new((guard, self.owner.clone())), ..self.clone() }
    }

    /// Keeps the memory from ever being freed or handed out again, since MPI may still use it.
    pub fn abandon(&self) {
        std::mem::forget(self.owner.clone());
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.start < other.start.wrapping_add(other.length)
            && other.start < self.start.wrapping_add(self.length)
    }

    /// Sets every byte. `paint` gets each chunk with its offset, and must fill all of it.
    pub fn write(&self, mut paint: impl FnMut(usize, &mut [u8])) -> Result<()> {
        let mut room = self.room_for_chunk();
        for offset in (0..self.length).step_by(room.len().max(1)) {
            let length = room.len().min(self.length - offset);
            paint(offset, &mut room[..length]);
            let into = self.address_of(offset, length);
            // SAFETY: both sides hold `length` bytes.
            unsafe {
                match self.device {
                    Some(gpu) => gpu.device.upload(into, room.as_ptr(), length)?,
                    None => copy_nonoverlapping(room.as_ptr(), into, length),
                }
            }
        }
        // A copy from pageable memory can return before the device has the data.
        self.device.map_or(Ok(()), Gpu::synchronize)
    }

    /// Shows `inspect` each chunk with its offset, until it has something to say.
    pub fn read<T>(&self, mut inspect: impl FnMut(usize, &[u8]) -> Option<T>) -> Result<Option<T>> {
        let mut room = self.room_for_chunk();
        for offset in (0..self.length).step_by(room.len().max(1)) {
            let length = room.len().min(self.length - offset);
            let from = self.address_of(offset, length);
            // SAFETY: both sides hold `length` bytes.
            unsafe {
                match self.device {
                    Some(gpu) => gpu.device.download(room.as_mut_ptr(), from, length)?,
                    None => copy_nonoverlapping(from, room.as_mut_ptr(), length),
                }
            }
            if let Some(found) = inspect(offset, &room[..length]) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Copies another buffer of the same length here, `times` over, and waits for the end.
    pub fn copy_from(&self, from: &Self, times: usize) -> Result<()> {
        assert!(self.length == from.length && !self.overlaps(from), "a copy has two equal ends");
        let (device, length) = (self.device.or(from.device), self.length);
        for _ in 0..times {
            let (into, from) = std::hint::black_box((self.start, from.start));
            let default_stream = std::ptr::null_mut();
            // SAFETY: the buffers are equally long and apart.
            unsafe {
                match device {
                    Some(gpu) => gpu.device.start_copy(into, from, length, default_stream)?,
                    None => copy_nonoverlapping(from, into, length),
                }
            }
        }
        device.map_or(Ok(()), Gpu::synchronize)
    }

    fn room_for_chunk(&self) -> Vec<u8> {
        vec![0; self.length.min(if self.device.is_some() { DEVICE_CHUNK } else { HOST_CHUNK })]
    }
}
