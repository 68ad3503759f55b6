//! The shortest window whose fixed cost, one round trip, still vanishes.

use super::phase;
use super::sampler::mean_over_sources;
use crate::analysis::batch::Batch;
use crate::traffic::{Measurement, Pattern};
use memory::BufferPool;
use record::failure::Result;
use record::units::{KIB, MIB};

/// Smaller messages need the whole window to hide the cost of each.
const SMALLEST_MESSAGE: u64 = 16 * KIB;
const SHORTEST_ITERATION_NS: f64 = 25e6;
const ROUND_TRIPS_IN_ITERATION: f64 = 200.0;
/// Behind a full queue a round trip takes milliseconds, and two hundred would miss a deadline.
const LONG_ITERATION_NS: f64 = 100e6;
const FEWEST_ROUND_TRIPS: f64 = 20.0;
/// What a slow link may let through at full speed before it holds traffic back.
const LARGEST_BURST: u64 = MIB;
/// A link this slow cannot spare a second try.
const SLOWEST_RETRIED_NS: f64 = 500e6;

/// Collective.
pub fn choose(pattern: &Pattern, full: &Measurement, pool: &BufferPool) -> Result<usize> {
    let sampling = &full.plan.sampling;
    let Some(shortest) = sampling.shortest_window else { return Ok(full.window) };
    if full.window <= shortest || (full.size < SMALLEST_MESSAGE && !sampling.under_deadline) {
        return Ok(full.window);
    }
    let mut message = time_of_a_message(pattern, full, 1, pool)?;
    let round_trip = time_of_a_barrier(full)? as f64;
    let mut long_enough = SHORTEST_ITERATION_NS.max(ROUND_TRIPS_IN_ITERATION * round_trip);
    if sampling.under_deadline {
        long_enough = long_enough.min(LONG_ITERATION_NS.max(FEWEST_ROUND_TRIPS * round_trip));
    }
    let mut trial = 4;
    while sampling.under_deadline
        && trial <= full.window
        && trial as u64 * full.size <= LARGEST_BURST
        && trial as f64 * message < long_enough
    {
        message = message.max(time_of_a_message(pattern, full, trial, pool)?);
        trial *= 4;
    }
    let window = ((long_enough / message).ceil() as usize).max(shortest);
    // A small saving is not worth departing from the plan.
    Ok(if window > full.window / 2 { full.window } else { window })
}

/// In a window of this length, and the better of two tries.
fn time_of_a_message(
    pattern: &Pattern,
    full: &Measurement,
    window: usize,
    pool: &BufferPool,
) -> Result<f64> {
    let trial = Measurement { window, ..*full };
    let (_buffers, mut traffic) = phase::begin("sizing the window for", pattern, &trial, pool)?;
    let mut try_once = || -> Result<f64> {
        let mut batch = [Batch::of(1)];
        traffic.run(&mut batch);
        mean_over_sources(&trial, &mut batch)?;
        Ok(batch[0].each())
    };
    let mut best = try_once()?;
    if best < SLOWEST_RETRIED_NS {
        best = best.min(try_once()?);
    }
    Ok(best / window as f64)
}

fn time_of_a_barrier(Measurement { group, clock, .. }: &Measurement) -> Result<u64> {
    let mut shortest = u64::MAX;
    for _ in 0..5 {
        let start = clock.now();
        group.barrier();
        shortest = shortest.min(clock.now() - start);
    }
    group.max(shortest)
}
