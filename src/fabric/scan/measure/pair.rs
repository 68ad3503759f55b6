//! One pair's part of a scan: the traffic of `check` in each direction, under a deadline.

use super::orders::{Fan, Figures, PairResult, Pairing, Report, Work};
use crate::dead_links::world_rank;
use crate::scan::plan::ScanPlan;
use bench::counters::Baseline;
use bench::engine::{Engine, Measured, Usage};
use bench::findings::wire;
use bench::job::Job;
use bench::job::admission::{self, Needs};
use bench::plan::{Plan, Stop};
use bench::traffic::{Member, RankContext};
use comm::Group;
use comm::abort::{self, OrAbort};
use comm::mpi::{Channel, Subgroup, Wait};
use comm::nccl::{Link, Peer};
use diagnosis::scan::Traffic;
use itertools::Itertools;
use memory::{BufferPool, MemoryPlan};
use pair::traffic::PairPlans;
use record::failure::{FailureCode, Result};
use record::{USUAL_SCAN_SIZE, catalog};
use std::sync::Arc;
use std::time::{Duration, Instant};

const PINGS_IN_BATCH: u64 = 3;
const FEWEST_PINGS: u64 = 9 * PINGS_IN_BATCH;
const FEWEST_WINDOWS: u64 = 3;
/// Beyond twice its time, a pair that takes so much longer has stood still.
const STALL_SECONDS: f64 = 0.5;
const MOST_ABANDONED_BYTES: u64 = 2 << 30;

fn plans(seconds: f64, memory: MemoryPlan, size: u64, traffic: Traffic) -> PairPlans {
    let [latency_seconds, stream_seconds] = traffic.seconds(seconds);
    let at_least = |fewest, seconds| Stop::AfterTime { seconds, precision: None, fewest };
    let mut plans = PairPlans::new(memory, size, latency_seconds, stream_seconds);
    let pings = if traffic == Traffic::Brief { FEWEST_PINGS / 3 } else { FEWEST_PINGS };
    plans.latency.sampling.stop = at_least(pings, latency_seconds);
    plans.latency.sampling.batch_iterations = Some(PINGS_IN_BATCH);
    let stream = &mut plans.stream;
    stream.sampling.under_deadline = true;
    stream.sampling.stop = at_least(FEWEST_WINDOWS, stream_seconds);
    // A first window that is slow is the one left out, and a slow link cannot spare another.
    stream.sampling.warmup = Some(0);
    if let Traffic::AtOnce { window } = traffic {
        stream.benchmark = catalog::find("bibw").expect("a core benchmark");
        stream.parameters.sends_first = true;
        stream.parameters.window = window.min(stream.parameters.window);
        stream.sampling.shortest_window = None;
        // Until every pair has begun, the first have the fabric to themselves.
        stream.sampling.warmup = Some(1);
    }
    plans
}

/// A rank takes either side, with peers that it does not know yet.
pub fn needs(job: &Job, scan: &ScanPlan, memory: MemoryPlan, size: u64) -> Result<Needs> {
    let members = [job.member(), job.member()];
    let mut needs = Needs::default();
    let traffics = [Traffic::InTurn, Traffic::AtOnce { window: usize::MAX }];
    for PairPlans { latency, stream } in
        traffics.map(|traffic| plans(scan.time_per_link, memory, size, traffic))
    {
        for (plan, rank) in [&latency, &stream].into_iter().cartesian_product(0..members.len()) {
            let context = RankContext { rank, group: job.group, members: &members, plan };
            needs.add_engine(&Engine::without_asking(context, job.clock)?);
        }
    }
    Ok(needs)
}

pub struct PairMeter<'a> {
    pub job: &'a Job<'a>,
    pub plan: &'a ScanPlan,
    /// What the pool is for.
    pub memory: MemoryPlan,
    pub size: u64,
    pub pool: BufferPool,
    pub dead_pairs: u64,
}

impl PairMeter<'_> {
    pub fn measure(&mut self, pairing: &Pairing, allowed: Duration) -> Report {
        let Work { size, on_host, .. } = pairing.work;
        let memory = if on_host { MemoryPlan::default() } else { self.plan.memory };
        if size != self.size || memory.operands != self.memory.operands {
            (self.size, self.memory) = (size, memory);
            self.replace_pool();
        }
        let baseline = Baseline::read(self.job.clock, true);
        let (mut usage, mut has_streamed) = (Usage::default(), false);
        let deadline = Instant::now() + allowed;
        match self.both_directions(pairing, deadline, &mut usage, &mut has_streamed) {
            Ok(result) => {
                let counters = baseline.finish(self.job.group.rank(), vec![pairing.peer], usage);
                Report::Measured(Box::new(PairResult { counters, ..result }))
            }
            Err(failure)
                if matches!(failure.code, FailureCode::NoProgress | FailureCode::NcclError) =>
            {
                self.abandon_pool();
                // There is an entry for each of the four measurements that ended.
                let in_first_stream = usage.cpu_losses.len() == 1;
                let (sockets, mut ports) = (baseline.sockets(), baseline.ports());
                let moved = sockets.iter().map(|own| own.moved()).sum::<u64>();
                let had_other_traffic = sockets.iter().any(|own| wire::is_crowded_out(own, &ports));
                ports.retain(|port| !port.error_counts.is_empty());
                Report::Dead {
                    had_other_traffic,
                    only_pings_passed: in_first_stream
                        && !has_streamed
                        && moved < self.size.max(USUAL_SCAN_SIZE)
                        && !matches!(pairing.work.traffic, Some(Traffic::AtOnce { .. }))
                        && failure.code == FailureCode::NoProgress,
                    nccl_error: (failure.code == FailureCode::NcclError).then_some(failure.message),
                    ports,
                }
            }
            Err(failure) => abort::job(&failure),
        }
    }

    fn both_directions(
        &self,
        pairing: &Pairing,
        deadline: Instant,
        usage: &mut Usage,
        has_streamed: &mut bool,
    ) -> Result<PairResult> {
        let own = self.job.member();
        let peer = Member { job_rank: pairing.peer, host: pairing.peer_host.clone() };
        let mut result = PairResult { received_intact: true, ..PairResult::default() };
        let nccl = self.memory.uses_nccl().then(|| self.connect(pairing, deadline)).transpose()?;
        let Some(traffic) = pairing.work.traffic else { return Ok(result) };
        let start = Instant::now();
        let mut plans = plans(pairing.work.seconds, self.memory, self.size, traffic);
        if let Some(window) = pairing.work.window {
            plans.stream.parameters.window = window.min(plans.stream.parameters.window);
            plans.stream.sampling.shortest_window = None;
        }
        for sends in
            [pairing.sends_first, !pairing.sends_first].into_iter().take(traffic.directions())
        {
            let members =
                if sends { [own.clone(), peer.clone()] } else { [peer.clone(), own.clone()] };
            let ranks = members.iter().map(|own| world_rank(self.job, own.job_rank)).collect();
            let group = Subgroup::new(self.job.world, ranks, pairing.tag, Some(deadline));
            let mut measure = |plan: &Plan| -> Result<Measured> {
                let mut engine = Engine::new(&group, &members, self.job.clock, plan)?;
                engine.nccl.clone_from(&nccl);
                let measured = engine.measure(plan.sizes[0], &self.pool)?;
                usage.add(engine.take_usage());
                Ok(measured)
            };
            if let Traffic::AtOnce { .. } = traffic {
                let Measured { row, received_intact, .. } = measure(&plans.stream)?;
                // The other pairs' timing moves single windows, so only the mean is this pair's share.
                let mean = Figures { bandwidth: row.value as f32 / 2.0, latency: 0.0 };
                return Ok(PairResult {
                    best: mean,
                    median: mean,
                    mean,
                    received_intact,
                    ..result
                });
            }
            let latency = measure(&plans.latency)?;
            let stream = measure(&plans.stream);
            *has_streamed |= group.has_delivered_window();
            let stream = stream?;
            result.received_intact &= latency.received_intact && stream.received_intact;
            let figures = |of: fn(&Measured) -> f64| Figures {
                bandwidth: of(&stream) as f32,
                latency: of(&latency) as f32,
            };
            if sends {
                let [bandwidth, latency] =
                    [stream.row.max, latency.row.min].map(|best| best.unwrap_or(0.0) as f32);
                result.best = Figures { bandwidth, latency };
                result.median =
                    figures(|measured| measured.row.median.unwrap_or(measured.row.value));
                result.mean = figures(|measured| measured.but_for_one_stall);
                if pairing.work.window.is_some() {
                    let whole = figures(|measured| measured.row.value);
                    (result.best, result.median, result.mean) = (whole, whole, whole);
                }
            }
        }
        let planned_s =
            traffic.directions() as f64 * traffic.seconds(pairing.work.seconds).iter().sum::<f64>();
        result.has_stalled = start.elapsed().as_secs_f64() > 2.0 * planned_s + STALL_SECONDS;
        Ok(result)
    }

    /// The rate into the host whose name sorts first.
    pub fn fan_in(&self, fan: &Fan, allowed: Duration) -> Result<f64> {
        let member =
            |(job_rank, host): &(_, String)| Member { job_rank: *job_rank, host: host.clone() };
        let members = fan.members.iter().map(member).collect_vec();
        let ranks = members.iter().map(|own| world_rank(self.job, own.job_rank)).collect();
        let group = Subgroup::new(self.job.world, ranks, fan.tag, Some(Instant::now() + allowed));
        let mut plan =
            plans(self.plan.time_per_link, self.plan.memory, fan.size, Traffic::InTurn).stream;
        plan.benchmark = catalog::find("bw_fan_in").expect("it is in the catalog");
        let engine = Engine::new(&group, &members, self.job.clock, &plan)?;
        let mut needs = Needs::default();
        needs.add_engine(&engine);
        let pool = (&group as &dyn Group).agree(BufferPool::new(&needs.pool))?;
        Ok(engine.measure(fan.size, &pool)?.but_for_one_stall)
    }

    fn connect(&self, pairing: &Pairing, deadline: Instant) -> Result<Arc<Link>> {
        let wait = Wait { deadline: Some(deadline), idle: false };
        let channel = Channel {
            communicator: self.job.world,
            peer: world_rank(self.job, pairing.peer),
            tag: pairing.tag,
            wait,
        };
        self.job.nccl.links.borrow_mut().connect(&Peer {
            channel,
            host: &pairing.peer_host,
            deadline,
        })
    }

    /// A late message may still land in the old one, which then stays allocated.
    fn abandon_pool(&mut self) {
        self.dead_pairs += 1;
        if self.dead_pairs * self.size > MOST_ABANDONED_BYTES {
            abort::job(&failure!(
                "{} has had {} dead pairs, and each keeps a buffer; check that host, or lower -m",
                abort::who(),
                self.dead_pairs
            ));
        }
        self.replace_pool();
    }

    fn replace_pool(&mut self) {
        self.pool = BufferPool { arenas: Default::default() };
        self.pool = needs(self.job, self.plan, self.memory, self.size)
            .and_then(|needs| BufferPool::new(&needs.pool))
            .or_abort();
        admission::note_device_memory(&self.pool);
    }
}
