//! A benchmark's job: its tables, one after the other.

use crate::catalog::Parameter;
use crate::cli::OutputOptions;
use crate::commands::output::Output;
use crate::failure::{Result, cause};
use crate::files::{self, OutputFile};
use crate::measure::job::Job;
use crate::measure::runner::Runner;
use crate::measure::{Event, Sink};
use crate::plan::Plan;
use crate::results::Code;
use std::path::Path;

pub fn run(job: &Job, plans: &[Plan], options: &OutputOptions, output: &mut Output) -> Result<()> {
    let mut plans = plans.to_vec();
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

pub fn hello(job: &Job, osu: bool) -> Result<()> {
    if job.group.is_root() {
        let (version, ranks) = (if osu { " v7.4" } else { "" }, job.group.size());
        files::print(&format!(
            "# OSU MPI Hello World Test{version}\nThis is a test with {ranks} processes\n"
        ))?;
    }
    Ok(())
}
