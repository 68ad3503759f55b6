//! Latency: a message there, and one back.

use super::{Exchange, Flow, Pattern, Seat, Stage, Traffic, Turn};
use crate::comm::{Rank, Tag, Wire};
use crate::failure::Result;

const TAG: Tag = 1;

pub struct Latency;

impl Pattern for Latency {
    fn flow(&self, seat: &Seat) -> Result<Flow> {
        Flow::exchange(seat)
    }

    fn start<'a>(&self, stage: &'a Stage) -> Box<dyn Traffic + 'a> {
        stage.exchange(PingPong { peer: stage.flow.peers[0], leads: stage.flow.leads() })
    }
}

struct PingPong {
    peer: Rank,
    leads: bool,
}

impl Exchange for PingPong {
    #[inline]
    fn once(&mut self, wire: &mut impl Wire, turn: Turn) {
        if self.leads {
            wire.send(turn.send.slot(0), self.peer, TAG);
            wire.receive(turn.receive.slot(0), self.peer, TAG);
        } else {
            wire.receive(turn.receive.slot(0), self.peer, TAG);
            wire.send(turn.send.slot(0), self.peer, TAG);
        }
    }
}
