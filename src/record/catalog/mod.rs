//! Every benchmark by name, as plain facts: its titles, counts, parameters and pattern.

mod benchmark;
mod pattern;

pub use benchmark::{Benchmark, Heading, Parameter};
pub use pattern::{PatternKind, RmaOperation, RmaTest};

use crate::{Synchronization, Unit, WindowKind};
use Parameter::*;
use benchmark::Counts;

/// The benchmarks that are also programs of their own.
pub fn core() -> &'static [Benchmark] {
    &ALL[..3]
}

pub fn of_osu() -> impl Iterator<Item = &'static Benchmark> {
    ALL.iter().filter(|benchmark| !benchmark.directory.is_empty())
}

pub fn find(name: &str) -> Option<&'static Benchmark> {
    ALL.iter().find(|benchmark| benchmark.name == name)
}

const FLUSHED: Parameter = RmaWindow(WindowKind::Allocate, Synchronization::Flush);

const LATENCY: Benchmark = Benchmark {
    name: "latency",
    summary: "One-way time of a message between two ranks",
    title: "OSU MPI{} Latency Test",
    label: "Latency (us)",
    osu7_label: "Avg Latency(us)",
    heading: Heading::PointToPoint,
    unit: Unit::Microseconds,
    directions: 1,
    small_counts: Counts { timed: 10_000, warmup: 100 },
    large_counts: Counts { timed: 1000, warmup: 10 },
    parameters: &[BufferCount, ElementType, DerivedType, Staging],
    one_element: false,
    launcher: "mpirun -np 2",
    directory: "pt2pt",
    pattern: PatternKind::PingPong,
};

const BW: Benchmark = Benchmark {
    name: "bw",
    summary: "Bandwidth from one rank to another",
    title: "OSU MPI{} Bandwidth Test",
    label: "Bandwidth (MB/s)",
    osu7_label: "Bandwidth (MB/s)",
    unit: Unit::MegabytesPerSecond,
    small_counts: Counts { timed: 100, warmup: 10 },
    large_counts: Counts { timed: 20, warmup: 2 },
    parameters: &[Window, BufferCount, ElementType, DerivedType, Staging, Reverse],
    pattern: PatternKind::Stream,
    ..LATENCY
};

const FAN_IN: Benchmark = Benchmark {
    name: "bw_fan_in",
    summary: "Bandwidth from all other hosts into one",
    title: "OSU MPI{} Fan-In Bandwidth Test",
    osu7_label: "Avg Latency(us)",
    heading: Heading::Fan,
    launcher: "srun --mpi=pmix -N 4",
    directory: "congestion",
    parameters: &[Window, BufferCount, ElementType, DerivedType, Staging],
    pattern: PatternKind::FanIn,
    ..BW
};

const PUT_LATENCY: Benchmark = Benchmark {
    name: "put_latency",
    summary: "Time of an MPI_Put",
    title: "OSU MPI_Put{} Latency Test",
    osu7_label: "Latency (us)",
    heading: Heading::OneSided,
    directory: "one-sided",
    parameters: &[FLUSHED],
    pattern: PatternKind::OneSided(RmaOperation::Put, RmaTest::Latency),
    ..LATENCY
};

const PUT_BW: Benchmark = Benchmark {
    name: "put_bw",
    summary: "Bandwidth of MPI_Put",
    title: "OSU MPI_Put{} Bandwidth Test",
    heading: Heading::OneSided,
    directory: "one-sided",
    parameters: &[Window, FLUSHED],
    pattern: PatternKind::OneSided(RmaOperation::Put, RmaTest::Bandwidth),
    ..BW
};

/// The measurement behind `linkgauge layouts`, which is no command of its own.
pub static LAYOUT: Benchmark =
    Benchmark { name: "layout", parameters: &[], pattern: PatternKind::PackedPingPong, ..LATENCY };

/// The core benchmarks come first.
pub static ALL: &[Benchmark] = &[
    LATENCY,
    BW,
    Benchmark {
        name: "bibw",
        summary: "Bandwidth between two ranks, both ways at once",
        title: "OSU MPI{} Bi-Directional Bandwidth Test",
        label: "Bi-Bandwidth (MB/s)",
        directions: 2,
        parameters: &[Window, BufferCount, ElementType, DerivedType, Staging, SendsFirst],
        pattern: PatternKind::TwoWayStream,
        ..BW
    },
    Benchmark {
        name: "mbw_mr",
        summary: "Bandwidth and message rate of many pairs together",
        title: "OSU MPI Multiple Bandwidth / Message Rate Test",
        label: "MB/s",
        osu7_label: "MB/s",
        heading: Heading::Pairs,
        launcher: "mpirun -np 8",
        small_counts: Counts { timed: 100, warmup: 10 },
        large_counts: Counts { timed: 100, warmup: 10 },
        parameters: &[Window, BufferCount, ElementType, DerivedType, Staging, Pairs],
        pattern: PatternKind::PairStreams,
        ..BW
    },
    Benchmark {
        name: "multi_lat",
        summary: "Latency of many pairs at once",
        title: "OSU MPI Multi Latency Test",
        launcher: "mpirun -np 8",
        pattern: PatternKind::PairPingPongs,
        ..LATENCY
    },
    Benchmark {
        name: "latency_mt",
        summary: "Latency with several threads in each rank",
        title: "OSU MPI{} Multi-threaded Latency Test",
        parameters: &[ElementType, DerivedType, Threads],
        pattern: PatternKind::ThreadedPingPong,
        ..LATENCY
    },
    Benchmark {
        name: "latency_mp",
        summary: "Latency in ranks that have forked",
        title: "OSU MPI{} Multi-process Latency Test",
        parameters: &[ElementType, DerivedType, Staging, Forks],
        pattern: PatternKind::PingPongAfterFork,
        ..LATENCY
    },
    Benchmark {
        name: "latency_persistent",
        summary: "Latency on persistent requests",
        title: "OSU MPI{} Latency Persistent Test",
        directory: "pt2pt/persistent",
        parameters: &[BufferCount, ElementType, DerivedType],
        pattern: PatternKind::PersistentPingPong,
        ..LATENCY
    },
    Benchmark {
        name: "bw_persistent",
        summary: "Bandwidth on persistent requests",
        title: "OSU MPI{} Bandwidth Persistent Test",
        directory: "pt2pt/persistent",
        parameters: &[Window, BufferCount, ElementType, DerivedType],
        pattern: PatternKind::PersistentStream,
        ..BW
    },
    Benchmark {
        name: "bibw_persistent",
        summary: "Two-way bandwidth on persistent requests",
        title: "OSU MPI{} Bi-Directional Bandwidth Persistent Test",
        directory: "pt2pt/persistent",
        label: "Bi-Bandwidth (MB/s)",
        directions: 2,
        parameters: &[Window, BufferCount, ElementType, DerivedType],
        pattern: PatternKind::PersistentTwoWayStream,
        ..BW
    },
    FAN_IN,
    Benchmark {
        name: "bw_fan_out",
        summary: "Bandwidth from one host to all others",
        title: "OSU MPI{} Fan-Out Bandwidth Test",
        pattern: PatternKind::FanOut,
        ..FAN_IN
    },
    Benchmark {
        name: "partitioned_latency",
        summary: "Latency and overlap of partitioned messages (MPI 4)",
        title: "OSU MPI{} Partitioned Latency Test",
        label: "Pure Comm.(us)",
        osu7_label: "Pure Comm.(us)",
        parameters: &[BufferCount, ElementType, Partitions],
        pattern: PatternKind::PartitionedPingPong,
        ..LATENCY
    },
    PUT_LATENCY,
    Benchmark {
        name: "get_latency",
        summary: "Time of an MPI_Get",
        title: "OSU MPI_Get{} latency Test",
        pattern: PatternKind::OneSided(RmaOperation::Get, RmaTest::Latency),
        ..PUT_LATENCY
    },
    PUT_BW,
    Benchmark {
        name: "get_bw",
        summary: "Bandwidth of MPI_Get",
        title: "OSU MPI_Get{} Bandwidth Test",
        pattern: PatternKind::OneSided(RmaOperation::Get, RmaTest::Bandwidth),
        ..PUT_BW
    },
    Benchmark {
        name: "put_bibw",
        summary: "Bandwidth of MPI_Put, both ways at once",
        title: "OSU MPI_Put{} Bi-directional Bandwidth Test",
        label: "Bi-Bandwidth (MB/s)",
        directions: 2,
        parameters: &[Window, RmaWindow(WindowKind::Allocate, Synchronization::Pscw)],
        pattern: PatternKind::OneSided(RmaOperation::Put, RmaTest::TwoWayBandwidth),
        ..PUT_BW
    },
    Benchmark {
        name: "acc_latency",
        summary: "Time of an MPI_Accumulate",
        title: "OSU MPI_Accumulate{} latency Test",
        parameters: &[ElementType, FLUSHED],
        pattern: PatternKind::OneSided(RmaOperation::Accumulate, RmaTest::Latency),
        ..PUT_LATENCY
    },
    Benchmark {
        name: "get_acc_latency",
        summary: "Time of an MPI_Get_accumulate",
        title: "OSU MPI_Get_accumulate latency Test",
        heading: Heading::OneSidedBrief,
        parameters: &[ElementType, RmaWindow(WindowKind::Create, Synchronization::Lock)],
        pattern: PatternKind::OneSided(RmaOperation::GetAccumulate, RmaTest::Latency),
        ..PUT_LATENCY
    },
    Benchmark {
        name: "fop_latency",
        summary: "Time of an MPI_Fetch_and_op",
        title: "OSU MPI_Fetch_and_op{} latency Test",
        parameters: &[ElementType, FLUSHED],
        one_element: true,
        pattern: PatternKind::OneSided(RmaOperation::FetchAndOp, RmaTest::Latency),
        ..PUT_LATENCY
    },
    Benchmark {
        name: "cas_latency",
        summary: "Time of an MPI_Compare_and_swap",
        title: "OSU MPI_Compare_and_swap{} latency Test",
        parameters: &[ElementType, FLUSHED],
        one_element: true,
        pattern: PatternKind::OneSided(RmaOperation::CompareAndSwap, RmaTest::Latency),
        ..PUT_LATENCY
    },
    Benchmark {
        name: "overlap",
        summary: "Share of a transfer that passes while the ranks compute",
        title: "OSU MPI{} Overlap Test",
        label: "Both(%)",
        osu7_label: "Both(%)",
        unit: Unit::Percent,
        small_counts: Counts { timed: 400, warmup: 20 },
        large_counts: Counts { timed: 40, warmup: 2 },
        parameters: &[ElementType, DerivedType, Staging, Reverse, Tests],
        directory: "",
        pattern: PatternKind::Overlap,
        ..LATENCY
    },
];
