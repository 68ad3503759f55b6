//! The core patterns between many ranks at once.

use super::ping_pong;
use super::stream::Acknowledged;
use crate::analysis::batch::Batch;
use crate::analysis::samples::Formula;
use crate::plan::Plan;
use crate::traffic::buffers::Buffers;
use crate::traffic::measurement::{Measurement, Member, RankContext, Role};
use crate::traffic::pattern::Pattern;
use crate::traffic::timed_loop::{Pacing, TimedLoop, Traffic};
use comm::Rank;
use itertools::Itertools;
use record::failure::Result;
use record::{Row, Side};
use std::collections::BTreeMap;

pub const PAIR_LATENCY: Pattern = Pattern { role: paired, ..ping_pong::AFTER_BARRIERS };
pub const PAIR_STREAMS: Pattern = Pattern {
    role: |context| Ok(paired(context)?.one_way()),
    formula: of_all_pairs,
    add_figures: message_rate,
    ..Pattern::new(streams)
};
pub const FAN_IN: Pattern = Pattern {
    role: |context| fan(context, false),
    formula: of_all_spokes,
    ..Pattern::new(streams)
};
pub const FAN_OUT: Pattern = Pattern { role: |context| fan(context, true), ..FAN_IN };

fn pair_count(plan: &Plan, members: &[Member]) -> usize {
    plan.parameters.pairs.unwrap_or(members.len() / 2)
}

/// Each rank of the first half talks to its counterpart in the second.
fn paired(context: &RankContext) -> Result<Role> {
    let RankContext { rank, members, plan, .. } = *context;
    let ranks = members.len();
    if ranks < 2 {
        fail!("This test requires at least two processes; launch it with `mpirun -np 2` or more");
    }
    if ranks % 2 == 1 {
        fail!("this test pairs its ranks, and {ranks} is odd; launch it with an even number");
    }
    let (half, pairs) = (ranks / 2, pair_count(plan, members));
    if pairs > half {
        fail!("-p asks for {pairs} pairs, and {ranks} ranks make {half}; lower -p or add ranks");
    }
    if rank % half >= pairs {
        return Ok(Role::between(Side::Destination, Vec::new()));
    }
    let side = if rank < half { Side::Source } else { Side::Destination };
    Ok(Role::between(side, vec![(rank + half) % ranks]))
}

/// From a common start.
fn streams<'a>(measurement: &'a Measurement, buffers: &mut Buffers) -> Result<Traffic<'a>> {
    let timed_loop = TimedLoop::new(measurement, buffers).paced(Pacing::CommonStart);
    if measurement.role.peers().is_empty() {
        return timed_loop.repeat(|_| ());
    }
    timed_loop.two_sided(Acknowledged::new(measurement))
}

fn of_all_pairs(measurement: &Measurement) -> Formula {
    measurement.bandwidth(pair_count(measurement.plan, measurement.members))
}

fn message_rate(measurement: &Measurement, _: &Buffers, timed: Batch, row: &mut Row) -> Result<()> {
    row.message_rate = Some(of_all_pairs(measurement).messages as f64 * 1e9 / timed.each());
    Ok(())
}

/// The ranks of each host, the hub's first.
fn ranks_by_host(members: &[Member]) -> Vec<Vec<Rank>> {
    let mut hosts: BTreeMap<&str, Vec<Rank>> = BTreeMap::new();
    for (rank, member) in members.iter().enumerate() {
        hosts.entry(&member.host).or_default().push(rank);
    }
    hosts.into_values().collect()
}

/// Between the hub, the host whose name sorts first, and all the others, rank by local rank.
fn fan(context: &RankContext, outward: bool) -> Result<Role> {
    let hosts = ranks_by_host(context.members);
    if hosts.len() < 2 {
        fail!(
            "this test needs more than 1 node, and all ranks are on {}; place them on two or more",
            context.members[0].host
        );
    }
    if !hosts.iter().map(Vec::len).all_equal() {
        fail!(
            "the nodes have different numbers of ranks; use the same on each (`--map-by ppr:N:node`, `-ppn N`)"
        );
    }
    let local_rank = hosts.iter().find_map(|ranks| ranks.binary_search(&context.rank).ok());
    let local_rank = local_rank.expect("every rank is on a host");
    let on_hub = hosts[0].contains(&context.rank);
    let others = if on_hub { &hosts[1..] } else { &hosts[..1] };
    let peers = others.iter().map(|ranks| ranks[local_rank]).collect();
    let side = if on_hub == outward { Side::Source } else { Side::Destination };
    Ok(Role::between(side, peers).one_way())
}

fn of_all_spokes(measurement: &Measurement) -> Formula {
    let on_hub = ranks_by_host(measurement.members)[0].len();
    measurement.bandwidth(measurement.members.len() - on_hub)
}
