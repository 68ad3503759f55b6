//! The words that the verdicts of several commands share.

use record::units::printable;
use record::{Record, Verdict};

pub const NOT_JUDGED: &str = "the speed was not judged; give --min-bandwidth or --link-rate";

/// The verdict of a job in doubt. Causes come before what they explain, so the last warning tells most.
pub fn doubtful(record: &Record) -> String {
    let warnings = record.findings.iter().filter(|finding| finding.is_warning());
    let telling = warnings.max_by_key(|finding| !finding.is_disturbance());
    match telling {
        Some(warning) => printable(&format!("doubtful: {}; see the warnings", warning.evidence())),
        None => "doubtful".into(),
    }
}

/// That of a job that ended early.
pub fn unfinished(record: &Record) -> String {
    match record.failure.as_ref().filter(|_| record.verdict == Some(Verdict::Fail)) {
        Some(failure) => printable(&format!("FAIL: {}", failure.message)),
        None => "unfinished".into(),
    }
}
