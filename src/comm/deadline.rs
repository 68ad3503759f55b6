//! Waits that end even if the other rank never answers.

use crate::activity;
use record::failure::Failure;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

#[derive(Debug)]
pub struct TimedOut;

/// How to wait.
#[derive(Clone, Copy, Default)]
pub struct Wait {
    pub deadline: Option<Instant>,
    /// Sleep meanwhile, and leave the core to ranks that are measuring.
    pub idle: bool,
}

impl Wait {
    pub fn at_most(time: Duration) -> Self {
        Self { deadline: Some(Instant::now() + time), idle: true }
    }

    pub fn for_some<T>(self, mut look: impl FnMut() -> Option<T>) -> Result<T, TimedOut> {
        let mut found = None;
        self.until(|| {
            found = look();
            found.is_some()
        })?;
        found.ok_or(TimedOut)
    }

    pub fn until(self, mut done: impl FnMut() -> bool) -> Result<(), TimedOut> {
        loop {
            // Reading the clock at every poll would add to a latency.
            if (0..16).any(|_| done()) {
                return Ok(());
            }
            if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return Err(TimedOut);
            }
            // Any other wait is the watchdog's to end.
            if self.idle || self.deadline.is_some() {
                activity::beat();
            }
            if self.idle {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
    }
}

/// Of a group. Once one of its waits has failed, no other is tried.
#[derive(Default)]
pub struct Deadline {
    pub wait: Wait,
    has_passed: AtomicBool,
    /// What has ended its waits before their time.
    cause: OnceLock<Failure>,
}

impl Deadline {
    pub fn new(deadline: Option<Instant>) -> Self {
        Self { wait: Wait { deadline, idle: false }, ..Self::default() }
    }

    pub fn has_passed(&self) -> bool {
        self.has_passed.load(Ordering::Relaxed)
    }

    /// Acts as if it had passed, for this cause.
    pub fn give_up(&self, cause: Failure) {
        self.cause.get_or_init(|| cause);
        self.has_passed.store(true, Ordering::Relaxed);
    }

    /// Says whether `done` came true in time.
    pub fn wait_until(&self, done: impl FnMut() -> bool) -> bool {
        self.in_time(|| self.wait.until(done)).is_some()
    }

    pub fn in_time<T>(&self, action: impl FnOnce() -> Result<T, TimedOut>) -> Option<T> {
        if self.has_passed() {
            return None;
        }
        action().inspect_err(|_| self.has_passed.store(true, Ordering::Relaxed)).ok()
    }

    /// Shared, as the other ranks' deadline passes too.
    pub fn failure(&self) -> Failure {
        let missed =
            || failure!(NoProgress, "a group of ranks missed its deadline; check their links");
        Failure { shared: true, ..self.cause.get().cloned().unwrap_or_else(missed) }
    }
}
