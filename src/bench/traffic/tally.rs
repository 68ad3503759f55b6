//! A running account of one rank's traffic, and of how its threads fared meanwhile.

use crate::analysis::overlap::Round;
use host::clock::Clock;
use host::probe::cpu_time::ThreadTimes;
use record::CpuLoss;
use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Default)]
pub struct Tally {
    usage: Mutex<Usage>,
    spans: Mutex<Spans>,
    rounds: Mutex<VecDeque<Round>>,
}

/// What measuring took of this rank.
#[derive(Default)]
pub struct Usage {
    pub volume: Volume,
    /// For each size.
    pub cpu_losses: Vec<CpuLoss>,
}

impl Usage {
    pub fn add(&mut self, more: Self) {
        self.volume.messages += more.volume.messages;
        self.volume.bytes += more.volume.bytes;
        self.cpu_losses.extend(more.cpu_losses);
    }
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
    pub fn usage(&self) -> MutexGuard<'_, Usage> {
        locked(&self.usage)
    }

    /// Those of `overlap`, at the size that is being measured.
    pub fn rounds(&self) -> MutexGuard<'_, VecDeque<Round>> {
        locked(&self.rounds)
    }

    pub fn spans(&self) -> MutexGuard<'_, Spans> {
        locked(&self.spans)
    }
}

fn locked<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}
