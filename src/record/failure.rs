//! Exit statuses, and the one error type.

use crate::units::printable;
use serde::{Deserialize, Serialize};
use std::io::Write;
use strum::IntoStaticStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Measured = 0,
    Failed = 1,
    Doubtful = 2,
    BadVerdict = 3,
    Stalled = 4,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum FailureCode {
    CouldNotRun,
    WrongData,
    NoProgress,
    MpiError,
    /// On the way between two ranks.
    NcclError,
    /// A fatal signal, or an exit from inside the library.
    Crashed,
    InternalFault,
    /// The file was saved before the job's end, and the job did not live to replace it.
    Unfinished,
}

/// Why a command cannot go on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub code: FailureCode,
    /// Worded as `cause; fix`.
    pub message: String,
    /// With `size`, the measurement in which data arrived wrong.
    pub benchmark: Option<String>,
    pub size: Option<u64>,
    /// Every rank of the group holds this failure, so they can end their work in order.
    pub shared: bool,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self::with_code(FailureCode::CouldNotRun, message)
    }

    pub fn with_code(code: FailureCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), benchmark: None, size: None, shared: false }
    }

    pub fn status(&self) -> Status {
        if self.code == FailureCode::NoProgress { Status::Stalled } else { Status::Failed }
    }

    pub fn print(&self) {
        // A message may quote a file.
        tell(&format!("error: {}", printable(&self.message)));
    }
}

/// The system's words for an error, without its number.
pub fn cause(error: &std::io::Error) -> String {
    match error.kind() {
        std::io::ErrorKind::NotFound => "no such file or directory".into(),
        kind if error.raw_os_error().is_none() => kind.to_string(),
        _ => error.to_string().split(" (os error").next().unwrap_or_default().to_lowercase(),
    }
}

/// Writes a line to stderr in one piece, so that a launcher cannot interleave it with another.
pub fn tell(line: &str) {
    // With stderr gone there is nowhere left to report to.
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// The end of a rank can overtake its output on the way through the launcher.
pub fn let_output_pass() {
    std::thread::sleep(std::time::Duration::from_millis(200));
}

/// A failure with a formatted message, after the name of its code if it has a special one.
#[macro_export]
macro_rules! failure {
    ($code:ident, $($message:tt)*) => {
        $crate::failure::Failure::with_code(
            $crate::failure::FailureCode::$code,
            format!($($message)*),
        )
    };
    ($($message:tt)*) => { $crate::failure::Failure::new(format!($($message)*)) };
}

#[macro_export]
macro_rules! fail {
    ($($message:tt)*) => { return Err($crate::failure!($($message)*)) };
}
