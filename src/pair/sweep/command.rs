//! The job of a sweep.

use super::flags::SweepPlan;
use crate::winners::{self, Finalist};
use bench::events::{Event, Sink, Step};
use bench::flags::job::OutputOptions;
use bench::job::{Job, Start};
use bench::output::Output;
use bench::runner::Grid;
use bench::task::Task;
use itertools::Itertools;
use memory::MemoryPlan;
use record::failure::Result;
use record::units::some_of;
use record::{Code, Finding, Run, Sweep};

const REPEATS: usize = 3;

impl Task for SweepPlan {
    const NAME: &str = "sweep";

    fn memories(&mut self) -> Vec<&mut MemoryPlan> {
        self.plans.iter_mut().map(|plan| &mut plan.memory).collect()
    }

    fn prepare(&self, start: &mut Start) {
        start.mpi.threads = self.plans.iter().any(|plan| plan.thread_multiple);
    }

    /// Every combination in shuffled order, and then the winners again.
    fn run(&self, job: &Job, _: &OutputOptions, output: &mut Output) -> Result<()> {
        let seed = job.seed(self.seed)?;
        let mut grid = Grid::new(job, &self.plans, output)?;
        let mut sweep = Sweep { seed, skipped: grid.skipped.clone(), best: Vec::new() };
        output.update(|record| record.sweep = Some(sweep.clone()));
        output.findings(Vec::from_iter(raised_thread_level(&grid.runs)))?;
        let mut rng = fastrand::Rng::with_seed(seed);
        grid.measure_all(&mut rng, output)?;

        let mut finals = winners::finals(&grid.runs);
        let mut entries = Vec::new();
        for (index, of_size) in finals.iter().enumerate() {
            for finalist in 0..of_size.finalists.len() {
                entries.extend([(index, finalist); REPEATS]);
            }
        }
        rng.shuffle(&mut entries);
        output.emit(Event::Steps(entries.len()))?;
        for (index, finalist) in entries {
            output.emit(Event::Step(Step::Alike("confirming the winners")))?;
            let size = finals[index].size;
            let Finalist { run, values } = &mut finals[index].finalists[finalist];
            values.push(grid.runner.measure(*run, size, output)?.rows[0].value);
        }
        sweep.best = winners::best(&grid.runs, &finals);
        output.update(|record| record.sweep = Some(sweep));
        Ok(())
    }
}

fn raised_thread_level(runs: &[Run]) -> Option<Finding> {
    let raised = runs.iter().filter(|run| run.settings.thread_level.is_some());
    let names = raised.map(|run| &run.benchmark).unique().collect_vec();
    if names.is_empty() {
        return None;
    }
    Some(Code::ThreadLevel.warning(format!(
        "this sweep has a threaded benchmark, so {} ran under MPI_THREAD_MULTIPLE too, whose locks \
         slow small messages; give the threaded one a sweep of its own",
        some_of(&names)
    )))
}
