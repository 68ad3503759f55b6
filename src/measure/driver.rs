//! The one driver: it takes any benchmark through its sizes.

use super::data_check::{DataCheck, Pass};
use super::evidence::{self, Counters};
use super::job::Job;
use super::sampler::{Sampled, Sampler};
use super::shape::Shape;
use super::supply::{Needs, Supply};
use super::{Progress, ceiling, reporter};
use crate::analysis::findings;
use crate::analysis::samples::{Batch, Formula};
use crate::bench::{Flow, Heading, Seat, Stage};
use crate::comm::activity::{self, Patience};
use crate::failure::{Failure, Result};
use crate::plan::{Locality, Plan};
use crate::results::{Buffers, Row, Run};
use crate::units::{self, KIB};
use std::time::Instant;

const SHORTEST_WINDOW: usize = 4;
const SHORTEST_ITERATION_NS: f64 = 25e6;

pub struct Driver<'a> {
    job: &'a Job,
    hosts: Vec<String>,
    supply: Supply,
    /// The output will show the plain copy beside each figure.
    copies: bool,
}

/// One size of one plan, as this rank sees it.
struct Step<'a> {
    driver: &'a Driver<'a>,
    shape: Shape<'a>,
}

impl<'a> Driver<'a> {
    /// Collective. Gets the memory for all the plans, or refuses them.
    pub fn new(job: &'a Job, plans: &[Plan]) -> Result<Self> {
        let world = job.world;
        let hosts = world.gather_everywhere(&world.host());
        let copies = world.broadcast(0, &job.options.shows_everything());
        let mut driver = Self { job, hosts, supply: Supply::default(), copies };
        let mut needs = Needs::default();
        for plan in plans {
            let flow = driver.flow(plan)?;
            for &size in &plan.sizes {
                Shape::new(plan, &flow, size).add_needs(&mut needs);
                if driver.wants_copy(plan) {
                    ceiling::add_needs(
                        &flow,
                        &plan.settings,
                        size,
                        driver.is_on_one_host(),
                        &mut needs,
                    );
                }
            }
        }
        driver.supply = Supply::new(job, &needs)?;
        Ok(driver)
    }

    pub fn is_on_one_host(&self) -> bool {
        self.hosts.iter().all(|host| *host == self.hosts[0])
    }

    fn flow(&self, plan: &Plan) -> Result<Flow> {
        let world = self.job.world;
        let seat = Seat { rank: world.rank, hosts: &self.hosts, settings: &plan.settings };
        let mut flow = world.agree(plan.benchmark.pattern.flow(&seat))?;
        let require =
            |peer: &usize| require(self.job.options.require, world.rank, *peer, &self.hosts);
        world.agree(flow.peers.iter().try_for_each(require))?;
        let mut most_peers = [flow.peers.len() as u64];
        world.max(&mut most_peers);
        flow.most_peers = most_peers[0] as usize;
        Ok(flow)
    }

    /// Between hosts, a copy is a leg of the way only where a GPU is at one end.
    fn wants_copy(&self, plan: &Plan) -> bool {
        self.copies && (self.is_on_one_host() || plan.settings.needs_gpu())
    }

    /// Collective. Measures and reports every size of a plan that `new` was given.
    pub fn run(&self, plan: &Plan, progress: &mut Progress) -> Result<Run> {
        let flow = self.flow(plan)?;
        let mut run = Run::new(plan.benchmark.name, plan.benchmark.unit, plan.settings.clone());
        run.link_rate_mb_s = self.job.options.link_rate;
        evidence::before_run(self.job, plan, &flow);
        let _children = self.job.world.agree(plan.benchmark.pattern.fork(&flow, &plan.settings))?;
        reporter::begin_run(run.clone())?;
        let (counters, mut unstable) = (Counters::read(self.job.world), Vec::new());
        for &size in &plan.sizes {
            progress.step(&units::size(size));
            let step = Step { driver: self, shape: Shape::new(plan, &flow, size) };
            let (Sampled { row, samples }, wrong) = step.measure()?;
            progress.erase();
            // A figure for data that did not arrive is printed only beside the word Fail.
            if wrong.is_none() || row.valid.is_some() {
                reporter::add_row(row.clone())?;
            }
            wrong.map_or(Ok(()), Err)?;
            unstable.extend(findings::instability(&samples.series()).map(|kind| (size, kind)));
            run.rows.push(row);
        }
        evidence::after_run(self.job, &self.hosts, &flow, &counters, &mut run);
        findings::about(&run, &unstable).into_iter().for_each(reporter::add_finding);
        Ok(run)
    }
}

fn require(wanted: Option<Locality>, rank: usize, peer: usize, hosts: &[String]) -> Result<()> {
    let (ours, theirs) = (&hosts[rank], &hosts[peer]);
    match wanted {
        Some(Locality::InterNode) if ours == theirs => fail!(
            "--require inter-node, but ranks {rank} and {peer} are both on {ours}; place them with \
             `mpirun --map-by node` or `srun -N 2 --ntasks-per-node 1`"
        ),
        Some(Locality::IntraNode) if ours != theirs => fail!(
            "--require intra-node, but rank {rank} is on {ours} and rank {peer} on {theirs}; name one \
             host, or use `srun -N 1`"
        ),
        _ => Ok(()),
    }
}

impl Step<'_> {
    /// The row, and the job's shared failure if data arrived wrong.
    fn measure(mut self) -> Result<(Sampled, Option<Failure>)> {
        let Shape { plan, flow, size, .. } = self.shape;
        let (world, settings) = (self.driver.job.world, &plan.settings);
        self.shape.window = self.window()?;
        let (bytes, messages) = (self.shape.length() as u64, flow.counted * self.shape.window);
        let formula = Formula { unit: plan.benchmark.unit, bytes, messages };
        // A sum of unknown length cannot be checked, so an atomic test checks one operation more.
        let (checks, atomic) = (!settings.skip_data_check, flow.atomic().is_some());
        let (mut sampled, mut wrong) = self.on_stage("timing", self.shape, |stage| {
            let check = DataCheck { stage, size, pass: Pass::Timed };
            check.prepare()?;
            let mut sampled = Sampler::new(plan, stage).sample(size, formula);
            plan.benchmark.pattern.extend(stage, &mut sampled.row);
            let iterations = sampled.row.iterations.unwrap_or(0) + sampled.row.warmup.unwrap_or(0);
            let wrong = if checks && !atomic { check.verify(iterations)? } else { None };
            Ok((sampled, wrong))
        })?;
        if settings.validation {
            let (timed, usual) = (sampled.row.iterations.unwrap_or(1), plan.counts(size).0);
            // The checked pass can say which message it was.
            wrong = self
                .check_every_message(timed.min(usual) + settings.validation_warmup.unwrap_or(0))?
                .or(wrong);
        } else if checks && atomic {
            wrong = self.check_every_message(1)?;
        }
        let failure = wrong.map(|cause| {
            failure!(
                "data arrived wrong in {} at size {size}: {cause}; trust no figure from this path, and \
                 try another transport to find the part at fault",
                plan.benchmark.name
            )
        });
        let wrong = world.agree(failure.map_or(Ok(()), Err)).err();
        sampled.row.window = settings.window.map(|_| self.shape.window);
        sampled.row.transmit_size = (bytes != size).then_some(bytes);
        if plan.benchmark.heading == Heading::Pairs {
            let each_second = Formula { bytes: 1_000_000, ..formula };
            sampled.row.message_rate = Some(each_second.figure(sampled.samples.total().each()));
        }
        sampled.row.valid = settings.validation.then_some(wrong.is_none());
        if self.driver.wants_copy(plan) {
            let (supply, one_host) = (&self.driver.supply, self.driver.is_on_one_host());
            sampled.row.copy_mb_s =
                ceiling::measure(world, supply, flow, settings, size, one_host)?;
        }
        Ok((sampled, wrong))
    }

    /// Repeats the traffic, untimed, with a slot and a mark for every message.
    fn check_every_message(&self, iterations: u64) -> Result<Option<String>> {
        let (shape, size) = (self.shape.checked(), self.shape.size);
        let rounds = iterations * self.shape.window.div_ceil(shape.window) as u64;
        self.on_stage("checking", shape, |stage| {
            let (mut traffic, mut wrong) = (shape.plan.benchmark.pattern.start(stage), None);
            // A one-sided peer may write here at any time, unless it is told to wait.
            let hold_peer = || stage.exposed.as_ref().map(|_| stage.world.barrier());
            let turns = stage.turns() as u64;
            for round in 0..rounds.div_ceil(turns) {
                let check = DataCheck { stage, size, pass: Pass::Checked(round) };
                check.prepare()?;
                hold_peer();
                traffic.run(&mut [Batch::of(turns)]);
                hold_peer();
                // After a fault the traffic goes on, because the peer knows nothing of it.
                wrong = if wrong.is_none() { check.verify(turns)? } else { wrong };
            }
            Ok(wrong)
        })
    }

    /// Under `--quick`, the shortest window whose fixed cost, one round trip, still vanishes.
    fn window(&self) -> Result<usize> {
        let (world, Shape { plan, size, window: full, .. }) = (self.driver.job.world, self.shape);
        // With a buffer for each message, the window decides what fits in the caches.
        let shared = plan.settings.buffers != Some(Buffers::Multiple);
        if !(plan.settings.quick && shared && full > SHORTEST_WINDOW && size >= 16 * KIB) {
            return Ok(full);
        }
        let mut pilot = [Batch::of(1); 2];
        self.on_stage("sizing the window for", Shape { window: 1, ..self.shape }, |stage| {
            Sampler::new(plan, stage).run(&mut pilot);
            Ok(())
        })?;
        let message = pilot[0].each().min(pilot[1].each());
        let barrier = |_| {
            let start = Instant::now();
            world.barrier();
            start.elapsed().as_nanos() as u64
        };
        let mut round_trip = [(0..5).map(barrier).min().unwrap_or(0)];
        world.max(&mut round_trip);
        let long_enough = SHORTEST_ITERATION_NS.max(200.0 * round_trip[0] as f64);
        let window = ((long_enough / message).ceil() as usize).max(SHORTEST_WINDOW);
        Ok(if 2 * window > full { full } else { window })
    }

    /// Takes the memory for a shape, and tells the watchdog what to expect.
    fn on_stage<T>(
        &self,
        phase: &str,
        shape: Shape,
        work: impl FnOnce(&Stage) -> Result<T>,
    ) -> Result<T> {
        let Shape { plan, flow, size, window, .. } = shape;
        let peers = match flow.peers[..] {
            [peer] => format!("rank {peer} on {}", self.driver.hosts[peer]),
            _ => format!("{} peers", flow.peers.len()),
        };
        let memory = plan.settings.memory_of(flow.side).noun();
        let doing = format!(
            "{phase} {} at size {size} in {memory} memory, with {peers}",
            plan.benchmark.name
        );
        activity::begin_with(
            doing,
            Patience::Bytes(size.saturating_mul((flow.counted * window) as u64)),
        );
        shape.with_stage(self.driver.job.world, &self.driver.supply, work)
    }
}
