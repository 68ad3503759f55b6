//! Puts, gets and atomic operations.

mod atomic_data;
mod epochs;

use crate::analysis::samples::Formula;
use crate::plan::Plan;
use crate::traffic::buffers::{BufferNeeds, Buffers};
use crate::traffic::measurement::{Measurement, RankContext, Role};
use crate::traffic::pattern::Pattern;
use crate::traffic::timed_loop::Traffic;
use atomic_data::{ATOMIC_RESULTS, ATOMIC_SLOTS, COMPARE, OPERAND, RESULT};
use comm::{Exposure, RmaSetup, RmaWindow};
use epochs::Epochs;
use memory::message::Message;
use memory::{MemorySource, SlotLayout, Slots};
use record::catalog::{RmaOperation, RmaTest};
use record::failure::Result;
use record::{Element, WindowKind};

pub const TRANSFERS: Pattern =
    Pattern { role, formula, message, buffer_needs, ..Pattern::new(start) };
pub const ATOMICS: Pattern = Pattern { expected_data: ATOMIC_RESULTS, ..TRANSFERS };

fn operation(plan: &Plan) -> RmaOperation {
    plan.benchmark.rma_kind().0
}

/// Where the target takes part anyway, latency has it answer in kind.
fn both_ranks_operate(plan: &Plan) -> bool {
    plan.benchmark.rma_kind().1 != RmaTest::Bandwidth
        && plan.parameters.synchronization.involves_target()
}

/// A get reads from the peer's send slots, and every other operation writes to its receive slots.
fn exposed<'a, T>(plan: &Plan, send: &'a mut T, receive: &'a mut T) -> &'a mut T {
    if operation(plan) == RmaOperation::Get { send } else { receive }
}

/// As if all slots came from our own pool.
fn slots(measurement: &Measurement) -> BufferNeeds {
    let mut needs = BufferNeeds::for_messages(measurement, true);
    // The operations of a window follow each other without a gap, as in OSU.
    if measurement.window > 1 && !measurement.plan.memory.is_cold() {
        needs.send.stride = needs.send.length;
        needs.receive.stride = needs.receive.length;
    }
    if operation(measurement.plan).is_atomic() {
        needs.send.per_set = ATOMIC_SLOTS;
    }
    needs
}

/// Collective. Where MPI allocates the exposed memory, that takes its place in `buffers`.
fn open_window<'a>(
    measurement: &'a Measurement,
    buffers: &mut Buffers,
) -> Result<Box<dyn RmaWindow + 'a>> {
    let plan = measurement.plan;
    let mut needs = slots(measurement);
    let layout = *exposed(plan, &mut needs.send, &mut needs.receive);
    let local = exposed(plan, &mut buffers.receive, &mut buffers.send).buffer().clone();
    let shown = exposed(plan, &mut buffers.send, &mut buffers.receive);
    let exposure = if mpi_allocates(plan, needs.source) {
        Exposure::Allocated { length: layout.bytes(), offset: needs.offset }
    } else {
        Exposure::Own(shown.buffer().clone(), plan.parameters.rma_creation)
    };
    let window = measurement.group.rma_window(RmaSetup {
        peer: measurement.role.peer(),
        exposed: exposure,
        local,
        datatype: measurement.message.sent.clone(),
    })?;
    *shown = Slots::new(&window.exposed(), layout);
    Ok(window)
}

/// MPI can allocate only plain host memory, so any other kind goes into a created window.
fn mpi_allocates(plan: &Plan, source: MemorySource) -> bool {
    plan.parameters.rma_creation == WindowKind::Allocate
        && !plan.memory.needs_gpu()
        && !source.huge_pages
}

fn role(context: &RankContext) -> Result<Role> {
    let role = Role::exchange(context)?;
    if both_ranks_operate(context.plan) {
        return Ok(role);
    }
    let mut role = role.one_way();
    if operation(context.plan) == RmaOperation::Get {
        std::mem::swap(&mut role.sends_to, &mut role.receives_from);
    }
    Ok(role)
}

fn formula(measurement: &Measurement) -> Formula {
    let origins = if both_ranks_operate(measurement.plan) { 2 } else { 1 };
    match measurement.plan.benchmark.rma_kind().1 {
        RmaTest::Latency => measurement.latency(origins),
        _ => measurement.bandwidth(origins),
    }
}

fn message(plan: &Plan, size: u64) -> Message {
    let mut element = plan.parameters.element();
    // MPI compares only integers. These have the same bits.
    if element == Element::Float && operation(plan) == RmaOperation::CompareAndSwap {
        element = Element::Int;
    }
    Message::contiguous(element, (size - size % plan.parameters.granule()) as usize)
}

fn buffer_needs(measurement: &Measurement) -> BufferNeeds {
    let mut needs = slots(measurement);
    if mpi_allocates(measurement.plan, needs.source) {
        let exposed = exposed(measurement.plan, &mut needs.send, &mut needs.receive);
        needs.held_by_mpi = std::mem::replace(exposed, SlotLayout::single(1)).bytes();
    }
    needs
}

fn start<'a>(measurement: &'a Measurement, buffers: &mut Buffers) -> Result<Traffic<'a>> {
    let window = open_window(measurement, buffers)?.into();
    let operation = operation(measurement.plan);
    let epochs = Epochs { measurement, buffers, window };
    let local = if operation == RmaOperation::Get { &buffers.receive } else { &buffers.send };
    let own = local.layout();
    let theirs = SlotLayout { per_set: measurement.window, ..own };
    match operation {
        RmaOperation::Put => epochs.around(move |window, set| {
            for slot in 0..theirs.per_set {
                window.put(own.offset(set, slot), theirs.offset(set, slot));
            }
        }),
        RmaOperation::Get => epochs.around(move |window, set| {
            for slot in 0..theirs.per_set {
                window.get(own.offset(set, slot), theirs.offset(set, slot));
            }
        }),
        RmaOperation::Accumulate => epochs.around(move |window, set| {
            window.accumulate(own.offset(set, OPERAND), theirs.offset(set, 0));
        }),
        RmaOperation::GetAccumulate => epochs.around(move |window, set| {
            let at = |slot| own.offset(set, slot);
            window.get_accumulate(at(OPERAND), at(RESULT), theirs.offset(set, 0));
        }),
        RmaOperation::FetchAndOp => epochs.around(move |window, set| {
            let at = |slot| own.offset(set, slot);
            window.fetch_and_add(at(OPERAND), at(RESULT), theirs.offset(set, 0));
        }),
        RmaOperation::CompareAndSwap => epochs.around(move |window, set| {
            let at = |slot| own.offset(set, slot);
            window.compare_and_swap(at(OPERAND), at(COMPARE), at(RESULT), theirs.offset(set, 0));
        }),
    }
}
