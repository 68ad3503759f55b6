//! The one engine: it measures a plan on a group of ranks, by a clock, and tells a sink.

mod cpu_meter;
mod phase;
mod sampler;
#[cfg(test)]
mod simulated;
#[cfg(test)]
mod tests;
mod validation;
mod window;

pub use crate::traffic::Usage;
pub use cpu_meter::share_lost_now;

use crate::events::{Event, Sink, Step};
use crate::findings::table::{self, Instability};
use crate::plan::{DataCheck, Plan};
use crate::traffic::{
    self, BufferNeeds, Data, GroupLimits, Measurement, Member, Pass, Pattern, RankContext, Role,
    Tally,
};
use comm::abort::OrAbort;
use comm::nccl::Link;
use comm::{Children, Group, Reduction, activity, diagnosis};
use host::clock::Clock;
use host::diagnosis::Symptom;
use host::probe::pages;
use memory::message::Message;
use memory::{BufferPool, Gpu};
use record::Row;
use record::catalog::Parameter;
use record::failure::{Failure, Result};
use sampler::Sampler;
use std::sync::Arc;

pub struct Engine<'a> {
    group: &'a dyn Group,
    members: &'a [Member],
    clock: &'a dyn Clock,
    pub plan: &'a Plan,
    pub role: Role,
    /// To the peer. A plan that goes via NCCL must have it before it is measured.
    pub nccl: Option<Arc<Link>>,
    pattern: Pattern,
    limits: GroupLimits,
    tally: Tally,
}

/// The outcome of one size.
pub struct Measured {
    pub row: Row,
    /// The row's figure without its slowest sample.
    pub but_for_one_stall: f64,
    /// The group's failure, if data arrived wrong on any rank.
    pub wrong_data: Option<Failure>,
    /// None did on this rank.
    pub received_intact: bool,
    instability: Option<Instability>,
}

impl<'a> Engine<'a> {
    /// Collective. Gives every rank its role, or says why the group cannot run the plan.
    pub fn new(
        group: &'a dyn Group,
        members: &'a [Member],
        clock: &'a dyn Clock,
        plan: &'a Plan,
    ) -> Result<Self> {
        let context = RankContext { rank: group.rank(), group, members, plan };
        let mut engine = group.agree(Self::without_asking(context, clock))?;
        let mut most = [engine.limits.peers as u64, engine.limits.cache_bytes as u64];
        group.all_reduce(&mut most, Reduction::Max)?;
        engine.limits = GroupLimits { peers: most[0] as usize, cache_bytes: most[1] as usize };
        Ok(engine)
    }

    /// For sizing buffers before the group exists. It takes the others to be like this rank.
    pub fn without_asking(context: RankContext<'a>, clock: &'a dyn Clock) -> Result<Self> {
        let RankContext { group, members, plan, .. } = context;
        let pattern = traffic::pattern(plan.benchmark.pattern);
        let role = (pattern.role)(&context)?;
        let limits =
            GroupLimits { peers: role.most_peers(), cache_bytes: cache_bytes(plan, &role) };
        let tally = Tally::default();
        Ok(Self { group, members, clock, plan, role, nccl: None, pattern, limits, tally })
    }

    /// Since the last call.
    pub fn take_usage(&self) -> Usage {
        std::mem::take(&mut self.tally.usage())
    }

    /// One entry for each pass of each size. No two of them are held at once.
    pub fn buffer_needs(&self) -> Vec<BufferNeeds> {
        let mut needs = Vec::new();
        for &size in &self.plan.sizes {
            let message = (self.pattern.message)(self.plan, size);
            let timed = self.measurement(size, &message);
            needs.push((self.pattern.buffer_needs)(&timed));
            if self.needs_validation_pass() {
                needs.push((self.pattern.buffer_needs)(&validation::measurement(&timed)));
            }
        }
        needs
    }

    /// Collective. Measures some of the plan's sizes, in a pool that meets its needs.
    pub fn run(&self, sizes: &[u64], pool: &BufferPool, sink: &mut dyn Sink) -> Result<()> {
        // The first failure is the one to report.
        self.run_sizes(sizes, pool, sink).inspect_err(|own| _ = sink.emit(Event::Failure(own)))
    }

    fn run_sizes(&self, sizes: &[u64], pool: &BufferPool, sink: &mut dyn Sink) -> Result<()> {
        // They live until after the last size.
        let forks = self.plan.parameters.forks[self.role.side as usize];
        let _children = self.group.agree(Children::fork(forks))?;
        let mut run = self.plan.empty_run();
        let mut unstable = Vec::new();
        for &size in sizes {
            sink.emit(Event::Step(Step::Size(size)))?;
            let Measured { row, wrong_data, instability, .. } = self.measure(size, pool)?;
            // A figure for data that did not arrive is shown only beside the word Fail.
            if wrong_data.is_none() || row.valid.is_some() {
                sink.emit(Event::Row(row.clone()))?;
            }
            if let Some(failure) = wrong_data {
                return Err(failure);
            }
            unstable.extend(instability.map(|kind| (size, kind)));
            run.rows.push(row);
        }
        sink.findings(table::about(&run, &unstable))
    }

    /// Collective. Times one size and checks its data.
    ///
    /// A failure on one rank alone ends the job here, as its peers could not learn of it.
    pub fn measure(&self, size: u64, pool: &BufferPool) -> Result<Measured> {
        let plan = self.plan;
        let needs_link = plan.memory.uses_nccl() && self.role.most_peers() > 0;
        assert_eq!(self.nccl.is_some(), needs_link, "the messages go the way that the record says");
        let message = (self.pattern.message)(plan, size);
        let mut measurement = self.measurement(size, &message);
        measurement.window = window::choose(&self.pattern, &measurement, pool)?;

        let expected = self.pattern.expected_data;
        let (buffers, traffic) = phase::begin("timing", &self.pattern, &measurement, pool)?;
        let data = Data { measurement: &measurement, buffers: &buffers, pass: Pass::Timed };
        (expected.fill)(data).or_abort();
        activity::forget_progress();
        let formula = (self.pattern.formula)(&measurement);
        let (mut row, samples) = Sampler::new(&measurement, traffic, formula).sample()?;
        let timed = samples.total();
        (self.pattern.add_figures)(&measurement, &buffers, timed, &mut row)?;

        let mut wrong = None;
        if plan.data_check != DataCheck::Skip && expected.holds_after_any_count {
            let iterations = timed.iterations + row.warmup.unwrap_or(0);
            wrong = (expected.verify)(data, iterations).or_abort();
        }
        drop(buffers);
        if self.needs_validation_pass() {
            // That pass can say which message it was.
            wrong = validation::run(&self.pattern, &measurement, timed.iterations, pool)?.or(wrong);
        }
        let received_intact = wrong.is_none();
        let own_failure = wrong.map(|cause| wrong_data(plan, size, &cause));
        let wrong_data = self.group.first_failure(own_failure)?;

        let bytes = measurement.bytes();
        if bytes != size || plan.parameters.derived.is_some() {
            row.transmit_size = Some(bytes);
        }
        if plan.benchmark.has(Parameter::Window) {
            row.window = Some(measurement.window);
        }
        if plan.data_check.covers_every_message() {
            row.valid = Some(wrong_data.is_none());
        }
        activity::note_passed(size);
        let instability = table::instability(&samples.series());
        let but_for_one_stall = formula.figure(samples.mean_but_for_one_stall());
        Ok(Measured { row, but_for_one_stall, wrong_data, received_intact, instability })
    }

    fn needs_validation_pass(&self) -> bool {
        match self.plan.data_check {
            DataCheck::Skip => false,
            DataCheck::LastMessage => !self.pattern.expected_data.holds_after_any_count,
            DataCheck::EveryMessage { .. } => true,
        }
    }

    fn measurement<'m>(&'m self, size: u64, message: &'m Message) -> Measurement<'m> {
        let Self { group, members, clock, plan, ref role, limits, .. } = *self;
        let window = plan.parameters.window;
        Measurement {
            group,
            nccl: self.nccl.as_ref(),
            members,
            clock,
            tally: &self.tally,
            plan,
            role,
            limits,
            size,
            message,
            window,
            validating: false,
        }
    }
}

/// The cache that a cold run must outgrow.
fn cache_bytes(plan: &Plan, role: &Role) -> usize {
    if !plan.memory.is_cold() {
        return 0;
    }
    let bytes = match Gpu::get() {
        Ok(gpu) if plan.memory.kind(role.side).is_on_gpu() => gpu.cache_bytes(),
        _ => pages::last_level_cache(),
    };
    bytes.max(1) as usize
}

fn wrong_data(plan: &Plan, size: u64, cause: &str) -> Failure {
    let name = plan.benchmark.name;
    let fix = diagnosis::of(Symptom::WrongData);
    let fix = fix.as_deref().unwrap_or("try another transport to find the part at fault");
    let failure = failure!(
        WrongData,
        "data arrived wrong in {name} at size {size}: {cause}; trust no figure from this path, and {fix}"
    );
    Failure { benchmark: Some(name.into()), size: Some(size), ..failure }
}
