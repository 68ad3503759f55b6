//! The one driver: it takes any benchmark through its sizes.

use super::job::Job;
use super::sampler::Sampler;
use super::{Progress, reporter, supply};
use crate::analysis::findings;
use crate::analysis::samples::{Batch, Formula};
use crate::bench::{Flow, Seat, Stage};
use crate::comm::{Payload, activity};
use crate::failure::Result;
use crate::memory::{Arena, Layout, Slots, whole_pages};
use crate::plan::Plan;
use crate::results::{Buffers, Row, Run};
use crate::units::{self, KIB};
use std::time::Instant;

const SHORTEST_WINDOW: usize = 4;
const SHORTEST_ITERATION_NS: f64 = 25e6;

pub struct Driver<'a> {
    job: &'a Job,
    plan: &'a Plan,
    flow: Flow,
    arena: Arena,
}

impl<'a> Driver<'a> {
    /// Collective. Refuses a plan that this job cannot run.
    pub fn new(job: &'a Job, plan: &'a Plan) -> Result<Self> {
        let world = job.world;
        let hosts = world.gather_everywhere(&world.host());
        let seat = Seat { rank: world.rank, hosts: &hosts, settings: &plan.settings };
        let flow = world.agree(plan.benchmark.pattern.flow(&seat))?;
        let need = |&size: &u64| {
            let [send, receive] = layouts(plan, &flow, size).map(|l| Arena::footprint(l.bytes()));
            send.saturating_add(receive)
        };
        let bytes = plan.sizes.iter().map(need).max().unwrap_or(0);
        let arena = supply::arena(job, plan.settings.memory_of(flow.side), bytes)?;
        Ok(Self { job, plan, flow, arena })
    }

    /// Measures and reports every size.
    pub fn run(&self, progress: &mut Progress) -> Result<()> {
        let Plan { benchmark, sizes, settings } = self.plan;
        let mut run = Run::new(benchmark.name, benchmark.unit, settings.clone());
        reporter::begin_run(run.clone())?;
        for &size in sizes {
            progress.step(&units::size(size));
            let row = self.measure(size)?;
            progress.erase();
            reporter::add_row(row.clone())?;
            run.rows.push(row);
        }
        findings::about(&run).into_iter().try_for_each(reporter::add_finding)
    }

    fn measure(&self, size: u64) -> Result<Row> {
        let plan = self.plan;
        activity::begin(format!("timing {} at {size} B", plan.benchmark.name));
        let window = self.window_for(size)?;
        let messages = self.flow.counted * window;
        let formula = Formula { unit: plan.benchmark.unit, bytes: size, messages };
        let sampled =
            self.with_sampler(size, window, |sampler| sampler.sample(plan, size, formula))?;
        Ok(Row { window: plan.settings.window.map(|_| window), ..sampled.row })
    }

    /// Under `--quick`, the shortest window whose fixed cost, one round trip, still vanishes.
    fn window_for(&self, size: u64) -> Result<usize> {
        let (world, settings, full) = (self.job.world, &self.plan.settings, self.plan.window());
        // With a buffer for each message, the window decides what fits in the caches.
        let shared = settings.buffers != Some(Buffers::Multiple);
        if !(settings.quick && shared && full > SHORTEST_WINDOW && size >= 16 * KIB) {
            return Ok(full);
        }
        let mut pilot = [Batch::of(1); 2];
        self.with_sampler(size, 1, |sampler| sampler.run(&mut pilot))?;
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

    fn with_sampler<T>(
        &self,
        size: u64,
        window: usize,
        work: impl FnOnce(&mut Sampler) -> T,
    ) -> Result<T> {
        let world = self.job.world;
        let [send, receive] = layouts(self.plan, &self.flow, size);
        let blocks = [self.arena.take(send.bytes())?, self.arena.take(receive.bytes())?];
        let stage = Stage {
            world,
            flow: &self.flow,
            window,
            payload: Payload::bytes(size as usize),
            send: Slots::new(blocks[0].span(), send),
            receive: Slots::new(blocks[1].span(), receive),
        };
        stage.send.span.write(|_, bytes| bytes.fill(b'a'))?;
        stage.receive.span.write(|_, bytes| bytes.fill(b'b'))?;
        let mut traffic = self.plan.benchmark.pattern.start(&stage);
        Ok(work(&mut Sampler { world, traffic: &mut *traffic, holds_clock: self.flow.leads() }))
    }
}

fn layouts(plan: &Plan, flow: &Flow, size: u64) -> [Layout; 2] {
    let separate = plan.settings.buffers == Some(Buffers::Multiple);
    [flow.sends, flow.receives].map(|used| {
        let length = if used { (size as usize).max(1) } else { 1 };
        let per_turn = if used && separate { plan.window() * flow.peers.len() } else { 1 };
        Layout { length, stride: whole_pages(length), per_turn, turns: 1 }
    })
}
