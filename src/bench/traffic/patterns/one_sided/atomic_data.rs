//! What one atomic operation leaves behind. The target starts as the inverse of the operand, and
//! the compare value matches the target.

use crate::traffic::expected::{Data, ExpectedData, compare, contents, fill};
use crate::traffic::measurement::Measurement;
use comm::Direction;
use memory::message::contents::{Contents, make_small_numbers};
use record::catalog::RmaOperation;
use record::failure::Result;

/// The send slots of an atomic operation.
pub const OPERAND: usize = 0;
pub const COMPARE: usize = 1;
pub const RESULT: usize = 2;
pub const ATOMIC_SLOTS: usize = 3;

/// A sum of unknown length cannot be checked.
pub const ATOMIC_RESULTS: ExpectedData =
    ExpectedData { fill: fill_operands, verify, holds_after_any_count: false };

fn paint_numbers(measurement: &Measurement, contents: Contents, at: usize, bytes: &mut [u8]) {
    contents.paint(at, bytes);
    make_small_numbers(measurement.plan.parameters.element(), bytes);
}

fn fill_operands(data: Data) -> Result<()> {
    let Data { measurement, buffers, .. } = data;
    let own = contents(data, Direction::Send, 0);
    let peers = contents(data, Direction::Receive, 0);
    fill(&buffers.send, |slot, at, bytes| {
        let value = if slot % ATOMIC_SLOTS == COMPARE { own.inverse() } else { own };
        paint_numbers(measurement, value, at, bytes)
    })?;
    fill(&buffers.receive, |_, at, bytes| paint_numbers(measurement, peers.inverse(), at, bytes))
}

fn verify(data: Data, _: u64) -> Result<Option<String>> {
    let Data { measurement, buffers, .. } = data;
    let (operation, _) = measurement.plan.benchmark.rma_kind();
    let Measurement { plan, role, size, .. } = *measurement;
    if size == 0 {
        return Ok(None);
    }
    let own = contents(data, Direction::Send, 0);
    let peers = contents(data, Direction::Receive, 0);
    let target = |_, at, bytes: &mut [u8]| {
        if operation == RmaOperation::CompareAndSwap {
            return paint_numbers(measurement, peers, at, bytes);
        }
        // An operand and its inverse add up to all ones.
        bytes.fill(u8::MAX);
        make_small_numbers(plan.parameters.element(), bytes);
    };
    if role.receives()
        && let Some(wrong) = compare(&buffers.receive, target)?
    {
        return Ok(Some(wrong.describe(measurement, "the target", measurement.role.peer())));
    }
    let arguments = |slot, at, bytes: &mut [u8]| {
        let fetched = slot == RESULT && operation != RmaOperation::Accumulate;
        let value = if slot == COMPARE || fetched { own.inverse() } else { own };
        paint_numbers(measurement, value, at, bytes)
    };
    if role.sends()
        && let Some(wrong) = compare(&buffers.send, arguments)?
    {
        let which = ["the operand", "the compare value", "the fetched value"][wrong.slot];
        return Ok(Some(wrong.describe(measurement, which, measurement.role.peer())));
    }
    Ok(None)
}
