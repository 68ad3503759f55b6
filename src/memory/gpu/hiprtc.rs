//! HIP's compiler for kernels. AMD's GPUs have no portable code like PTX, so ours is built for the one in use.

#![allow(non_camel_case_types, reason = "the names are those of hiprtc.h")]

use super::device::{DeviceError, Result, written};
use crate::c_library::{self, c_call, c_functions};
use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;

const NAMES: [&str; 4] = ["libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5", "libhiprtc.so"];

type hiprtcResult = c_int;
type hiprtcProgram = *mut c_void;

c_functions!(Functions {
    fn hiprtcCreateProgram(*mut hiprtcProgram, *const c_char, *const c_char, c_int, *mut *const c_char, *mut *const c_char) -> hiprtcResult;
    fn hiprtcCompileProgram(hiprtcProgram, c_int, *mut *const c_char) -> hiprtcResult;
    fn hiprtcGetCodeSize(hiprtcProgram, *mut usize) -> hiprtcResult;
    fn hiprtcGetCode(hiprtcProgram, *mut c_char) -> hiprtcResult;
    fn hiprtcDestroyProgram(*mut hiprtcProgram) -> hiprtcResult;
});

struct Compiler {
    functions: Functions,
}

fn error(cause: String) -> DeviceError {
    let cause = format!("cannot build the kernel that touches GPU buffers: {cause}");
    DeviceError {
        cause,
        fix: "load all of ROCm, with hiprtc, or use neither MD nor --cache touched",
    }
}

impl Compiler {
    fn checked(&self, call: &str, code: Option<hiprtcResult>) -> Result<()> {
        match code {
            Some(0) => Ok(()),
            Some(code) => Err(error(format!("{call} failed with error {code}"))),
            None => Err(error(format!("there is no {call}"))),
        }
    }
}

/// `source` must end in a NUL. `runtime` has the names of HIP's own library.
pub fn compile(source: &str, runtime: &[&str]) -> Result<Vec<u8>> {
    // SAFETY: the texts are NUL-terminated, and the code has the room that the compiler asked for.
    unsafe {
        // Early versions have it inside the runtime.
        let library = c_library::load(&NAMES).or_else(|_| c_library::load(runtime));
        let compiler = Compiler { functions: Functions::of(library.map_err(error)?) };
        let (source, name, none) = (source.as_ptr().cast(), c"touch.hip".as_ptr(), null_mut());
        let mut program = written(|own| {
            c_call!(compiler, hiprtcCreateProgram(own, source, name, 0, none, none))
        })?;
        c_call!(compiler, hiprtcCompileProgram(program, 0, none))?;
        let mut code =
            vec![0u8; written(|own| c_call!(compiler, hiprtcGetCodeSize(program, own)))?];
        c_call!(compiler, hiprtcGetCode(program, code.as_mut_ptr().cast()))?;
        c_call!(compiler, hiprtcDestroyProgram(&mut program))?;
        Ok(code)
    }
}
