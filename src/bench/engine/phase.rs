//! Starting one phase of a size: sizing its window, timing it, or checking it.

use crate::traffic::timed_loop::Traffic;
use crate::traffic::{Buffers, Measurement, Pattern};
use comm::abort::OrAbort;
use comm::activity::{self, Patience};
use host::diagnosis::Transfer;
use memory::BufferPool;
use record::failure::Result;

/// Collective. Tells the watchdog what to expect, takes the memory, and sets up the traffic.
pub fn begin<'a>(
    phase: &str,
    pattern: &Pattern,
    measurement: &'a Measurement,
    pool: &BufferPool,
) -> Result<(Buffers, Traffic<'a>)> {
    let Measurement { members, plan, role, size, window, .. } = *measurement;
    let peers = match role.peers()[..] {
        [peer] => format!("rank {} on {}", members[peer].job_rank, members[peer].host),
        ref peers => format!("{} peers", peers.len()),
    };
    let (name, memory) = (plan.benchmark.name, plan.memory.kind(role.side).noun());
    let via = if measurement.nccl.is_some() { " via NCCL" } else { "" };
    let doing = format!("{phase} {name}{via} at size {size} in {memory} memory, with {peers}");
    let messages = (pattern.formula)(measurement).messages as u64;
    let needs = (pattern.buffer_needs)(measurement);
    let transfer = Transfer {
        size,
        in_flight: window * role.most_peers(),
        is_local: measurement.is_local(),
        is_one_sided: plan.benchmark.is_one_sided(),
        mpi_allocates: needs.held_by_mpi > 0,
    };
    activity::begin_transfer(doing, Patience::Bytes(size.saturating_mul(messages)), transfer);
    let mut buffers = needs.take_from(pool).or_abort();
    let traffic = (pattern.start)(measurement, &mut buffers)?;
    Ok((buffers, traffic))
}
