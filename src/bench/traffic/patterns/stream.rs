//! Bandwidth: windows of non-blocking messages.

use crate::analysis::batch::Batch;
use crate::traffic::buffers::Buffers;
use crate::traffic::measurement::{Measurement, Role};
use crate::traffic::pattern::Pattern;
use crate::traffic::timed_loop::{PartialTime, TimedLoop, Traffic, TwoSided};
use comm::{Rank, Reduction, Tag, Transport};
use record::Row;
use record::failure::Result;

pub const DATA: Tag = 100;
pub const ACK: Tag = 101;
const DATA_BACK: Tag = 10;

pub const ONE_WAY: Pattern = Pattern {
    role: |context| Ok(Role::exchange(context)?.one_way()),
    formula: |measurement| measurement.bandwidth(1),
    ..Pattern::new(one_way)
};

fn one_way<'a>(measurement: &'a Measurement, buffers: &mut Buffers) -> Result<Traffic<'a>> {
    TimedLoop::new(measurement, buffers).two_sided(Acknowledged::new(measurement))
}

/// A window to or from each peer, and one byte back when it has arrived.
pub struct Acknowledged<'a> {
    peers: &'a [Rank],
    window: usize,
    sends: bool,
}

impl<'a> Acknowledged<'a> {
    pub fn new(measurement: &'a Measurement) -> Self {
        let Measurement { role, window, .. } = *measurement;
        let peers = if role.sends() { &role.sends_to } else { &role.receives_from };
        Self { peers, window, sends: role.sends() }
    }
}

impl TwoSided for Acknowledged<'_> {
    #[inline]
    fn run(&mut self, transport: &mut (impl Transport + ?Sized)) {
        let Self { peers, window, sends } = *self;
        if sends {
            peers.iter().for_each(|&peer| transport.post_sends(window, peer, DATA));
            transport.wait_sends();
            peers.iter().for_each(|&peer| transport.receive_ack(peer, ACK));
        } else {
            peers.iter().for_each(|&peer| transport.post_receives(window, peer, DATA));
            transport.wait_receives();
            peers.iter().for_each(|&peer| transport.send_ack(peer, ACK));
        }
    }
}

pub const BOTH_WAYS: Pattern = Pattern {
    formula: |measurement| measurement.bandwidth(2),
    add_figures: each_way,
    ..Pattern::new(both_ways)
};

fn both_ways<'a>(measurement: &'a Measurement, buffers: &mut Buffers) -> Result<Traffic<'a>> {
    let timed_loop = TimedLoop::new(measurement, buffers);
    if measurement.plan.parameters.sends_first {
        let receiving = timed_loop.partial_time.clone();
        return timed_loop.two_sided(SendsFirst { measurement, receiving });
    }
    timed_loop.two_sided(ReceivesFirst {
        peer: measurement.role.peer(),
        window: measurement.window,
        is_source: measurement.role.is_source(),
    })
}

/// Each direction's bytes over the time until they had all arrived.
fn each_way(measurement: &Measurement, _: &Buffers, timed: Batch, row: &mut Row) -> Result<()> {
    // NCCL tells only when both directions have ended.
    if !measurement.plan.parameters.sends_first || measurement.nccl.is_some() {
        return Ok(());
    }
    let mut by_sender = [0; 2];
    by_sender[measurement.role.peer()] = timed.partial_nanoseconds;
    measurement.group.all_reduce(&mut by_sender, Reduction::Sum)?;
    let one_way = measurement.bandwidth(1);
    let rate = |nanoseconds| one_way.figure(Batch { nanoseconds, ..timed }.each());
    row.each_way = Some(by_sender.map(rate));
    Ok(())
}

/// A large message is announced, and its data follows the receiver's reply. A rank that receives
/// first can reply before it has announced its own messages, and the replies to those then queue
/// behind the peer's data: the directions take turns. Announcing first avoids that.
struct SendsFirst<'a> {
    measurement: &'a Measurement<'a>,
    /// Until the receives had ended.
    receiving: PartialTime,
}

impl TwoSided for SendsFirst<'_> {
    #[inline]
    fn run(&mut self, transport: &mut (impl Transport + ?Sized)) {
        let Measurement { group, clock, window, .. } = *self.measurement;
        let peer = self.measurement.role.peer();
        let start = clock.now();
        transport.post_sends(window, peer, DATA);
        transport.post_receives(window, peer, DATA);
        transport.wait_receives();
        self.receiving.set(self.receiving.get() + (clock.now() - start));
        transport.wait_sends();
        // The next announcements must not queue behind this window's data either.
        group.barrier();
    }
}

/// OSU's order, with no closing handshake.
struct ReceivesFirst {
    peer: Rank,
    window: usize,
    is_source: bool,
}

impl TwoSided for ReceivesFirst {
    #[inline]
    fn run(&mut self, transport: &mut (impl Transport + ?Sized)) {
        let Self { peer, window, is_source } = *self;
        if is_source {
            transport.post_receives(window, peer, DATA_BACK);
            transport.post_sends(window, peer, DATA);
            transport.wait_sends();
            transport.wait_receives();
        } else {
            transport.post_receives(window, peer, DATA);
            transport.post_sends(window, peer, DATA_BACK);
            transport.wait_receives();
            transport.wait_sends();
        }
    }
}
