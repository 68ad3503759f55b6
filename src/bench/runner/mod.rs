//! Plans on a whole job: their memory, the engine, and the facts that are read around it.

mod evidence;
mod grid;
mod plain_copy;

pub use evidence::settings_behind;
pub use grid::Grid;

use crate::engine::Engine;
use crate::events::{Event, Sink};
use crate::job::admission::{self, Needs};
use crate::job::{Job, locality};
use crate::plan::Plan;
use evidence::Evidence;
use memory::BufferPool;
use plain_copy::CopyRates;
use record::failure::Result;
use record::{Level, Row, Run};

pub struct Runner<'a> {
    job: &'a Job<'a>,
    engines: Vec<Engine<'a>>,
    /// For each engine.
    copy_rates: Vec<CopyRates>,
    pool: BufferPool,
}

impl<'a> Runner<'a> {
    /// Collective. Gets the memory for all the plans, or refuses them.
    pub fn new(job: &'a Job, plans: &'a [Plan], sink: &mut dyn Sink) -> Result<Self> {
        let (engines, needs) = engines_for(job, plans)?;
        admission::check(job, &needs)?;
        Self::admitted(job, engines, &needs, sink)
    }

    fn admitted(
        job: &'a Job,
        engines: Vec<Engine<'a>>,
        needs: &Needs,
        sink: &mut dyn Sink,
    ) -> Result<Self> {
        let copy_rates = plain_copy::measure(job, &engines)?;
        let pool = admission::allocate(job, needs, sink)?;
        Ok(Self { job, engines, copy_rates, pool })
    }

    /// Collective. For plans that the job can do without: None if their buffers do not fit.
    pub fn if_it_fits(
        job: &'a Job,
        plans: &'a [Plan],
        with_copies: bool,
        sink: &mut dyn Sink,
    ) -> Result<Option<Self>> {
        let (engines, needs) = engines_for(job, plans)?;
        if admission::check(job, &needs).is_err() {
            return Ok(None);
        }
        let mut copy_rates = vec![CopyRates::default(); plans.len()];
        if with_copies {
            copy_rates = plain_copy::measure(job, &engines)?;
        }
        let pool = admission::allocate(job, &needs, sink);
        Ok(pool.ok().map(|pool| Self { job, engines, copy_rates, pool }))
    }

    /// Collective. Measures every plan, each as a table.
    pub fn run_all(&self, sink: &mut dyn Sink) -> Result<Vec<Run>> {
        let sizes = self.engines.iter().map(|engine| engine.plan.sizes.len()).sum();
        sink.emit(Event::Steps(sizes))?;
        let mut runs = Vec::new();
        for (index, engine) in self.engines.iter().enumerate() {
            runs.push(self.run(index, &engine.plan.sizes, sink)?);
        }
        Ok(runs)
    }

    /// Collective. One size of one plan, of which the sink hears only what went wrong.
    pub fn measure(&self, index: usize, size: u64, sink: &mut dyn Sink) -> Result<Run> {
        self.run(index, &[size], &mut |event: Event| match event {
            // Among hundreds of short measurements, some are always unsteady.
            Event::Finding(ref finding) if finding.level == Level::Note => Ok(()),
            Event::Finding(_) | Event::Failure(_) => sink.emit(event),
            _ => Ok(()),
        })
    }

    /// Collective. The same with no facts read around it, for any size up to the plan's largest.
    pub fn time_only(&self, index: usize, size: u64) -> Result<Row> {
        Ok(self.engines[index].measure(size, &self.pool)?.row)
    }

    /// Collective. Only on rank 0 does the run have its counters and its link's rate.
    fn run(&self, index: usize, sizes: &[u64], sink: &mut dyn Sink) -> Result<Run> {
        let (job, engine) = (self.job, &self.engines[index]);
        let (mut evidence, findings) = Evidence::begin(job, engine)?;
        let mut run = Run { link_rate_mb_s: evidence.given_link_rate(), ..engine.plan.empty_run() };
        sink.emit(Event::RunStarted(&run))?;
        sink.findings(findings)?;
        engine.run(sizes, &self.pool, &mut |event: Event| match event {
            Event::Row(mut row) => {
                row.copy_mb_s = self.copy_rates[index].at(row.size);
                row.links = evidence.links_of_last_row();
                run.rows.push(row.clone());
                sink.emit(Event::Row(row))
            }
            other => sink.emit(other),
        })?;
        evidence.finish(&mut run, sink)?;
        Ok(run)
    }
}

/// Collective.
fn engines_for<'a>(job: &'a Job, plans: &'a [Plan]) -> Result<(Vec<Engine<'a>>, Needs)> {
    let mut needs = Needs::default();
    let engines = plans.iter().map(|plan| engine_for(job, plan, &mut needs));
    Ok((engines.collect::<Result<_>>()?, needs))
}

/// Collective. Adds the plan's memory to `needs`.
fn engine_for<'a>(job: &'a Job, plan: &'a Plan, needs: &mut Needs) -> Result<Engine<'a>> {
    let members = job.members()?;
    let mut engine = Engine::new(job.group, members, job.clock, plan)?;
    let as_required = |&peer: &usize| locality::of_pair(job, members, peer);
    job.group.agree(engine.role.peers().iter().try_for_each(as_required))?;
    needs.add_engine(&engine);
    if plan.memory.uses_nccl() {
        admission::check(job, needs)?;
        engine.nccl = job.nccl_link(engine.role.peers().first().copied())?;
    }
    Ok(engine)
}
