//! The short streams of the search for the plateau, for as long as the check has time for them.

use super::plan as plans;
use crate::plateau::Path;
use bench::events::{Event, Sink};
use bench::job::Job;
use bench::runner::Runner;
use memory::MemoryPlan;
use record::Trial;
use record::failure::Result;

/// From the start of the check. The rest of its five seconds is for the launcher.
const SECONDS_IN_ALL: f64 = 4.0;
/// A trial has two windows, and the four streams that it may call for as many each.
const WINDOWS_AHEAD: f64 = 10.0;
const LEAST_SECONDS_AHEAD: f64 = 0.7;

pub struct Trials<'a> {
    pub job: &'a Job<'a>,
    pub memory: MemoryPlan,
    pub sender: usize,
    pub latency_us: f64,
    /// On the job's clock.
    pub started: u64,
    pub sink: &'a mut dyn Sink,
}

impl Path for Trials<'_> {
    /// Collective.
    fn try_out(&mut self, size: u64, window: Option<usize>, mb_s: f64) -> Result<Option<Trial>> {
        let Self { job, memory, sender, latency_us, started, .. } = *self;
        let window = window.unwrap_or_else(|| plans::trial_window(memory, size, mb_s, latency_us));
        let spent = job.group.max(job.clock.now() - started)? as f64 / 1e9;
        let window_seconds = size as f64 * window as f64 / 1e6 / mb_s;
        if spent + LEAST_SECONDS_AHEAD.max(WINDOWS_AHEAD * window_seconds) > SECONDS_IN_ALL {
            return Ok(None);
        }
        let plan = [plans::trial_plan(memory, size, window, sender)];
        // No figure rests on a trial, so nothing that disturbed one is a finding.
        let mut quiet = |event: Event| match event {
            Event::Failure(_) => self.sink.emit(event),
            _ => Ok(()),
        };
        let Some(runner) = Runner::if_it_fits(job, &plan, false, &mut quiet)? else {
            return Ok(None);
        };
        let row = runner.measure(0, size, &mut quiet)?.rows.remove(0);
        Ok(Some(Trial { size, window, mb_s: row.median.unwrap_or(row.value) }))
    }
}
