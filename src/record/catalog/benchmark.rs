//! What the catalog knows of a benchmark.

use super::{PatternKind, RmaOperation, RmaTest};
use crate::{Synchronization, Unit, WindowKind};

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
    /// How many directions of a link the figure adds up.
    pub directions: u8,
    /// Up to 8 KiB, and above.
    pub(super) small_counts: Counts,
    pub(super) large_counts: Counts,
    pub parameters: &'static [Parameter],
    /// It has one row, for a single element.
    pub one_element: bool,
    /// A launcher and a rank count that suit it, for examples.
    pub launcher: &'static str,
    /// Its place in OSU's installed tree, or empty if OSU has no such program.
    pub directory: &'static str,
    pub pattern: PatternKind,
}

/// A setting that only some benchmarks have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parameter {
    Window,
    BufferCount,
    ElementType,
    DerivedType,
    Staging,
    Reverse,
    SendsFirst,
    Pairs,
    Threads,
    Forks,
    Partitions,
    Tests,
    /// How a one-sided window is made and how its operations complete, with the defaults.
    RmaWindow(WindowKind, Synchronization),
}

/// Which of OSU 7.4's table headings a benchmark has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Heading {
    PointToPoint,
    Pairs,
    Fan,
    OneSided,
    /// The same without the lines for the datatype and the memory.
    OneSidedBrief,
}

/// OSU's iterations for one size.
#[derive(Clone, Copy)]
pub struct Counts {
    pub timed: u64,
    pub warmup: u64,
}

impl Benchmark {
    pub fn has(&self, parameter: Parameter) -> bool {
        self.parameters.contains(&parameter)
    }

    pub fn rma_defaults(&self) -> Option<(WindowKind, Synchronization)> {
        self.parameters.iter().find_map(|parameter| match *parameter {
            Parameter::RmaWindow(kind, how) => Some((kind, how)),
            _ => None,
        })
    }

    pub fn is_one_sided(&self) -> bool {
        self.rma_defaults().is_some()
    }

    /// Of one that is one-sided.
    pub fn rma_kind(&self) -> (RmaOperation, RmaTest) {
        let PatternKind::OneSided(operation, test) = self.pattern else {
            unreachable!("{} is two-sided", self.name)
        };
        (operation, test)
    }

    /// Its ranks have one peer each, and need nothing but plain sends and receives.
    pub fn runs_over_nccl(&self) -> bool {
        use PatternKind::*;
        matches!(self.pattern, PingPong | Stream | TwoWayStream | PairStreams | PairPingPongs)
    }

    pub fn is_atomic(&self) -> bool {
        matches!(self.pattern, PatternKind::OneSided(operation, _) if operation.is_atomic())
    }

    /// OSU 7.4 gives its fan tests the title of `bw`.
    pub fn osu7_title(&self) -> &'static str {
        if self.heading == Heading::Fan { "OSU MPI{} Bandwidth Test" } else { self.title }
    }

    pub fn counts_for(&self, size: u64) -> Counts {
        if size <= 8192 { self.small_counts } else { self.large_counts }
    }
}
