//! NVIDIA's GPUs, through the CUDA driver.

#![allow(non_camel_case_types, non_snake_case, reason = "the names are those of cuda.h")]
#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each is one call on locals, under the rule of `Device`"
)]

use super::device::{Device, DeviceError, Handle, Result, Rows, Sectors, uuid_text, written};
use crate::memory::c_library::{self, c_call, c_functions, text_at, text_in};
use crate::results::GpuIdentity;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

/// The toolkit has a stub of the unversioned name, which often comes first on the path.
const NAMES: [&str; 2] = ["libcuda.so.1", "libcuda.so"];

type CUresult = c_int;
type CUdevice = c_int;
type CUdevice_attribute = c_int;
type CUdeviceptr = usize;
type CUuuid = [u8; 16];
type CUcontext = *mut c_void;
type CUstream = *mut c_void;
type CUevent = *mut c_void;
type CUmodule = *mut c_void;
type CUfunction = *mut c_void;

const CUDA_ERROR_NO_DEVICE: c_int = 100;
const CUDA_ERROR_NOT_READY: c_int = 600;
const CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: c_int = 38;
const CU_MEM_ATTACH_GLOBAL: c_uint = 1;
const CU_STREAM_NON_BLOCKING: c_uint = 1;
const CU_EVENT_DISABLE_TIMING: c_uint = 2;
const CU_MEMORYTYPE_UNIFIED: c_uint = 4;

/// The header spells out the fields of each end.
#[repr(C)]
struct CUDA_MEMCPY2D {
    src: RowEnd,
    dst: RowEnd,
    WidthInBytes: usize,
    Height: usize,
}

#[repr(C)]
#[derive(Default)]
struct RowEnd {
    XInBytes: usize,
    Y: usize,
    MemoryType: c_uint,
    Host: usize,
    Device: usize,
    Array: usize,
    Pitch: usize,
}

c_functions!(Functions {
    fn cuInit(c_uint) -> CUresult;
    fn cuGetErrorName(CUresult, *mut *const c_char) -> CUresult;
    fn cuDeviceGetCount(*mut c_int) -> CUresult;
    fn cuDeviceGet(*mut CUdevice, c_int) -> CUresult;
    fn cuDeviceGetName(*mut c_char, c_int, CUdevice) -> CUresult;
    fn cuDeviceGetUuid(*mut CUuuid, CUdevice) -> CUresult;
    fn cuDeviceGetUuid_v2(*mut CUuuid, CUdevice) -> CUresult;
    fn cuDeviceGetPCIBusId(*mut c_char, c_int, CUdevice) -> CUresult;
    fn cuDeviceGetAttribute(*mut c_int, CUdevice_attribute, CUdevice) -> CUresult;
    fn cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice) -> CUresult;
    fn cuCtxSetCurrent(CUcontext) -> CUresult;
    fn cuCtxSynchronize() -> CUresult;
    fn cuMemGetInfo_v2(*mut usize, *mut usize) -> CUresult;
    fn cuMemAlloc_v2(*mut CUdeviceptr, usize) -> CUresult;
    fn cuMemAllocManaged(*mut CUdeviceptr, usize, c_uint) -> CUresult;
    fn cuMemFree_v2(CUdeviceptr) -> CUresult;
    fn cuMemPrefetchAsync(CUdeviceptr, usize, CUdevice, CUstream) -> CUresult;
    fn cuMemHostRegister_v2(*mut c_void, usize, c_uint) -> CUresult;
    fn cuMemHostUnregister(*mut c_void) -> CUresult;
    fn cuMemcpyHtoD_v2(CUdeviceptr, *const c_void, usize) -> CUresult;
    fn cuMemcpyDtoH_v2(*mut c_void, CUdeviceptr, usize) -> CUresult;
    fn cuMemcpyAsync(CUdeviceptr, CUdeviceptr, usize, CUstream) -> CUresult;
    fn cuMemcpy2DUnaligned_v2(*const CUDA_MEMCPY2D) -> CUresult;
    fn cuModuleLoadData(*mut CUmodule, *const c_void) -> CUresult;
    fn cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char) -> CUresult;
    fn cuLaunchKernel(CUfunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, CUstream, *mut *mut c_void, *mut *mut c_void) -> CUresult;
    fn cuStreamCreate(*mut CUstream, c_uint) -> CUresult;
    fn cuStreamQuery(CUstream) -> CUresult;
    fn cuStreamDestroy_v2(CUstream) -> CUresult;
    fn cuEventCreate(*mut CUevent, c_uint) -> CUresult;
    fn cuEventRecord(CUevent, CUstream) -> CUresult;
    fn cuEventQuery(CUevent) -> CUresult;
    fn cuEventDestroy_v2(CUevent) -> CUresult;
});

pub struct Cuda {
    functions: Functions,
    device: CUdevice,
    /// Never released: MPI libraries use it until the end of MPI_Finalize.
    context: usize,
    touch_kernel: OnceLock<Result<usize>>,
}

fn error(cause: String) -> DeviceError {
    DeviceError { cause, fix: "check the GPU with nvidia-smi" }
}

impl Cuda {
    pub fn load() -> Result<Self> {
        let library = unsafe { c_library::load(&NAMES) }
            .map_err(|_| error(format!("the CUDA driver, {}, was not found", NAMES[0])))?;
        let functions = Functions::of(library);
        let cuda = Self { functions, device: 0, context: 0, touch_kernel: OnceLock::new() };
        match cuda.functions.cuInit.map(|start| unsafe { start(0) }) {
            Some(CUDA_ERROR_NO_DEVICE) => {
                Err(error("the CUDA driver reports CUDA_ERROR_NO_DEVICE".into()))
            }
            code => cuda.checked("cuInit", code).map(|()| cuda),
        }
    }

    fn checked(&self, call: &str, code: Option<CUresult>) -> Result<()> {
        let code = match code {
            Some(0) => return Ok(()),
            Some(code) => code,
            None => {
                let cause = format!("this CUDA driver has no {call}");
                return Err(DeviceError { cause, fix: "install a newer one" });
            }
        };
        let mut name = null();
        self.functions.cuGetErrorName.map(|name_of| unsafe { name_of(code, &mut name) });
        let name = unsafe { text_at(name) }.unwrap_or_else(|| format!("error {code}"));
        Err(error(format!("{call} failed with {name}")))
    }

    fn has_ended(&self, call: &str, code: Option<CUresult>) -> Result<bool> {
        if code == Some(CUDA_ERROR_NOT_READY) {
            Ok(false)
        } else {
            self.checked(call, code).map(|()| true)
        }
    }

    fn device_at(&self, index: usize) -> Result<CUdevice> {
        written(|device| unsafe { c_call!(self, cuDeviceGet(device, index as c_int)) })
    }

    fn load_touch_kernel(&self) -> Result<usize> {
        let text = concat!(include_str!("touch.ptx"), "\0").as_ptr().cast();
        let module = written(|module| unsafe { c_call!(self, cuModuleLoadData(module, text)) })?;
        let name = c"touch".as_ptr();
        written(|kernel| unsafe { c_call!(self, cuModuleGetFunction(kernel, module, name)) })
            .map(|kernel| kernel as usize)
    }
}

impl Device for Cuda {
    fn count(&self) -> Result<usize> {
        Ok(written(|count| unsafe { c_call!(self, cuDeviceGetCount(count)) })? as usize)
    }

    fn identify(&self, index: usize) -> Result<GpuIdentity> {
        let (device, mut name, mut bus) = (self.device_at(index)?, [0u8; 256], [0u8; 32]);
        unsafe {
            c_call!(self, cuDeviceGetName(name.as_mut_ptr().cast(), 255, device))?;
            c_call!(self, cuDeviceGetPCIBusId(bus.as_mut_ptr().cast(), 31, device))?;
        }
        // Only the second version tells MIG slices apart, and drivers before 470 lack it.
        let card = written(|uuid| unsafe { c_call!(self, cuDeviceGetUuid(uuid, device)) })?;
        let slice = written(|uuid| unsafe { c_call!(self, cuDeviceGetUuid_v2(uuid, device)) });
        let uuid = match slice {
            Ok(slice) if slice != card => uuid_text("MIG", slice),
            _ => uuid_text("GPU", card),
        };
        let (name, pci_address) = (text_in(&name), text_in(&bus));
        Ok(GpuIdentity { index, name, uuid, pci_address, distance: None })
    }

    fn select(&mut self, index: usize) -> Result<()> {
        self.device = self.device_at(index)?;
        let retain =
            |own: &mut _| unsafe { c_call!(self, cuDevicePrimaryCtxRetain(own, self.device)) };
        self.context = written(retain)? as usize;
        self.enter_thread()
    }

    fn enter_thread(&self) -> Result<()> {
        unsafe { c_call!(self, cuCtxSetCurrent(self.context as CUcontext)) }
    }

    fn free_memory(&self) -> Result<u64> {
        Ok(written(|free| unsafe { c_call!(self, cuMemGetInfo_v2(free, &mut 0)) })? as u64)
    }

    fn cache_bytes(&self) -> Result<u64> {
        let (which, device) = (CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, self.device);
        Ok(written(|bytes| unsafe { c_call!(self, cuDeviceGetAttribute(bytes, which, device)) })?
            as u64)
    }

    fn synchronize(&self) -> Result<()> {
        unsafe { c_call!(self, cuCtxSynchronize()) }
    }

    /// Plain memory. MPI moves that of a pool by a slower path, or hangs on it.
    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        Ok(written(|start| unsafe { c_call!(self, cuMemAlloc_v2(start, bytes)) })? as _)
    }

    fn allocate_managed(&self, bytes: usize) -> Result<*mut u8> {
        let everyone = CU_MEM_ATTACH_GLOBAL;
        Ok(written(|start| unsafe { c_call!(self, cuMemAllocManaged(start, bytes, everyone)) })?
            as _)
    }

    unsafe fn free(&self, allocation: *mut u8) -> Result<()> {
        unsafe { c_call!(self, cuMemFree_v2(allocation as _)) }
    }

    unsafe fn prefetch(&self, start: *mut u8, bytes: usize) -> Result<()> {
        unsafe { c_call!(self, cuMemPrefetchAsync(start as _, bytes, self.device, null_mut())) }
    }

    unsafe fn pin(&self, start: *mut u8, bytes: usize) -> Result<()> {
        unsafe { c_call!(self, cuMemHostRegister_v2(start.cast(), bytes, 0)) }
    }

    unsafe fn unpin(&self, start: *mut u8) -> Result<()> {
        unsafe { c_call!(self, cuMemHostUnregister(start.cast())) }
    }

    unsafe fn upload(&self, into: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        unsafe { c_call!(self, cuMemcpyHtoD_v2(into as _, from.cast(), bytes)) }
    }

    unsafe fn download(&self, into: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        unsafe { c_call!(self, cuMemcpyDtoH_v2(into.cast(), from as _, bytes)) }
    }

    unsafe fn start_copy(
        &self,
        into: *mut u8,
        from: *const u8,
        bytes: usize,
        stream: Handle,
    ) -> Result<()> {
        unsafe { c_call!(self, cuMemcpyAsync(into as _, from as _, bytes, stream)) }
    }

    unsafe fn start_row_copy(&self, rows: Rows) -> Result<()> {
        let [src, dst] = [rows.from, rows.into].map(|(start, Pitch)| RowEnd {
            MemoryType: CU_MEMORYTYPE_UNIFIED,
            Device: start as usize,
            Pitch,
            ..RowEnd::default()
        });
        let copy = CUDA_MEMCPY2D { src, dst, WidthInBytes: rows.bytes, Height: rows.count };
        unsafe { c_call!(self, cuMemcpy2DUnaligned_v2(&copy)) }
    }

    unsafe fn start_touch(&self, sectors: Sectors) -> Result<()> {
        let kernel = self.touch_kernel.get_or_init(|| self.load_touch_kernel()).clone()? as _;
        let (threads, stream, extra) = (Sectors::THREADS_IN_BLOCK, null_mut(), null_mut());
        sectors.launch(|blocks, arguments| unsafe {
            c_call!(
                self,
                cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, arguments, extra)
            )
        })
    }

    fn create_stream(&self) -> Result<Handle> {
        written(|stream| unsafe { c_call!(self, cuStreamCreate(stream, CU_STREAM_NON_BLOCKING)) })
    }

    unsafe fn stream_is_idle(&self, stream: Handle) -> Result<bool> {
        self.has_ended(
            "cuStreamQuery",
            self.functions.cuStreamQuery.map(|ask| unsafe { ask(stream) }),
        )
    }

    unsafe fn destroy_stream(&self, stream: Handle) -> Result<()> {
        unsafe { c_call!(self, cuStreamDestroy_v2(stream)) }
    }

    fn create_event(&self) -> Result<Handle> {
        written(|event| unsafe { c_call!(self, cuEventCreate(event, CU_EVENT_DISABLE_TIMING)) })
    }

    unsafe fn record_event(&self, event: Handle, stream: Handle) -> Result<()> {
        unsafe { c_call!(self, cuEventRecord(event, stream)) }
    }

    unsafe fn event_has_passed(&self, event: Handle) -> Result<bool> {
        self.has_ended("cuEventQuery", self.functions.cuEventQuery.map(|ask| unsafe { ask(event) }))
    }

    unsafe fn destroy_event(&self, event: Handle) -> Result<()> {
        unsafe { c_call!(self, cuEventDestroy_v2(event)) }
    }
}
