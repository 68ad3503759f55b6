//! A watch over MPI. Every rank follows the cycle by rank 0's clock and waits for no other, so the
//! rounds go on whichever link is cut.

mod first_look;
mod lost_time;
mod nccl;
mod ports;
mod reporting;
mod rounds;
mod timeline;
mod turn;

use crate::streaming;
use crate::watch::plan::WatchPlan;
use bench::counters::Baseline;
use bench::events::Sink;
use bench::job::{Job, admission};
use comm::{activity, interrupt};
use diagnosis::watch::Cycle;
use itertools::Itertools;
use record::failure::Result;
use record::statistics::median;
use record::units::{KIB, MIB};
use reporting::{Collector, Reporter, Reporting};
use rounds::Rounds;
use std::sync::mpsc::SyncSender;
use std::time::{Duration, Instant};

const SMALLEST_SIZE: u64 = 4 * KIB;
const FIRST_SIZE: u64 = 64 * KIB;
const LARGEST_SIZE: u64 = 16 * MIB;
/// So many messages or up to twice that fill a stream's time.
const MESSAGES_IN_A_STREAM: f64 = 16.0;
const MOST_TRIALS: usize = 4;
/// For the last messages. A link that is still cut then keeps MPI from shutting down.
pub const GRACE: Duration = Duration::from_secs(5);

pub use reporting::Feed;

/// Collective. Rank 0 has the `feed`. Says whether every message has arrived, so that MPI can shut down.
pub fn run(
    job: &Job,
    plan: &WatchPlan,
    cycle: &Cycle,
    feed: Option<SyncSender<Feed>>,
    sink: &mut dyn Sink,
) -> Result<bool> {
    let room = plan.size.unwrap_or(LARGEST_SIZE);
    let needs = streaming::needs(&plan.memory, room);
    admission::check(job, &needs)?;
    let pool = admission::allocate(job, &needs, sink)?;
    let mut streams = job.group.agree(streaming::open(job, &pool, &plan.memory, room))?;
    if plan.memory.uses_nccl() {
        streams.nccl = nccl::connect(job, cycle)?;
    }
    let baseline = Baseline::read(job.clock, false);
    let mut rounds = Rounds::new(job, plan, cycle, streams);
    activity::begin("trying the links");
    rounds.size = plan.size.map_or_else(|| fitting_size(job, plan, &mut rounds), Ok)?;
    // A first message has to make its connection.
    rounds.start();
    (0..cycle.length()).for_each(|round| _ = rounds.run(round, &mut |_| false));
    sink.findings(first_look::findings(job, plan.memory.via, cycle, baseline, &rounds.streams)?)?;

    activity::begin("watching");
    interrupt::deferred(|| {
        rounds.start();
        let mut reporting: Box<dyn Reporting> = match feed {
            Some(feed) => Box::new(Collector::new(job, feed, rounds.size)),
            None => Box::new(Reporter::new(job)),
        };
        let mut ended = 0;
        while plan.rounds().is_none_or(|all| ended < all) {
            let Some(report) = rounds.run(ended, &mut |time| reporting.exchange(time)) else {
                break;
            };
            reporting.add(report);
            ended += 1;
        }
        Ok(drain(rounds, &mut *reporting, ended))
    })
}

/// Collective.
fn fitting_size(job: &Job, plan: &WatchPlan, rounds: &mut Rounds) -> Result<u64> {
    let (mut size, mut mb_s) = (FIRST_SIZE, 0.0);
    for trial in 0..MOST_TRIALS {
        rounds.size = size;
        rounds.start();
        let own = rounds.run(0, &mut |_| false).and_then(|report| report.reading);
        let all =
            job.group.gather(&own)?.into_iter().flatten().map(|own| own.mb_s.into()).collect_vec();
        mb_s = job.group.broadcast(0, &if all.is_empty() { 0.0 } else { median(&all) })?;
        let bytes = (1e6 * mb_s * plan.stream_s() / MESSAGES_IN_A_STREAM) as u64;
        let fitting = 1 << bytes.clamp(SMALLEST_SIZE, LARGEST_SIZE).ilog2();
        if std::mem::replace(&mut size, fitting) == fitting && trial > 0 && mb_s > 0.0 {
            break;
        }
    }
    job.group.agree(match mb_s > 0.0 {
        true => Ok(size),
        false => Err(failure!("most pairs got no message across within a round; raise --round, or run `linkgauge scan`")),
    })
}

/// Goes on answering until no rank awaits anything.
fn drain(mut rounds: Rounds, reporting: &mut dyn Reporting, ended: u64) -> bool {
    reporting.stop(ended);
    let start = Instant::now();
    while !reporting.may_leave(!rounds.streams.awaits_any()) {
        if start.elapsed() > GRACE {
            reporting.end(ended);
            return false;
        }
        rounds.streams.progress(|_, _| {});
        reporting.exchange(&rounds.timeline);
        activity::beat();
        std::thread::sleep(streaming::SHORT_SLEEP);
    }
    reporting.end(ended);
    reporting.flush();
    rounds.streams.finish();
    true
}
