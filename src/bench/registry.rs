//! Every benchmark, by name.

#[cfg(feature = "mpi")]
use super::{Pattern, ping_pong, stream};
use crate::results::Unit;

pub struct Benchmark {
    /// OSU's program name without `osu_`.
    pub name: &'static str,
    pub summary: &'static str,
    /// OSU's title; `{}` stands for the accelerator suffix.
    pub title: &'static str,
    /// The head of the value column.
    pub label: &'static str,
    pub osu7_label: &'static str,
    pub heading: Heading,
    pub unit: Unit,
    pub counts: Counts,
    /// The letters of the flags that it takes, among those that not every benchmark does.
    /// `<` stands for `--reverse`, and `=` for `--sends-first`.
    pub flags: &'static str,
    #[cfg(feature = "mpi")]
    pub pattern: &'static dyn Pattern,
}

/// Which of OSU 7.4's table headings a benchmark has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Heading {
    PointToPoint,
}

/// Timed and untimed iterations, up to 8 KiB and above.
pub struct Counts {
    small: (u64, u64),
    large: (u64, u64),
}

impl Counts {
    pub fn for_size(&self, size: u64) -> (u64, u64) {
        if size <= 8192 { self.small } else { self.large }
    }
}

impl Benchmark {
    pub fn takes(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }
}

impl serde::Serialize for Benchmark {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

pub fn find(name: &str) -> Option<&'static Benchmark> {
    ALL.iter().find(|benchmark| benchmark.name == name)
}

const LATENCY: Benchmark = Benchmark {
    name: "latency",
    summary: "One-way time of a message between two ranks",
    title: "OSU MPI{} Latency Test",
    label: "Latency (us)",
    osu7_label: "Avg Latency(us)",
    heading: Heading::PointToPoint,
    unit: Unit::Microseconds,
    counts: Counts { small: (10_000, 100), large: (1000, 10) },
    flags: "b",
    #[cfg(feature = "mpi")]
    pattern: &ping_pong::Latency,
};

const BW: Benchmark = Benchmark {
    name: "bw",
    summary: "Bandwidth from one rank to another",
    title: "OSU MPI{} Bandwidth Test",
    label: "Bandwidth (MB/s)",
    osu7_label: "Bandwidth (MB/s)",
    heading: Heading::PointToPoint,
    unit: Unit::MegabytesPerSecond,
    counts: Counts { small: (100, 10), large: (20, 2) },
    flags: "Wb<",
    #[cfg(feature = "mpi")]
    pattern: &stream::OneWay,
};

const BIBW: Benchmark = Benchmark {
    name: "bibw",
    summary: "Bandwidth between two ranks, both ways at once",
    title: "OSU MPI{} Bi-Directional Bandwidth Test",
    label: "Bi-Bandwidth (MB/s)",
    flags: "Wb=",
    #[cfg(feature = "mpi")]
    pattern: &stream::BothWays,
    ..BW
};

pub static ALL: &[Benchmark] = &[LATENCY, BW, BIBW];
