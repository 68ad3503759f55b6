//! Loading NCCL, and its calls.

#![allow(non_camel_case_types, non_upper_case_globals, reason = "the names are those of nccl.h")]

use crate::abort;
use memory::Gpu;
use memory::c_library::{self, c_call, c_functions, text_at};
use record::Accelerator;
use record::failure::{Failure, Result};
use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

/// The first with send and receive.
const OLDEST: [c_int; 2] = [2, 7];

type ncclResult_t = c_int;
type ncclDataType_t = c_int;
type cudaStream_t = *mut c_void;
pub(super) type ncclComm_t = *mut c_void;

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct ncclUniqueId(pub [u8; 128]);

pub(super) const ncclChar: c_int = 0;
const ncclSystemError: c_int = 2;
const ncclInvalidUsage: c_int = 5;
const ncclRemoteError: c_int = 6;

c_functions!(pub(super) Functions {
    fn ncclGetVersion(*mut c_int) -> ncclResult_t;
    fn ncclGetErrorString(ncclResult_t) -> *const c_char;
    fn ncclGetLastError(ncclComm_t) -> *const c_char;
    fn ncclGetUniqueId(*mut ncclUniqueId) -> ncclResult_t;
    fn ncclCommInitRank(*mut ncclComm_t, c_int, ncclUniqueId, c_int) -> ncclResult_t;
    fn ncclCommGetAsyncError(ncclComm_t, *mut ncclResult_t) -> ncclResult_t;
    fn ncclCommAbort(ncclComm_t) -> ncclResult_t;
    fn ncclGroupStart() -> ncclResult_t;
    fn ncclGroupEnd() -> ncclResult_t;
    fn ncclSend(*const c_void, usize, ncclDataType_t, c_int, ncclComm_t, cudaStream_t) -> ncclResult_t;
    fn ncclRecv(*mut c_void, usize, ncclDataType_t, c_int, ncclComm_t, cudaStream_t) -> ncclResult_t;
});

pub struct Nccl {
    pub(super) functions: Functions,
    /// `NCCL 2.28.9`.
    pub version: String,
}

pub(super) struct NcclError {
    code: ncclResult_t,
    /// The call, and NCCL's own words.
    pub text: String,
}

pub(super) type NcclResult<T> = std::result::Result<T, NcclError>;

impl NcclError {
    pub fn is_misuse(&self) -> bool {
        self.code == ncclInvalidUsage
    }

    /// `place` is the pair, or the rank.
    pub fn at(self, place: &str) -> Failure {
        let cause = format!("NCCL failed {place}: {}", self.text);
        let details = "NCCL_DEBUG=WARN tells more";
        match self.code {
            ncclSystemError | ncclRemoteError => failure!(
                NcclError,
                "{cause}; check that path, and NCCL_SOCKET_IFNAME and NCCL_IB_HCA ({details})"
            ),
            _ => failure!(
                "{cause}; check the NCCL_ settings, and that NCCL suits the GPU's driver ({details})"
            ),
        }
    }
}

/// Call before any thread starts, and before the GPU is opened.
pub fn prepare_environment() {
    // SAFETY: there is no other thread yet, and the texts are NUL-terminated.
    unsafe {
        // It would give every pair the same meeting point.
        std::env::remove_var("NCCL_COMM_ID");
        // Streams that share one of the GPU's queues wait for each other, and there are only eight.
        libc::setenv(c"CUDA_DEVICE_MAX_CONNECTIONS".as_ptr(), c"32".as_ptr(), 0);
    }
}

/// NCCL notes C's stdout when it is loaded, and logs there. Ours holds the results.
fn with_stdout_on_stderr<T>(load: impl FnOnce() -> T) -> T {
    unsafe extern "C" {
        static mut stdout: *mut libc::FILE;
        static mut stderr: *mut libc::FILE;
    }
    // SAFETY: glibc allows the assignment, and MPI has no threads yet that could print.
    let own = unsafe { (&raw mut stdout).replace(stderr) };
    let loaded = load();
    // SAFETY: as above.
    unsafe { stdout = own };
    loaded
}

/// The numbering changed with 2.9.
fn version_numbers(code: c_int) -> [c_int; 3] {
    let major = if code < 10_000 { 1000 } else { 10_000 };
    [code / major, code % major / 100, code % 100]
}

impl Nccl {
    /// The library for this process's GPU. The first call must come before MPI starts.
    pub fn get() -> Result<&'static Self> {
        static LIBRARY: OnceLock<Result<Nccl>> = OnceLock::new();
        LIBRARY.get_or_init(Self::load).as_ref().map_err(Clone::clone)
    }

    fn load() -> Result<Self> {
        let (name, files, example) = match Gpu::needed()?.accelerator {
            Accelerator::Rocm => ("RCCL", ["librccl.so.1", "librccl.so"], "torch/lib"),
            _ => ("NCCL", ["libnccl.so.2", "libnccl.so"], "nvidia/nccl/lib"),
        };
        // SAFETY: its initialisers only register its kernels.
        let library =
            with_stdout_on_stderr(|| unsafe { c_library::load(&files) }).map_err(|cause| {
                failure!(
                    "{} cannot load {name} ({cause}); load its module, or add its directory to \
                 LD_LIBRARY_PATH on every host (PyTorch brings one in site-packages/{example})",
                    abort::who()
                )
            })?;
        let (functions, mut code) = (Functions::of(library), 0);
        // SAFETY: the pointer is to a local.
        functions.ncclGetVersion.map(|get| unsafe { get(&mut code) });
        let [major, minor, patch] = version_numbers(code);
        let version = format!("{name} {major}.{minor}.{patch}");
        if [major, minor] < OLDEST {
            let found = if code == 0 { format!("an early {name}") } else { version };
            let [major, minor] = OLDEST;
            fail!(
                "{} has {found}, which cannot send between two ranks; load {major}.{minor} or later",
                abort::who()
            );
        }
        Ok(Self { functions, version })
    }

    /// Has NCCL read its files of settings into the environment, find its NICs and load its kernels.
    /// That takes seconds, which must not count against a pair.
    /// The first call must come before MPI starts. Another is needed after a move to another GPU.
    pub fn warm_up(&self) -> Result<()> {
        // It stays, since ending a communicator takes half a second.
        static ALONE: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
        let join = || self.new_id().and_then(|id| self.join(id, 0, 1));
        let alone = match ALONE.swap(null_mut(), Ordering::Relaxed) {
            // Up to version 2.21, NCCL prints its version with plain printf.
            none if none.is_null() => with_stdout_on_stderr(join),
            earlier => {
                // SAFETY: it is live, and nothing else has it.
                unsafe { self.abort(earlier) };
                join()
            }
        };
        let alone = alone.map_err(|error| error.at(&format!("to start on {}", abort::who())))?;
        ALONE.store(alone, Ordering::Relaxed);
        Ok(())
    }

    pub(super) fn checked(&self, call: &str, code: Option<ncclResult_t>) -> NcclResult<()> {
        let code = match code {
            Some(0) => return Ok(()),
            Some(code) => code,
            None => {
                return Err(NcclError { code: -1, text: format!("this library has no {call}") });
            }
        };
        let Functions { ncclGetErrorString: kind, ncclGetLastError: last, .. } = self.functions;
        // SAFETY: both return static texts, and the second ignores its argument.
        let [kind, last] = unsafe {
            [kind.and_then(|get| text_at(get(code))), last.and_then(|get| text_at(get(null_mut())))]
        };
        let kind = kind.unwrap_or_else(|| format!("error {code}"));
        let kind = kind.split(" (run with").next().unwrap_or_default();
        let last =
            last.filter(|text| !text.trim().is_empty()).map(|text| format!(" ({})", text.trim()));
        Err(NcclError { code, text: format!("{call} reports {kind}{}", last.unwrap_or_default()) })
    }

    /// It starts to listen for the ranks that will join.
    pub(super) fn new_id(&self) -> NcclResult<ncclUniqueId> {
        let mut id = ncclUniqueId([0; 128]);
        // SAFETY: the pointer is to a local.
        unsafe { c_call!(self, ncclGetUniqueId(&mut id)) }.map(|()| id)
    }

    /// It blocks until all have joined, however long that takes.
    pub(super) fn join(
        &self,
        id: ncclUniqueId,
        rank: c_int,
        size: c_int,
    ) -> NcclResult<ncclComm_t> {
        let mut communicator = null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { c_call!(self, ncclCommInitRank(&mut communicator, size, id, rank)) }
            .map(|()| communicator)
    }

    /// # Safety
    /// The communicator must be live, and must not be used again.
    pub(super) unsafe fn abort(&self, communicator: ncclComm_t) {
        // SAFETY: the caller's promise.
        let _ = unsafe { c_call!(self, ncclCommAbort(communicator)) };
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_are_read_in_both_numberings() {
        assert_eq!(
            [2604, 2708, 22809].map(super::version_numbers),
            [[2, 6, 4], [2, 7, 8], [2, 28, 9]]
        );
    }
}
