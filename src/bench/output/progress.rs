//! One line on stderr that says how far long work has come. Drawn only between measurements.

use crate::events::Step;
use crate::plan::Choice;
use host::probe::terminal;
use record::failure::tell;
use record::units;
use std::io::Write;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_millis(500);
const PAUSE_BETWEEN_LINES: Duration = Duration::from_secs(2);
const ERASE_LINE: &str = "\x1b[K";

pub struct Progress {
    visible: bool,
    steps: usize,
    done: usize,
    started: Instant,
    drawn: bool,
    /// Off a terminal it comes in whole lines, since srun holds back a line until it has ended.
    is_on_terminal: bool,
    last_line: Option<Instant>,
}

impl Progress {
    pub fn new(choice: Choice) -> Self {
        let is_on_terminal = terminal::is_watched();
        let visible = match choice {
            Choice::Auto => is_on_terminal,
            choice => choice == Choice::Yes,
        };
        Self {
            visible,
            steps: 0,
            done: 0,
            started: Instant::now(),
            drawn: false,
            is_on_terminal,
            last_line: None,
        }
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
        let (done, steps) = (self.done, self.steps.max(self.done));
        if self.visible && self.started.elapsed() > PATIENCE {
            self.show(&match step {
                Step::Size(size) => format!("[{done}/{steps}] {}", units::size(size)),
                // A scan adds rounds to confirm what it has found.
                Step::Alike(what) if done > self.steps => format!("[{done}] further {what}"),
                Step::Alike(what) => format!("[{done}/{steps}] {what}, at least {left:.0} s left"),
            });
        }
    }

    pub fn show_if_visible(&mut self, line: &str) {
        if self.visible {
            self.show(line);
        }
    }

    pub fn show(&mut self, line: &str) {
        if self.is_on_terminal {
            draw(line);
            self.drawn = true;
        } else if self.last_line.is_none_or(|time| time.elapsed() >= PAUSE_BETWEEN_LINES) {
            // As a comment, it does no harm to a log that is read later.
            tell(&format!("# {line}"));
            self.last_line = Some(Instant::now());
        }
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
