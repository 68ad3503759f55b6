//! One line on stderr that says how far long work has come. Drawn only between measurements.

use crate::measure::Step;
use crate::plan::Choice;
use crate::probe::terminal;
use crate::units;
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
    pub fn new(choice: Choice) -> Self {
        let visible = match choice {
            Choice::Auto => terminal::is_watched(),
            choice => choice == Choice::Yes,
        };
        Self { visible, steps: 0, done: 0, started: Instant::now(), drawn: false }
    }

    pub fn begin(&mut self, steps: usize) {
        self.erase();
        *self = Self { steps, done: 0, started: Instant::now(), ..*self };
    }

    /// The line is kept shorter than a table row, which may overwrite it.
    pub fn step(&mut self, step: Step) {
        let each = self.started.elapsed().as_secs_f64() / self.done.max(1) as f64;
        let left = each * self.steps.saturating_sub(self.done) as f64;
        self.done += 1;
        self.steps = self.steps.max(self.done);
        if self.visible && self.started.elapsed() > PATIENCE {
            let what = match step {
                Step::Size(size) => units::size(size),
                Step::Alike(what) => format!("{what}, about {left:.0} s left"),
            };
            self.show(&format!("[{}/{}] {what}", self.done, self.steps));
        }
    }

    pub fn show_if_visible(&mut self, line: &str) {
        if self.visible {
            self.show(line);
        }
    }

    pub fn show(&mut self, line: &str) {
        draw(line);
        self.drawn = true;
    }

    pub fn erase(&mut self) {
        if std::mem::take(&mut self.drawn) {
            draw("");
        }
    }
}

/// Leaves the cursor at the start of the line: a launcher may deliver stdout out of turn.
fn draw(text: &str) {
    let _ = std::io::stderr().write_all(format!("{ERASE_LINE}{text}\r").as_bytes());
}
