//! A test that the machine keeps from checking says so, and scripts/test counts it as skipped.

use std::fs::File;
use std::io::Write;

pub fn note(reason: &str) {
    let line = format!("{}: {reason}\n", std::thread::current().name().unwrap_or("?"));
    // Past the harness, which hides what a test prints unless it fails.
    let mut log: Box<dyn Write> = match std::env::var_os("SKIPPED_TESTS") {
        Some(path) => Box::new(File::options().create(true).append(true).open(path).unwrap()),
        None => Box::new(std::io::stderr()),
    };
    log.write_all(format!("skipped {line}").as_bytes()).unwrap();
}

/// Ends the test.
#[macro_export]
macro_rules! skip {
    ($reason:expr) => {
        return $crate::support::skips::note($reason)
    };
}

/// Gives the outcome if it has this status. A job that the machine disturbed may be in doubt
/// instead, and then the test is skipped. A wrong verdict always fails.
#[macro_export]
macro_rules! judged {
    ($status:expr, $outcome:expr) => {
        match $outcome {
            own if own.status == 2 && $status != 2 && own.was_disturbed() => {
                $crate::skip!("the machine disturbed the job, which ended in doubt")
            }
            own => own.exits($status),
        }
    };
}

/// Ends the test as skipped if the condition fails beside a disturbance, and as failed without one.
#[macro_export]
macro_rules! assert_unless_disturbed {
    ($outcome:expr, $condition:expr) => {
        let holds: bool = $condition;
        if !holds {
            assert!($outcome.was_disturbed(), "not {}: {}", stringify!($condition), $outcome);
            $crate::skip!("the machine disturbed the job");
        }
    };
}
