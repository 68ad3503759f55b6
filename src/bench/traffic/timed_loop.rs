//! The timed loop.

use super::buffers::Buffers;
use super::measurement::Measurement;
use super::tally::Spans;
use crate::analysis::batch::Batch;
use comm::abort::OrAbort;
use comm::mpi::Direct;
use comm::{AnyTransport, Group, Transport, activity};
use host::clock::Clock;
use memory::{Slots, Touch};
use record::failure::Result;
use std::borrow::BorrowMut;
use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

/// The traffic of one size, ready to run.
pub struct Traffic<'a> {
    run: Box<Run<'a>>,
    /// All ranks note the same times.
    pub has_common_times: bool,
}

type Run<'a> = dyn FnMut(&mut [Batch]) + 'a;

impl<'a> Traffic<'a> {
    pub fn new(run: impl FnMut(&mut [Batch]) + 'a) -> Self {
        Self { run: Box::new(run), has_common_times: false }
    }

    /// Runs the batches back to back, and notes how long each took on this rank.
    pub fn run(&mut self, batches: &mut [Batch]) {
        (self.run)(batches);
    }

    /// Enters each run in the measurement's tally. An iteration moves `windows` to or from each peer.
    pub fn tallied(self, measurement: &'a Measurement, windows: usize) -> Self {
        let Measurement { clock, role, tally, window, validating, .. } = *measurement;
        let Self { mut run, has_common_times } = self;
        let tallied = move |batches: &mut [Batch]| {
            if validating {
                run(batches);
            } else {
                let spans = Spans::of(clock, || run(batches));
                tally.spans().add(spans);
            }
            let iterations: u64 = batches.iter().map(|batch| batch.iterations).sum();
            let messages = iterations * (windows * window * role.most_peers()) as u64;
            let volume = &mut tally.usage().volume;
            volume.messages += messages;
            volume.bytes += messages * measurement.bytes();
        };
        Self { run: Box::new(tallied), has_common_times }
    }
}

/// An iteration of two-sided messages, whatever carries them. It waits for all that it posts.
pub trait TwoSided {
    fn run(&mut self, transport: &mut (impl Transport + ?Sized));
}

/// Nanoseconds that a pattern measures apart. It adds to them, and the loop takes them for each batch.
pub type PartialTime = Rc<Cell<u64>>;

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
    pub partial_time: PartialTime,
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
        let (pacing, partial_time) = (Pacing::BackToBack, PartialTime::default());
        Self { measurement, buffers, pacing, windows: 1, sets, touches, partial_time }
    }

    pub fn paced(self, pacing: Pacing) -> Self {
        Self { pacing, ..self }
    }

    /// For an iteration that sends each peer several windows, and touches their buffers itself.
    pub fn in_rounds_of(self, windows: usize) -> Self {
        Self { windows, touches: false, ..self }
    }

    /// For a thread that runs every `step`th iteration from `first` on.
    pub fn strided(self, first: u64, step: usize) -> Self {
        let next = (first % self.sets.count as u64) as usize;
        Self { sets: SetOrder { next, step, ..self.sets }, ..self }
    }

    pub fn two_sided(self, pattern: impl TwoSided + 'a) -> Result<Traffic<'a>> {
        let setup = self.buffers.transport_setup(self.measurement);
        match self.measurement.group.transport(setup)? {
            AnyTransport::Direct(direct) => self.repeat(on_transport::<Direct>(pattern, *direct)),
            AnyTransport::Other(transport) => {
                self.repeat(on_transport::<dyn Transport>(pattern, transport))
            }
        }
    }

    /// `iteration` gets the set of slots to use.
    pub fn repeat(self, iteration: impl FnMut(usize) + 'a) -> Result<Traffic<'a>> {
        if !self.touches {
            return self.pace(iteration);
        }
        let role = self.measurement.role;
        let send = role.sends().then(|| self.buffers.send.clone());
        let receive = role.receives().then(|| self.buffers.receive.clone());
        self.pace(touching(Box::new(iteration), send, receive))
    }

    fn pace(self, iteration: impl FnMut(usize) + 'a) -> Result<Traffic<'a>> {
        let Self { measurement, pacing, windows, sets, partial_time, .. } = self;
        let Measurement { group, clock, role, .. } = *measurement;
        let mut repeat = Repeat { iteration, clock, sets, partial_time };
        let traffic = match pacing {
            Pacing::BackToBack => Traffic::new(move |batches| repeat.back_to_back(batches)),
            Pacing::CommonStart if group.size() > 2 => {
                let (usual, sends) = (usual_barrier(group, clock)?, role.sends());
                let run =
                    Traffic::new(move |own| repeat.with_common_start(own, group, usual, sends));
                Traffic { has_common_times: true, ..run }
            }
            Pacing::CommonStart => Traffic::new(move |own| repeat.after_barriers(own, group, 2)),
            Pacing::Barrier => Traffic::new(move |own| repeat.after_barriers(own, group, 1)),
        };
        Ok(traffic.tallied(measurement, windows))
    }
}

fn on_transport<T: Transport + ?Sized>(
    mut pattern: impl TwoSided,
    mut transport: impl BorrowMut<T>,
) -> impl FnMut(usize) {
    move |set| {
        let transport: &mut T = transport.borrow_mut();
        transport.use_set(set);
        pattern.run(transport);
    }
}

/// Writes what it will send and reads what it has received, inside the timing.
fn touching(
    mut iteration: Box<dyn FnMut(usize) + '_>,
    send: Option<Slots>,
    receive: Option<Slots>,
) -> impl FnMut(usize) {
    move |set| {
        if let Some(slots) = &send {
            slots.touch(set, Touch::Write).or_abort();
        }
        iteration(set);
        if let Some(slots) = &receive {
            slots.touch(set, Touch::Read).or_abort();
        }
    }
}

/// Generic, so that each pattern's calls are compiled into the loop.
struct Repeat<'a, I> {
    iteration: I,
    clock: &'a dyn Clock,
    sets: SetOrder,
    partial_time: PartialTime,
}

impl<I: FnMut(usize)> Repeat<'_, I> {
    #[inline(always)]
    fn step(&mut self) {
        let SetOrder { next, step, count } = self.sets;
        (self.iteration)(next);
        activity::beat();
        self.sets.next = if next + step < count { next + step } else { next + step - count };
    }

    fn back_to_back(&mut self, batches: &mut [Batch]) {
        let mut start = self.clock.now();
        for batch in batches {
            for _ in 0..batch.iterations {
                self.step();
            }
            let end = self.clock.now();
            batch.nanoseconds = end - start;
            batch.partial_nanoseconds = self.partial_time.take();
            start = end;
        }
    }

    /// For patterns with untimed work between iterations: `timed` runs one and gives its time.
    fn add_up(&mut self, batches: &mut [Batch], mut timed: impl FnMut(&mut Self) -> u64) {
        for batch in batches {
            batch.nanoseconds = (0..batch.iterations).map(|_| timed(self)).sum();
            batch.partial_nanoseconds = self.partial_time.take();
        }
    }

    fn after_barriers(&mut self, batches: &mut [Batch], group: &dyn Group, barriers: usize) {
        self.add_up(batches, |repeat| {
            for _ in 0..barriers {
                group.barrier();
            }
            let start = repeat.clock.now();
            repeat.step();
            repeat.clock.now() - start
        });
    }

    /// Times several senders on one interval without a common clock. Nobody starts before all have
    /// entered the barrier, so the longest time from there covers everyone's traffic. A sender that
    /// leaves the barrier late is thereby counted; the barrier's own usual time is not.
    fn with_common_start(
        &mut self,
        batches: &mut [Batch],
        group: &dyn Group,
        usual_barrier: u64,
        sends: bool,
    ) {
        self.add_up(batches, |repeat| {
            let barrier = line_up(group, repeat.clock);
            repeat.step();
            let start = barrier.end.min(barrier.start + usual_barrier);
            let own = if sends { repeat.clock.now() - start } else { 0 };
            // After a missed deadline the engine's next call fails, and this time is not used.
            group.max(own).unwrap_or(0)
        });
    }
}

/// Gives the span of the second of two barriers, on this rank's clock.
fn line_up(group: &dyn Group, clock: &dyn Clock) -> Range<u64> {
    group.barrier();
    let entered = clock.now();
    group.barrier();
    entered..clock.now()
}

/// Collective.
fn usual_barrier(group: &dyn Group, clock: &dyn Clock) -> Result<u64> {
    let mut times = [0; 7];
    for time in &mut times {
        let barrier = line_up(group, clock);
        *time = barrier.end - barrier.start;
    }
    times.sort();
    group.min(times[3])
}
