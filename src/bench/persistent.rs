//! The core patterns on persistent requests, which are made outside the timing.

use super::stream::{ACK, DATA};
use super::{Flow, Pattern, Seat, Stage, Traffic, Turn, ping_pong};
use crate::comm::{Persistent, Route, Tag, Wire};
use crate::failure::Result;
use crate::memory::Lane;

/// Requests for one direction, for each turn.
pub fn for_each_turn(
    stage: &Stage,
    outgoing: bool,
    tag: Tag,
    make: impl Fn(Route, Lane) -> Persistent,
) -> Vec<Persistent> {
    let route = Route {
        world: stage.world,
        payload: &stage.payload,
        peer: stage.flow.peers[0],
        tag,
        outgoing,
    };
    let slots = if outgoing { &stage.send } else { &stage.receive };
    (0..stage.turns()).map(|turn| make(route, slots.lane(turn))).collect()
}

fn windows(stage: &Stage, outgoing: bool, tag: Tag) -> Vec<Persistent> {
    for_each_turn(stage, outgoing, tag, |route, lane| Persistent::new(route, lane, stage.window))
}

pub struct Latency;

impl Pattern for Latency {
    fn flow(&self, seat: &Seat) -> Result<Flow> {
        Flow::exchange(seat)
    }

    fn start<'a>(&self, stage: &'a Stage) -> Box<dyn Traffic + 'a> {
        let leads = stage.flow.leads();
        let mut legs = [leads, !leads].map(|outgoing| windows(stage, outgoing, ping_pong::TAG));
        stage.repeat(move |turn: Turn| {
            for leg in &mut legs {
                leg[turn.index].start_first();
                leg[turn.index].wait_first();
            }
        })
    }
}

pub struct OneWay;

impl Pattern for OneWay {
    fn flow(&self, seat: &Seat) -> Result<Flow> {
        Flow::exchange(seat).map(Flow::one_way)
    }

    fn start<'a>(&self, stage: &'a Stage) -> Box<dyn Traffic + 'a> {
        let (sends, peer) = (stage.flow.sends, stage.flow.peers[0]);
        let (mut requests, mut wire) = (windows(stage, sends, DATA), stage.wire());
        stage.repeat(move |turn: Turn| {
            requests[turn.index].start_all();
            requests[turn.index].wait_all();
            if sends {
                wire.receive_ack(turn.receive.slot(0), peer, ACK);
            } else {
                wire.send_ack(turn.send.slot(0), peer, ACK);
            }
        })
    }
}

pub struct BothWays;

impl Pattern for BothWays {
    fn flow(&self, seat: &Seat) -> Result<Flow> {
        Flow::exchange(seat)
    }

    fn start<'a>(&self, stage: &'a Stage) -> Box<dyn Traffic + 'a> {
        let (outgoing, incoming) =
            if stage.flow.leads() { (DATA, DATA + 1) } else { (DATA + 1, DATA) };
        let (mut sends, mut receives) =
            (windows(stage, true, outgoing), windows(stage, false, incoming));
        stage.repeat(move |turn: Turn| {
            receives[turn.index].start_all();
            sends[turn.index].start_all();
            sends[turn.index].wait_all();
            receives[turn.index].wait_all();
        })
    }
}
