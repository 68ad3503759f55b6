//! What a PMIx launcher knows of a rank that no message reaches.

use crate::foreign::symbol;
use std::ffi::{CStr, c_char, c_void};

const STRING: u16 = 3;

#[repr(C)]
struct Process {
    namespace: [u8; 256],
    rank: u32,
}

#[repr(C)]
struct Value {
    kind: u16,
    text: *const c_char,
}

pub fn host_of(rank: crate::Rank) -> Option<String> {
    type Get = extern "C" fn(
        *const Process,
        *const c_char,
        *const c_void,
        usize,
        *mut *const Value,
    ) -> i32;
    // SAFETY: PMIx declares the function with these types.
    let get = unsafe { symbol::<Get>(Some(c"libpmix.so.2"), c"PMIx_Get") }?;
    let (name, mut value) = (std::env::var("PMIX_NAMESPACE").ok()?, std::ptr::null());
    let mut process = Process { namespace: [0; 256], rank: rank.try_into().ok()? };
    process.namespace[..255].get_mut(..name.len())?.copy_from_slice(name.as_bytes());
    if get(&process, c"pmix.hname".as_ptr(), std::ptr::null(), 0, &mut value) != 0 {
        return None;
    }
    // SAFETY: the call has succeeded, and a value of this kind holds a C string.
    let host = unsafe { CStr::from_ptr(value.as_ref().filter(|own| own.kind == STRING)?.text) };
    Some(host.to_string_lossy().into())
}
