//! Numbers and columns for people.

/// A dash stands for a figure that does not exist.
pub fn decimal(value: Option<f64>, decimals: usize) -> String {
    value.map_or("-".into(), |value| format!("{value:.decimals$}"))
}

/// At least three significant digits.
pub fn figure(value: f64) -> String {
    let decimals = if value == 0.0 { 0.0 } else { 2.0 - value.abs().log10().floor() };
    format!("{value:.*}", decimals.clamp(0.0, 9.0) as usize)
}

pub fn signed_percent(fraction: f64) -> String {
    format!("{:+.1}%", 100.0 * fraction)
}

/// Text from a file, without the control characters that would steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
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
