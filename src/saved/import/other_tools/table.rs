//! What the reader of each tool makes of a heading, and of the rows below it.

use record::{Environment, Row, Run};

/// What a line outside the rows means to a tool.
pub enum Heading {
    /// A test begins.
    Title,
    /// The column line, from this byte on. None for a table that we do not read.
    Columns(usize, Option<Box<Table>>),
    /// Any other line that is surely the tool's.
    Remark,
}

/// Whether a table is of the test that it was taken for. A later one outweighs an earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Identity {
    Unproved,
    Proved,
    Refuted,
}

/// It takes a size and the cells that follow it, and gives None if they are damaged.
type RowReader = fn(&mut Table, u64, &[&str]) -> Option<Row>;

pub struct Table {
    pub run: Run,
    pub identity: Identity,
    /// Of the columns after the size.
    pub labels: Vec<String>,
    pub row: RowReader,
    /// Makes what only all rows can settle.
    pub finish: fn(&mut [Row]),
}

impl Table {
    pub fn new(run: Run, job: Environment, columns: &str, row: RowReader) -> Box<Self> {
        let run = Run { environment: Some(Box::new(job)), ..run };
        let labels = columns.split_whitespace().skip(1).map(str::to_owned).collect();
        Box::new(Self { run, identity: Identity::Proved, labels, row, finish: |_| {} })
    }

    pub fn word<'a>(&self, cells: &[&'a str], label: &str) -> Option<&'a str> {
        cells.get(self.labels.iter().position(|own| own == label)?).copied()
    }

    /// None for any label, if the row is cut short.
    pub fn figure(&self, cells: &[&str], label: &str) -> Option<f64> {
        let word = self.word(cells, label).filter(|_| cells.len() >= self.labels.len())?;
        word.parse().ok().filter(|figure: &f64| figure.is_finite() && *figure >= 0.0)
    }
}
