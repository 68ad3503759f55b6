//! The traffic again, untimed, with a slot and contents of its own for every message.

use super::phase;
use crate::analysis::batch::Batch;
use crate::plan::DataCheck;
use crate::traffic::{Data, Measurement, Pass, Pattern};
use comm::abort::OrAbort;
use memory::{BufferPool, whole_pages};
use record::failure::Result;

/// The most that it takes for each direction on each rank, unless one message is larger.
const MOST_BYTES: u64 = 256 << 20;

/// With as long a window as fits.
pub fn measurement<'a>(timed: &Measurement<'a>) -> Measurement<'a> {
    let room = timed.plan.memory.limit.map_or(MOST_BYTES, |limit| MOST_BYTES.min(limit / 3));
    let fitting = room as usize / whole_pages(timed.message.length.max(1)) / timed.limits.peers;
    Measurement { window: fitting.clamp(1, timed.window), validating: true, ..*timed }
}

/// Collective. What arrived wrong on this rank, if anything.
pub fn run(
    pattern: &Pattern,
    timed: &Measurement,
    timed_iterations: u64,
    pool: &BufferPool,
) -> Result<Option<String>> {
    let plan = timed.plan;
    let iterations = match plan.data_check {
        DataCheck::EveryMessage { extra } => {
            timed_iterations.min(plan.iterations(timed.size)) + extra.unwrap_or(0)
        }
        _ => 1,
    };
    let measurement = measurement(timed);
    let windows = iterations * timed.window.div_ceil(measurement.window) as u64;
    let (buffers, mut traffic) = phase::begin("checking", pattern, &measurement, pool)?;
    let expected = pattern.expected_data;
    let sets = buffers.send.layout().sets as u64;
    let mut wrong = None;
    for round in 0..windows.div_ceil(sets) {
        let data =
            Data { measurement: &measurement, buffers: &buffers, pass: Pass::Validated(round) };
        (expected.fill)(data).or_abort();
        traffic.run(&mut [Batch::of(sets)]);
        // After a fault the traffic goes on, because the peer knows nothing of it.
        if wrong.is_none() {
            wrong = (expected.verify)(data, sets).or_abort();
        }
    }
    Ok(wrong)
}
