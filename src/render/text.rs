//! Numbers and columns for people.

use crate::results::{Record, Verdict};
pub(super) use crate::units::{figure, printable};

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

/// A dash stands for a figure that does not exist.
pub fn decimal(value: Option<f64>, decimals: usize) -> String {
    value.map_or("-".into(), |value| format!("{value:.decimals$}"))
}

pub fn signed_percent(fraction: f64) -> String {
    format!("{:+.1}%", 100.0 * fraction)
}

/// Lines up cells: the columns whose numbers are in `right` to the right, the rest to the left.
pub fn columns(lines: &[Vec<String>], right: std::ops::Range<usize>) -> String {
    let width = |column| {
        lines
            .iter()
            .filter_map(|line| Some(line.get::<usize>(column)?.chars().count()))
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<_> = (0..lines.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let pad = |(column, (cell, &width)): (usize, (&String, &usize))| {
        let cell = printable(cell);
        if right.contains(&column) { format!("{cell:>width$}") } else { format!("{cell:<width$}") }
    };
    let join = |line: &Vec<String>| {
        let cells: Vec<_> = line.iter().zip(&widths).enumerate().map(pad).collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    lines.iter().map(join).collect()
}

/// The cells of one line, from anything printable.
macro_rules! cells {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(super) use cells;
