//! Latency with several threads in each rank. Thread k of n takes iterations k, k + n, ...

use super::ping_pong::PingPong;
use crate::analysis::batch::Batch;
use crate::traffic::buffers::Buffers;
use crate::traffic::measurement::Measurement;
use crate::traffic::pattern::Pattern;
use crate::traffic::timed_loop::{TimedLoop, Traffic, TwoSided};
use comm::abort::OrAbort;
use comm::{Tag, Transport};
use memory::Gpu;
use record::failure::Result;
use std::sync::Barrier;
use std::thread;

/// Every MPI takes tags below this.
const TAGS: u64 = 1 << 15;

pub const LATENCY: Pattern = Pattern::new(start);

fn start<'a>(measurement: &'a Measurement, buffers: &mut Buffers) -> Result<Traffic<'a>> {
    let count = measurement.plan.parameters.threads[measurement.role.side as usize];
    let mut threads = Threads { measurement, buffers: buffers.clone(), count, done: 0 };
    Ok(Traffic::new(move |batches| threads.run(batches)))
}

struct Threads<'a> {
    measurement: &'a Measurement<'a>,
    buffers: Buffers,
    /// On this rank.
    count: usize,
    /// Iterations so far, over all threads.
    done: u64,
}

impl Threads<'_> {
    /// One thread's part of the batches, with the time that it took.
    fn run_thread(&self, thread: u64, batches: &[Batch], gate: &Barrier) -> Vec<Batch> {
        let threads = self.count as u64;
        let own_among_first = |iterations: u64| (iterations + threads - 1 - thread) / threads;
        let mut parts = Vec::new();
        let mut start = self.done;
        for batch in batches {
            let end = start + batch.iterations;
            parts.push(Batch::of(own_among_first(end) - own_among_first(start)));
            start = end;
        }
        if let Ok(gpu) = Gpu::get() {
            gpu.enter_thread().or_abort();
        }
        let first = thread + own_among_first(self.done) * threads;
        let mut traffic = self.traffic(first).or_abort();
        gate.wait();
        gate.wait();
        traffic.run(&mut parts);
        parts
    }

    fn traffic(&self, first: u64) -> Result<Traffic<'_>> {
        let Measurement { plan, role, validating, .. } = *self.measurement;
        let timed_loop = TimedLoop::new(self.measurement, &self.buffers).strided(first, self.count);
        let mut ping_pong = PingPong::new(role);
        // A check needs to know which message went where.
        if plan.parameters.threads[0] > 1 || validating {
            return timed_loop.two_sided(Numbered { ping_pong, next: first, step: self.count });
        }
        ping_pong.tag_back = 2;
        timed_loop.two_sided(ping_pong)
    }

    /// A batch's time is the sum over threads, so the figure is the mean time of a round trip.
    fn run(&mut self, batches: &mut [Batch]) {
        let gate = &Barrier::new(self.count + 1);
        let (this, planned) = (&*self, &*batches);
        let by_thread: Vec<_> = thread::scope(|scope| {
            let spawn = |thread| scope.spawn(move || this.run_thread(thread as u64, planned, gate));
            let running: Vec<_> = (0..this.count).map(spawn).collect();
            // No clock starts before the threads of both ranks exist.
            gate.wait();
            this.measurement.group.barrier();
            gate.wait();
            running.into_iter().map(|thread| thread.join().expect("a panic ends the job")).collect()
        });
        for (index, batch) in batches.iter_mut().enumerate() {
            let parts = by_thread.iter().map(|parts| parts[index]);
            let busy = parts.filter(|part| part.iterations > 0);
            batch.nanoseconds = busy.map(|part| part.nanoseconds).sum();
            self.done += batch.iterations;
        }
    }
}

/// A round trip that has its iteration's number for a tag.
struct Numbered {
    ping_pong: PingPong,
    next: u64,
    step: usize,
}

impl TwoSided for Numbered {
    #[inline]
    fn run(&mut self, transport: &mut (impl Transport + ?Sized)) {
        let tag = (self.next % TAGS) as Tag;
        self.ping_pong.tag_there = tag;
        self.ping_pong.tag_back = tag;
        self.ping_pong.run(transport);
        self.next += self.step as u64;
    }
}
