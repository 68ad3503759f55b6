//! The phases of `linkgauge load`. Measuring pairs run on the engine in groups of their own, and
//! meet the loaders only between phases.

mod meetings;

use crate::load::plan::LoadPlan;
use crate::load::verdict;
use crate::streaming::{self, Pacer, SHORT_SLEEP};
use bench::counters::Baseline;
use bench::engine::Engine;
use bench::events::{Event, Sink, Step};
use bench::findings::cores::{self, Demand};
use bench::findings::{self, RunFacts};
use bench::job::Job;
use bench::job::admission::{self, Needs};
use comm::abort::{self, OrAbort};
use comm::mpi::{Streams, Subgroup};
use comm::{Rank, Tag, activity};
use diagnosis::Pair;
use itertools::Itertools;
use meetings::Meetings;
use memory::BufferPool;
use record::failure::Result;
use record::units::KIB;
use record::{
    Code, Congestion, Finding, PairFigures, Phase, RankCounters, Row, Run, Settings, Unit, keyword,
};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::time::{Duration, Instant};

const PAIR_TAG: Tag = 10;
const LOAD_SIZE: u64 = 256 * KIB;
/// In flight to one loader, from all its sources.
const LOAD_WINDOW: usize = 16;
/// For the queues to fill.
const RAMP: Duration = Duration::from_millis(300);

#[derive(Default, Serialize, Deserialize)]
pub struct Roles {
    pub pairs: Vec<Pair>,
    pub loaders: Vec<Rank>,
}

/// What one rank did in a phase.
#[derive(Default, Serialize, Deserialize)]
struct Share {
    /// Latency and bandwidth, from the first rank of a pair.
    rows: Vec<Row>,
    counters: Option<RankCounters>,
    received_mb_s: f64,
}

/// Collective. On rank 0, `take` gets each phase.
pub fn run(
    job: &Job,
    plan: &LoadPlan,
    roles: &Roles,
    sink: &mut dyn Sink,
    mut take: impl FnMut(Phase) -> Result<()>,
) -> Result<()> {
    let (rank, everybody, plans) = (job.group.rank(), job.members()?, plan.pair_plans());
    let pair =
        roles.pairs.iter().map(|&pair| <[Rank; 2]>::from(pair)).find(|pair| pair.contains(&rank));
    let group = pair.map(|pair| Subgroup::new(job.world, pair.into(), PAIR_TAG, None));
    let members = pair.iter().flatten().map(|&rank| everybody[rank].clone()).collect_vec();
    let engines = group.iter().cartesian_product([&plans.latency, &plans.stream]);
    let engines = engines.map(|(group, plan)| Engine::new(group, &members, job.clock, plan));
    let engines = job.group.agree(engines.collect::<Result<Vec<_>>>())?;
    let mut needs =
        if pair.is_some() { Needs::default() } else { streaming::needs(&plan.memory, LOAD_SIZE) };
    engines.iter().for_each(|engine| needs.add_engine(engine));
    admission::check(job, &needs)?;
    let pool = admission::allocate(job, &needs, sink)?;
    let streams = pair.is_none().then(|| streaming::open(job, &pool, &plan.memory, LOAD_SIZE));
    let mut streams = job.group.agree(streams.transpose())?;

    let kinds =
        [None].into_iter().chain(plan.loads.iter().copied().map(Some)).chain([None]).collect_vec();
    sink.emit(Event::Steps(kinds.len()))?;
    let mut meetings = Meetings::new(job, RAMP + Duration::from_secs_f64(2.0 * plan.seconds));
    for kind in kinds {
        sink.emit(Event::Step(Step::Alike("phases")))?;
        meet(&mut meetings);
        let started = jiff::Timestamp::now() + RAMP;
        let share = match &mut streams {
            Some(streams) => congest(job, &mut meetings, streams, kind, roles),
            None => {
                let share = measure(
                    job,
                    &engines,
                    &pool,
                    pair.expect("a rank that does not load measures"),
                );
                // First all pairs have measured, and then all load has arrived.
                (0..2).for_each(|_| meet(&mut meetings));
                share
            }
        };
        let shares = job.group.gather(&share)?;
        if job.group.is_root() {
            sink.findings(about_cpus(job, &shares))?;
            let figures = |&(first, _): &Pair| {
                let [latency, stream] = &shares[first].rows[..] else {
                    unreachable!("it measured")
                };
                PairFigures {
                    latency_us: verdict::of_row(latency),
                    bandwidth_mb_s: verdict::of_row(stream),
                }
            };
            take(Phase {
                load: kind,
                started: format!("{started:.3}"),
                achieved_mb_s: shares.iter().map(|own| own.received_mb_s).sum(),
                pairs: roles.pairs.iter().map(figures).collect(),
                ..Phase::default()
            })?;
        }
    }
    streams.into_iter().for_each(Streams::finish);
    meetings.finish();
    Ok(())
}

fn meet(meetings: &mut Meetings) {
    activity::begin("waiting for the other ranks");
    while !meetings.has_ended(true) {
        std::thread::sleep(5 * SHORT_SLEEP);
    }
}

fn measure(job: &Job, engines: &[Engine], pool: &BufferPool, pair: [Rank; 2]) -> Share {
    std::thread::sleep(RAMP);
    let (rank, baseline) = (job.group.rank(), Baseline::read(job.clock, false));
    let row = |engine: &Engine| {
        let measured = engine.measure(engine.plan.sizes[0], pool).or_abort();
        measured.wrong_data.inspect(|failure| abort::job(failure));
        measured.row
    };
    let mut rows = engines.iter().map(row).collect_vec();
    rows.retain(|_| rank == pair[0]);
    let mut usage = engines[0].take_usage();
    usage.add(engines[1].take_usage());
    let counters =
        baseline.finish(rank, pair.into_iter().filter(|&own| own != rank).collect(), usage);
    Share { rows, counters: Some(counters), received_mb_s: 0.0 }
}

fn congest(
    job: &Job,
    meetings: &mut Meetings,
    streams: &mut Streams,
    kind: Option<Congestion>,
    roles: &Roles,
) -> Share {
    let place =
        roles.loaders.iter().position(|&rank| rank == job.group.rank()).expect("this rank loads");
    let sources = kind.map_or(Vec::new(), |kind| verdict::sources(kind, &roles.loaders, place));
    let window = (LOAD_WINDOW / sources.len().max(1)).max(2);
    activity::begin(kind.map_or("waiting for the pairs".into(), |kind| {
        format!("loading the network by {}", keyword(kind))
    }));
    let sleep = if kind.is_some() { SHORT_SLEEP } else { 10 * SHORT_SLEEP };
    let mut pacer = Pacer::new();
    let (start, before) = (Instant::now(), streams.received);
    let mut last_heard: HashMap<_, _> =
        sources.iter().map(|&source| (source, meetings.now)).collect();
    let mut poll = |streams: &mut Streams, meetings: &mut Meetings| {
        let now = meetings.now;
        let has_news = streams.progress(|source, _| _ = last_heard.insert(source, now));
        let allowance = meetings.allowance;
        let silent = last_heard.extract_if(|&source, heard| {
            now - *heard > allowance && streams.awaited_from(source) > 0
        });
        silent.for_each(|(source, _)| meetings.report_silent(source));
        pacer.pause(has_news, sleep);
    };
    // A large message's announcement queues behind the data before it. Unless it is asked for a
    // window ahead, the link idles after each window, and quick round trips there lower the mean.
    let ahead = || sources.iter().flat_map(|&source| std::iter::repeat_n(source, window));
    ahead().for_each(|source| streams.ask_ahead(source, LOAD_SIZE));
    while !meetings.has_ended(true) {
        for &source in &sources {
            (streams.awaited_from(source)..window).for_each(|_| streams.ask(source, LOAD_SIZE));
        }
        poll(streams, meetings);
    }
    let received_mb_s = (streams.received - before) as f64 / 1e6 / start.elapsed().as_secs_f64();
    ahead().for_each(|source| streams.accept(source, LOAD_SIZE));
    while !meetings.has_ended(!streams.awaits_any()) {
        poll(streams, meetings);
    }
    Share { received_mb_s, ..Share::default() }
}

/// A pair that waits for a CPU shows the loaders' impact on that, and not on the network.
fn about_cpus(job: &Job, shares: &[Share]) -> Vec<Finding> {
    let demands = (0..shares.len()).map(|rank| Demand { rank, threads: 1 }).collect_vec();
    let crowds = cores::crowds(&job.environment.ranks, &demands, usize::MAX);
    let counters = shares.iter().filter_map(|own| own.counters.clone()).collect_vec();
    let run = Run::new("load", Unit::Microseconds, Settings::default());
    let crowded = &cores::crowded_ranks(&crowds);
    let mut found = findings::about_counters(RunFacts {
        job: job.facts(),
        run: &run,
        counters: &counters,
        crowded,
    });
    found.retain(|finding| finding.is(Code::BusyCpu) || finding.is(Code::CpuQuota));
    found.into_iter().chain(cores::shared_core(job.facts(), &crowds)).collect()
}
