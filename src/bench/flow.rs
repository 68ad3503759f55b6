//! What a pattern tells the driver, and what it gets back.

use super::Traffic;
use crate::comm::{Payload, Rank, World};
use crate::failure::Result;
use crate::memory::Slots;
use crate::results::{Settings, Side};

/// A benchmark's traffic. Memory, timing, checking and output are the driver's.
pub trait Pattern: Sync {
    /// This rank's part, or why the job cannot run the benchmark.
    fn flow(&self, seat: &Seat) -> Result<Flow>;

    /// Sets up the traffic of one size. Every rank calls it, outside the timing.
    fn start<'a>(&self, stage: &'a Stage) -> Box<dyn Traffic + 'a>;
}

/// A rank's place in the job.
#[derive(Clone, Copy)]
pub struct Seat<'a> {
    pub rank: Rank,
    /// The host of each rank.
    pub hosts: &'a [String],
    pub settings: &'a Settings,
}

impl Seat<'_> {
    /// The other rank of a two-rank job.
    pub fn only_peer(&self) -> Result<Rank> {
        match self.hosts.len() {
            2 => Ok(1 - self.rank),
            ranks => fail!(
                "This test requires exactly two processes, and was started with {ranks}; launch \
                 it with `mpirun -np 2` or `srun -n 2`"
            ),
        }
    }
}

/// What one rank moves in one iteration. A window is one message where there is no `-W`.
#[derive(Clone)]
pub struct Flow {
    /// Which operand places this rank's buffers. The source side holds the clock.
    pub side: Side,
    pub peers: Vec<Rank>,
    /// This rank sends a window to each peer.
    pub sends: bool,
    /// This rank receives a window from each peer.
    pub receives: bool,
    /// The windows, over all ranks, that the result counts for each iteration: for bandwidth those
    /// that travel, and for latency those that travel one after the other.
    pub counted: usize,
    /// The longest list of peers on any rank. The driver fills it in.
    pub most_peers: usize,
}

impl Flow {
    /// Two ranks that both send and receive.
    pub fn exchange(seat: &Seat) -> Result<Self> {
        let side = if seat.rank == usize::from(seat.settings.reverse) {
            Side::Source
        } else {
            Side::Destination
        };
        Ok(Self {
            side,
            peers: vec![seat.only_peer()?],
            sends: true,
            receives: true,
            counted: 2,
            most_peers: 1,
        })
    }

    /// The same ranks, with data going from the source side only.
    pub fn one_way(self) -> Self {
        Self { sends: self.leads(), receives: !self.leads(), counted: self.counted / 2, ..self }
    }

    pub fn leads(&self) -> bool {
        self.side == Side::Source
    }
}

/// Everything that the traffic of one size needs.
pub struct Stage<'a> {
    pub world: World,
    pub flow: &'a Flow,
    pub settings: &'a Settings,
    pub window: usize,
    pub payload: Payload,
    pub send: Slots,
    pub receive: Slots,
}
