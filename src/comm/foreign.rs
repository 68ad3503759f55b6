//! What any call of a C function needs.

use mpi::ffi;
use std::ffi::{CStr, c_void};

/// C's integers, pointers and structs of them.
pub trait Plain: Copy {}

impl Plain for ffi::MPI_Comm {}
impl Plain for ffi::MPI_Datatype {}
impl Plain for ffi::MPI_Group {}
impl Plain for ffi::MPI_Message {}
impl Plain for ffi::MPI_Request {}
impl Plain for ffi::MPI_Status {}
impl Plain for ffi::MPI_Win {}
impl Plain for libc::sigaction {}
impl Plain for libc::statvfs {}
impl Plain for libc::tcp_info {}

/// A value for a C function to fill in.
pub fn blank<T: Plain>() -> T {
    // SAFETY: all zeros is a value of each type above.
    unsafe { std::mem::zeroed() }
}

/// A symbol that the process already has: from the library of that name, or else from any.
///
/// # Safety
/// `T` must be a pointer to what the library declares under that name.
pub unsafe fn symbol<T: Copy>(library: Option<&CStr>, name: &CStr) -> Option<T> {
    let found = |pointer: *mut c_void| (!pointer.is_null()).then_some(pointer);
    // SAFETY: the names are NUL-terminated, nothing is loaded, and the type is the caller's promise.
    unsafe {
        let scope = match library {
            Some(file) => found(libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD))?,
            None => libc::RTLD_DEFAULT,
        };
        Some(std::mem::transmute_copy(&found(libc::dlsym(scope, name.as_ptr()))?))
    }
}
