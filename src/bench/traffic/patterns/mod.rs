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
use record::catalog::PatternKind;

pub fn pattern(kind: PatternKind) -> Pattern {
    match kind {
        PatternKind::PingPong => ping_pong::LATENCY,
        PatternKind::PingPongAfterFork => ping_pong::AFTER_BARRIERS,
        PatternKind::ThreadedPingPong => threads::LATENCY,
        PatternKind::PersistentPingPong => persistent::LATENCY,
        PatternKind::PartitionedPingPong => partitioned::LATENCY,
        PatternKind::PackedPingPong => packing::LATENCY,
        PatternKind::Stream => stream::ONE_WAY,
        PatternKind::TwoWayStream => stream::BOTH_WAYS,
        PatternKind::PersistentStream => persistent::ONE_WAY,
        PatternKind::PersistentTwoWayStream => persistent::BOTH_WAYS,
        PatternKind::PairStreams => many_ranks::PAIR_STREAMS,
        PatternKind::PairPingPongs => many_ranks::PAIR_LATENCY,
        PatternKind::Overlap => overlap::OVERLAP,
        PatternKind::FanIn => many_ranks::FAN_IN,
        PatternKind::FanOut => many_ranks::FAN_OUT,
        PatternKind::OneSided(operation, _) if operation.is_atomic() => one_sided::ATOMICS,
        PatternKind::OneSided(..) => one_sided::TRANSFERS,
    }
}
