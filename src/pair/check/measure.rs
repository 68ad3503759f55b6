//! The measurements of `linkgauge check`: five short runs, and the streams again at the plateau.

use super::layers;
use super::plan as plans;
use super::trials::Trials;
use crate::break_search;
use crate::plateau::{self, Search};
use bench::analysis::ceiling;
use bench::events::Sink;
use bench::findings::stalls;
use bench::job::Job;
use bench::plan::Stop;
use bench::runner::Runner;
use memory::MemoryPlan;
use record::failure::Result;
use record::pass_marks::PassMarks;
use record::units::percent;
use record::{Check, Code, Finding, Plateau, Row, Run, Trial};

/// A path this near to its link's rate has no better size to find.
const NOTHING_TO_FIND: f64 = 0.95;
/// The least mean, as a share of the median, that needs no second look.
const STEADY: f64 = 0.9;
const SECOND_LOOK_SECONDS: f64 = 0.7;
/// A later one would take the check past five seconds.
const LATEST_SECOND_LOOK_NS: u64 = 3_400_000_000;
/// The same for the search for protocol switches, and the time that it may take.
const LATEST_PROBE_NS: u64 = 3_200_000_000;
const PROBING_NS: u64 = 600_000_000;

/// Each way, both ways, and both ways as OSU does it.
struct Streams([Run; 4]);

impl Streams {
    fn row(&self, stream: usize) -> &Row {
        &self.0[stream].rows[0]
    }

    /// The median window. With so few, one stall would hide what the path can do.
    fn rate(&self, stream: usize) -> f64 {
        self.row(stream).median.unwrap_or(self.row(stream).value)
    }

    fn slower_way(&self) -> usize {
        usize::from(self.rate(1) < self.rate(0))
    }

    fn as_trial(&self) -> Trial {
        let (way, row) = (self.slower_way(), self.row(self.slower_way()));
        Trial { size: row.size, window: row.window.unwrap_or(1), mb_s: self.rate(way) }
    }
}

/// Collective. Only on rank 0 does the outcome know its link.
pub fn run(job: &Job, memory: MemoryPlan, marks: &PassMarks, sink: &mut dyn Sink) -> Result<Check> {
    let started = job.clock.now();
    let mut runs = Runner::new(job, &plans::first_plans(memory), sink)?.run_all(sink)?;
    let latency_us = runs.remove(0).rows[0].value;
    let first = Streams(runs.try_into().expect("a run for each plan"));
    let link_rate_mb_s = first.0[0].link_rate_mb_s;

    let (start, sender) = (first.as_trial(), first.slower_way());
    let share = ceiling::share_of_links(&first.0[sender], first.row(sender));
    let mut search = Search { tried: Vec::new(), best: start, is_cut_short: false };
    if job.group.broadcast(0, &share.is_none_or(|share| share < NOTHING_TO_FIND))? {
        let mut trials = Trials { job, memory, sender, latency_us, started, sink };
        search = plateau::search(&mut trials, start)?;
    }
    let mut again = None;
    if search.best != start {
        again = measure_streams(job, memory, search.best, sink)?;
    }
    // A trial can be lucky, so only the second measurement counts.
    let best = again
        .as_ref()
        .filter(|again| again.as_trial().mb_s > plateau::RISE * start.mb_s)
        .unwrap_or(&first);
    let Trial { size, window, mb_s: bandwidth_mb_s } = best.as_trial();

    let mut check = Check {
        latency_us,
        bandwidth_mb_s,
        sustained_mb_s: Some([0, 1].map(|way| best.row(way).value)),
        each_way_mb_s: [0, 1].map(|way| best.rate(way)),
        bidirectional_mb_s: best.rate(2),
        osu_bidirectional_mb_s: best.rate(3),
        link_rate_mb_s,
        limit: first.0[0].limit.clone(),
        links: best.row(sender).links,
        copy_mb_s: best.row(0).copy_mb_s.zip(best.row(1).copy_mb_s).map(Into::into),
        plateau: Some(Plateau {
            size,
            window,
            cut_short: search.is_cut_short,
            trials: [start].into_iter().chain(search.tried).collect(),
        }),
        unjudged: marks.min_bandwidth.is_none() && link_rate_mb_s.is_none(),
        ..Check::default()
    };
    // OSU's order of calls can stall on a sound link.
    let streams = [Some(&first), again.as_ref()].into_iter().flatten();
    let mut rows =
        Vec::from_iter(streams.flat_map(|own| (0..3).map(|stream| own.row(stream).clone())));
    let mut judged = [0, 1].map(|way| best.row(way).value);
    for (way, mean) in judged.iter_mut().enumerate() {
        let only_stalls_miss = marks.is_too_slow(*mean) && !marks.is_too_slow(best.rate(way));
        let has_time = job.group.max(job.clock.now() - started)? < LATEST_SECOND_LOOK_NS;
        let has_stalled = best.row(way).stalls.is_some() && *mean < STEADY * best.rate(way);
        if !(only_stalls_miss || (has_stalled && has_time)) {
            continue;
        }
        let Some(second) = measure_again(job, memory, best.row(way), way, sink)? else { continue };
        if only_stalls_miss && !marks.is_too_slow(second.value) {
            sink.findings(vec![missed_once(*mean / best.rate(way), way)])?;
            *mean = second.value;
        }
        rows.push(second);
    }
    sink.findings(Vec::from_iter(stalls::in_short_streams(job.facts(), &rows)))?;
    if !memory.uses_nccl() && job.group.max(job.clock.now() - started)? < LATEST_PROBE_NS {
        let (sizes, end_ns) =
            (Vec::from_iter((4..=20).map(|power| 1 << power)), job.clock.now() + PROBING_NS);
        check.breaks = break_search::probe(job, memory, &first.0[sender], &sizes, end_ns)?;
    }
    if layers::are_wanted(&memory) {
        check.layers = layers::measure(job, memory, &check, sink)?;
    }
    check.ends = layers::ends(job, memory, &first.0[0])?;
    check.missed = marks.missed(judged[0].min(judged[1]), latency_us);
    Ok(check)
}

/// Collective. None if the buffers for both directions at once do not fit.
fn measure_streams(
    job: &Job,
    memory: MemoryPlan,
    Trial { size, window, .. }: Trial,
    sink: &mut dyn Sink,
) -> Result<Option<Streams>> {
    let plans = plans::plateau_plans(memory, size, window);
    let Some(runner) = Runner::if_it_fits(job, &plans, true, sink)? else { return Ok(None) };
    let mut measure = |stream| runner.measure(stream, size, sink);
    Ok(Some(Streams([measure(0)?, measure(1)?, measure(2)?, measure(3)?])))
}

/// Collective. Stalls need a second measurement before they are blamed.
fn measure_again(
    job: &Job,
    memory: MemoryPlan,
    row: &Row,
    way: usize,
    sink: &mut dyn Sink,
) -> Result<Option<Row>> {
    let mut plan = plans::plateau_plans(memory, row.size, row.window.unwrap_or(1))[way].clone();
    plan.sampling.stop = Stop::after(SECOND_LOOK_SECONDS);
    let plans = [plan];
    match Runner::if_it_fits(job, &plans, false, sink)? {
        Some(runner) => Ok(runner.measure(0, row.size, sink)?.rows.pop()),
        None => Ok(None),
    }
}

fn missed_once(share_of_median: f64, sender: usize) -> Finding {
    Code::Stalls.warning(format!(
        "slow windows took {} of the time from rank {sender}, so that stream missed the pass mark, \
         although a second stream met it; run the check again, or `bw` for longer to see whether they recur",
        percent(1.0 - share_of_median)
    ))
}
