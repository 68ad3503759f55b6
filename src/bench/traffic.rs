//! The timed loop.

use super::Stage;
use crate::analysis::samples::Batch;
use crate::comm::{Direct, Wire, activity};
use crate::memory::{Lane, Slots};
use std::time::Instant;

/// The traffic of one size, ready to run.
pub trait Traffic {
    /// Runs the batches back to back and notes the time that each took on this rank.
    fn run(&mut self, batches: &mut [Batch]);
}

/// The slots of one iteration.
#[derive(Clone, Copy)]
pub struct Turn {
    pub send: Lane,
    pub receive: Lane,
}

pub trait Iteration {
    fn once(&mut self, turn: Turn);

    /// The nanoseconds spent until this rank's receives were done, since the last call, if the
    /// pattern tells the directions apart.
    fn take_receiving_time(&mut self) -> u64 {
        0
    }
}

/// An iteration of two-sided messages, whatever carries them.
pub trait Exchange {
    fn once(&mut self, wire: &mut impl Wire, turn: Turn);

    /// As in `Iteration`.
    fn take_receiving_time(&mut self) -> u64 {
        0
    }
}

struct Wired<E, W>(E, W);

impl<E: Exchange, W: Wire> Iteration for Wired<E, W> {
    #[inline]
    fn once(&mut self, turn: Turn) {
        self.0.once(&mut self.1, turn);
    }

    fn take_receiving_time(&mut self) -> u64 {
        self.0.take_receiving_time()
    }
}

impl<'a> Stage<'a> {
    pub fn exchange(&'a self, exchange: impl Exchange + 'a) -> Box<dyn Traffic + 'a> {
        let in_flight = self.window * self.flow.peers.len();
        self.repeat(Wired(exchange, Direct::new(self.world, &self.payload, in_flight)))
    }

    pub fn repeat(&'a self, iteration: impl Iteration + 'a) -> Box<dyn Traffic + 'a> {
        Box::new(Repeat { iteration, send: self.send, receive: self.receive, turn: 0 })
    }
}

/// Generic, so that each pattern's calls are compiled into the loop.
struct Repeat<I> {
    iteration: I,
    send: Slots,
    receive: Slots,
    turn: usize,
}

impl<I: Iteration> Repeat<I> {
    #[inline]
    fn step(&mut self) {
        let turn = Turn { send: self.send.lane(self.turn), receive: self.receive.lane(self.turn) };
        self.iteration.once(turn);
        activity::beat();
        self.turn = if self.turn + 1 < self.send.layout.turns { self.turn + 1 } else { 0 };
    }
}

impl<I: Iteration> Traffic for Repeat<I> {
    fn run(&mut self, batches: &mut [Batch]) {
        let mut start = Instant::now();
        for batch in batches {
            for _ in 0..batch.iterations {
                self.step();
            }
            let end = Instant::now();
            batch.nanoseconds = (end - start).as_nanos() as u64;
            batch.receiving = self.iteration.take_receiving_time();
            start = end;
        }
    }
}
