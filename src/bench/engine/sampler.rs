//! How long to run the traffic of one size. Every rank reaches the same decisions, because they
//! rest on times that all ranks share.

use super::cpu_meter::CpuMeter;
use crate::analysis::batch::Batch;
use crate::analysis::samples::{Formula, Samples, SingleTimes};
use crate::plan::Stop;
use crate::traffic::timed_loop::Traffic;
use crate::traffic::{Measurement, Spans};
use comm::Reduction;
use record::Row;
use record::failure::Result;

const USUAL_BATCHES: u64 = 100;
/// Bounds the memory of a round in which every iteration is timed.
const MOST_BATCHES_IN_A_ROUND: usize = 1 << 16;
/// So that a control message fits one packet, and a wrong MTU shows at the size that it stops.
const MOST_TIMES_IN_A_MESSAGE: usize = 128;
/// A round has at most this many times the iterations before it, whose pace may mislead.
const MOST_GROWTH: u64 = 4;

pub struct Sampler<'a> {
    measurement: &'a Measurement<'a>,
    traffic: Traffic<'a>,
    formula: Formula,
    /// Of the mean over the source ranks.
    samples: Samples,
    /// This rank's own, where every iteration is timed.
    own_singles: Option<SingleTimes>,
    source_ranks: u64,
    cpu: CpuMeter<'a>,
}

impl<'a> Sampler<'a> {
    pub fn new(measurement: &'a Measurement, traffic: Traffic<'a>, formula: Formula) -> Self {
        let Measurement { plan, size, .. } = *measurement;
        let mut expected = plan.iterations(size);
        // Anything but the count may end the sampling long before it.
        if !matches!(plan.sampling.stop, Stop::AfterCount) {
            expected = expected.min(plan.benchmark.counts_for(size).timed);
        }
        let width = plan.sampling.batch_iterations.unwrap_or(expected.div_ceil(USUAL_BATCHES));
        let time_each = !plan.sampling.percentiles.is_empty();
        Self {
            measurement,
            traffic,
            formula,
            samples: Samples::new(width, time_each),
            own_singles: time_each.then(SingleTimes::new),
            source_ranks: 1,
            cpu: CpuMeter::start(measurement.clock),
        }
    }

    /// Collective.
    pub fn sample(mut self) -> Result<(Row, Samples)> {
        let Measurement { group, plan, size, .. } = *self.measurement;
        group.barrier();
        let warmup = match plan.sampling.stop {
            Stop::AfterCount => self.for_count()?,
            Stop::AfterTime { seconds, precision, fewest } => {
                self.for_time(seconds * 1e9, precision, fewest)?
            }
        };
        let is_mean_over_ranks = self.source_ranks > 1 && !self.traffic.has_common_times;
        if is_mean_over_ranks && let Some(own) = self.own_singles.take() {
            self.samples.singles = Some(self.pool_singles(&own)?);
        }
        let mut row = self.samples.summarise(self.formula, &plan.sampling.percentiles);
        row.size = size;
        row.warmup = Some(warmup);
        row.batch_means |= is_mean_over_ranks && self.samples.singles.is_none();
        if let Stop::AfterTime { precision: Some(wanted), .. } = plan.sampling.stop {
            row.precision_met = Some(is_precise(&row, wanted));
        }
        self.measurement.tally.usage().cpu_losses.push(self.cpu.finish(size, &self.samples));
        Ok((row, self.samples))
    }

    /// With nothing between the warm-up and the timed iterations. Each way gives its warm-up.
    fn for_count(&mut self) -> Result<u64> {
        let Measurement { plan, size, .. } = *self.measurement;
        let (iterations, warmup) = (plan.iterations(size), plan.warmup(size));
        self.round(warmup, iterations)?;
        while self.done() < iterations {
            self.round(0, iterations - self.done())?;
        }
        Ok(warmup)
    }

    /// Rounds of growing length until the goal is reached or the budget's nanoseconds are spent.
    fn for_time(&mut self, budget: f64, precision: Option<f64>, fewest: u64) -> Result<u64> {
        let Measurement { plan, size, clock, .. } = *self.measurement;
        let started = clock.now();
        let most_warmup = plan.warmup(size);
        let mut warmup = 0;
        let mut warmup_time = 0.0;
        while warmup < most_warmup
            && (plan.sampling.warmup.is_some() || warmup_time < budget / 10.0)
        {
            let more = warmup.clamp(1, most_warmup - warmup);
            self.traffic.run(&mut [Batch::of(more)]);
            warmup += more;
            warmup_time = self.elapsed(started)?;
        }
        let iterations = plan.iterations(size);
        let mut next = fewest;
        while next > 0 {
            self.round(0, next)?;
            let done = self.done();
            let wanted = match precision {
                // An early look would stop on a lucky streak.
                Some(wanted) if done >= iterations => {
                    let so_far = self.samples.summarise(self.formula, &[]);
                    if is_precise(&so_far, wanted) { 0 } else { done }
                }
                _ => iterations.saturating_sub(done),
            };
            let (spent, on_rounds) = if plan.sampling.only_timed_counts {
                let timed = self.samples.total().nanoseconds as f64;
                (timed, timed)
            } else {
                let now = self.elapsed(started)?;
                (now, now - warmup_time)
            };
            let affordable = (budget - spent) / on_rounds * done as f64;
            next = wanted.min(MOST_GROWTH * done).min(affordable.round() as u64);
        }
        Ok(warmup)
    }

    fn done(&self) -> u64 {
        self.samples.total().iterations
    }

    /// On the slowest rank.
    fn elapsed(&self, since: u64) -> Result<f64> {
        let Measurement { group, clock, .. } = self.measurement;
        Ok(group.max(clock.now() - since)? as f64)
    }

    /// Runs `warmup` iterations and then up to `iterations` timed ones.
    fn round(&mut self, warmup: u64, iterations: u64) -> Result<()> {
        let width = self.samples.batch_width();
        let mut batches = vec![Batch::of(warmup)];
        for first in (0..iterations).step_by(width as usize).take(MOST_BATCHES_IN_A_ROUND) {
            batches.push(Batch::of(width.min(iterations - first)));
        }
        let tally = self.measurement.tally;
        // Earlier traffic was not timed.
        *tally.spans() = Spans::default();
        self.traffic.run(&mut batches);
        let own = batches[1..].to_vec();
        self.cpu.add_round(*tally.spans(), batches[0], &own);
        self.source_ranks = mean_over_sources(self.measurement, &mut batches)?;
        for &batch in &batches[1..] {
            self.samples.add(batch);
        }
        if let Some(singles) = &mut self.own_singles
            && self.source_ranks > 1
            && self.measurement.role.is_source()
        {
            own.iter().for_each(|batch| singles.add(batch.nanoseconds, 1));
        }
        Ok(())
    }

    /// The single iterations of all ranks together. Those of their mean would hide a pair's tail.
    fn pool_singles(&self, own: &SingleTimes) -> Result<SingleTimes> {
        let group = self.measurement.group;
        let pooled = |counts: Vec<(u64, u64)>| {
            let mut singles = SingleTimes::new();
            counts.into_iter().for_each(|(nanoseconds, count)| singles.add(nanoseconds, count));
            singles
        };
        let on_root = pooled(group.gather(&own.counts())?.concat());
        Ok(pooled(group.broadcast(0, &on_root.counts())?))
    }
}

/// Collective. Gives each batch its mean time over the source ranks, and says how many those are.
pub fn mean_over_sources(measurement: &Measurement, batches: &mut [Batch]) -> Result<u64> {
    let weight = u64::from(measurement.role.is_source());
    let mut sums: Vec<_> = batches.iter().map(|batch| weight * batch.nanoseconds).collect();
    sums.push(weight);
    for part in sums.chunks_mut(MOST_TIMES_IN_A_MESSAGE) {
        measurement.group.all_reduce(part, Reduction::Sum)?;
    }
    let sources = sums[batches.len()];
    for (batch, sum) in batches.iter_mut().zip(sums) {
        batch.nanoseconds = sum / sources;
    }
    Ok(sources)
}

fn is_precise(row: &Row, wanted: f64) -> bool {
    row.uncertainty().is_some_and(|uncertainty| uncertainty <= wanted)
}
