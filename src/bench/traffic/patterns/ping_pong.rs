//! Latency: a message there, and one back.

use crate::plan::Plan;
use crate::traffic::{
    Buffers, Formula, Measurement, Pacing, Pattern, RankContext, Role, TimedLoop, Traffic, TwoSided,
};
use comm::{Children, Rank, Tag, Transport};
use record::failure::Result;

pub const TAG: Tag = 1;

pub struct Latency;

impl Pattern for Latency {
    fn role(&self, context: &RankContext) -> Result<Role> {
        Role::exchange(context)
    }

    fn formula(&self, measurement: &Measurement) -> Formula {
        measurement.latency(2)
    }

    fn start<'a>(
        &self,
        measurement: &'a Measurement,
        buffers: &mut Buffers,
    ) -> Result<Box<dyn Traffic + 'a>> {
        TimedLoop::new(measurement, buffers).two_sided(PingPong::new(measurement.role))
    }
}

/// The same in ranks that have forked.
pub struct AfterFork;

impl Pattern for AfterFork {
    fn role(&self, context: &RankContext) -> Result<Role> {
        Role::exchange(context)
    }

    fn formula(&self, measurement: &Measurement) -> Formula {
        measurement.latency(2)
    }

    fn fork(&self, plan: &Plan, role: &Role) -> Result<Children> {
        Children::fork(plan.parameters.forks[role.side as usize])
    }

    fn start<'a>(
        &self,
        measurement: &'a Measurement,
        buffers: &mut Buffers,
    ) -> Result<Box<dyn Traffic + 'a>> {
        let ping_pong = PingPong::new(measurement.role);
        TimedLoop::new(measurement, buffers).paced(Pacing::Barrier).two_sided(ping_pong)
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
