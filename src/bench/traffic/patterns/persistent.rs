//! The core patterns on persistent requests, which are made outside the timing.

use super::ping_pong;
use super::stream::{ACK, DATA};
use crate::traffic::{
    Buffers, Formula, Measurement, Pattern, RankContext, Role, TimedLoop, Traffic,
};
use comm::{Direction, PersistentRequests, PersistentSetup, Tag};
use record::failure::Result;

pub fn setup(
    measurement: &Measurement,
    buffers: &Buffers,
    direction: Direction,
    tag: Tag,
) -> PersistentSetup {
    let messages = match direction {
        Direction::Send => buffers.sends(measurement),
        Direction::Receive => buffers.receives(measurement),
    };
    PersistentSetup { messages, direction, tag, partitions: None }
}

fn requests<'a>(
    measurement: &'a Measurement,
    buffers: &Buffers,
    direction: Direction,
    tag: Tag,
) -> Result<Box<dyn PersistentRequests + 'a>> {
    measurement.group.persistent(setup(measurement, buffers, direction, tag))
}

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
        let mut legs = Vec::new();
        for direction in Direction::round_trip(measurement.role.is_source()) {
            legs.push(requests(measurement, buffers, direction, ping_pong::TAG)?);
        }
        TimedLoop::new(measurement, buffers).repeat(move |set| {
            for leg in &mut legs {
                leg.start(set);
                leg.wait(set);
            }
        })
    }
}

pub struct OneWay;

impl Pattern for OneWay {
    fn role(&self, context: &RankContext) -> Result<Role> {
        Ok(Role::exchange(context)?.one_way())
    }

    fn formula(&self, measurement: &Measurement) -> Formula {
        measurement.bandwidth(1)
    }

    fn start<'a>(
        &self,
        measurement: &'a Measurement,
        buffers: &mut Buffers,
    ) -> Result<Box<dyn Traffic + 'a>> {
        let (sends, peer) = (measurement.role.sends(), measurement.peer());
        let direction = if sends { Direction::Send } else { Direction::Receive };
        let mut window = requests(measurement, buffers, direction, DATA)?;
        let mut acks = measurement.group.transport(buffers.transport_setup(measurement))?.boxed();
        TimedLoop::new(measurement, buffers).repeat(move |set| {
            window.start_all(set);
            window.wait_all(set);
            if sends { acks.receive_ack(peer, ACK) } else { acks.send_ack(peer, ACK) }
        })
    }
}

pub struct BothWays;

impl Pattern for BothWays {
    fn role(&self, context: &RankContext) -> Result<Role> {
        Role::exchange(context)
    }

    fn formula(&self, measurement: &Measurement) -> Formula {
        measurement.bandwidth(2)
    }

    fn start<'a>(
        &self,
        measurement: &'a Measurement,
        buffers: &mut Buffers,
    ) -> Result<Box<dyn Traffic + 'a>> {
        let (outgoing, incoming) =
            if measurement.role.is_source() { (DATA, DATA + 1) } else { (DATA + 1, DATA) };
        let mut sends = requests(measurement, buffers, Direction::Send, outgoing)?;
        let mut receives = requests(measurement, buffers, Direction::Receive, incoming)?;
        TimedLoop::new(measurement, buffers).repeat(move |set| {
            receives.start_all(set);
            sends.start_all(set);
            sends.wait_all(set);
            receives.wait_all(set);
        })
    }
}
