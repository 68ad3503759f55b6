//! The traffic patterns, a file for each family.

mod many_ranks;
mod one_sided;
mod overlap;
mod packing;
mod partitioned;
mod persistent;
mod ping_pong;
mod stream;
mod threads;

use super::pattern::Pattern;
use super::timed_loop::Pacing;
use record::catalog::PatternKind;

pub fn pattern(kind: PatternKind) -> Box<dyn Pattern> {
    match kind {
        PatternKind::PingPong => Box::new(ping_pong::Latency(Pacing::BackToBack)),
        PatternKind::PingPongAfterFork => Box::new(ping_pong::Latency(Pacing::Barrier)),
        PatternKind::ThreadedPingPong => Box::new(threads::ThreadedLatency),
        PatternKind::PersistentPingPong => Box::new(persistent::Latency),
        PatternKind::PartitionedPingPong => Box::new(partitioned::PartitionedLatency),
        PatternKind::PackedPingPong => Box::new(packing::PackedPingPong),
        PatternKind::Stream => Box::new(stream::OneWay),
        PatternKind::TwoWayStream => Box::new(stream::BothWays),
        PatternKind::PersistentStream => Box::new(persistent::OneWay),
        PatternKind::PersistentTwoWayStream => Box::new(persistent::BothWays),
        PatternKind::PairStreams => Box::new(many_ranks::PairStreams),
        PatternKind::PairPingPongs => Box::new(many_ranks::PairLatency),
        PatternKind::Overlap => Box::new(overlap::Overlap::default()),
        PatternKind::FanIn => Box::new(many_ranks::Fan { outward: false }),
        PatternKind::FanOut => Box::new(many_ranks::Fan { outward: true }),
        PatternKind::OneSided(operation, test) => Box::new(one_sided::OneSided { operation, test }),
    }
}
