//! The plain copy behind a placement, as a reference for what MPI makes of it.
//!
//! Only some formats show it, and the format must not change a figure. So the copies are timed
//! before the job's buffers exist, in memory of their own, and the control traffic is the same
//! with or without them.

use crate::engine::Engine;
use crate::job::Job;
use crate::job::admission::{self, Needs};
use comm::activity;
use host::clock::Clock;
use itertools::Itertools;
use memory::{Allocation, Buffer, BufferPool, MemoryPlan, MemorySource};
use record::failure::Result;
use record::statistics::median;
use record::{MemoryKind, Side};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Larger messages copy no faster.
const LARGEST_COPY: u64 = 256 << 20;
/// A size closer than this factor to the last one timed gets its rate from its neighbours.
const CLOSEST_SIZES: f64 = 1.125;
const SHORTEST_HOST_SAMPLE_NS: u64 = 100_000;
/// Waiting for a GPU has a fixed cost, which must vanish.
const SHORTEST_GPU_SAMPLE_NS: u64 = 300_000;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct CopyRate {
    size: u64,
    mb_s: f64,
}

/// By rising size.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CopyRates(Vec<CopyRate>);

impl CopyRates {
    pub fn at(&self, size: u64) -> Option<f64> {
        let size = size.min(LARGEST_COPY);
        let index = self.0.partition_point(|rate| rate.size < size);
        let above = self.0.get(index)?;
        if above.size == size {
            return Some(above.mb_s);
        }
        let below = self.0[..index].last()?;
        let share = (size - below.size) as f64 / (above.size - below.size) as f64;
        Some(below.mb_s + share * (above.mb_s - below.mb_s))
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Copies {
    from: MemorySource,
    into: MemorySource,
    sizes: Vec<u64>,
}

/// Collective. For each engine, one rank copies while the others wait.
pub fn measure(job: &Job, engines: &[Engine]) -> Result<Vec<CopyRates>> {
    let group = job.group;
    activity::begin("timing a plain copy");
    let wanted = group.broadcast(0, &job.options.time_copies)?;
    let one_host = job.members()?.iter().map(|member| &member.host).all_equal();
    let mut known = BTreeMap::new();
    let mut all = Vec::new();
    for Engine { plan, role, .. } in engines {
        let copier = group.first_where(role.side == copying_side(&plan.memory))?.unwrap_or(0);
        let mut rates = CopyRates::default();
        // Between hosts, a copy is a leg of the way only where a GPU is at one end.
        if group.rank() == copier && wanted && (one_host || plan.memory.needs_gpu()) {
            let copies = Copies::new(&plan.memory, &plan.sizes, one_host);
            if !known.contains_key(&copies) {
                known.insert(copies.clone(), copies.time(job, plan.memory.limit)?);
            }
            rates = known[&copies].clone();
        }
        let share = || group.broadcast(copier, &rates);
        all.push(if group.rank() == copier { share() } else { activity::wait_for_others(share) }?);
    }
    Ok(all)
}

/// The side with the GPU, or else the senders.
fn copying_side(memory: &MemoryPlan) -> Side {
    let on_gpu = |side| memory.kind(side).is_on_gpu();
    if on_gpu(Side::Destination) && !on_gpu(Side::Source) {
        Side::Destination
    } else {
        Side::Source
    }
}

impl Copies {
    fn new(memory: &MemoryPlan, sizes: &[u64], one_host: bool) -> Self {
        let from_gpu = memory.kind(Side::Source).is_on_gpu();
        // Between hosts, data that leaves a GPU crosses its bus.
        let into_gpu = memory.kind(Side::Destination).is_on_gpu() && (one_host || !from_gpu);
        // A GPU exchanges data with the host through pinned memory at best.
        let host = if from_gpu || into_gpu { MemoryKind::Pinned } else { MemoryKind::Host };
        let end =
            |on_gpu| MemorySource::new(if on_gpu { MemoryKind::Device } else { host }, memory);
        Self { from: end(from_gpu), into: end(into_gpu), sizes: spaced(sizes) }
    }

    /// Sizes for which there is no room get no rate.
    fn time(&self, job: &Job, limit: Option<u64>) -> Result<CopyRates> {
        let ends = |size: u64| {
            [self.from, self.into].map(|source| Allocation { source, bytes: size as usize })
        };
        let needs_of = |size| Needs::own_use(&ends(size), limit);
        let fitting =
            self.sizes.iter().rposition(|&size| admission::fits_here(job, &needs_of(size)));
        let Some(largest) = fitting else { return Ok(CopyRates::default()) };
        let Ok(pool) = BufferPool::new(&needs_of(self.sizes[largest]).pool) else {
            return Ok(CopyRates::default());
        };
        let on_gpu = self.from.kind.is_on_gpu() || self.into.kind.is_on_gpu();
        let shortest = if on_gpu { SHORTEST_GPU_SAMPLE_NS } else { SHORTEST_HOST_SAMPLE_NS };
        let mut rates = Vec::new();
        for &size in &self.sizes[..=largest] {
            let [from, into] = ends(size);
            let mb_s = copy_rate(job.clock, &pool.take(from)?, &pool.take(into)?, shortest)?;
            rates.push(CopyRate { size, mb_s });
        }
        Ok(CopyRates(rates))
    }
}

/// The sizes to time. The first and the last are among them.
fn spaced(sizes: &[u64]) -> Vec<u64> {
    let mut sizes = sizes.iter().filter(|&&size| size > 0).map(|&size| size.min(LARGEST_COPY));
    let mut spaced: Vec<u64> = Vec::new();
    for size in sizes.clone() {
        if spaced.last().is_none_or(|&last| size as f64 >= CLOSEST_SIZES * last as f64) {
            spaced.push(size);
        }
    }
    spaced.extend(sizes.next_back());
    spaced.dedup();
    spaced
}

fn copy_rate(clock: &dyn Clock, from: &Buffer, into: &Buffer, shortest: u64) -> Result<f64> {
    let time = |copies: usize| -> Result<u64> {
        activity::beat();
        let start = clock.now();
        into.copy_from(from, copies)?;
        Ok(clock.now() - start)
    };
    time(1)?;
    let mut copies = 1;
    while time(copies)? < shortest {
        copies *= 4;
    }
    let mut nanoseconds = Vec::new();
    for _ in 0..5 {
        nanoseconds.push(time(copies)? as f64);
    }
    Ok((from.length() * copies) as f64 * 1e3 / median(&nanoseconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_sizes_that_lie_close_together_are_left_to_their_neighbours() {
        assert_eq!(spaced(&[0, 1, 2, 4, 1 << 30, 1 << 31]), [1, 2, 4, LARGEST_COPY]);
        assert_eq!(spaced(&[1023, 1024, 1025, 2047, 2048, 2049]), [1023, 2047, 2049]);
        assert!(spaced(&Vec::from_iter(1..=10_000)).len() < 80);
        let rate = |size, mb_s| CopyRate { size, mb_s };
        let rates = CopyRates(vec![rate(100, 10.0), rate(110, 20.0)]);
        assert_eq!(
            [0, 100, 104, 111].map(|size| rates.at(size)),
            [None, Some(10.0), Some(14.0), None]
        );
    }
}
