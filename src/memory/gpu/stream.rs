//! Work that the GPU does in order, beside the CPU.

use super::Gpu;
use super::device::Handle;
use record::failure::Result;

pub struct Stream {
    gpu: &'static Gpu,
    handle: Handle,
}

// SAFETY: a stream belongs to the GPU's context, and to no thread.
unsafe impl Send for Stream {}
// SAFETY: as above.
unsafe impl Sync for Stream {}

impl Stream {
    pub fn new() -> Result<Self> {
        let gpu = Gpu::needed()?;
        Ok(Self { gpu, handle: gpu.device.create_stream()? })
    }

    pub fn handle(&self) -> Handle {
        self.handle
    }

    /// # Safety
    /// Both addresses must have `bytes` of room, and stay allocated until the copy has ended.
    pub unsafe fn start_copy(&self, into: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise; the stream is live.
        Ok(unsafe { self.gpu.device.start_copy(into, from, bytes, self.handle) }?)
    }

    pub fn is_idle(&self) -> Result<bool> {
        // SAFETY: the stream is live.
        Ok(unsafe { self.gpu.device.stream_is_idle(self.handle) }?)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again.
        let _ = unsafe { self.gpu.device.destroy_stream(self.handle) };
    }
}

/// A point in a stream's work.
pub struct StreamEvent {
    gpu: &'static Gpu,
    handle: Handle,
}

impl StreamEvent {
    pub fn new() -> Result<Self> {
        let gpu = Gpu::needed()?;
        Ok(Self { gpu, handle: gpu.device.create_event()? })
    }

    /// Puts it after all that the stream has been given so far.
    pub fn record(&self, stream: &Stream) -> Result<()> {
        // SAFETY: both are live.
        Ok(unsafe { self.gpu.device.record_event(self.handle, stream.handle) }?)
    }

    pub fn has_passed(&self) -> Result<bool> {
        // SAFETY: the event is live.
        Ok(unsafe { self.gpu.device.event_has_passed(self.handle) }?)
    }
}

impl Drop for StreamEvent {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again.
        let _ = unsafe { self.gpu.device.destroy_event(self.handle) };
    }
}
