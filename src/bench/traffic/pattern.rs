//! What a benchmark tells the engine.

use super::buffers::{BufferNeeds, Buffers};
use super::expected::{ExpectedData, MessageContents};
use super::measurement::{Measurement, RankContext, Role};
use super::timed_loop::Traffic;
use crate::analysis::batch::Batch;
use crate::analysis::samples::Formula;
use crate::plan::Plan;
use memory::message::Message;
use record::Row;
use record::failure::Result;

/// The provided methods suit a ping-pong of two-sided messages between two ranks.
pub trait Pattern: Sync {
    /// This rank's part, or why the group cannot run the benchmark.
    fn role(&self, context: &RankContext) -> Result<Role> {
        Role::exchange(context)
    }

    /// From the time of an iteration to the figure.
    fn formula(&self, measurement: &Measurement) -> Formula {
        measurement.latency(2)
    }

    /// Sets up the traffic of one size. Every rank calls it, outside the timing.
    fn start<'a>(&self, measurement: &'a Measurement, buffers: &mut Buffers)
    -> Result<Traffic<'a>>;

    fn message(&self, plan: &Plan, size: u64) -> Message {
        let parameters = &plan.parameters;
        let length = (size - size % parameters.granule()) as usize;
        match &parameters.derived {
            Some(derived) => Message::derived(derived, parameters.element(), length),
            None => Message::contiguous(parameters.element(), length),
        }
    }

    fn buffer_needs(&self, measurement: &Measurement) -> BufferNeeds {
        BufferNeeds::for_messages(measurement, measurement.plan.has_slot_for_each_message())
    }

    fn expected_data(&self) -> Box<dyn ExpectedData> {
        Box::new(MessageContents)
    }

    /// Adds to a finished row, with traffic of its own if need be. `timed` is all timed iterations.
    fn add_figures(
        &self,
        _measurement: &Measurement,
        _buffers: &Buffers,
        _timed: Batch,
        _row: &mut Row,
    ) -> Result<()> {
        Ok(())
    }
}
