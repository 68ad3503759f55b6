//! The traffic of `linkgauge check`.

use crate::traffic::PairPlans;
use bench::plan::{DataCheck, Plan, Sampling, Stop};
use memory::MemoryPlan;
use record::pass_marks::PassMarks;
use record::units::MIB;
use record::{DEFAULT_WINDOW, catalog};

const FIRST_SIZE: u64 = MIB;
const LATENCY_SECONDS: f64 = 0.2;
const ONE_WAY_SECONDS: f64 = 0.5;
const BOTH_WAYS_SECONDS: f64 = 0.25;
const TRIAL_SECONDS: f64 = 0.04;
const PLATEAU_SECONDS: f64 = 0.15;
/// A window that lasts this long, and this many round trips, hides the round trip that ends it.
const TRIAL_WINDOW_SECONDS: f64 = 0.01;
const ROUND_TRIPS_IN_WINDOW: f64 = 50.0;

#[derive(serde::Serialize)]
pub struct CheckPlan {
    pub memory: MemoryPlan,
    pub marks: PassMarks,
    pub rail: Option<String>,
}

/// Latency, and then the four streams.
pub fn first_plans(memory: MemoryPlan) -> Vec<Plan> {
    let PairPlans { mut latency, stream } =
        PairPlans::new(memory, FIRST_SIZE, LATENCY_SECONDS, stream_time(memory, ONE_WAY_SECONDS));
    latency.sampling = Sampling::of_pings(LATENCY_SECONDS);
    let mut streams = streams(stream);
    for both_ways in &mut streams[2..] {
        both_ways.sampling.stop = Stop::after(stream_time(memory, BOTH_WAYS_SECONDS));
    }
    [latency].into_iter().chain(streams).collect()
}

/// The four streams with a window that is already known.
pub fn plateau_plans(memory: MemoryPlan, size: u64, window: usize) -> [Plan; 4] {
    let mut stream =
        PairPlans::new(memory, size, LATENCY_SECONDS, stream_time(memory, PLATEAU_SECONDS)).stream;
    stream.parameters.window = window;
    stream.sampling.shortest_window = None;
    streams(stream)
}

/// The same with a window that fits the path.
pub fn brief_plans(memory: MemoryPlan, size: u64) -> [Plan; 4] {
    streams(PairPlans::new(memory, size, LATENCY_SECONDS, PLATEAU_SECONDS).stream)
}

/// A first look at one size, from rank 0 or else from rank 1.
pub fn trial_plan(memory: MemoryPlan, size: u64, window: usize, sender: usize) -> Plan {
    let mut plan = plateau_plans(memory, size, window)[sender].clone();
    plan.sampling.stop = Stop::after(TRIAL_SECONDS);
    plan.sampling.only_timed_counts = true;
    // Whatever is reported is measured again, with the check.
    plan.data_check = DataCheck::Skip;
    plan
}

/// For a path that has this rate at least.
pub fn trial_window(memory: MemoryPlan, size: u64, mb_s: f64, latency_us: f64) -> usize {
    let stream = PairPlans::new(memory, size, LATENCY_SECONDS, TRIAL_SECONDS).stream;
    if stream.has_slot_for_each_message() {
        return stream.parameters.window;
    }
    let seconds = TRIAL_WINDOW_SECONDS.max(ROUND_TRIPS_IN_WINDOW * 2.0 * latency_us / 1e6);
    ((seconds * mb_s * 1e6 / size as f64).ceil() as usize).clamp(2, DEFAULT_WINDOW)
}

/// Opening a GPU takes about half of the five seconds that a check may last.
fn stream_time(memory: MemoryPlan, seconds: f64) -> f64 {
    if memory.needs_gpu() { 0.4 * seconds } else { seconds }
}

/// Each way; both ways; and both ways as OSU does it.
fn streams(there: Plan) -> [Plan; 4] {
    let mut back = there.clone();
    back.parameters.reverse = true;
    // The operands name the sender's memory first, and each rank keeps its own.
    back.memory.operands = there.memory.operands.map(|[first, second]| [second, first]);
    let osu = Plan { benchmark: catalog::find("bibw").expect("a core benchmark"), ..there.clone() };
    let mut both = osu.clone();
    both.parameters.sends_first = true;
    [there, back, both, osu]
}
