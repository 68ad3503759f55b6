//! Commands that run as an MPI job.

use super::check;
use crate::cli::Task;
use crate::failure::{Result, Status};
use crate::measure::job::{self, Job, Start};
use crate::measure::{Driver, Progress};
use crate::plan::{JobOptions, Plan};
use crate::probe::launcher::{Launcher, SRUN};
use serde_json::Value;

pub fn measure(task: &Task, options: JobOptions) -> Status {
    let gpu = match task {
        Task::Benchmark(plans) => plans.iter().any(|plan| plan.settings.needs_gpu()),
        Task::Check { settings, .. } => settings.needs_gpu(),
    };
    let description = serde_json::to_value(task).expect("a task is plain data");
    job::run(Start { options, gpu }, Ok(description), |job| {
        job.open_record()?;
        match task {
            Task::Benchmark(plans) => benchmark(job, plans),
            Task::Check { settings, marks } => check::run(job, settings, marks),
        }
    })
}

/// Whether other ranks, started with other arguments, may be waiting for this one in MPI.
/// Not under srun: it gives all ranks one command line, and MPI may be unable to start there.
pub fn has_company() -> bool {
    Launcher::detect().is_some_and(|launcher| launcher.started_several() && launcher.name != SRUN)
}

/// Meets the other ranks only to tell them that this one will not measure.
pub fn join(outcome: Result<()>) -> Status {
    job::run(Start::default(), outcome.map(|()| Value::Null), |_| Ok(Status::Measured))
}

fn benchmark(job: &Job, plans: &[Plan]) -> Result<Status> {
    let driver = Driver::new(job, plans)?;
    let mut progress = Progress::new(job, plans.iter().map(|plan| plan.sizes.len()).sum());
    for plan in plans {
        driver.run(plan, &mut progress)?;
    }
    Ok(Status::Measured)
}
