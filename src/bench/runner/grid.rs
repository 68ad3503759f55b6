//! Many plans in one launch, measured size by size in shuffled order so that drift favours none.

use super::{Runner, engine_for};
use crate::events::{Event, Sink, Step};
use crate::job::Job;
use crate::job::admission::{self, Needs};
use crate::output::Output;
use crate::plan::Plan;
use record::failure::Result;
use record::{Run, Skipped};

pub struct Grid<'a> {
    pub runner: Runner<'a>,
    /// One for each plan that can run here.
    pub runs: Vec<Run>,
    pub skipped: Vec<Skipped>,
}

impl<'a> Grid<'a> {
    /// Collective. Gets the memory for the plans that can run, and notes why each other cannot.
    pub fn new(job: &'a Job, plans: &'a [Plan], output: &mut Output) -> Result<Self> {
        let (mut engines, mut skipped) = (Vec::new(), Vec::new());
        let mut needs = Needs::default();
        for plan in plans {
            let mut more = needs.clone();
            let admitted = plan
                .check()
                .and_then(|()| engine_for(job, plan, &mut more))
                .and_then(|engine| admission::check(job, &more).map(|()| engine));
            match admitted {
                Ok(engine) => {
                    engines.push(engine);
                    needs = more;
                }
                Err(failure) => {
                    skipped.push(Skipped { run: plan.empty_run().name(), reason: failure.message })
                }
            }
        }
        if engines.is_empty() {
            return job.group.agree(Err(failure!("{}", skipped[0].reason)));
        }
        let runs: Vec<_> = engines.iter().map(|engine| engine.plan.empty_run()).collect();
        let runner = Runner::admitted(job, engines, &needs, output)?;
        output.update(|record| record.runs = runs.clone());
        Ok(Self { runner, runs, skipped })
    }

    /// Collective, and every rank's `rng` must be in the same state.
    pub fn measure_all(&mut self, rng: &mut fastrand::Rng, output: &mut Output) -> Result<()> {
        let mut cells = Vec::new();
        for (run, engine) in self.runner.engines.iter().enumerate() {
            cells.extend(engine.plan.sizes.iter().map(|&size| (run, size)));
        }
        rng.shuffle(&mut cells);
        output.emit(Event::Steps(cells.len()))?;
        for (run, size) in cells {
            output.emit(Event::Step(Step::Alike("measuring")))?;
            let Run { rows, link_rate_mb_s, .. } = self.runner.measure(run, size, output)?;
            for row in rows {
                self.runs[run].insert(row.clone());
                output.keep(|record| {
                    let run = &mut record.runs[run];
                    run.link_rate_mb_s = run.link_rate_mb_s.or(link_rate_mb_s);
                    run.insert(row);
                })?;
            }
        }
        Ok(())
    }
}
