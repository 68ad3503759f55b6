//! Latency: a message there, and one back.

use crate::traffic::buffers::Buffers;
use crate::traffic::measurement::{Measurement, Role};
use crate::traffic::pattern::Pattern;
use crate::traffic::timed_loop::{Pacing, TimedLoop, Traffic, TwoSided};
use comm::{Rank, Tag, Transport};
use record::failure::Result;

pub const TAG: Tag = 1;

pub struct Latency(pub Pacing);

impl Pattern for Latency {
    fn start<'a>(
        &self,
        measurement: &'a Measurement,
        buffers: &mut Buffers,
    ) -> Result<Traffic<'a>> {
        let ping_pong = PingPong::new(measurement.role);
        TimedLoop::new(measurement, buffers).paced(self.0).two_sided(ping_pong)
    }
}

pub struct PingPong {
    peer: Rank,
    starts: bool,
    pub tag_there: Tag,
    pub tag_back: Tag,
}

impl PingPong {
    pub fn new(role: &Role) -> Self {
        Self { peer: role.peer(), starts: role.is_source(), tag_there: TAG, tag_back: TAG }
    }
}

impl TwoSided for PingPong {
    #[inline]
    fn run(&mut self, transport: &mut impl Transport) {
        if self.starts {
            transport.send(self.peer, self.tag_there);
            transport.receive(self.peer, self.tag_back);
        } else {
            transport.receive(self.peer, self.tag_there);
            transport.send(self.peer, self.tag_back);
        }
    }
}
