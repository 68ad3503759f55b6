//! A table's column line, and the cells of its rows.

use record::{Percentile, Row, Unit};
use regex::Regex;
use std::sync::LazyLock;

#[derive(Clone, Copy)]
pub enum Column {
    Value(Unit),
    Figure(fn(&mut Row, f64)),
    OsuTail(f64),
    SlowTail(f64),
    Count(fn(&mut Row, u64)),
    Validation,
    Precision,
    /// Follows from the other columns.
    Derived,
}

const MB_S: Column = Column::Value(Unit::MegabytesPerSecond);
const US: Column = Column::Value(Unit::Microseconds);

const THERE: Column = Column::Figure(|row, n| row.each_way.get_or_insert_default()[0] = n);
const BACK: Column = Column::Figure(|row, n| row.each_way.get_or_insert_default()[1] = n);

/// Without blanks and in lower case, since both vary between versions.
const LABELS: &[(&str, Column)] = &[
    ("bi-bandwidth(mb/s)", MB_S),
    ("bandwidth(mb/s)", MB_S),
    ("mb/s", MB_S),
    ("avglatency(us)", US),
    ("latency(us)", US),
    ("purecomm.(us)", US),
    ("us", US),
    ("messages/s", Column::Figure(|row, n| row.message_rate = Some(n))),
    ("overall(us)", Column::Figure(|row, n| row.overlap.get_or_insert_default().overall_us = n)),
    ("compute(us)", Column::Figure(|row, n| row.overlap.get_or_insert_default().compute_us = n)),
    ("overlap(%)", Column::Figure(|row, n| row.overlap.get_or_insert_default().percent = n)),
    ("both(%)", Column::Value(Unit::Percent)),
    ("%", Column::Value(Unit::Percent)),
    ("sender(%)", Column::Figure(|row, n| row.hidden.get_or_insert_default().sender.percent = n)),
    (
        "receiver(%)",
        Column::Figure(|row, n| row.hidden.get_or_insert_default().receiver.percent = n),
    ),
    (
        "tests(%)",
        Column::Figure(|row, n| row.hidden.get_or_insert_default().with_tests.percent = n),
    ),
    ("transfer(us)", Column::Figure(|row, n| row.hidden.get_or_insert_default().transfer_us = n)),
    ("sendcalls(us)", Column::Figure(|row, n| row.hidden.get_or_insert_default().calls_us[0] = n)),
    ("recvcalls(us)", Column::Figure(|row, n| row.hidden.get_or_insert_default().calls_us[1] = n)),
    ("95%-low", Column::Figure(|row, n| row.ci_low = Some(n))),
    ("95%-high", Column::Figure(|row, n| row.ci_high = Some(n))),
    ("min", Column::Figure(|row, n| row.min = Some(n))),
    ("median", Column::Figure(|row, n| row.median = Some(n))),
    ("max", Column::Figure(|row, n| row.max = Some(n))),
    ("samples", Column::Count(|row, n| row.samples = Some(n))),
    ("window", Column::Count(|row, n| row.window = Some(n as usize))),
    ("transmitsize", Column::Count(|row, n| row.transmit_size = Some(n))),
    ("transmit-size", Column::Count(|row, n| row.transmit_size = Some(n))),
    ("validation", Column::Validation),
    ("precision", Column::Precision),
    ("0to1(mb/s)", THERE),
    ("0-to-1", THERE),
    ("1to0(mb/s)", BACK),
    ("1-to-0", BACK),
    ("gb/s", Column::Derived),
    ("of-ceiling", Column::Derived),
];

static TAIL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^p([0-9.]+)(?:(tail)(?:lat|bw)?\([a-z/]+\)|slow\([a-z/]+\)|-slow)")
        .expect("a constant")
});

/// The columns after `# Size`, if all are known and one is the value.
pub fn parse(labels: &str) -> Option<Vec<Column>> {
    let squeezed: String = labels.to_lowercase().split_whitespace().collect();
    let (mut rest, mut columns) = (squeezed.as_str(), Vec::new());
    while !rest.is_empty() {
        let (length, column) = match LABELS.iter().find(|(label, _)| rest.starts_with(label)) {
            Some((label, column)) => (label.len(), *column),
            None => {
                let tail = TAIL.captures(rest)?;
                let kind = if tail.get(2).is_some() { Column::OsuTail } else { Column::SlowTail };
                (tail[0].len(), kind(tail[1].parse().ok()?))
            }
        };
        columns.push(column);
        rest = &rest[length..];
    }
    unit(&columns).map(|_| columns)
}

pub fn unit(columns: &[Column]) -> Option<Unit> {
    columns
        .iter()
        .find_map(|column| if let Column::Value(unit) = column { Some(*unit) } else { None })
}

/// Reads figures, and insists on one number of decimals: fewer means that a line was cut.
#[derive(Default)]
pub struct Figures {
    pub decimals: Option<usize>,
    /// Only a share can be negative.
    has_sign: bool,
}

impl Figures {
    pub fn read(&mut self, cell: &str) -> Option<f64> {
        if let Some(digits) =
            cell.strip_prefix('-').filter(|rest| self.has_sign && !rest.starts_with('-'))
        {
            return self.read(digits).map(|value| -value);
        }
        // A message may follow without a blank, once all the decimals are there.
        let end = cell.find(|c: char| c.is_ascii_alphabetic() || c == '[');
        let cell = &cell[..end
            .filter(|&end| self.decimals > Some(0) && !cell[end..].starts_with(['e', 'E']))
            .unwrap_or(cell.len())];
        let decimals = cell.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let value =
            plain_number(cell).filter(|_| self.decimals.is_none_or(|usual| usual == decimals))?;
        self.decimals = Some(decimals);
        Some(value)
    }
}

fn plain_number(cell: &str) -> Option<f64> {
    let plain = cell.len() < 40 && cell.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    cell.parse().ok().filter(|_| plain)
}

/// None if the cells do not fit the columns.
pub fn row<'a>(
    size: u64,
    mut cells: impl Iterator<Item = &'a str>,
    columns: &[Column],
    figures: &mut Figures,
) -> Option<Row> {
    let mut row = Row { size, ..Row::default() };
    figures.has_sign = unit(columns) == Some(Unit::Percent);
    for (index, column) in columns.iter().enumerate() {
        match (cells.next(), column) {
            // osu_multi_lat prints the heads of its percentile columns and no values.
            (None, Column::OsuTail(_)) if row.percentiles.is_empty() && index > 0 => {}
            (Some("-"), _) if !matches!(column, Column::Value(_)) => {}
            (cell, _) => fill(&mut row, *column, cell?, figures)?,
        }
    }
    // Another rank's message may follow, but a further figure belongs to another row.
    let is_message = |word: &str| !word.starts_with(|c: char| c.is_ascii_digit() || c == '.');
    cells.next().is_none_or(|word| is_message(word) && figures.decimals > Some(0)).then_some(row)
}

fn fill(row: &mut Row, column: Column, cell: &str, figures: &mut Figures) -> Option<()> {
    match column {
        Column::Value(_) => row.value = figures.read(cell)?,
        Column::Figure(set) => set(row, figures.read(cell)?),
        Column::OsuTail(percent) | Column::SlowTail(percent) => {
            let figure = Some(figures.read(cell)?);
            let is_osus = matches!(column, Column::OsuTail(_));
            let (osu, slow_end) = if is_osus { (figure, None) } else { (None, figure) };
            row.percentiles.push(Percentile { percent, osu, slow_end });
        }
        Column::Count(set) => set(row, cell.parse().ok()?),
        Column::Validation => {
            row.valid = match cell {
                "Pass" | "passed" => Some(true),
                "Fail" | "failed" => Some(false),
                "skipped" => None,
                _ => return None,
            }
        }
        Column::Precision => {
            row.precision_met = Some(["short", "met"].iter().position(|word| *word == cell)? == 1)
        }
        Column::Derived => _ = plain_number(cell.trim_end_matches('%'))?,
    }
    Some(())
}
