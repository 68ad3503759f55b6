//! Numbers and columns for people.

use crate::units::printable;

/// A dash stands for a figure that does not exist.
pub fn decimal(value: Option<f64>, decimals: usize) -> String {
    value.map_or("-".into(), |value| format!("{value:.decimals$}"))
}

pub fn signed_percent(fraction: f64) -> String {
    format!("{:+.1}%", 100.0 * fraction).replace("-0.0", "+0.0")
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
#[macro_export]
macro_rules! cells {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub use cells;
