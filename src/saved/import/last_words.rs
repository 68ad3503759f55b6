//! The line with which a job that failed ends its log.

use record::JobFailure;
use record::failure::{Failure, FailureCode};
use regex::Regex;
use std::sync::LazyLock;

static LAST_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"error: (?<wrong>data arrived wrong (?:in (?<benchmark>\w+) at size (?<size>\d+)|from ).*)",
        r"error: (?<stalled>rank \d+ on \S+ made no progress for .*)",
        r"error: (?<crashed>rank \d+ on \S+ was ended by .*)",
        r"(?<died>BAD TERMINATION OF ONE|Test (?:NCCL|CUDA) failure|exited on signal \d+|Segmentation fault)",
        r"DATA VALIDATION ERROR: .* on message size (?<osu_size>\d+)",
    ];
    Regex::new(&forms.join("|")).expect("a constant")
});

/// `benchmark` is that of the table above the line.
pub fn failure(line: &str, benchmark: Option<&str>) -> Option<JobFailure> {
    let found = LAST_WORDS.captures(line)?;
    let text = |name| found.name(name).map(|part| part.as_str());
    let failure = if let Some(message) = text("stalled") {
        Failure::with_code(FailureCode::NoProgress, message)
    } else if let Some(message) = text("crashed") {
        Failure::with_code(FailureCode::Crashed, message)
    } else if let Some(words) = text("died") {
        failure!(Crashed, "the log says \"{words}\"; see there why the job died")
    } else {
        let (message, benchmark, size) = match text("osu_size") {
            Some(size) => {
                let name = benchmark.unwrap_or("a benchmark");
                let words = format!("data arrived wrong in {name} at size {size}");
                (words + "; trust no figure from this path", benchmark, Some(size))
            }
            None => (text("wrong")?.into(), text("benchmark"), text("size")),
        };
        let (benchmark, size) = (benchmark.map(Into::into), size.and_then(|own| own.parse().ok()));
        Failure { benchmark, size, ..Failure::with_code(FailureCode::WrongData, message) }
    };
    Some(JobFailure::from(&failure))
}

/// The words by which a small file without a table shows that its job died before it began.
pub fn complaint(text: &str) -> Option<String> {
    static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\berror(:| occurred| while)|\b(cancelled|killed|aborted)\b|command not found|no such file")
            .expect("a constant")
    });
    let found = COMPLAINT.find(text).filter(|_| text.len() as u64 <= record::units::MIB)?;
    Some(found.as_str().trim_end_matches(':').into())
}
