//! What this rank is doing and whether it is getting anywhere, for whatever has to end the job.

use crate::ending;
use host::diagnosis::Transfer;
use record::failure::Status;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

#[derive(Clone)]
pub struct Activity {
    /// Completes "... while".
    pub doing: String,
    pub patience: Patience,
    /// The messages under way, if it is a measurement.
    pub transfer: Option<Transfer>,
    first_pulse: u64,
}

impl Activity {
    /// Since it began. An iteration gives one.
    pub(crate) fn signs_of_life(&self) -> u64 {
        pulse().wrapping_sub(self.first_pulse)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    /// This many bytes may have to cross the link between two signs of life.
    Bytes(u64),
    /// Other ranks work while this one waits, and their watchdogs cover the job.
    Endless,
    /// All results are out, and the job ends with this status whatever MPI does.
    Shutdown(Status),
}

static CURRENT: Mutex<Activity> = Mutex::new(Activity {
    doing: String::new(),
    patience: Patience::Bytes(0),
    transfer: None,
    first_pulse: 0,
});
static LARGEST_PASSED: Mutex<Option<u64>> = Mutex::new(None);

/// On a cache line of its own, so that the timed loop's store never waits for another core.
#[repr(align(128))]
struct Pulse(AtomicU64);

static PULSE: Pulse = Pulse(AtomicU64::new(0));

pub fn begin(doing: impl Into<String>) {
    begin_with(doing, Patience::Bytes(0));
}

pub fn begin_with(doing: impl Into<String>, patience: Patience) {
    replace(doing.into(), patience, None);
}

pub fn begin_transfer(doing: String, patience: Patience, transfer: Transfer) {
    replace(doing, patience, Some(transfer));
}

fn replace(doing: String, patience: Patience, transfer: Option<Transfer>) {
    ending::stop_if_begun();
    beat();
    *CURRENT.lock().unwrap_or_else(PoisonError::into_inner) =
        Activity { doing, patience, transfer, first_pulse: pulse() };
}

/// The signs of life so far came from preparing the activity, and not from its messages.
pub fn forget_progress() {
    CURRENT.lock().unwrap_or_else(PoisonError::into_inner).first_pulse = pulse();
}

/// Messages of this size have got through.
pub fn note_passed(size: u64) {
    let mut largest = LARGEST_PASSED.lock().unwrap_or_else(PoisonError::into_inner);
    *largest = largest.max(Some(size));
}

pub fn largest_passed() -> Option<u64> {
    *LARGEST_PASSED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs a call in which this rank waits while others work, for however long they do.
pub fn wait_for_others<T>(wait: impl FnOnce() -> T) -> T {
    let before = set_patience(Patience::Endless);
    let result = wait();
    set_patience(before);
    beat();
    result
}

/// Gives the one before.
pub(super) fn set_patience(patience: Patience) -> Patience {
    let mut current = CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
    std::mem::replace(&mut current.patience, patience)
}

pub fn current() -> Activity {
    CURRENT.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// A sign of life. A plain store: a lost update between threads still changes the number.
#[inline]
pub fn beat() {
    PULSE.0.store(pulse().wrapping_add(1), Ordering::Relaxed);
}

#[inline]
pub fn pulse() -> u64 {
    PULSE.0.load(Ordering::Relaxed)
}

/// The calling thread's CPU time. Unlike the count in /proc, it does not lag by a scheduler's tick.
pub fn running_ns() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
