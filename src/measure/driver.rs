//! The one driver: it takes any benchmark through its sizes.

use super::job::Job;
use super::{reporter, supply};
use crate::bench::{Batch, Flow, Seat, Stage};
use crate::comm::{Payload, activity};
use crate::failure::Result;
use crate::memory::{Arena, Layout, Slots, whole_pages};
use crate::plan::Plan;
use crate::results::{Buffers, Row, Run, Unit};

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

    pub fn run(&self) -> Result<()> {
        let Plan { benchmark, sizes, settings } = self.plan;
        reporter::begin_run(Run::new(benchmark.name, benchmark.unit, settings.clone()))?;
        sizes.iter().try_for_each(|&size| reporter::add_row(self.measure(size)?))
    }

    fn measure(&self, size: u64) -> Result<Row> {
        let (world, plan) = (self.job.world, self.plan);
        activity::begin(format!("timing {} at {size} B", plan.benchmark.name));
        let [send, receive] = layouts(plan, &self.flow, size);
        let blocks = [self.arena.take(send.bytes())?, self.arena.take(receive.bytes())?];
        let stage = Stage {
            world,
            flow: &self.flow,
            window: plan.window(),
            payload: Payload::bytes(size as usize),
            send: Slots::new(blocks[0].span(), send),
            receive: Slots::new(blocks[1].span(), receive),
        };
        stage.send.span.write(|_, bytes| bytes.fill(b'a'))?;
        stage.receive.span.write(|_, bytes| bytes.fill(b'b'))?;
        let (iterations, warmup) = plan.counts(size);
        let mut batches =
            [warmup, iterations].map(|iterations| Batch { iterations, nanoseconds: 0 });
        let mut traffic = plan.benchmark.pattern.start(&stage);
        world.barrier();
        traffic.run(&mut batches);
        let mut time = [if self.flow.leads() { batches[1].nanoseconds } else { 0 }];
        world.sum(&mut time);
        let seconds = time[0] as f64 / 1e9;
        let messages = (self.flow.counted * stage.window) as f64 * iterations as f64;
        let value = match plan.benchmark.unit {
            Unit::MegabytesPerSecond => size as f64 * messages / 1e6 / seconds,
            Unit::Microseconds => seconds * 1e6 / messages,
        };
        let (iterations, warmup, seconds) = (Some(iterations), Some(warmup), Some(seconds));
        Ok(Row { size, value, iterations, warmup, window: plan.settings.window, seconds })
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
