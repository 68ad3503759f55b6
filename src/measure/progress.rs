//! One line on stderr that says how far long work has come. Drawn only between measurements.

use super::job::Job;
use crate::plan::Choice;
use crate::probe::terminal;
use std::io::Write;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_millis(500);
const ERASE_LINE: &str = "\x1b[K";

pub struct Progress {
    visible: bool,
    steps: usize,
    done: usize,
    started: Instant,
    drawn: bool,
}

impl Progress {
    pub fn new(job: &Job, steps: usize) -> Self {
        let visible = job.world.is_root()
            && match job.options.progress {
                Choice::Auto => terminal::is_watched(),
                choice => choice == Choice::Yes,
            };
        Self { visible, steps, done: 0, started: Instant::now(), drawn: false }
    }

    /// Announces the next step. Keep `what` shorter than a table row, which may overwrite it.
    pub fn step(&mut self, what: &str) {
        self.done += 1;
        if self.visible && self.started.elapsed() > PATIENCE {
            self.draw(&format!("[{}/{}] {what}", self.done, self.steps));
            self.drawn = true;
        }
    }

    /// For steps of about equal length.
    pub fn step_with_estimate(&mut self, what: &str) {
        let each = self.started.elapsed().as_secs_f64() / self.done.max(1) as f64;
        let left = each * self.steps.saturating_sub(self.done) as f64;
        self.steps = self.steps.max(self.done + 1);
        self.step(&format!("{what}, about {left:.0} s left"));
    }

    pub fn erase(&mut self) {
        if std::mem::take(&mut self.drawn) {
            self.draw("");
        }
    }

    /// Leaves the cursor at the start of the line: a launcher may deliver stdout out of turn.
    fn draw(&self, text: &str) {
        let _ = std::io::stderr().write_all(format!("{ERASE_LINE}{text}\r").as_bytes());
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.erase();
    }
}
