//! Exit statuses, and the one error type.

use crate::units::printable;
use serde::{Deserialize, Serialize};
use std::io::Write;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Measured = 0,
    Failed = 1,
    BadVerdict = 3,
    Stalled = 4,
}

impl Status {
    pub fn bad_if(bad: bool) -> Self {
        if bad { Self::BadVerdict } else { Self::Measured }
    }
}

/// Why a command cannot go on, worded as `cause; fix`.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub message: String,
    /// Every rank holds this failure, so the job can shut down in order.
    pub shared: bool,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), shared: false }
    }

    pub fn print(&self) {
        // A message may quote a file.
        tell(&format!("error: {}", printable(&self.message)));
    }
}

/// Writes a line to stderr in one piece, so that a launcher cannot interleave it with another.
pub fn tell(line: &str) {
    // With stderr gone there is nowhere left to report to.
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}

macro_rules! failure {
    ($($message:tt)*) => { $crate::failure::Failure::new(format!($($message)*)) };
}

macro_rules! fail {
    ($($message:tt)*) => { return Err(failure!($($message)*)) };
}
