//! What a benchmark tells the engine.

use super::buffers::{BufferNeeds, Buffers};
use super::expected::{AS_SENT, ExpectedData};
use super::measurement::{Measurement, RankContext, Role};
use super::timed_loop::Traffic;
use crate::analysis::batch::Batch;
use crate::analysis::samples::Formula;
use crate::plan::Plan;
use memory::message::Message;
use record::Row;
use record::failure::Result;

type Start = for<'a> fn(&'a Measurement<'a>, &mut Buffers) -> Result<Traffic<'a>>;

#[derive(Clone, Copy)]
pub struct Pattern {
    /// This rank's part, or why the group cannot run the benchmark.
    pub role: fn(&RankContext) -> Result<Role>,
    /// From the time of an iteration to the figure.
    pub formula: fn(&Measurement) -> Formula,
    /// Sets up the traffic of one size. Every rank calls it, outside the timing.
    pub start: Start,
    pub message: fn(&Plan, u64) -> Message,
    pub buffer_needs: fn(&Measurement) -> BufferNeeds,
    pub expected_data: ExpectedData,
    /// Adds to a finished row, with traffic of its own if need be. The batch is all timed iterations.
    pub add_figures: fn(&Measurement, &Buffers, Batch, &mut Row) -> Result<()>,
}

impl Pattern {
    /// The other parts suit a ping-pong of two-sided messages between two ranks.
    pub const fn new(start: Start) -> Self {
        Self {
            role: Role::exchange,
            formula: |measurement| measurement.latency(2),
            start,
            message,
            buffer_needs: |own| {
                BufferNeeds::for_messages(own, own.plan.has_slot_for_each_message())
            },
            expected_data: AS_SENT,
            add_figures: |_, _, _, _| Ok(()),
        }
    }
}

fn message(plan: &Plan, size: u64) -> Message {
    let parameters = &plan.parameters;
    let length = (size - size % parameters.granule()) as usize;
    match &parameters.derived {
        Some(derived) => Message::derived(derived, parameters.element(), length),
        None => Message::contiguous(parameters.element(), length),
    }
}
