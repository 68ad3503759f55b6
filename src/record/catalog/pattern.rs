//! The name of each traffic pattern. Its code is in `bench`, which only a build with MPI has.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PatternKind {
    PingPong,
    PingPongAfterFork,
    ThreadedPingPong,
    PersistentPingPong,
    PartitionedPingPong,
    PackedPingPong,
    Stream,
    TwoWayStream,
    PersistentStream,
    PersistentTwoWayStream,
    PairStreams,
    PairPingPongs,
    Overlap,
    FanIn,
    FanOut,
    OneSided(RmaOperation, RmaTest),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RmaOperation {
    Put,
    Get,
    Accumulate,
    GetAccumulate,
    FetchAndOp,
    CompareAndSwap,
}

impl RmaOperation {
    /// Whether it combines what it sends with what is there.
    pub fn is_atomic(self) -> bool {
        !matches!(self, Self::Put | Self::Get)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RmaTest {
    Latency,
    Bandwidth,
    TwoWayBandwidth,
}
