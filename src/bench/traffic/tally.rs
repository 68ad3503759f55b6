//! A running account of one rank's traffic, and of how its threads fared meanwhile.

use crate::analysis::overlap::Round;
use host::clock::Clock;
use host::probe::cpu_time::ThreadTimes;
use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Default)]
pub struct Tally {
    volume: Mutex<Volume>,
    spans: Mutex<Spans>,
    rounds: Mutex<VecDeque<Round>>,
}

/// In the direction that has more.
#[derive(Clone, Copy, Default)]
pub struct Volume {
    pub messages: u64,
    pub bytes: u64,
}

/// Stretches of time and the scheduler's account of them, added up over threads.
#[derive(Clone, Copy, Default)]
pub struct Spans {
    pub nanoseconds: u64,
    pub times: ThreadTimes,
}

impl Spans {
    pub fn of(clock: &dyn Clock, work: impl FnOnce()) -> Self {
        let (before, start) = (clock.thread_times(), clock.now());
        work();
        let (end, after) = (clock.now(), clock.thread_times());
        let times = ThreadTimes {
            running_ns: after.running_ns.saturating_sub(before.running_ns),
            waiting_ns: after.waiting_ns.saturating_sub(before.waiting_ns),
            turns: after.turns.saturating_sub(before.turns),
        };
        Self { nanoseconds: end - start, times }
    }

    pub fn add(&mut self, more: Self) {
        self.nanoseconds += more.nanoseconds;
        self.times.running_ns += more.times.running_ns;
        self.times.waiting_ns += more.times.waiting_ns;
        self.times.turns += more.times.turns;
    }
}

impl Tally {
    pub fn add_messages(&self, messages: u64, bytes_of_each: u64) {
        let mut volume = locked(&self.volume);
        volume.messages += messages;
        volume.bytes += messages * bytes_of_each;
    }

    /// Those of `overlap`, at the size that is being measured.
    pub fn rounds(&self) -> MutexGuard<'_, VecDeque<Round>> {
        locked(&self.rounds)
    }

    pub fn add_spans(&self, spans: Spans) {
        locked(&self.spans).add(spans);
    }

    /// Since the last call.
    pub fn take_volume(&self) -> Volume {
        std::mem::take(&mut locked(&self.volume))
    }

    /// Since the last call.
    pub fn take_spans(&self) -> Spans {
        std::mem::take(&mut locked(&self.spans))
    }
}

fn locked<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}
