//! This process's GPU. Each maker's back end is a file that implements `Device`.

mod cuda;
mod device;
mod hip;
mod hiprtc;
mod openacc;
mod stream;

pub(super) use device::{Rows, Sectors};
pub use stream::{Stream, StreamEvent};

use device::Device;
use itertools::Itertools;
use record::failure::Result;
use record::{Accelerator, GpuIdentity};
use std::sync::{PoisonError, RwLock};

/// A back end that has loaded and has devices.
pub struct Runtime {
    device: Box<dyn Device>,
    accelerator: Accelerator,
    pub count: usize,
}

impl Runtime {
    /// The first of these that has a device, or why none has.
    pub fn find(accelerators: &[Accelerator]) -> std::result::Result<Self, String> {
        let mut causes = Vec::new();
        for &accelerator in accelerators {
            match Self::load(accelerator) {
                Ok(runtime) if runtime.count > 0 => return Ok(runtime),
                Ok(_) => causes.push("its driver lists no device".into()),
                Err(error) => causes.push(error.cause),
            }
        }
        Err(causes.iter().join(", and "))
    }

    fn load(accelerator: Accelerator) -> device::Result<Self> {
        let device: Box<dyn Device> = match accelerator {
            Accelerator::Cuda => Box::new(cuda::Cuda::load(None)?),
            Accelerator::OpenAcc => Box::new(cuda::Cuda::load(Some(openacc::OpenAcc::default()))?),
            Accelerator::Rocm => Box::new(hip::Hip::load()?),
            Accelerator::Sycl => unreachable!("a plan with SYCL is refused"),
        };
        Ok(Self { count: device.count()?, device, accelerator })
    }

    /// None for a device that does not answer.
    pub fn identify(&self, index: usize) -> Option<GpuIdentity> {
        self.device.identify(index).ok()
    }

    /// Makes a device current for this thread.
    pub fn open(self, index: usize) -> std::result::Result<Gpu, String> {
        let Self { mut device, accelerator, .. } = self;
        let identity = device.select(index).and_then(|()| device.identify(index));
        Ok(Gpu { identity: identity.map_err(|error| error.cause)?, device, accelerator })
    }
}

pub struct Gpu {
    pub(super) device: Box<dyn Device>,
    pub accelerator: Accelerator,
    pub identity: GpuIdentity,
}

/// Never dropped: MPI libraries use its context until the end of MPI_Finalize.
static GPU: RwLock<std::result::Result<&Gpu, &str>> = RwLock::new(Err("none was asked for"));

impl Gpu {
    /// Call before any buffer exists.
    pub fn set(opened: std::result::Result<Self, String>) {
        *GPU.write().unwrap_or_else(PoisonError::into_inner) =
            opened.map(|gpu| &*Box::leak(gpu.into())).map_err(|cause| &*cause.leak());
    }

    /// The open GPU, or why there is none.
    pub fn get() -> std::result::Result<&'static Self, &'static str> {
        *GPU.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn needed() -> Result<&'static Self> {
        Self::get().map_err(|cause| failure!("there is no GPU: {cause}; use H H"))
    }

    pub fn free_memory(&self) -> Result<u64> {
        Ok(self.device.free_memory()?)
    }

    pub fn cache_bytes(&self) -> u64 {
        self.device.cache_bytes().unwrap_or(0)
    }

    pub(super) fn synchronize(&self) -> Result<()> {
        Ok(self.device.synchronize()?)
    }

    /// Lets a new thread hand device memory to a library.
    pub fn enter_thread(&self) -> Result<()> {
        Ok(self.device.enter_thread()?)
    }
}
