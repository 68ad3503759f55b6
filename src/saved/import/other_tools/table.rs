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

/// How one table's rows read.
pub trait Rows {
    /// `cells` follow the size. None if they are damaged.
    fn row(&mut self, size: u64, cells: &[&str]) -> Option<Row>;

    /// Makes what only all rows can settle, and says whether it is the test that it was taken for.
    fn finish(&self, _rows: &mut [Row]) -> bool {
        true
    }
}

pub struct Table {
    pub run: Run,
    pub environment: Environment,
    pub rows: Box<dyn Rows>,
}

/// The figure in the column that has this label.
pub fn cell(labels: &[String], cells: &[&str], label: &str) -> Option<f64> {
    let text = cells.get(labels.iter().position(|own| own == label)?)?;
    text.parse().ok().filter(|figure: &f64| figure.is_finite() && *figure >= 0.0)
}

pub fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}
