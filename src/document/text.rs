//! Words and tables, with the marks that a writer turns into colour.

use record::Verdict;
use std::fmt::{self, Display};
use std::ops::Range;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Doubt,
    Bad,
    /// To be typed.
    Command,
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Good,
            Verdict::Doubtful => Self::Doubt,
            Verdict::Fail => Self::Bad,
        }
    }
}

#[derive(Clone, Default)]
pub struct Text(pub Vec<(Tone, String)>);

impl Text {
    pub fn new(tone: Tone, words: impl Into<String>) -> Self {
        Self::default().and(tone, words)
    }

    pub fn plain(words: impl Into<String>) -> Self {
        Self::new(Tone::Plain, words)
    }

    pub fn and(mut self, tone: Tone, words: impl Into<String>) -> Self {
        self.0.push((tone, words.into()));
        self
    }

    /// That of its first marked words.
    pub fn tone(&self) -> Tone {
        self.0.iter().map(|own| own.0).find(|&tone| tone != Tone::Plain).unwrap_or_default()
    }
}

impl Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|own| out.write_str(&own.1))
    }
}

#[derive(Default)]
pub struct Table {
    /// Empty for a list of named facts.
    pub head: Vec<String>,
    pub rows: Vec<Row>,
    /// The columns that hold figures.
    pub figures: Range<usize>,
    /// The columns that stand out where a screen is too narrow for the table.
    pub answer: Vec<usize>,
    /// A terminal goes on with a longer cell in the next line.
    pub widest: Option<usize>,
}

#[derive(Default)]
pub struct Row {
    pub cells: Vec<String>,
    pub tone: Tone,
    /// Sentences below it.
    pub remarks: Vec<String>,
}

impl From<Vec<String>> for Row {
    fn from(cells: Vec<String>) -> Self {
        Self { cells, ..Self::default() }
    }
}

impl Table {
    pub fn new(
        head: Vec<String>,
        rows: impl IntoIterator<Item = impl Into<Row>>,
        figures: Range<usize>,
    ) -> Self {
        Self { head, rows: rows.into_iter().map(Into::into).collect(), figures, ..Self::default() }
    }

    pub fn with_answer(self, columns: &[usize]) -> Self {
        Self { answer: columns.into(), ..self }
    }
}
