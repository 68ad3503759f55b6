//! Calling MPI, and ending the job when a call fails.

use crate::{abort, activity, crash, diagnosis};
use host::diagnosis::Symptom;
use memory::c_library::text_in;
use mpi::ffi;

/// Calls an MPI function and ends the job if it fails. For use inside `unsafe`.
macro_rules! mpi {
    (shim::$function:ident $arguments:tt) => { mpi!(@ shim, $function $arguments) };
    ($function:ident $arguments:tt) => { mpi!(@ mpi::ffi, $function $arguments) };
    (@ $($module:ident)::+, $function:ident($($argument:expr),* $(,)?)) => {{
        let code = $($module)::+::$function($($argument),*);
        if code != 0 {
            $crate::mpi::call::fatal_error(stringify!($function), code)
        }
    }};
}

/// The text that an MPI call writes into a character array.
pub fn text_from(fill: impl FnOnce(*mut std::ffi::c_char, *mut std::ffi::c_int)) -> String {
    // Above every MPI_MAX_* string length of the known libraries; MPICH's largest is 8192.
    let mut bytes = vec![0u8; 1 << 15];
    fill(bytes.as_mut_ptr().cast(), &mut 0);
    text_in(&bytes).trim().to_owned()
}

#[cold]
pub fn fatal_error(call: &str, code: i32) -> ! {
    // SAFETY: the array is longer than MPI_MAX_ERROR_STRING.
    let text = text_from(|text, length| _ = unsafe { ffi::MPI_Error_string(code, text, length) });
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let fix = match call {
        "MPI_Win_create" | "MPI_Win_create_dynamic" | "MPI_Win_allocate" => {
            "choose a one-sided component that fits this network (Open MPI: `--mca osc ucx`, or \
             pt2pt over TCP)"
        }
        _ => "check the MPI library's transport settings for this size and kind of memory",
    };
    let fix = diagnosis::of(Symptom::MpiError).unwrap_or(fix.into());
    let (who, doing) = (abort::who(), activity::current().doing);
    crash::end_if_given_up(&format!("{call} failed on {who} ({text})"));
    abort::job(&failure!(MpiError, "{call} failed on {who} while {doing}: {text}; {fix}"))
}
