//! The plain copy behind a placement, as a reference for what MPI makes of it.

use super::supply::{Needs, Supply};
use crate::analysis::statistics::median;
use crate::bench::Flow;
use crate::comm::{World, activity};
use crate::failure::Result;
use crate::memory::{Span, Store};
use crate::results::{MemoryKind, Settings, Side};
use std::time::{Duration, Instant};

/// Larger messages copy no faster, and the reference should not double a job's memory.
const LARGEST_COPY: u64 = 256 << 20;
const SHORTEST_SAMPLE: Duration = Duration::from_micros(300);

/// The two ends of the copy. A GPU exchanges data with the host through pinned memory at best.
fn ends(settings: &Settings, size: u64, one_host: bool) -> [(Store, usize); 2] {
    let mut on_gpu =
        [Side::Source, Side::Destination].map(|side| settings.memory_of(side).is_on_gpu());
    // Between hosts, data that leaves a GPU crosses its bus.
    on_gpu[1] &= one_host || !on_gpu[0];
    let host = if on_gpu.contains(&true) { MemoryKind::Pinned } else { MemoryKind::Host };
    on_gpu.map(|here| {
        let kind = if here { MemoryKind::Device } else { host };
        (Store::new(kind, settings), size.min(LARGEST_COPY) as usize)
    })
}

/// The ranks that can make the copy: those with the GPU in it, or else the senders.
fn can_copy(flow: &Flow, settings: &Settings) -> bool {
    let on_gpu = |side| settings.memory_of(side).is_on_gpu();
    flow.side
        == if on_gpu(Side::Destination) && !on_gpu(Side::Source) {
            Side::Destination
        } else {
            Side::Source
        }
}

pub fn add_needs(flow: &Flow, settings: &Settings, size: u64, one_host: bool, needs: &mut Needs) {
    if can_copy(flow, settings) {
        needs.at_once(&ends(settings, size, one_host));
    }
}

/// Collective. One rank copies while the others wait; all get its rate in MB/s.
pub fn measure(
    world: World,
    supply: &Supply,
    flow: &Flow,
    settings: &Settings,
    size: u64,
    one_host: bool,
) -> Result<Option<f64>> {
    activity::begin("timing a plain copy");
    let copier =
        world.min(if can_copy(flow, settings) { world.rank } else { world.size } as u64) as usize;
    let mut rate = None;
    if world.rank == copier && size > 0 {
        let ends = ends(settings, size, one_host);
        let blocks = supply.take(&ends)?;
        let [from, into] = [0, 1].map(|end| blocks[end].span().part(0, ends[end].1));
        rate = Some(copy_rate(from, into)?);
    }
    Ok(world.broadcast(copier, &rate))
}

fn copy_rate(from: Span, into: Span) -> Result<f64> {
    let time = |copies: usize| -> Result<Duration> {
        let start = Instant::now();
        into.copy_from(from, copies)?;
        Ok(start.elapsed())
    };
    time(1)?;
    let mut copies = 1;
    while time(copies)? < SHORTEST_SAMPLE {
        copies *= 4;
    }
    let seconds: Vec<_> = (0..5).map(|_| Ok(time(copies)?.as_secs_f64())).collect::<Result<_>>()?;
    Ok((from.length() * copies) as f64 / 1e6 / median(&seconds))
}
