//! The traffic that a pass mark is held against, in `check` and in `scan` alike.

use bench::plan::{Plan, Sampling, Stop};
use memory::MemoryPlan;
use record::units::MIB;
use record::{DEFAULT_WINDOW, catalog};

const PING_BYTES: u64 = 8;
const SHORTEST_WINDOW: usize = 2;
/// Larger messages fill a link with a shorter window, and each may need a buffer of its own.
const MOST_BYTES_IN_WINDOW: u64 = 64 * MIB;

/// From rank 0 to rank 1.
pub struct PairPlans {
    pub latency: Plan,
    pub stream: Plan,
}

impl PairPlans {
    pub fn new(memory: MemoryPlan, size: u64, latency_seconds: f64, stream_seconds: f64) -> Self {
        let plan = |name, size| {
            let mut plan = Plan::new(catalog::find(name).expect("a core benchmark"), vec![size]);
            plan.memory = memory;
            plan.parameters.buffers = None;
            plan
        };
        let mut latency = plan("latency", PING_BYTES);
        latency.sampling.stop = Stop::after(latency_seconds);
        let mut stream = plan("bw", size);
        let mut window_bytes = MOST_BYTES_IN_WINDOW;
        if let Some(limit) = memory.limit
            && stream.has_slot_for_each_message()
        {
            // Half for each direction.
            window_bytes = window_bytes.min(limit / 2);
        }
        let fitting = (window_bytes / size) as usize;
        stream.parameters.window = fitting.clamp(SHORTEST_WINDOW, DEFAULT_WINDOW);
        stream.sampling = Sampling {
            // In the other states of the cache, the window decides what fits there.
            shortest_window: memory.is_hot().then_some(SHORTEST_WINDOW),
            quick: true,
            ..Sampling::for_seconds(stream_seconds)
        };
        Self { latency, stream }
    }
}
