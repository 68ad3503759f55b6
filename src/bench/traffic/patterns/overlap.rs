//! How much of a transfer passes while its ranks compute.
//!
//! An iteration is a round of five transfers, one under each condition, so that all see the same machine.

use super::stream::{self, DATA};
use crate::analysis::batch::Batch;
use crate::analysis::overlap::{self, CONDITIONS, Condition, Round};
use crate::traffic::buffers::Buffers;
use crate::traffic::measurement::Measurement;
use crate::traffic::pattern::Pattern;
use crate::traffic::timed_loop::{TimedLoop, Traffic, TwoSided};
use comm::abort::OrAbort;
use comm::{Reduction, Transport};
use host::clock::Clock;
use itertools::Itertools;
use memory::Touch;
use record::Row;
use record::failure::Result;
use record::statistics::median;
use std::collections::VecDeque;

const CALIBRATION_ROUNDS: usize = 7;
const CALIBRATION_STEPS: u64 = 100_000;
/// Only so many of the latest are kept.
const MOST_ROUNDS: usize = 20_000;
/// So that a control message fits one packet.
const ROUNDS_IN_A_MESSAGE: usize = 8;

pub const OVERLAP: Pattern = Pattern {
    // It only paces the sampling. The figures come from the rounds' own times.
    formula: |measurement| measurement.latency(2 * CONDITIONS.len()),
    start,
    add_figures,
    ..stream::ONE_WAY
};

fn traffic<'a>(
    measurement: &'a Measurement,
    buffers: &Buffers,
    conditions: &'static [Condition],
    steps: u64,
) -> Result<Traffic<'a>> {
    *measurement.tally.rounds() = VecDeque::with_capacity(MOST_ROUNDS);
    let transfers = Transfers {
        measurement,
        buffers: buffers.clone(),
        conditions,
        first: 0,
        steps,
        fitting_steps: [steps; CALIBRATION_ROUNDS],
    };
    TimedLoop::new(measurement, buffers).in_rounds_of(conditions.len()).two_sided(transfers)
}

/// Collective. The steps of work that take this rank as long as a transfer takes.
fn calibrate(measurement: &Measurement, buffers: &Buffers) -> Result<u64> {
    let mut traffic = traffic(measurement, buffers, &[Condition::Alone], 0)?;
    traffic.run(&mut [Batch::of(CALIBRATION_ROUNDS as u64)]);
    let mut times = measurement.tally.rounds().iter().map(|own| own.total[0]).collect_vec();
    measurement.group.all_reduce(&mut times, Reduction::Max)?;
    let transfer = median(&times.iter().map(|&time| time as f64).collect_vec());
    let works = (0..CALIBRATION_ROUNDS).map(|_| timed_work(measurement.clock, CALIBRATION_STEPS));
    let work = median(&works.map(|time| time as f64).collect_vec());
    Ok((transfer / work * CALIBRATION_STEPS as f64).ceil() as u64)
}

fn timed_work(clock: &dyn Clock, steps: u64) -> u64 {
    let start = clock.now();
    clock.work(steps);
    clock.now() - start
}

fn start<'a>(measurement: &'a Measurement, buffers: &mut Buffers) -> Result<Traffic<'a>> {
    let steps = calibrate(measurement, buffers)?;
    traffic(measurement, buffers, &CONDITIONS, steps)
}

fn add_figures(measurement: &Measurement, _: &Buffers, _: Batch, row: &mut Row) -> Result<()> {
    let own = Vec::from(std::mem::take(&mut *measurement.tally.rounds()));
    let warmup = own.len().saturating_sub(row.iterations.unwrap_or(u64::MAX) as usize);
    let mut both = Vec::new();
    for part in own[warmup..].chunks(ROUNDS_IN_A_MESSAGE) {
        let by_rank = measurement.group.all_gather(&part.to_vec())?;
        let sender = usize::from(measurement.plan.parameters.reverse);
        both.extend(by_rank[sender].iter().zip(&by_rank[1 - sender]).map(|(a, b)| [*a, *b]));
    }
    *row = Row {
        size: row.size,
        iterations: row.iterations,
        warmup: row.warmup,
        seconds: row.seconds,
        ..overlap::row(&both)
    };
    Ok(())
}

struct Transfers<'a> {
    measurement: &'a Measurement<'a>,
    buffers: Buffers,
    conditions: &'static [Condition],
    first: usize,
    steps: u64,
    /// For each of the latest rounds, the steps that would have taken as long as its transfer.
    fitting_steps: [u64; CALIBRATION_ROUNDS],
}

impl Transfers<'_> {
    /// The nanoseconds from the post to the end of the wait, and those of them inside the two calls.
    fn transfer(
        &self,
        condition: Condition,
        transport: &mut (impl Transport + ?Sized),
    ) -> (u64, u64) {
        let Measurement { group, clock, role, plan, .. } = *self.measurement;
        let (peer, sends) = (role.peer(), role.sends());
        let pieces = 1 + if condition == Condition::BothWithTests {
            plan.parameters.tests as u64
        } else {
            0
        };
        // Managed memory moves when it is used, and each condition must find it in the same place.
        let touches = plan.memory.touches(role.side);
        if touches && sends {
            self.buffers.send.touch(0, Touch::Write).or_abort();
        }
        group.barrier();
        let start = clock.now();
        if sends {
            transport.post_sends(1, peer, DATA)
        } else {
            transport.post_receives(1, peer, DATA)
        }
        let posted = clock.now();
        for piece in (0..pieces).filter(|_| condition.computes(role.side)) {
            if piece > 0 {
                transport.test();
            }
            clock.work((self.steps + piece) / pieces);
        }
        let computed = clock.now();
        if sends {
            transport.wait_sends()
        } else {
            transport.wait_receives()
        }
        let end = clock.now();
        if touches && !sends {
            self.buffers.receive.touch(0, Touch::Read).or_abort();
        }
        (end - start, (posted - start) + (end - computed))
    }

    /// A link's pace changes, and work that is shorter than the transfer is hidden too easily.
    fn recalibrate(&mut self, transfer: u64, work: u64) {
        self.fitting_steps.rotate_left(1);
        self.fitting_steps[0] =
            (self.steps as f64 * transfer as f64 / work.max(1) as f64).ceil() as u64;
        let mut sorted = self.fitting_steps;
        sorted.sort_unstable();
        self.steps = sorted[CALIBRATION_ROUNDS / 2].max(1);
    }
}

impl TwoSided for Transfers<'_> {
    fn run(&mut self, transport: &mut (impl Transport + ?Sized)) {
        let mut round = Round::default();
        // The first transfer follows a pause, so the conditions take turns at that.
        self.first = (self.first + 1) % self.conditions.len();
        let (earlier, later) = self.conditions.split_at(self.first);
        for &condition in later.iter().chain(earlier) {
            let (total, in_calls) = self.transfer(condition, transport);
            round.total[condition as usize] = total;
            if condition == Condition::Both {
                round.in_calls = in_calls;
            }
        }
        // Both work at once here too, as cores that share a cache or a power budget slow each other.
        let transfer =
            self.measurement.group.max(round.total[Condition::Alone as usize]).or_abort();
        round.work = timed_work(self.measurement.clock, self.steps);
        self.recalibrate(transfer, round.work);
        let mut rounds = self.measurement.tally.rounds();
        if rounds.len() == MOST_ROUNDS {
            rounds.pop_front();
        }
        rounds.push_back(round);
    }
}
