//! Latency of partitioned messages, and how much of it computation can hide.

use super::ping_pong::TAG;
use crate::analysis::batch::Batch;
use crate::traffic::buffers::Buffers;
use crate::traffic::measurement::{Measurement, RankContext, Role};
use crate::traffic::pattern::Pattern;
use crate::traffic::timed_loop::{TimedLoop, Traffic};
use comm::{Direction, PersistentSetup};
use record::failure::Result;
use record::{Overlap, Row};

pub const LATENCY: Pattern = Pattern {
    role,
    add_figures: overlap,
    ..Pattern::new(|own, buffers| round_trips(own, buffers, || 0))
};

fn role(context: &RankContext) -> Result<Role> {
    context.group.check_partitioned()?;
    Role::exchange(context)
}

/// The same again, computing for as long as a message took before each wait.
fn overlap(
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
    let formula = (LATENCY.formula)(measurement);
    let one_way = |nanoseconds: u64| formula.figure(Batch { nanoseconds, ..overlapped }.each());
    let overall_us = one_way(overlapped.nanoseconds);
    let compute_us = one_way(overlapped.partial_nanoseconds);
    let percent = (100.0 - 100.0 * (overall_us - compute_us) / pure_us).max(0.0);
    row.overlap = Some(Box::new(Overlap { overall_us, compute_us, percent }));
    Ok(())
}

/// `compute` runs before each wait, and gives the nanoseconds that it took.
fn round_trips<'a>(
    measurement: &'a Measurement,
    buffers: &Buffers,
    compute: impl Fn() -> u64 + 'a,
) -> Result<Traffic<'a>> {
    let partitions = measurement.plan.parameters.partitions;
    let mut legs = Vec::new();
    for direction in Direction::round_trip(measurement.role.is_source()) {
        let messages = buffers.messages(measurement, direction);
        let setup = PersistentSetup { messages, direction, tag: TAG, partitions: Some(partitions) };
        // The partitions that this rank marks as ready.
        let releases = if direction == Direction::Send { partitions } else { 0 };
        legs.push((measurement.group.persistent(setup)?, releases));
    }
    let timed_loop = TimedLoop::new(measurement, buffers);
    let computed = timed_loop.partial_time.clone();
    timed_loop.repeat(move |set| {
        for (requests, releases) in &mut legs {
            requests.start(set);
            for partition in 0..*releases {
                requests.ready(set, partition);
            }
            computed.set(computed.get() + compute());
            requests.wait(set);
        }
    })
}
