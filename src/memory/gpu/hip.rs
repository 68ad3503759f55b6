//! AMD's GPUs, through the HIP runtime of ROCm 5.2 or later.

#![allow(
    non_camel_case_types,
    non_upper_case_globals,
    reason = "the names are those of HIP's headers"
)]
#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each is one call on locals, under the rule of `Device`"
)]

use super::device::{Device, DeviceError, Handle, Result, Rows, Sectors, uuid_text, written};
use super::hiprtc;
use crate::c_library::{self, c_call, c_functions, text_at, text_in};
use record::GpuIdentity;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;

/// Before ROCm 5, the attributes had other numbers.
const NAMES: [&str; 4] =
    ["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"];

type hipError_t = c_int;
type hipDevice_t = c_int;
type hipDeviceAttribute_t = c_int;
type hipMemcpyKind = c_int;
type hipUUID = [u8; 16];
type hipStream_t = *mut c_void;
type hipEvent_t = *mut c_void;
type hipModule_t = *mut c_void;
type hipFunction_t = *mut c_void;

const hipErrorNotReady: c_int = 600;
const hipDeviceAttributeL2CacheSize: c_int = 19;
const hipMemcpyDefault: c_int = 4;
const hipMemAttachGlobal: c_uint = 1;
const hipHostRegisterDefault: c_uint = 0;
const hipStreamNonBlocking: c_uint = 1;
const hipEventDisableTiming: c_uint = 2;

c_functions!(Functions {
    fn hipGetErrorName(hipError_t) -> *const c_char;
    fn hipGetDeviceCount(*mut c_int) -> hipError_t;
    fn hipDeviceGetName(*mut c_char, c_int, hipDevice_t) -> hipError_t;
    fn hipDeviceGetUuid(*mut hipUUID, hipDevice_t) -> hipError_t;
    fn hipDeviceGetPCIBusId(*mut c_char, c_int, c_int) -> hipError_t;
    fn hipDeviceGetAttribute(*mut c_int, hipDeviceAttribute_t, c_int) -> hipError_t;
    fn hipSetDevice(c_int) -> hipError_t;
    fn hipDeviceSynchronize() -> hipError_t;
    fn hipMemGetInfo(*mut usize, *mut usize) -> hipError_t;
    fn hipMalloc(*mut *mut c_void, usize) -> hipError_t;
    fn hipMallocManaged(*mut *mut c_void, usize, c_uint) -> hipError_t;
    fn hipFree(*mut c_void) -> hipError_t;
    fn hipMemPrefetchAsync(*const c_void, usize, c_int, hipStream_t) -> hipError_t;
    fn hipHostRegister(*mut c_void, usize, c_uint) -> hipError_t;
    fn hipHostUnregister(*mut c_void) -> hipError_t;
    fn hipMemcpy(*mut c_void, *const c_void, usize, hipMemcpyKind) -> hipError_t;
    fn hipMemcpyAsync(*mut c_void, *const c_void, usize, hipMemcpyKind, hipStream_t) -> hipError_t;
    fn hipMemcpy2D(*mut c_void, usize, *const c_void, usize, usize, usize, hipMemcpyKind) -> hipError_t;
    fn hipModuleLoadData(*mut hipModule_t, *const c_void) -> hipError_t;
    fn hipModuleGetFunction(*mut hipFunction_t, hipModule_t, *const c_char) -> hipError_t;
    fn hipModuleLaunchKernel(hipFunction_t, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, hipStream_t, *mut *mut c_void, *mut *mut c_void) -> hipError_t;
    fn hipStreamCreateWithFlags(*mut hipStream_t, c_uint) -> hipError_t;
    fn hipStreamQuery(hipStream_t) -> hipError_t;
    fn hipStreamDestroy(hipStream_t) -> hipError_t;
    fn hipEventCreateWithFlags(*mut hipEvent_t, c_uint) -> hipError_t;
    fn hipEventRecord(hipEvent_t, hipStream_t) -> hipError_t;
    fn hipEventQuery(hipEvent_t) -> hipError_t;
    fn hipEventDestroy(hipEvent_t) -> hipError_t;
});

pub struct Hip {
    functions: Functions,
    device: c_int,
    touch_kernel: OnceLock<Result<usize>>,
}

fn error(cause: String) -> DeviceError {
    DeviceError { cause, fix: "check the GPU with rocm-smi" }
}

impl Hip {
    pub fn load() -> Result<Self> {
        let library = unsafe { c_library::load(&NAMES) }
            .map_err(|_| error("the HIP runtime, libamdhip64.so, was not found".into()))?;
        Ok(Self { functions: Functions::of(library), device: 0, touch_kernel: OnceLock::new() })
    }

    fn checked(&self, call: &str, code: Option<hipError_t>) -> Result<()> {
        let code = match code {
            Some(0) => return Ok(()),
            Some(code) => code,
            None => {
                let cause = format!("this HIP runtime has no {call}");
                return Err(DeviceError { cause, fix: "load ROCm 5.2 or later" });
            }
        };
        let name = self.functions.hipGetErrorName.and_then(|name| unsafe { text_at(name(code)) });
        Err(error(format!(
            "{call} failed with {}",
            name.unwrap_or_else(|| format!("error {code}"))
        )))
    }

    fn has_ended(&self, call: &str, code: Option<hipError_t>) -> Result<bool> {
        if code == Some(hipErrorNotReady) {
            Ok(false)
        } else {
            self.checked(call, code).map(|()| true)
        }
    }

    fn load_touch_kernel(&self) -> Result<usize> {
        let source = concat!(include_str!("touch.hip"), "\0");
        // The module may read its code for as long as it lives.
        let code = hiprtc::compile(source, &NAMES)?.leak().as_ptr().cast();
        let module = written(|module| unsafe { c_call!(self, hipModuleLoadData(module, code)) })?;
        let name = c"touch".as_ptr();
        written(|kernel| unsafe { c_call!(self, hipModuleGetFunction(kernel, module, name)) })
            .map(|kernel| kernel as usize)
    }
}

/// As rocminfo prints it: AMD's bytes are the characters of a serial number, which some cards lack.
fn uuid_in_words(bytes: hipUUID) -> String {
    match str::from_utf8(&bytes) {
        Ok(digits) if bytes.iter().all(u8::is_ascii_hexdigit) => format!("GPU-{digits}"),
        _ if bytes.starts_with(b"XX") || bytes == [0; 16] => String::new(),
        _ => uuid_text("GPU", bytes),
    }
}

impl Device for Hip {
    fn count(&self) -> Result<usize> {
        Ok(written(|count| unsafe { c_call!(self, hipGetDeviceCount(count)) })? as usize)
    }

    fn identify(&self, index: usize) -> Result<GpuIdentity> {
        let (device, mut name, mut bus) = (index as c_int, [0u8; 256], [0u8; 32]);
        unsafe {
            c_call!(self, hipDeviceGetName(name.as_mut_ptr().cast(), 255, device))?;
            c_call!(self, hipDeviceGetPCIBusId(bus.as_mut_ptr().cast(), 31, device))?;
        }
        let uuid = written(|uuid| unsafe { c_call!(self, hipDeviceGetUuid(uuid, device)) })?;
        let (name, pci_address) = (text_in(&name), text_in(&bus));
        Ok(GpuIdentity {
            index,
            name,
            uuid: uuid_in_words(uuid),
            pci_address,
            ..Default::default()
        })
    }

    fn select(&mut self, index: usize) -> Result<()> {
        self.device = index as c_int;
        self.enter_thread()?;
        self.synchronize()
    }

    fn enter_thread(&self) -> Result<()> {
        unsafe { c_call!(self, hipSetDevice(self.device)) }
    }

    fn free_memory(&self) -> Result<u64> {
        Ok(written(|free| unsafe { c_call!(self, hipMemGetInfo(free, &mut 0)) })? as u64)
    }

    fn cache_bytes(&self) -> Result<u64> {
        /// That of an MI300, behind the L2 cache. No attribute tells of it.
        const INFINITY_CACHE: u64 = 256 << 20;
        let (which, device) = (hipDeviceAttributeL2CacheSize, self.device);
        let l2 =
            written(|bytes| unsafe { c_call!(self, hipDeviceGetAttribute(bytes, which, device)) })?;
        Ok(INFINITY_CACHE.max(l2 as u64))
    }

    fn synchronize(&self) -> Result<()> {
        unsafe { c_call!(self, hipDeviceSynchronize()) }
    }

    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        Ok(written(|start| unsafe { c_call!(self, hipMalloc(start, bytes)) })?.cast())
    }

    fn allocate_managed(&self, bytes: usize) -> Result<*mut u8> {
        let everyone = hipMemAttachGlobal;
        Ok(written(|start| unsafe { c_call!(self, hipMallocManaged(start, bytes, everyone)) })?
            .cast())
    }

    unsafe fn free(&self, allocation: *mut u8) -> Result<()> {
        unsafe { c_call!(self, hipFree(allocation.cast())) }
    }

    unsafe fn prefetch(&self, start: *mut u8, bytes: usize) -> Result<()> {
        unsafe { c_call!(self, hipMemPrefetchAsync(start.cast(), bytes, self.device, null_mut())) }
    }

    unsafe fn pin(&self, start: *mut u8, bytes: usize) -> Result<()> {
        unsafe { c_call!(self, hipHostRegister(start.cast(), bytes, hipHostRegisterDefault)) }
    }

    unsafe fn unpin(&self, start: *mut u8) -> Result<()> {
        unsafe { c_call!(self, hipHostUnregister(start.cast())) }
    }

    unsafe fn upload(&self, into: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        unsafe { c_call!(self, hipMemcpy(into.cast(), from.cast(), bytes, hipMemcpyDefault)) }
    }

    unsafe fn download(&self, into: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        unsafe { self.upload(into, from, bytes) }
    }

    unsafe fn start_copy(
        &self,
        into: *mut u8,
        from: *const u8,
        bytes: usize,
        stream: Handle,
    ) -> Result<()> {
        let (into, from) = (into.cast(), from.cast());
        unsafe { c_call!(self, hipMemcpyAsync(into, from, bytes, hipMemcpyDefault, stream)) }
    }

    unsafe fn start_row_copy(&self, rows: Rows) -> Result<()> {
        let Rows { into: (into, into_pitch), from: (from, from_pitch), bytes, count } = rows;
        let (into, from, kind) = (into.cast(), from.cast(), hipMemcpyDefault);
        unsafe {
            c_call!(self, hipMemcpy2D(into, into_pitch, from, from_pitch, bytes, count, kind))
        }
    }

    unsafe fn start_touch(&self, sectors: Sectors) -> Result<()> {
        let kernel = self.touch_kernel.get_or_init(|| self.load_touch_kernel()).clone()? as _;
        let (threads, stream, extra) = (Sectors::THREADS_IN_BLOCK, null_mut(), null_mut());
        sectors.launch(|blocks, arguments| unsafe {
            c_call!(
                self,
                hipModuleLaunchKernel(
                    kernel, blocks, 1, 1, threads, 1, 1, 0, stream, arguments, extra
                )
            )
        })
    }

    fn create_stream(&self) -> Result<Handle> {
        written(|own| unsafe { c_call!(self, hipStreamCreateWithFlags(own, hipStreamNonBlocking)) })
    }

    unsafe fn stream_is_idle(&self, stream: Handle) -> Result<bool> {
        self.has_ended(
            "hipStreamQuery",
            self.functions.hipStreamQuery.map(|ask| unsafe { ask(stream) }),
        )
    }

    unsafe fn destroy_stream(&self, stream: Handle) -> Result<()> {
        unsafe { c_call!(self, hipStreamDestroy(stream)) }
    }

    fn create_event(&self) -> Result<Handle> {
        written(|own| unsafe { c_call!(self, hipEventCreateWithFlags(own, hipEventDisableTiming)) })
    }

    unsafe fn record_event(&self, event: Handle, stream: Handle) -> Result<()> {
        unsafe { c_call!(self, hipEventRecord(event, stream)) }
    }

    unsafe fn event_has_passed(&self, event: Handle) -> Result<bool> {
        self.has_ended(
            "hipEventQuery",
            self.functions.hipEventQuery.map(|ask| unsafe { ask(event) }),
        )
    }

    unsafe fn destroy_event(&self, event: Handle) -> Result<()> {
        unsafe { c_call!(self, hipEventDestroy(event)) }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_card_without_a_serial_number_has_no_uuid() {
        assert_eq!(super::uuid_in_words(*b"4b2f3a1c9d8e7f60"), "GPU-4b2f3a1c9d8e7f60");
        assert_eq!(super::uuid_in_words(*b"XX\0\0\0\0\0\0\0\0\0\0\0\0\0\0"), "");
    }
}
