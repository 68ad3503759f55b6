//! Groups and transports on a real MPI library.
//!
//! An MPI error never returns to the caller: it ends the job with the name of the call.

/// Calls an MPI function and ends the job if it fails. For use inside `unsafe`.
macro_rules! mpi {
    (shim::$function:ident $arguments:tt) => { mpi!(@ shim, $function $arguments) };
    ($function:ident $arguments:tt) => { mpi!(@ mpi::ffi, $function $arguments) };
    (@ $($module:ident)::+, $function:ident($($argument:expr),* $(,)?)) => {{
        let code = $($module)::+::$function($($argument),*);
        if code != 0 {
            $crate::mpi::fatal_error(stringify!($function), code)
        }
    }};
}

mod channel;
mod communicator;
mod datatype;
mod direct;
mod envelope;
pub mod library;
mod pack;
mod persistent;
mod polled;
mod request;
pub mod settings;
mod shim;
mod staged;
mod streams;
mod subgroup;
mod window;
mod world;

pub use channel::{Channel, Outbox, Wait};
pub use communicator::Communicator;
pub use datatype::MpiDatatype;
pub use direct::Direct;
pub use request::Request;
pub use streams::Streams;
pub use subgroup::Subgroup;
pub use window::{Area, Window};
pub(super) use world::abort_if_running;
pub use world::{Startup, World};

use crate::{abort, activity, crash, diagnosis};
use host::diagnosis::Symptom;
use mpi::ffi;

/// C's integers, pointers and structs of them.
pub(super) trait Plain: Copy {}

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
pub(super) fn blank<T: Plain>() -> T {
    // SAFETY: all zeros is a value of each type above.
    unsafe { std::mem::zeroed() }
}

/// The text that an MPI call writes into a character array.
fn text_from(fill: impl FnOnce(*mut std::ffi::c_char, *mut std::ffi::c_int)) -> String {
    // Above every MPI_MAX_* string length of the known libraries; MPICH's largest is 8192.
    let mut bytes = vec![0u8; 1 << 15];
    fill(bytes.as_mut_ptr().cast(), &mut 0);
    let text = std::ffi::CStr::from_bytes_until_nul(&bytes).unwrap_or_default();
    text.to_string_lossy().trim().to_owned()
}

#[cold]
fn fatal_error(call: &str, code: i32) -> ! {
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
