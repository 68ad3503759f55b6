//! NVIDIA's GPUs, through cudarc. Its safe layer is passed over, since that takes memory from a pool.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each is one call on locals, under the rule of `Device`"
)]

use super::device::{Device, DeviceError, Handle, Result, Rows, Sectors, uuid_text};
use super::openacc::OpenAcc;
use crate::c_library::{self, text_in};
use cudarc::driver::result::{self, DriverError, ctx, device, event, module, primary_ctx, stream};
use cudarc::driver::sys::{self, CUresult};
use record::GpuIdentity;
use std::fs::File;
use std::io::Write;
use std::os::fd::FromRawFd;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

const DRIVER: &str = "libcuda.so.1";

#[derive(Default)]
pub struct Cuda {
    device: sys::CUdevice,
    /// Never released: MPI libraries use it until the end of MPI_Finalize.
    context: usize,
    touch_kernel: OnceLock<Result<usize>>,
    /// Present where it provides the device memory.
    openacc: Option<OpenAcc>,
}

fn error(cause: String) -> DeviceError {
    DeviceError { cause, fix: "check the GPU with nvidia-smi" }
}

/// cudarc panics when it calls a function that the driver lacks.
fn driver_has(function: &str) -> bool {
    unsafe { sys::culib().get::<*const ()>(function) }.is_ok()
}

impl From<DriverError> for DeviceError {
    fn from(failure: DriverError) -> Self {
        let name = driver_has("cuGetErrorName").then(|| failure.error_name().ok()).flatten();
        let name =
            name.map_or(format!("error {}", failure.0 as u32), |own| own.to_string_lossy().into());
        error(format!("the CUDA driver reports {name}"))
    }
}

fn checked(code: CUresult) -> Result<()> {
    Ok(code.result()?)
}

fn has_ended(code: CUresult) -> Result<bool> {
    if code == CUresult::CUDA_ERROR_NOT_READY { Ok(false) } else { checked(code).map(|()| true) }
}

/// cudarc asks for `libcuda.so`, under which name the toolkit has a stub that often comes first on
/// the path. So this loads an empty library of that name, whose symbols are those of the driver.
fn hide_the_stub() -> Option<()> {
    let number = unsafe { libc::memfd_create(c"libcuda.so".as_ptr(), libc::MFD_CLOEXEC) };
    let mut alias = (number >= 0).then(|| unsafe { File::from_raw_fd(number) })?;
    alias.write_all(include_bytes!(concat!(env!("OUT_DIR"), "/libcuda.so"))).ok()?;
    // The loader knows it by this path, which must never lead to another file.
    std::mem::forget(alias);
    unsafe { c_library::load(&[&format!("/proc/self/fd/{number}")]) }.ok().map(drop)
}

impl Cuda {
    pub fn load(openacc: Option<OpenAcc>) -> Result<Self> {
        if unsafe { c_library::load(&[DRIVER]) }.is_ok() {
            hide_the_stub();
        }
        if !unsafe { sys::is_culib_present() } || !driver_has("cuInit") {
            return Err(error(format!("the CUDA driver, {DRIVER}, was not found")));
        }
        result::init()?;
        // The newest of those that are called without asking.
        if !driver_has("cuDeviceGetUuid") {
            return Err(error(format!(
                "the CUDA driver, {DRIVER}, must be updated to 9.2 or later"
            )));
        }
        Ok(Self { openacc, ..Self::default() })
    }
}

fn load_touch_kernel() -> Result<usize> {
    let text = concat!(include_str!("touch.ptx"), "\0").as_ptr().cast();
    Ok(unsafe { module::get_function(module::load_data(text)?, c"touch".into()) }? as usize)
}

impl Device for Cuda {
    fn count(&self) -> Result<usize> {
        Ok(device::get_count()? as usize)
    }

    fn identify(&self, index: usize) -> Result<GpuIdentity> {
        let (device, mut bus) = (device::get(index as _)?, [0u8; 32]);
        checked(unsafe { sys::cuDeviceGetPCIBusId(bus.as_mut_ptr().cast(), 31, device) })?;
        // Only the second version tells MIG slices apart, and drivers before 470 lack it.
        let card = device::get_uuid(device)?;
        let mut slice = card;
        if driver_has("cuDeviceGetUuid_v2") {
            checked(unsafe { sys::cuDeviceGetUuid_v2(&mut slice, device) })?;
        }
        let uuid =
            uuid_text(if slice == card { "GPU" } else { "MIG" }, slice.bytes.map(|own| own as u8));
        let (name, pci_address) = (device::get_name(device)?, text_in(&bus));
        let attribute = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED;
        // A driver that does not know the attribute has no dma-buf.
        let dma_buf =
            Some(unsafe { device::get_attribute(device, attribute) }.is_ok_and(|own| own != 0));
        Ok(GpuIdentity { index, name, uuid, pci_address, distance: None, dma_buf })
    }

    fn select(&mut self, index: usize) -> Result<()> {
        if let Some(openacc) = &mut self.openacc {
            openacc.index = index as _;
        }
        self.device = device::get(index as _)?;
        self.context = unsafe { primary_ctx::retain(self.device) }? as usize;
        self.enter_thread()
    }

    fn enter_thread(&self) -> Result<()> {
        Ok(unsafe { ctx::set_current(self.context as _) }?)
    }

    fn free_memory(&self) -> Result<u64> {
        Ok(result::mem_get_info()?.0 as u64)
    }

    fn cache_bytes(&self) -> Result<u64> {
        let which = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE;
        Ok(unsafe { device::get_attribute(self.device, which) }? as u64)
    }

    fn synchronize(&self) -> Result<()> {
        Ok(ctx::synchronize()?)
    }

    /// Plain `cuMemAlloc` memory. MPI moves that of a pool by a slower path, or hangs on it.
    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        match &self.openacc {
            Some(openacc) => openacc.allocate(self, bytes),
            None => Ok(unsafe { result::malloc_sync(bytes) }? as _),
        }
    }

    fn allocate_managed(&self, bytes: usize) -> Result<*mut u8> {
        if self.openacc.is_some() {
            let cause = "OpenACC has no managed memory".into();
            return Err(DeviceError { cause, fix: "use -d cuda" });
        }
        let everyone = sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL;
        Ok(unsafe { result::malloc_managed(bytes, everyone) }? as _)
    }

    unsafe fn free(&self, allocation: *mut u8) -> Result<()> {
        match &self.openacc {
            Some(openacc) => unsafe { openacc.free(self, allocation) },
            None => Ok(unsafe { result::free_sync(allocation as _) }?),
        }
    }

    unsafe fn prefetch(&self, start: *mut u8, bytes: usize) -> Result<()> {
        checked(unsafe { sys::cuMemPrefetchAsync(start as _, bytes, self.device, null_mut()) })
    }

    unsafe fn pin(&self, start: *mut u8, bytes: usize) -> Result<()> {
        checked(unsafe { sys::cuMemHostRegister_v2(start.cast(), bytes, 0) })
    }

    unsafe fn unpin(&self, start: *mut u8) -> Result<()> {
        checked(unsafe { sys::cuMemHostUnregister(start.cast()) })
    }

    unsafe fn upload(&self, into: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        checked(unsafe { sys::cuMemcpyHtoD_v2(into as _, from.cast(), bytes) })
    }

    unsafe fn download(&self, into: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        checked(unsafe { sys::cuMemcpyDtoH_v2(into.cast(), from as _, bytes) })
    }

    unsafe fn start_copy(
        &self,
        into: *mut u8,
        from: *const u8,
        bytes: usize,
        stream: Handle,
    ) -> Result<()> {
        checked(unsafe { sys::cuMemcpyAsync(into as _, from as _, bytes, stream.cast()) })
    }

    unsafe fn start_row_copy(&self, rows: Rows) -> Result<()> {
        let copy = sys::CUDA_MEMCPY2D {
            srcXInBytes: 0,
            srcY: 0,
            srcMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_UNIFIED,
            srcHost: null(),
            srcDevice: rows.from.0 as _,
            srcArray: null_mut(),
            srcPitch: rows.from.1,
            dstXInBytes: 0,
            dstY: 0,
            dstMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_UNIFIED,
            dstHost: null_mut(),
            dstDevice: rows.into.0 as _,
            dstArray: null_mut(),
            dstPitch: rows.into.1,
            WidthInBytes: rows.bytes,
            Height: rows.count,
        };
        checked(unsafe { sys::cuMemcpy2DUnaligned_v2(&copy) })
    }

    unsafe fn start_touch(&self, sectors: Sectors) -> Result<()> {
        let kernel = self.touch_kernel.get_or_init(load_touch_kernel).clone()? as _;
        let (threads, stream, extra) = (Sectors::THREADS_IN_BLOCK, null_mut(), null_mut());
        checked(sectors.launch(|blocks, arguments| unsafe {
            sys::cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, arguments, extra)
        }))
    }

    fn create_stream(&self) -> Result<Handle> {
        Ok(stream::create(stream::StreamKind::NonBlocking)?.cast())
    }

    unsafe fn stream_is_idle(&self, stream: Handle) -> Result<bool> {
        has_ended(unsafe { sys::cuStreamQuery(stream.cast()) })
    }

    unsafe fn destroy_stream(&self, stream: Handle) -> Result<()> {
        Ok(unsafe { stream::destroy(stream.cast()) }?)
    }

    fn create_event(&self) -> Result<Handle> {
        Ok(event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING)?.cast())
    }

    unsafe fn record_event(&self, event: Handle, stream: Handle) -> Result<()> {
        Ok(unsafe { event::record(event.cast(), stream.cast()) }?)
    }

    unsafe fn event_has_passed(&self, event: Handle) -> Result<bool> {
        has_ended(unsafe { sys::cuEventQuery(event.cast()) })
    }

    unsafe fn destroy_event(&self, event: Handle) -> Result<()> {
        Ok(unsafe { event::destroy(event.cast()) }?)
    }
}
