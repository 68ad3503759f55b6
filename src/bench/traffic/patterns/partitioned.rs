//! Latency of partitioned messages, and how much of it computation can hide.

use super::{persistent, ping_pong};
use crate::traffic::{
    Batch, Buffers, Formula, Iteration, Measurement, Pattern, RankContext, Role, TimedLoop, Traffic,
};
use comm::{Direction, PersistentRequests, PersistentSetup};
use record::failure::Result;
use record::{Overlap, Row};

pub struct PartitionedLatency;

impl Pattern for PartitionedLatency {
    fn role(&self, context: &RankContext) -> Result<Role> {
        context.group.check_partitioned()?;
        Role::exchange(context)
    }

    fn formula(&self, measurement: &Measurement) -> Formula {
        measurement.latency(2)
    }

    fn start<'a>(
        &self,
        measurement: &'a Measurement,
        buffers: &mut Buffers,
    ) -> Result<Box<dyn Traffic + 'a>> {
        round_trips(measurement, buffers, || 0)
    }

    /// The same again, computing for as long as a message took before each wait.
    fn add_figures(
        &self,
        measurement: &Measurement,
        buffers: &Buffers,
        timed: Batch,
        row: &mut Row,
    ) -> Result<()> {
        let pure_us = row.value;
        let pure_nanoseconds = (pure_us * 1e3).round() as u64;
        let compute = || measurement.clock.compute(pure_nanoseconds);
        let mut traffic = round_trips(measurement, buffers, compute)?;
        let mut batches = [Batch::of(row.warmup.unwrap_or(0)), Batch::of(timed.iterations)];
        measurement.group.barrier();
        traffic.run(&mut batches);

        let [_, overlapped] = batches;
        let formula = self.formula(measurement);
        let one_way = |nanoseconds: u64| formula.figure(Batch { nanoseconds, ..overlapped }.each());
        let overall_us = one_way(overlapped.nanoseconds);
        let compute_us = one_way(overlapped.partial_nanoseconds);
        let percent = (100.0 - 100.0 * (overall_us - compute_us) / pure_us).max(0.0);
        row.overlap = Some(Box::new(Overlap { overall_us, compute_us, percent }));
        Ok(())
    }
}

/// `compute` runs before each wait, and gives the nanoseconds that it took.
fn round_trips<'a>(
    measurement: &'a Measurement,
    buffers: &Buffers,
    compute: impl Fn() -> u64 + 'a,
) -> Result<Box<dyn Traffic + 'a>> {
    let partitions = measurement.plan.parameters.partitions;
    let mut legs = Vec::new();
    for direction in Direction::round_trip(measurement.role.is_source()) {
        let whole = persistent::setup(measurement, buffers, direction, ping_pong::TAG);
        let setup = PersistentSetup { partitions: Some(partitions), ..whole };
        legs.push(Leg {
            requests: measurement.group.persistent(setup)?,
            releases: if direction == Direction::Send { partitions } else { 0 },
        });
    }
    TimedLoop::new(measurement, buffers).repeat(RoundTrip { legs, compute, computed: 0 })
}

struct Leg<'a> {
    requests: Box<dyn PersistentRequests + 'a>,
    /// The partitions that this rank marks as ready.
    releases: usize,
}

struct RoundTrip<'a, C> {
    legs: Vec<Leg<'a>>,
    compute: C,
    computed: u64,
}

impl<C: Fn() -> u64> Iteration for RoundTrip<'_, C> {
    #[inline]
    fn run(&mut self, set: usize) {
        for Leg { requests, releases } in &mut self.legs {
            requests.start(set);
            for partition in 0..*releases {
                requests.ready(set, partition);
            }
            self.computed += (self.compute)();
            requests.wait(set);
        }
    }

    fn take_partial_time(&mut self) -> u64 {
        std::mem::take(&mut self.computed)
    }
}
