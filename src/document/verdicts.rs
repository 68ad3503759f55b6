//! The words that the verdicts of several commands share.

use crate::model::{Block, Document};
use record::units::printable;
use record::{Record, Verdict};

pub const NOT_JUDGED: &str = "the speed was not judged; give --min-bandwidth or --link-rate";

/// The verdict of a job in doubt. Causes come before what they explain, so the last warning tells most.
pub fn doubtful(record: &Record) -> String {
    let warnings = record.findings.iter().filter(|finding| finding.is_warning());
    let telling = warnings.max_by_key(|finding| !finding.is_disturbance());
    telling.map_or("doubtful".into(), |own| printable(&format!("doubtful: {}", own.message)))
}

/// That of a job that ended early.
pub fn unfinished(record: &Record) -> String {
    match record.failure.as_ref().filter(|_| record.verdict == Some(Verdict::Fail)) {
        Some(failure) => printable(&format!("FAIL: {}", failure.message)),
        None => "unfinished: the job ended before it could judge; run it again".into(),
    }
}

impl Document<'_> {
    /// The figures come first, so that all that needs attention stands together at the end.
    pub fn then_findings(mut self) -> Self {
        self.blocks.sort_by_key(|own| matches!(own, Block::Findings(_)));
        self
    }
}
