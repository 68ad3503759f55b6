//! The timed loop.

use super::{Batch, Buffers, Measurement, Tallied};
use comm::abort::OrAbort;
use comm::{AnyTransport, Group, Transport, activity};
use host::clock::Clock;
use memory::{Slots, Touch};
use record::failure::Result;

/// The traffic of one size, ready to run.
pub trait Traffic {
    /// Runs the batches back to back, and notes when each began and how long it took on this rank.
    fn run(&mut self, batches: &mut [Batch]);

    /// Whether all ranks note the same times.
    fn has_common_times(&self) -> bool {
        false
    }
}

pub trait Iteration {
    /// `set` is that of the slots to use.
    fn run(&mut self, set: usize);

    /// The nanoseconds since the last call that the pattern has measured apart, if any.
    fn take_partial_time(&mut self) -> u64 {
        0
    }
}

impl<F: FnMut(usize)> Iteration for F {
    #[inline]
    fn run(&mut self, set: usize) {
        self(set);
    }
}

/// An iteration of two-sided messages, whatever carries them. It waits for all that it posts.
pub trait TwoSided {
    fn run(&mut self, transport: &mut impl Transport);

    /// As in `Iteration`.
    fn take_partial_time(&mut self) -> u64 {
        0
    }
}

/// What happens, untimed, before each iteration.
#[derive(Clone, Copy)]
pub enum Pacing {
    BackToBack,
    Barrier,
    /// Two barriers. The iteration then lasts from the first sender's start to the last one's end.
    CommonStart,
}

/// Turns an iteration into traffic.
pub struct TimedLoop<'a, 'b> {
    measurement: &'a Measurement<'a>,
    buffers: &'b Buffers,
    pacing: Pacing,
    windows: usize,
    sets: SetOrder,
    touches: bool,
}

/// The sets of slots that a loop takes: one thread of several takes every `step`th.
#[derive(Clone, Copy)]
struct SetOrder {
    next: usize,
    step: usize,
    count: usize,
}

impl<'a, 'b> TimedLoop<'a, 'b> {
    pub fn new(measurement: &'a Measurement, buffers: &'b Buffers) -> Self {
        let sets = SetOrder { next: 0, step: 1, count: buffers.send.layout().sets };
        let touches = measurement.plan.memory.touches(measurement.role.side);
        Self { measurement, buffers, pacing: Pacing::BackToBack, windows: 1, sets, touches }
    }

    /// For an iteration that touches its buffers itself.
    pub fn without_touching(self) -> Self {
        Self { touches: false, ..self }
    }

    pub fn paced(self, pacing: Pacing) -> Self {
        Self { pacing, ..self }
    }

    /// For an iteration that sends each peer more than one window.
    pub fn with_windows(self, windows: usize) -> Self {
        Self { windows, ..self }
    }

    /// For a thread that runs every `step`th iteration from `first` on.
    pub fn strided(self, first: u64, step: usize) -> Self {
        let next = (first % self.sets.count as u64) as usize;
        Self { sets: SetOrder { next, step, ..self.sets }, ..self }
    }

    pub fn two_sided(self, pattern: impl TwoSided + 'a) -> Result<Box<dyn Traffic + 'a>> {
        let setup = self.buffers.transport_setup(self.measurement);
        match self.measurement.group.transport(setup)? {
            AnyTransport::Direct(direct) => {
                self.repeat(OnTransport { pattern, transport: *direct })
            }
            AnyTransport::Other(transport) => self.repeat(OnTransport { pattern, transport }),
        }
    }

    pub fn repeat(self, iteration: impl Iteration + 'a) -> Result<Box<dyn Traffic + 'a>> {
        if !self.touches {
            return self.pace(iteration);
        }
        let role = self.measurement.role;
        let touching = Touching {
            iteration: Box::new(iteration),
            send: role.sends().then(|| self.buffers.send.clone()),
            receive: role.receives().then(|| self.buffers.receive.clone()),
        };
        self.pace(touching)
    }

    fn pace(self, iteration: impl Iteration + 'a) -> Result<Box<dyn Traffic + 'a>> {
        let Measurement { group, clock, role, .. } = *self.measurement;
        let repeat = Repeat { iteration, clock, sets: self.sets };
        let traffic: Box<dyn Traffic> = match self.pacing {
            Pacing::BackToBack => Box::new(repeat),
            Pacing::Barrier => Box::new(AfterBarriers { repeat, group, barriers: 1 }),
            Pacing::CommonStart if group.size() <= 2 => {
                Box::new(AfterBarriers { repeat, group, barriers: 2 })
            }
            Pacing::CommonStart => Box::new(CommonStart::new(repeat, group, role.sends())?),
        };
        Ok(Box::new(Tallied { measurement: self.measurement, windows: self.windows, traffic }))
    }
}

struct OnTransport<P, T> {
    pattern: P,
    transport: T,
}

impl<P: TwoSided, T: Transport> Iteration for OnTransport<P, T> {
    #[inline]
    fn run(&mut self, set: usize) {
        self.transport.use_set(set);
        self.pattern.run(&mut self.transport);
    }

    fn take_partial_time(&mut self) -> u64 {
        self.pattern.take_partial_time()
    }
}

/// Writes what it will send and reads what it has received, inside the timing.
struct Touching<'a> {
    iteration: Box<dyn Iteration + 'a>,
    send: Option<Slots>,
    receive: Option<Slots>,
}

impl Iteration for Touching<'_> {
    fn run(&mut self, set: usize) {
        if let Some(slots) = &self.send {
            slots.touch(set, Touch::Write).or_abort();
        }
        self.iteration.run(set);
        if let Some(slots) = &self.receive {
            slots.touch(set, Touch::Read).or_abort();
        }
    }

    fn take_partial_time(&mut self) -> u64 {
        self.iteration.take_partial_time()
    }
}

/// Generic, so that each pattern's calls are compiled into the loop.
struct Repeat<'a, I> {
    iteration: I,
    clock: &'a dyn Clock,
    sets: SetOrder,
}

impl<I: Iteration> Repeat<'_, I> {
    #[inline(always)]
    fn step(&mut self) {
        let SetOrder { next, step, count } = self.sets;
        self.iteration.run(next);
        activity::beat();
        self.sets.next = if next + step < count { next + step } else { next + step - count };
    }

    /// For patterns with untimed work between iterations: `timed` runs one and gives its time.
    fn add_up(&mut self, batches: &mut [Batch], mut timed: impl FnMut(&mut Self) -> u64) {
        for batch in batches {
            batch.start = self.clock.now();
            batch.nanoseconds = (0..batch.iterations).map(|_| timed(self)).sum();
            batch.partial_nanoseconds = self.iteration.take_partial_time();
        }
    }
}

impl<I: Iteration> Traffic for Repeat<'_, I> {
    fn run(&mut self, batches: &mut [Batch]) {
        let mut start = self.clock.now();
        for batch in batches {
            for _ in 0..batch.iterations {
                self.step();
            }
            let end = self.clock.now();
            batch.start = start;
            batch.nanoseconds = end - start;
            batch.partial_nanoseconds = self.iteration.take_partial_time();
            start = end;
        }
    }
}

struct AfterBarriers<'a, I> {
    repeat: Repeat<'a, I>,
    group: &'a dyn Group,
    barriers: usize,
}

impl<I: Iteration> Traffic for AfterBarriers<'_, I> {
    fn run(&mut self, batches: &mut [Batch]) {
        self.repeat.add_up(batches, |repeat| {
            for _ in 0..self.barriers {
                self.group.barrier();
            }
            let start = repeat.clock.now();
            repeat.step();
            repeat.clock.now() - start
        });
    }
}

/// Times several senders on one interval without a common clock. Nobody starts before all have
/// entered the barrier, so the longest time from there covers everyone's traffic. A sender that
/// leaves the barrier late is thereby counted; the barrier's own usual time is not.
struct CommonStart<'a, I> {
    repeat: Repeat<'a, I>,
    group: &'a dyn Group,
    sends: bool,
    usual_barrier: u64,
}

/// The second of two barriers, on this rank's clock.
struct BarrierTimes {
    entered: u64,
    left: u64,
}

fn line_up(group: &dyn Group, clock: &dyn Clock) -> BarrierTimes {
    group.barrier();
    let entered = clock.now();
    group.barrier();
    BarrierTimes { entered, left: clock.now() }
}

impl<'a, I> CommonStart<'a, I> {
    fn new(repeat: Repeat<'a, I>, group: &'a dyn Group, sends: bool) -> Result<Self> {
        let mut times = [0; 7];
        for time in &mut times {
            let barrier = line_up(group, repeat.clock);
            *time = barrier.left - barrier.entered;
        }
        times.sort();
        Ok(Self { repeat, group, sends, usual_barrier: group.min(times[3])? })
    }
}

impl<I: Iteration> Traffic for CommonStart<'_, I> {
    fn run(&mut self, batches: &mut [Batch]) {
        self.repeat.add_up(batches, |repeat| {
            let barrier = line_up(self.group, repeat.clock);
            repeat.step();
            let start = barrier.left.min(barrier.entered + self.usual_barrier);
            let own = if self.sends { repeat.clock.now() - start } else { 0 };
            // After a missed deadline the engine's next call fails, and this time is not used.
            self.group.max(own).unwrap_or(0)
        });
    }

    fn has_common_times(&self) -> bool {
        true
    }
}
