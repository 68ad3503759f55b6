//! Commands that run as an MPI job.

mod benchmark;
mod check;
mod dead_links;
mod fabric;
mod load;
mod scan;
mod sweep;
mod trial;
mod watch;

use super::output::Output;
use crate::cli::{Options, OutputOptions, Task};
use crate::comm::activity;
use crate::failure::{Result, Status};
use crate::measure::job::{self, Job, Start};
use crate::measure::{Sink, verify};
use crate::plan::{JobOptions, VerifyPlan};
use crate::probe::launcher::{Launcher, SRUN, is_first_process};
use crate::results::Accelerator;
use serde_json::Value;

pub fn measure(mut task: Task, options: Options) -> Status {
    let description = serde_json::to_value(&task).expect("a task is plain data");
    // Before MPI starts, which opens descriptors that an output such as /dev/fd/9 must not name.
    let apart = task.check_files(&options.output);
    let mut output =
        Output::new(options.output.file.clone().filter(|_| apart.is_ok() && is_first_process()));
    job::run(start_for(&mut task, options.job), Ok(description), output.clone(), |job| {
        for memory in task.memories().into_iter().filter(|own| own.needs_gpu() && own.takes_any_gpu)
        {
            memory.accelerator = job.accelerator.or(memory.accelerator);
        }
        let judges = matches!(
            task,
            Task::Check { .. } | Task::Scan(_) | Task::Watch(_) | Task::Load(_) | Task::Verify(_)
        );
        let mut opened = Ok(());
        if job.group.is_root() {
            opened = apart.and_then(|()| {
                output.open(job.environment.clone(), options.output.clone(), judges)
            });
        }
        job.group.agree(opened)?;
        output.findings(job.findings())?;
        run(job, &task, &options.output, &mut output)?;

        // The record is complete before MPI_Finalize, which can hang.
        activity::begin("saving the result");
        let verdict = job.group.agree(output.finish())?;
        job.group.broadcast(0, &verdict.unwrap_or_default().status(options.output.strict))
    })
}

fn start_for(task: &mut Task, options: JobOptions) -> Start {
    let mut start = Start { options, ..Start::default() };
    let memories = task.memories();
    start.accelerators = match memories.iter().find(|own| own.needs_gpu()) {
        Some(memory) if memory.takes_any_gpu => vec![Accelerator::Cuda, Accelerator::Rocm],
        memory => Vec::from_iter(memory.and_then(|own| own.accelerator)),
    };
    start.nccl = memories.iter().any(|own| own.uses_nccl());
    start.only_nccl = start.nccl && memories.iter().all(|own| own.uses_nccl());
    match task {
        Task::Benchmark(plans) | Task::Layouts(plans) | Task::Sweep { plans, .. } => {
            start.mpi.threads = plans.iter().any(|plan| plan.thread_multiple);
            start.mpi.session = plans.iter().any(|plan| plan.session);
        }
        Task::Scan(plan) => {
            start.dead_after = Some(std::time::Duration::from_secs_f64(plan.deadline));
            start.rail.clone_from(&plan.rail);
        }
        Task::Watch(plan) => {
            start.dead_after = Some(crate::measure::watch::GRACE);
            start.rail.clone_from(&plan.fabric.rail);
        }
        Task::Load(plan) => {
            start.dead_after = Some(crate::measure::watch::GRACE);
            start.rail.clone_from(&plan.fabric.rail);
        }
        Task::Check { .. } | Task::Verify(_) | Task::Trial(_) | Task::Hello { .. } => {}
    }
    start
}

fn run(job: &Job, task: &Task, options: &OutputOptions, output: &mut Output) -> Result<()> {
    match task {
        Task::Benchmark(plans) => benchmark::run(job, plans, options, output),
        Task::Sweep { plans, seed } => sweep::run(job, plans, *seed, output),
        Task::Layouts(plans) => sweep::layouts(job, plans, output),
        Task::Check { memory, marks } => check::run(job, *memory, marks, output),
        Task::Scan(plan) => scan::run(job, plan, output),
        Task::Watch(plan) => watch::run(job, plan, options, output),
        Task::Load(plan) => load::run(job, plan, output),
        Task::Verify(plan) => verify(job, plan, output),
        Task::Trial(plan) => trial::run(job, plan, output),
        Task::Hello { osu } => benchmark::hello(job, *osu),
    }
}

fn verify(job: &Job, plan: &VerifyPlan, output: &mut Output) -> Result<()> {
    let (verification, failure) = verify::run(job, plan, output)?;
    output.update(|record| record.verify = Some(verification));
    failure.map_or(Ok(()), Err)
}

/// Whether other ranks, started with other arguments, may be waiting for this one in MPI.
/// Not under srun: it gives all ranks one command line, and MPI may be unable to start there.
pub fn has_company() -> bool {
    Launcher::detect().is_some_and(|launcher| launcher.started_several() && launcher.name != SRUN)
}

/// Meets the other ranks only to tell them that this one will not measure.
pub fn join(outcome: Result<()>) -> Status {
    let task = outcome.map(|()| Value::Null);
    job::run(Start::default(), task, Output::default(), |_| Ok(Status::Measured))
}
