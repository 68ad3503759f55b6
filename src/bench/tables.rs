//! A benchmark's job: its tables, one after the other.

use crate::events::{Event, Sink};
use crate::flags::job::OutputOptions;
use crate::job::{Job, Start};
use crate::output::Output;
use crate::plan::Tables;
use crate::runner::Runner;
use crate::task::Task;
use memory::MemoryPlan;
use record::catalog::Parameter;
use record::failure::{Result, cause};
use record::files::{self, OutputFile};
use record::{Code, Derived};
use std::path::Path;

impl Task for Tables {
    const NAME: &str = "benchmark";

    fn memories(&mut self) -> Vec<&mut MemoryPlan> {
        self.0.iter_mut().map(|plan| &mut plan.memory).collect()
    }

    fn prepare(&self, start: &mut Start) {
        start.mpi.threads = self.0.iter().any(|plan| plan.thread_multiple);
        start.mpi.session = self.0.iter().any(|plan| plan.session);
    }

    fn check_files(&self, options: &OutputOptions) -> Result<()> {
        let index_file = self.0.iter().find_map(|plan| match &plan.parameters.derived {
            Some(Derived::Indexed { file, .. }) => Some(file.into()),
            _ => None,
        });
        files::check_apart(options.file.iter().chain(&options.picture), &index_file)
    }

    fn run(&self, job: &Job, options: &OutputOptions, output: &mut Output) -> Result<()> {
        let mut plans = self.0.clone();
        for plan in plans.iter_mut().filter(|plan| plan.benchmark.has(Parameter::Pairs)) {
            plan.parameters.pairs.get_or_insert(job.group.size() / 2);
        }
        if options.device_ignored {
            output.emit(Event::Finding(Code::DeviceIgnored.warning(
            "this host-only tree measures host memory whatever the operands say; for GPU buffers, \
             install a tree without --host-only"
                .into(),
        )))?;
        }
        let runner = Runner::new(job, &plans, output)?;
        let directory = options.validation_log.as_deref().filter(|_| job.group.is_root());
        let Some(log) = job.group.agree(directory.map(open_log).transpose())? else {
            return runner.run_all(output).map(drop);
        };
        let (mut name, mut text) = (String::new(), String::new());
        let outcome = runner.run_all(&mut |event: Event| {
            match &event {
                Event::RunStarted(run) => name = run.name(),
                Event::Row(row) if row.valid == Some(true) => {
                    text += &format!("{name} at size {}: Pass\n", row.size)
                }
                Event::Failure(failure) => text += &format!("{}\n", failure.message),
                _ => {}
            }
            output.emit(event)
        });
        log.replace(text.as_bytes())?;
        outcome.map(drop)
    }
}

fn open_log(directory: &Path) -> Result<OutputFile> {
    std::fs::create_dir(directory).map_err(|error| {
        failure!(
            "cannot make {} for the log of -c: {}; name a new directory with -clog:DIR",
            directory.display(),
            cause(&error)
        )
    })?;
    OutputFile::check(&directory.join("validation.log"))
}
