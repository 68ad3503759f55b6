//! The job that times every layout in every way.

use super::flags::LayoutsPlan;
use crate::winners;
use bench::flags::job::OutputOptions;
use bench::job::Job;
use bench::output::Output;
use bench::runner::Grid;
use bench::task::Task;
use memory::MemoryPlan;
use record::failure::Result;

impl Task for LayoutsPlan {
    const NAME: &str = "layouts";

    fn memories(&mut self) -> Vec<&mut MemoryPlan> {
        self.0.iter_mut().map(|plan| &mut plan.memory).collect()
    }

    fn run(&self, job: &Job, _: &OutputOptions, output: &mut Output) -> Result<()> {
        let mut grid = Grid::new(job, &self.0, output)?;
        grid.measure_all(&mut fastrand::Rng::with_seed(1), output)?;
        output.update(|record| record.layouts = winners::of_layouts(&grid.runs));
        Ok(())
    }
}
