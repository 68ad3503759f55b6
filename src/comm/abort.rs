//! Ending the whole job from one rank.

use super::{activity, text_from};
use crate::failure::{Failure, Status};
use mpi::ffi;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

struct Identity {
    rank: usize,
    host: String,
}

static IDENTITY: OnceLock<Identity> = OnceLock::new();
static LAST_WORDS: OnceLock<fn()> = OnceLock::new();
static ENDING: AtomicBool = AtomicBool::new(false);

pub(super) fn remember(rank: usize, host: String) {
    IDENTITY.get_or_init(|| Identity { rank, host });
}

/// "rank 1 on h2".
pub fn who() -> String {
    IDENTITY.get().map_or("this process".into(), |me| format!("rank {} on {}", me.rank, me.host))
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
    let rank = IDENTITY.get().map_or(0, |me| me.rank);
    Duration::from_secs(2 * rank.min(2) as u64)
}

pub fn job(failure: &Failure) -> ! {
    std::thread::sleep(turn_to_speak());
    now(failure, Status::Failed)
}

pub fn now(failure: &Failure, status: Status) -> ! {
    if ENDING.swap(true, Ordering::SeqCst) {
        // Another thread is already at it.
        std::thread::sleep(Duration::from_secs(10));
    } else {
        failure.print();
        LAST_WORDS.get().inspect(|last_words| last_words());
    }
    if IDENTITY.get().is_some() {
        // An abort can overtake output on its way through the launcher.
        std::thread::sleep(Duration::from_millis(200));
        // SAFETY: MPI has started, and MPI_Abort takes no pointers.
        unsafe { ffi::MPI_Abort(ffi::RSMPI_COMM_WORLD, status as i32) };
    }
    leave(status)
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
    job(&failure!(
        "{call} failed on {} while {}: {text}; check the MPI library's transport settings for \
         this size and kind of memory",
        who(),
        activity::current()
    ))
}
