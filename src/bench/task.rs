//! A command's work as an MPI job.

use crate::events::Sink;
use crate::flags::job::{Options, OutputOptions};
use crate::job::{self, Job, Start};
use crate::output::Output;
use crate::output::exporters::Show;
use crate::plan::JobOptions;
use comm::activity;
use host::probe::launcher::{Launcher, SRUN, is_first_process};
use memory::MemoryPlan;
use record::failure::{Result, Status};
use record::{Accelerator, files};
use serde::Serialize;
use serde_json::{Value, json};

/// Every rank must hold the same task, so ranks compare its serialized form.
pub trait Task: Serialize + 'static {
    const NAME: &str;

    fn memories(&mut self) -> Vec<&mut MemoryPlan> {
        Vec::new()
    }

    /// Says what it needs of MPI's start.
    fn prepare(&self, _: &mut Start) {}

    /// Refuses outputs that are also its inputs.
    fn check_files(&self, options: &OutputOptions) -> Result<()> {
        files::check_apart(&options.file, [])
    }

    /// Collective.
    fn run(&self, job: &Job, options: &OutputOptions, output: &mut Output) -> Result<()>;
}

pub fn job((task, options): (impl Task, Options), show: Show) -> Box<dyn FnOnce() -> Status> {
    Box::new(move || measure(task, options, show))
}

fn measure<T: Task>(mut task: T, Options { job, output: options }: Options, show: Show) -> Status {
    let description = json!({T::NAME: task});
    // Before MPI starts, which opens descriptors that an output such as /dev/fd/9 must not name.
    let apart = task.check_files(&options);
    let mut output = Output::new((apart.is_ok() && is_first_process()).then(|| options.clone()));
    let mut start = start_for(&task.memories(), job);
    task.prepare(&mut start);
    job::run(start, Ok(description), output.clone(), |job| {
        for memory in task.memories().into_iter().filter(|own| own.needs_gpu() && own.takes_any_gpu)
        {
            memory.accelerator = job.accelerator.or(memory.accelerator);
        }
        let mut opened = Ok(());
        if job.group.is_root() {
            opened =
                apart.and_then(|()| output.open(job.environment.clone(), options.clone(), show));
        }
        job.group.agree(opened)?;
        output.findings(job.findings())?;
        task.run(job, &options, &mut output)?;

        // The record is complete before MPI_Finalize, which can hang.
        activity::begin("saving the result");
        let verdict = job.group.agree(output.finish())?;
        job.group.broadcast(0, &verdict.unwrap_or_default().status(options.strict))
    })
}

fn start_for(memories: &[&mut MemoryPlan], options: JobOptions) -> Start {
    let accelerators = match memories.iter().find(|own| own.needs_gpu()) {
        Some(memory) if memory.takes_any_gpu => vec![Accelerator::Cuda, Accelerator::Rocm],
        memory => Vec::from_iter(memory.and_then(|own| own.accelerator)),
    };
    let nccl = memories.iter().any(|own| own.uses_nccl());
    let only_nccl = nccl && memories.iter().all(|own| own.uses_nccl());
    Start { options, accelerators, nccl, only_nccl, ..Start::default() }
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
