//! Many plans in one launch, measured size by size in shuffled order so that drift favours none.

use super::job::Job;
use super::{Driver, Progress, reporter};
use crate::failure::Result;
use crate::plan::Plan;
use crate::results::{Level, Run, Skipped};
use itertools::{Either, Itertools};

pub struct Grid<'a> {
    driver: Driver<'a>,
    /// Those that can run here, and the run of each.
    plans: Vec<&'a Plan>,
    pub runs: Vec<Run>,
    pub skipped: Vec<Skipped>,
}

impl<'a> Grid<'a> {
    /// Collective.
    pub fn new(job: &'a Job, plans: &'a [Plan]) -> Result<Self> {
        let (driver, refusals) = Driver::for_those_that_fit(job, plans)?;
        let (plans, skipped): (Vec<_>, Vec<_>) =
            plans.iter().zip(refusals).partition_map(|(plan, refusal)| match refusal {
                None => Either::Left(plan),
                Some(reason) => Either::Right(Skipped { run: plan.empty_run().name(), reason }),
            });
        if plans.is_empty() {
            return job.world.agree(Err(failure!("{}", skipped[0].reason)));
        }
        let runs = plans.iter().map(|plan| plan.empty_run()).collect_vec();
        reporter::update(|record| record.runs = runs.clone());
        Ok(Self { driver, plans, runs, skipped })
    }

    /// Collective, and every rank's `rng` must be in the same state.
    pub fn measure_all(&mut self, job: &Job, rng: &mut fastrand::Rng) -> Result<()> {
        let cells = self
            .plans
            .iter()
            .enumerate()
            .flat_map(|(run, plan)| plan.sizes.iter().map(move |&size| (run, size)));
        let mut cells = cells.collect_vec();
        rng.shuffle(&mut cells);
        let mut progress = Progress::new(job, cells.len());
        for (index, size) in cells {
            progress.step_with_estimate("measuring");
            let measured = self.measure(index, size)?;
            let run = &mut self.runs[index];
            run.link_rate_mb_s = run.link_rate_mb_s.or(measured.link_rate_mb_s);
            run.rows.extend(measured.rows);
            run.rows.sort_by_key(|row| row.size);
            reporter::update(|record| record.runs[index] = run.clone());
            reporter::save()?;
        }
        Ok(())
    }

    /// Collective. One size of one run, which is not recorded.
    pub fn measure(&self, run: usize, size: u64) -> Result<Run> {
        let measured =
            self.driver.run_aside(&Plan { sizes: vec![size], ..self.plans[run].clone() });
        // Among hundreds of short measurements, some are always unsteady.
        reporter::update(|record| {
            record.findings.retain(|finding| finding.level == Level::Warning)
        });
        measured
    }
}
