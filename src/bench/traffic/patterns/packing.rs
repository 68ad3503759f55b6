//! The ping-pong of `linkgauge layouts`: each leg gathers, sends, receives and scatters.

use super::ping_pong::{PingPong, TAG};
use crate::plan::Plan;
use crate::traffic::buffers::{BufferNeeds, Buffers};
use crate::traffic::measurement::{Measurement, RankContext, Role};
use crate::traffic::pattern::Pattern;
use crate::traffic::timed_loop::{TimedLoop, Traffic};
use comm::abort::OrAbort;
use comm::{Direction, Messages, Packer, TransportSetup};
use memory::message::{Datatype, Message, layouts};
use memory::{Allocation, Buffer, HandPacker, SlotLayout, Slots};
use record::failure::Result;
use record::{DataLayout, Packing};

pub const LATENCY: Pattern = Pattern { role, message, buffer_needs, ..Pattern::new(start) };

fn choice(plan: &Plan) -> (DataLayout, Packing) {
    plan.parameters.layout.zip(plan.parameters.packing).expect("a plan of `layouts` has both")
}

fn role(context: &RankContext) -> Result<Role> {
    let (layout, packing) = choice(context.plan);
    let in_rows = !matches!(layout, DataLayout::Indexed | DataLayout::Transpose);
    if context.plan.memory.has_buffer_on_gpu() && packing == Packing::Hand && !in_rows {
        fail!("this layout is no 2-D copy; packing it on a GPU takes a kernel of your own");
    }
    Role::exchange(context)
}

fn message(plan: &Plan, size: u64) -> Message {
    let (layout, packing) = choice(plan);
    layouts::message(layout, packing, size as usize)
}

fn buffer_needs(measurement: &Measurement) -> BufferNeeds {
    let needs = BufferNeeds::for_messages(measurement, false);
    let packed = Allocation { source: needs.source, bytes: measurement.message.sent.bytes() };
    BufferNeeds { scratch: Some(packed), ..needs }
}

fn start<'a>(measurement: &'a Measurement, buffers: &mut Buffers) -> Result<Traffic<'a>> {
    let Measurement { group, role, message, .. } = *measurement;
    let timed_loop = TimedLoop::new(measurement, buffers);
    let bytes = message.sent.bytes();
    let packing = choice(measurement.plan).1;
    let on_the_wire = match packing {
        Packing::MpiPack => Datatype::Packed { bytes },
        Packing::Hand => Datatype::chars(bytes),
        _ => return timed_loop.two_sided(PingPong::new(role)),
    };
    let packed = buffers.scratch.as_ref().expect("the needs include it");
    let packer = |scattered: Buffer, datatype: &Datatype| -> Result<Packer<'a>> {
        match datatype.pieces() {
            Some(pieces) if packing == Packing::Hand => {
                let hand = HandPacker::new(scattered, pieces.clone(), packed.clone());
                Ok(Box::new(move |leg| hand.copy(leg == Direction::Receive).or_abort()))
            }
            _ => group.packer(scattered, datatype, packed.clone()),
        }
    };
    let gather = packer(buffers.send.slot(0, 0), &message.sent)?;
    let packed_slot = Slots::new(packed, SlotLayout::single(bytes));
    let sends = Messages::new(packed_slot, on_the_wire.clone(), role.peers(), 1);
    // A transposed matrix arrives in order, and needs no unpacking.
    let (receives, scatter) = if message.transposes.is_none() {
        (sends.clone(), Some(packer(buffers.receive.slot(0, 0), &message.received)?))
    } else if packing == Packing::Hand {
        (Messages::new(buffers.receive.clone(), on_the_wire, role.peers(), 1), None)
    } else {
        (buffers.messages(measurement, Direction::Receive), None)
    };
    let setup = TransportSetup { sends, receives, staging: None, nccl: None };
    let mut transport = group.transport(setup)?.boxed();
    let (legs, peer) = (Direction::round_trip(role.is_source()), measurement.role.peer());
    timed_loop.repeat(move |_| {
        for leg in legs {
            if leg == Direction::Send {
                gather(leg);
                transport.send(peer, TAG);
            } else {
                transport.receive(peer, TAG);
                scatter.iter().for_each(|scatter| scatter(leg));
            }
        }
    })
}
