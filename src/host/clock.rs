//! The time that the engine measures by.

use crate::probe::cpu_time::{self, Limits, ThreadTimes, Withheld};
use std::time::Instant;

pub trait Clock: Sync {
    /// Nanoseconds since some fixed moment.
    fn now(&self) -> u64;

    /// Of the calling thread. It takes microseconds, so it is never read inside a timed span.
    fn thread_times(&self) -> ThreadTimes {
        ThreadTimes::default()
    }

    /// It can take a millisecond.
    fn withheld(&self) -> Withheld {
        Withheld::default()
    }

    /// A fixed amount of arithmetic, which takes longer if something else has the core meanwhile.
    fn work(&self, steps: u64) {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let step = |value: u64, _| (value ^ (value >> 29)).wrapping_mul(ODD);
        std::hint::black_box((0..steps).fold(std::hint::black_box(1), step));
    }

    /// Keeps the CPU busy for this long, as a computation would, and gives the time that it took.
    fn compute(&self, nanoseconds: u64) -> u64 {
        let start = self.now();
        loop {
            let spent = self.now() - start;
            if spent >= nanoseconds {
                return spent;
            }
        }
    }
}

/// The system's monotonic clock, and the kernel's accounts of this process.
pub struct SystemClock {
    start: Instant,
    pub limits: Limits,
}

impl SystemClock {
    pub fn start(limits: Limits) -> Self {
        Self { start: Instant::now(), limits }
    }
}

impl Clock for SystemClock {
    fn now(&self) -> u64 {
        self.start.elapsed().as_nanos() as u64
    }

    fn thread_times(&self) -> ThreadTimes {
        cpu_time::of_thread()
    }

    fn withheld(&self) -> Withheld {
        self.limits.withheld()
    }
}
