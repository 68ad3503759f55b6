//! What the timed loop yields.

/// Consecutive iterations between two readings of the clock.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Batch {
    pub iterations: u64,
    pub nanoseconds: u64,
    /// A part of the time on this rank, for patterns that measure one apart.
    pub partial_nanoseconds: u64,
}

impl Batch {
    pub fn of(iterations: u64) -> Self {
        Self { iterations, ..Self::default() }
    }

    /// This batch and a later one as one.
    pub fn join(self, later: &Self) -> Self {
        Self {
            iterations: self.iterations + later.iterations,
            nanoseconds: self.nanoseconds + later.nanoseconds,
            partial_nanoseconds: self.partial_nanoseconds + later.partial_nanoseconds,
        }
    }

    /// The nanoseconds of an iteration.
    pub fn each(&self) -> f64 {
        self.nanoseconds.max(1) as f64 / self.iterations as f64
    }
}
