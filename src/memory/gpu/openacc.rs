//! Device memory from GCC's OpenACC runtime, which adopts CUDA's context. All else is CUDA's.

use super::device::{Device, DeviceError, Result};
use crate::c_library::{self, c_functions};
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

#[derive(Default)]
pub struct OpenAcc {
    pub index: c_int,
    /// Loaded for the first device buffer.
    runtime: OnceLock<Result<Functions>>,
}

impl OpenAcc {
    fn runtime(&self, cuda: &impl Device) -> Result<&Functions> {
        self.runtime.get_or_init(|| self.start(cuda)).as_ref().map_err(Clone::clone)
    }

    fn start(&self, cuda: &impl Device) -> Result<Functions> {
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
        cuda.enter_thread().map(|()| functions)
    }

    pub fn allocate(&self, cuda: &impl Device, bytes: usize) -> Result<*mut u8> {
        // SAFETY: acc_malloc has no preconditions.
        let start =
            self.runtime(cuda)?.acc_malloc.map(|allocate| unsafe { allocate(bytes) }.cast::<u8>());
        start.filter(|start| !start.is_null()).ok_or_else(|| DeviceError {
            cause: format!("acc_malloc found no room for {bytes} bytes"),
            fix: "lower -m or -W",
        })
    }

    /// # Safety
    /// It must come from `allocate`, and must not be used again.
    pub unsafe fn free(&self, cuda: &impl Device, allocation: *mut u8) -> Result<()> {
        // SAFETY: the caller's promise.
        self.runtime(cuda)?.acc_free.inspect(|free| unsafe { free(allocation.cast()) });
        Ok(())
    }
}
