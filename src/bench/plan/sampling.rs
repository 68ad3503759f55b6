//! How long each size is measured.

#[derive(Clone, Default)]
pub struct Sampling {
    /// Timed iterations for every size, in place of the benchmark's own counts.
    pub iterations: Option<u64>,
    /// Untimed iterations before them, likewise.
    pub warmup: Option<u64>,
    /// Rising sizes, each with the count that takes the place of those up to and including it.
    pub iterations_up_to: Vec<(u64, u64)>,
    pub warmup_up_to: Vec<(u64, u64)>,
    /// A warm-up or a control message that stalls does not use up the time of the timed iterations.
    pub only_timed_counts: bool,
    pub stop: Stop,
    /// With any, every iteration is timed alone.
    pub percentiles: Vec<f64>,
    /// The window of large messages may shrink to this, where that does not change the figure.
    pub shortest_window: Option<usize>,
    /// So may that of small messages, as a slow link would miss a deadline with the whole.
    pub under_deadline: bool,
    /// The iterations of a batch to begin with, in place of a hundredth of those expected.
    pub batch_iterations: Option<u64>,
    /// A first look, which is expected to fall short of its precision.
    pub quick: bool,
}

#[derive(Clone, Default)]
pub enum Stop {
    #[default]
    AfterCount,
    /// Or earlier: at the precision if there is one, and else at the count.
    AfterTime {
        seconds: f64,
        precision: Option<f64>,
        /// Timed iterations that run however long they take.
        fewest: u64,
    },
}

impl Stop {
    pub fn after(seconds: f64) -> Self {
        Self::AfterTime { seconds, precision: None, fewest: 1 }
    }
}

impl Sampling {
    /// Each is timed by itself, so that a lost one counts in full.
    pub fn of_pings(seconds: f64) -> Self {
        /// Enough for a median beside a stall, and few enough for a link that loses many of them.
        const FEWEST_PINGS: u64 = 20;
        Self {
            stop: Stop::AfterTime { seconds, precision: None, fewest: FEWEST_PINGS },
            batch_iterations: Some(1),
            only_timed_counts: true,
            ..Self::for_seconds(seconds)
        }
    }

    /// Only the time ends it.
    pub fn for_seconds(seconds: f64) -> Self {
        Self { iterations: Some(1_000_000), stop: Stop::after(seconds), ..Self::default() }
    }
}
