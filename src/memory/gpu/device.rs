//! What a GPU back end must do.

use record::GpuIdentity;
use record::failure::Failure;
use std::ffi::c_void;

/// A stream or an event. The null stream is the default one.
pub type Handle = *mut c_void;

#[derive(Clone)]
pub struct DeviceError {
    pub cause: String,
    pub fix: &'static str,
}

pub type Result<T> = std::result::Result<T, DeviceError>;

impl From<DeviceError> for Failure {
    fn from(DeviceError { cause, fix }: DeviceError) -> Self {
        failure!("{cause}; {fix}")
    }
}

/// `count` rows of `bytes` each. An end is an address, and the distance between its rows.
pub struct Rows {
    pub into: (*mut u8, usize),
    pub from: (*mut u8, usize),
    pub bytes: usize,
    pub count: usize,
}

/// The arguments of the kernel that touches slots, which has one thread for each sector.
#[derive(Clone, Copy)]
pub struct Sectors {
    pub first: *mut u8,
    pub stride: usize,
    pub in_slot: usize,
    pub count: usize,
    pub write: bool,
}

impl Sectors {
    pub const THREADS_IN_BLOCK: u32 = 256;

    /// Gives `launch` the number of blocks, and the kernel's five 64-bit arguments.
    pub fn launch<T>(self, launch: impl FnOnce(u32, *mut *mut c_void) -> T) -> T {
        let Self { first, stride, in_slot, count, write } = self;
        let mut arguments = [first as usize, stride, in_slot, count, write.into()];
        let mut pointers = arguments.each_mut().map(|argument| (&raw mut *argument).cast());
        launch(count.div_ceil(Self::THREADS_IN_BLOCK as usize) as u32, pointers.as_mut_ptr())
    }
}

/// All but the first three methods act on the device that was selected.
///
/// # Safety of the unsafe methods
/// Addresses must have the room that is named, and stay allocated until the work has ended.
/// Handles must come from this back end, and must not have been destroyed.
#[allow(clippy::missing_safety_doc, reason = "one rule holds for all")]
pub trait Device: Send + Sync {
    /// Of the devices that this process may see.
    fn count(&self) -> Result<usize>;
    fn identify(&self, index: usize) -> Result<GpuIdentity>;
    /// Makes it current for this thread, and gives it a context, which MPI looks for.
    fn select(&mut self, index: usize) -> Result<()>;

    /// Lets another thread use it.
    fn enter_thread(&self) -> Result<()>;
    fn free_memory(&self) -> Result<u64>;
    fn cache_bytes(&self) -> Result<u64>;
    fn synchronize(&self) -> Result<()>;

    fn allocate(&self, bytes: usize) -> Result<*mut u8>;
    fn allocate_managed(&self, bytes: usize) -> Result<*mut u8>;
    unsafe fn free(&self, allocation: *mut u8) -> Result<()>;
    /// Moves managed memory to the device.
    unsafe fn prefetch(&self, start: *mut u8, bytes: usize) -> Result<()>;
    unsafe fn pin(&self, start: *mut u8, bytes: usize) -> Result<()>;
    unsafe fn unpin(&self, start: *mut u8) -> Result<()>;

    /// It can return before the device has the data.
    unsafe fn upload(&self, into: *mut u8, from: *const u8, bytes: usize) -> Result<()>;
    unsafe fn download(&self, into: *mut u8, from: *const u8, bytes: usize) -> Result<()>;
    unsafe fn start_copy(
        &self,
        into: *mut u8,
        from: *const u8,
        bytes: usize,
        stream: Handle,
    ) -> Result<()>;
    unsafe fn start_row_copy(&self, rows: Rows) -> Result<()>;
    unsafe fn start_touch(&self, sectors: Sectors) -> Result<()>;

    /// One that does not wait for the default stream.
    fn create_stream(&self) -> Result<Handle>;
    unsafe fn stream_is_idle(&self, stream: Handle) -> Result<bool>;
    unsafe fn destroy_stream(&self, stream: Handle) -> Result<()>;
    fn create_event(&self) -> Result<Handle>;
    unsafe fn record_event(&self, event: Handle, stream: Handle) -> Result<()>;
    unsafe fn event_has_passed(&self, event: Handle) -> Result<bool>;
    unsafe fn destroy_event(&self, event: Handle) -> Result<()>;
}

/// The value that a C function writes through a pointer.
pub fn written<T: Default>(call: impl FnOnce(&mut T) -> Result<()>) -> Result<T> {
    let mut value = T::default();
    call(&mut value).map(|()| value)
}

/// `GPU-9bfc71b0-27ef-67c0-f0f9-8d7e68be13c4`.
pub fn uuid_text(prefix: &str, bytes: [u8; 16]) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|range| &hex[range]);
    format!("{prefix}-{}", groups.join("-"))
}
