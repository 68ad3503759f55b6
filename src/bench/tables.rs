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
use record::{Code, Derived, Run};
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
        let log = job.group.agree(directory.map(open_log).transpose())?;
        let outcome = runner.run_all(output).map(drop);
        if let Some(log) = log {
            let mut text = String::new();
            output.update(|record| text = record.runs.iter().flat_map(passes).collect());
            text.extend(outcome.as_ref().err().map(|failure| format!("{}\n", failure.message)));
            log.replace(text.as_bytes())?;
        }
        outcome
    }
}

fn passes(run: &Run) -> impl Iterator<Item = String> {
    let passed = run.rows.iter().filter(|row| row.valid == Some(true));
    passed.map(|row| format!("{} at size {}: Pass\n", run.name(), row.size))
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
