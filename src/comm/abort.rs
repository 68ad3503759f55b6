//! Ending the whole job from one rank.

use super::{World, activity, text_from};
use crate::failure::{Failure, Status};
use mpi::ffi;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::Duration;

/// This process's rank and host: the launcher's word for it until MPI has started.
static IDENTITY: Mutex<(usize, String)> = Mutex::new((0, String::new()));
static LAST_WORDS: OnceLock<fn()> = OnceLock::new();
static ENDING: AtomicBool = AtomicBool::new(false);
static RUNNING: Mutex<Option<World>> = Mutex::new(None);

pub(super) fn set_running(world: Option<World>) {
    *RUNNING.lock().unwrap_or_else(PoisonError::into_inner) = world;
}

pub fn identify(rank: usize, host: String) {
    *IDENTITY.lock().unwrap_or_else(PoisonError::into_inner) = (rank, host);
}

fn identity() -> (usize, String) {
    IDENTITY.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// "rank 1 on h2".
pub fn who() -> String {
    let (rank, host) = identity();
    format!("rank {rank} on {host}")
}

/// From now on a panic ends the job, and `last_words` runs before any abort.
pub fn arm(last_words: fn()) {
    LAST_WORDS.get_or_init(|| last_words);
    // Unwinding would free buffers that MPI still uses, and then wait for the other ranks.
    std::panic::set_hook(Box::new(|panic| {
        let cause = panic.to_string().replace('\n', " ").replace("panicked at ", "");
        job(&failure!("{} met a fault in linkgauge ({cause}); please report it", who()));
    }));
}

/// How long this rank holds back a message that other ranks may have too. The job is over before
/// their turn comes, so it is printed once.
pub fn turn_to_speak() -> Duration {
    Duration::from_secs(identity().0.checked_ilog2().map_or(0, |level| 2 * (u64::from(level) + 1)))
}

/// For a failure in the midst of traffic, where the other ranks cannot be told.
pub trait OrAbort<T> {
    fn or_abort(self) -> T;
}

impl<T> OrAbort<T> for Result<T, Failure> {
    fn or_abort(self) -> T {
        self.unwrap_or_else(|failure| job(&failure))
    }
}

pub fn job(failure: &Failure) -> ! {
    let silence = turn_to_speak();
    activity::begin_with(activity::current().doing, activity::Patience::Endless);
    thread::sleep(silence);
    now(failure, Status::Failed)
}

pub fn now(failure: &Failure, status: Status) -> ! {
    if ENDING.swap(true, Ordering::SeqCst) {
        // Another thread is already at it.
        thread::sleep(Duration::from_secs(10));
    } else {
        failure.print();
        LAST_WORDS.get().inspect(|last_words| last_words());
    }
    end(status)
}

/// Ends every rank with this status, and prints nothing.
pub fn end(status: Status) -> ! {
    // An abort can overtake output on its way through the launcher.
    thread::sleep(Duration::from_millis(200));
    // A library that is stuck can be stuck in the calls below too.
    thread::spawn(move || {
        thread::sleep(Duration::from_secs(3));
        leave(status)
    });
    let running = *RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(world) = running {
        // SAFETY: MPI has started, and MPI_Abort takes no pointers.
        unsafe { ffi::MPI_Abort(world.comm, status as i32) };
    } else if status == Status::Measured {
        sign_off();
    }
    leave(status)
}

/// Tells a PMIx launcher that this rank is done. Otherwise it takes status 0 for a failure.
fn sign_off() {
    // SAFETY: the names are NUL-terminated, and PMIx declares the function with these types.
    unsafe {
        let library = libc::dlopen(c"libpmix.so.2".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        let finalize = libc::dlsym(library, c"PMIx_Finalize".as_ptr());
        if !finalize.is_null() {
            let finalize: extern "C" fn(*const u8, usize) -> i32 = std::mem::transmute(finalize);
            // It counts its users, and fails once there are none.
            (0..8).take_while(|_| finalize(std::ptr::null(), 0) == 0).count();
        }
    }
}

/// Exits at once: the handlers that a library registers for exit may wait for its peers.
pub fn leave(status: Status) -> ! {
    // SAFETY: _exit has no preconditions.
    unsafe { libc::_exit(status as i32) }
}

#[cold]
pub(super) fn mpi_error(call: &str, code: i32) -> ! {
    // SAFETY: the array is longer than MPI_MAX_ERROR_STRING.
    let text = text_from(|text, length| _ = unsafe { ffi::MPI_Error_string(code, text, length) });
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let fix = if call.starts_with("MPI_Win_create") || call == "MPI_Win_allocate" {
        "choose a one-sided component that fits this network (Open MPI: `--mca osc ucx`, or pt2pt over TCP)"
    } else {
        "check the MPI library's transport settings for this size and kind of memory"
    };
    job(&failure!("{call} failed on {} while {}: {text}; {fix}", who(), activity::current().doing))
}
