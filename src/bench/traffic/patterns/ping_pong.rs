//! Latency: a message there, and one back.

use crate::traffic::buffers::Buffers;
use crate::traffic::measurement::{Measurement, Role};
use crate::traffic::pattern::Pattern;
use crate::traffic::timed_loop::{Pacing, TimedLoop, Traffic, TwoSided};
use comm::{Rank, Tag, Transport};
use record::failure::Result;

pub const TAG: Tag = 1;

pub const LATENCY: Pattern = Pattern::new(|own, buffers| start(own, buffers, Pacing::BackToBack));
pub const AFTER_BARRIERS: Pattern =
    Pattern::new(|own, buffers| start(own, buffers, Pacing::Barrier));

fn start<'a>(measurement: &'a Measurement, buffers: &Buffers, pace: Pacing) -> Result<Traffic<'a>> {
    TimedLoop::new(measurement, buffers).paced(pace).two_sided(PingPong::new(measurement.role))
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
    fn run(&mut self, transport: &mut (impl Transport + ?Sized)) {
        if self.starts {
            transport.send(self.peer, self.tag_there);
            transport.receive(self.peer, self.tag_back);
        } else {
            transport.receive(self.peer, self.tag_there);
            transport.send(self.peer, self.tag_back);
        }
    }
}
