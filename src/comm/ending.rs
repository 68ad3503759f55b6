//! Which thread ends the process. Only one may, and the others stand still.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

/// Some thread has taken it upon itself to end the process.
static ENDING: AtomicBool = AtomicBool::new(false);

pub fn has_begun() -> bool {
    ENDING.load(Ordering::SeqCst)
}

/// Says whether this thread is the first.
pub fn try_claim() -> bool {
    !ENDING.swap(true, Ordering::SeqCst)
}

/// For the main thread: it goes no further once another has said that the job is lost.
pub fn stop_if_begun() {
    while has_begun() {
        thread::park();
    }
}

/// For whichever thread ends a job that was not lost. It returns only if no other was first.
pub fn claim_the_end() {
    while !try_claim() {
        thread::park();
    }
}
