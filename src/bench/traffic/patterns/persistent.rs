//! The core patterns on persistent requests, which are made outside the timing.

use super::ping_pong;
use super::stream::{self, ACK, DATA};
use crate::traffic::buffers::Buffers;
use crate::traffic::measurement::Measurement;
use crate::traffic::pattern::Pattern;
use crate::traffic::timed_loop::{TimedLoop, Traffic};
use comm::{Direction, PersistentRequests, PersistentSetup, Tag};
use record::failure::Result;

pub const LATENCY: Pattern = Pattern::new(latency);
pub const ONE_WAY: Pattern = Pattern { start: one_way, ..stream::ONE_WAY };
pub const BOTH_WAYS: Pattern = Pattern { start: both_ways, ..stream::BOTH_WAYS };

fn requests<'a>(
    measurement: &'a Measurement,
    buffers: &Buffers,
    direction: Direction,
    tag: Tag,
) -> Result<Box<dyn PersistentRequests + 'a>> {
    let messages = buffers.messages(measurement, direction);
    measurement.group.persistent(PersistentSetup { messages, direction, tag, partitions: None })
}

fn latency<'a>(measurement: &'a Measurement, buffers: &mut Buffers) -> Result<Traffic<'a>> {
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

fn one_way<'a>(measurement: &'a Measurement, buffers: &mut Buffers) -> Result<Traffic<'a>> {
    let (sends, peer) = (measurement.role.sends(), measurement.role.peer());
    let direction = if sends { Direction::Send } else { Direction::Receive };
    let mut window = requests(measurement, buffers, direction, DATA)?;
    let mut acks = measurement.group.transport(buffers.transport_setup(measurement))?.boxed();
    TimedLoop::new(measurement, buffers).repeat(move |set| {
        window.start_all(set);
        window.wait_all(set);
        if sends { acks.receive_ack(peer, ACK) } else { acks.send_ack(peer, ACK) }
    })
}

fn both_ways<'a>(measurement: &'a Measurement, buffers: &mut Buffers) -> Result<Traffic<'a>> {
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
