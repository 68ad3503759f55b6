//! The ping-pong of `linkgauge layouts`: each leg gathers, sends, receives and scatters.

use super::ping_pong::TAG;
use super::{Flow, Pattern, Seat, Stage, Traffic, Turn};
use crate::analysis::arrangement::Arrangement;
use crate::comm::Payload;
use crate::comm::abort::OrAbort;
use crate::failure::Result;
use crate::memory::Address;
use crate::results::{DataLayout, Packing, Side};

pub struct PackedPingPong;

impl Pattern for PackedPingPong {
    fn flow(&self, seat: &Seat) -> Result<Flow> {
        let settings = seat.settings;
        let on_gpu = [Side::Source, Side::Destination]
            .iter()
            .any(|&side| settings.memory_of(side).is_on_gpu());
        let in_rows = !matches!(settings.layout, Some(DataLayout::Indexed | DataLayout::Transpose));
        if on_gpu && settings.packing == Some(Packing::Hand) && !in_rows {
            fail!("this layout is no 2-D copy; packing it on a GPU takes a kernel of your own");
        }
        Flow::exchange(seat)
    }

    fn start<'a>(&self, stage: &'a Stage) -> Box<dyn Traffic + 'a> {
        let Arrangement { sent, received, transposes } =
            stage.arrangement.expect("a layout has one");
        let (world, peer, element) = (stage.world, stage.flow.peers[0], stage.settings.element());
        let (outgoing, incoming) = (&stage.payload, Payload::of_pieces(received, element));
        let (scratch, plain) = (
            stage.scratch.expect("a layout has one").part(0, sent.bytes()),
            Payload::bytes(sent.bytes()),
        );
        // A transposed matrix arrives in order, and needs no unpacking.
        let in_order = transposes.is_some();
        let landing = move |into| if in_order { into } else { scratch.start() };
        match stage.settings.packing {
            Some(Packing::MpiPack) => ping_pong(
                stage,
                move |from| {
                    world.send(scratch.start(), &world.pack(from, outgoing, scratch), peer, TAG)
                },
                move |into| {
                    let packed = Payload::packed(scratch.length());
                    world.receive(
                        landing(into),
                        if in_order { &incoming } else { &packed },
                        peer,
                        TAG,
                    );
                    (!in_order).then(|| world.unpack(scratch, into, &incoming));
                },
            ),
            Some(Packing::Hand) => ping_pong(
                stage,
                move |from| {
                    scratch.pack(from, sent, false).or_abort();
                    world.send(scratch.start(), &Payload::bytes(scratch.length()), peer, TAG);
                },
                move |into| {
                    world.receive(landing(into), &plain, peer, TAG);
                    (!in_order).then(|| scratch.pack(into, received, true).or_abort());
                },
            ),
            _ => ping_pong(
                stage,
                move |from| world.send(from, outgoing, peer, TAG),
                move |into| world.receive(into, &incoming, peer, TAG),
            ),
        }
    }
}

fn ping_pong<'a>(
    stage: &'a Stage,
    send: impl Fn(Address) + 'a,
    receive: impl Fn(Address) + 'a,
) -> Box<dyn Traffic + 'a> {
    let leads = stage.flow.leads();
    stage.repeat(move |turn: Turn| {
        for sending in [leads, !leads] {
            if sending { send(turn.send.slot(0)) } else { receive(turn.receive.slot(0)) }
        }
    })
}
