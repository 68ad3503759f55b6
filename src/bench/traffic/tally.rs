//! A running account of one rank's traffic, and of how its threads fared meanwhile.

use super::{Batch, Measurement, Traffic};
use host::clock::Clock;
use host::probe::cpu_time::ThreadTimes;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Default)]
pub struct Tally {
    volume: Mutex<Volume>,
    spans: Mutex<Spans>,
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

/// Traffic that enters each of its runs in the measurement's tally.
pub struct Tallied<'a> {
    pub measurement: &'a Measurement<'a>,
    /// To or from each peer in an iteration.
    pub windows: usize,
    pub traffic: Box<dyn Traffic + 'a>,
}

impl Traffic for Tallied<'_> {
    fn run(&mut self, batches: &mut [Batch]) {
        let Measurement { clock, role, tally, window, validating, .. } = *self.measurement;
        if validating {
            self.traffic.run(batches);
        } else {
            let spans = Spans::of(clock, || self.traffic.run(batches));
            locked(&tally.spans).add(spans);
        }
        let iterations: u64 = batches.iter().map(|batch| batch.iterations).sum();
        let messages = iterations * (self.windows * window * role.most_peers()) as u64;
        let mut volume = locked(&tally.volume);
        volume.messages += messages;
        volume.bytes += messages * self.measurement.bytes();
    }

    fn has_common_times(&self) -> bool {
        self.traffic.has_common_times()
    }
}
