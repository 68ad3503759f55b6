//! Device memory from GCC's OpenACC runtime, which adopts CUDA's context. All else is CUDA's.

use super::cuda::Cuda;
use super::device::{Device, DeviceError, Handle, Result, Rows, Sectors};
use crate::c_library::{self, c_functions};
use record::GpuIdentity;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

/// `acc_device_nvidia` in GCC's openacc.h. Other runtimes number their devices differently.
const NVIDIA: c_int = 5;

c_functions!(Functions {
    fn acc_get_num_devices(c_int) -> c_int;
    fn acc_set_device_num(c_int, c_int) -> ();
    fn acc_get_device_type() -> c_int;
    fn acc_malloc(usize) -> *mut c_void;
    fn acc_free(*mut c_void) -> ();
});

pub struct OpenAcc {
    cuda: Cuda,
    index: c_int,
    /// Loaded for the first device buffer.
    runtime: OnceLock<Result<Functions>>,
}

impl OpenAcc {
    pub fn load() -> Result<Self> {
        Ok(Self { cuda: Cuda::load()?, index: 0, runtime: OnceLock::new() })
    }

    fn runtime(&self) -> Result<&Functions> {
        self.runtime.get_or_init(|| self.start()).as_ref().map_err(Clone::clone)
    }

    fn start(&self) -> Result<Functions> {
        // SAFETY: libgomp's initialisers only read its variables.
        let library =
            unsafe { c_library::load(&["libgomp.so.1"]) }.map_err(|cause| DeviceError {
                cause: format!("cannot load the OpenACC runtime: {cause}"),
                fix: "install libgomp1, or use -d cuda",
            })?;
        let functions = Functions::of(library);
        // SAFETY: the calls take numbers alone.
        let select = || unsafe {
            (functions.acc_get_num_devices?(NVIDIA) > self.index).then_some(())?;
            functions.acc_set_device_num?(self.index, NVIDIA);
            (functions.acc_get_device_type?() == NVIDIA).then_some(())
        };
        select().ok_or(DeviceError {
            cause:
                "the OpenACC runtime sees no NVIDIA device, and acc_malloc would return host memory"
                    .into(),
            fix: "install its plugin (Debian: libgomp-plugin-nvptx1), or use -d cuda",
        })?;
        self.cuda.enter_thread().map(|()| functions)
    }
}

macro_rules! by_cuda {
    ($($([$unsafe:tt])? fn $method:ident($($name:ident: $type:ty),*) -> $result:ty;)*) => {$(
        $($unsafe)? fn $method(&self, $($name: $type),*) -> Result<$result> {
            // SAFETY: the caller's promise is the same.
            $($unsafe)? { self.cuda.$method($($name),*) }
        }
    )*};
}

impl Device for OpenAcc {
    fn select(&mut self, index: usize) -> Result<()> {
        self.index = index as c_int;
        self.cuda.select(index)
    }

    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        // SAFETY: acc_malloc has no preconditions.
        let start =
            self.runtime()?.acc_malloc.map(|allocate| unsafe { allocate(bytes) }.cast::<u8>());
        start.filter(|start| !start.is_null()).ok_or_else(|| DeviceError {
            cause: format!("acc_malloc found no room for {bytes} bytes"),
            fix: "lower -m or -W",
        })
    }

    fn allocate_managed(&self, _: usize) -> Result<*mut u8> {
        Err(DeviceError { cause: "OpenACC has no managed memory".into(), fix: "use -d cuda" })
    }

    unsafe fn free(&self, allocation: *mut u8) -> Result<()> {
        // SAFETY: the caller's promise.
        self.runtime()?.acc_free.inspect(|free| unsafe { free(allocation.cast()) });
        Ok(())
    }

    by_cuda! {
        fn count() -> usize;
        fn identify(index: usize) -> GpuIdentity;
        fn enter_thread() -> ();
        fn free_memory() -> u64;
        fn cache_bytes() -> u64;
        fn synchronize() -> ();
        [unsafe] fn prefetch(start: *mut u8, bytes: usize) -> ();
        [unsafe] fn pin(start: *mut u8, bytes: usize) -> ();
        [unsafe] fn unpin(start: *mut u8) -> ();
        [unsafe] fn upload(into: *mut u8, from: *const u8, bytes: usize) -> ();
        [unsafe] fn download(into: *mut u8, from: *const u8, bytes: usize) -> ();
        [unsafe] fn start_copy(into: *mut u8, from: *const u8, bytes: usize, stream: Handle) -> ();
        [unsafe] fn start_row_copy(rows: Rows) -> ();
        [unsafe] fn start_touch(sectors: Sectors) -> ();
        fn create_stream() -> Handle;
        [unsafe] fn stream_is_idle(stream: Handle) -> bool;
        [unsafe] fn destroy_stream(stream: Handle) -> ();
        fn create_event() -> Handle;
        [unsafe] fn record_event(event: Handle, stream: Handle) -> ();
        [unsafe] fn event_has_passed(event: Handle) -> bool;
        [unsafe] fn destroy_event(event: Handle) -> ();
    }
}
