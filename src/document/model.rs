//! A verdict as headings, sentences, tables, maps and charts.

use crate::chart::Chart;
use crate::text::{Table, Text, Tone};
use record::{Finding, Record, Scan, Verdict, verdict};

#[derive(Default)]
pub struct Document<'a> {
    /// For a page that has several. A terminal shows one, right after its command.
    pub title: String,
    pub blocks: Vec<Block<'a>>,
    pub verdict: Option<Conclusion>,
}

pub struct Conclusion {
    pub label: &'static str,
    pub words: Text,
    /// The command's status is not 0.
    pub fails: bool,
}

pub enum Block<'a> {
    Sentence(Text),
    Findings(&'a [Finding]),
    Table(Table),
    /// Lines for a shell.
    Commands(String),
    Map(&'a Scan),
    Chart(Chart),
    Part(Part<'a>),
    /// What only a page has room for, under this heading.
    Extra(String, Vec<Block<'a>>),
    /// Room between groups of lines.
    Gap,
}

/// Something that is judged by itself, and so is a test case of its own.
pub struct Part<'a> {
    pub name: String,
    pub heading: Text,
    pub blocks: Vec<Block<'a>>,
    pub fails: bool,
}

impl From<String> for Block<'_> {
    fn from(sentence: String) -> Self {
        Self::Sentence(Text::plain(sentence))
    }
}

impl From<Text> for Block<'_> {
    fn from(sentence: Text) -> Self {
        Self::Sentence(sentence)
    }
}

impl From<Table> for Block<'_> {
    fn from(table: Table) -> Self {
        Self::Table(table)
    }
}

impl<'a> Document<'a> {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// For a job whose outcome does not itself say what warned it, or what carried its messages.
    pub fn of_job(title: impl Into<String>, record: &'a Record) -> Self {
        let nccl = record.environment.nccl_with_settings();
        Self::new(title)
            .with(Block::Findings(&record.findings))
            .with_all(nccl.map(|nccl| format!("Via NCCL: {nccl}")))
    }

    pub fn with(self, block: impl Into<Block<'a>>) -> Self {
        self.with_all([block])
    }

    pub fn with_all(mut self, blocks: impl IntoIterator<Item = impl Into<Block<'a>>>) -> Self {
        self.blocks.extend(blocks.into_iter().map(Into::into));
        self
    }

    pub fn concluded(self, words: Text, fails: bool) -> Self {
        Self { verdict: Some(Conclusion { label: "Verdict", words, fails }), ..self }
    }

    /// With the record's verdict in these words.
    pub fn judged(self, record: &Record, words: String) -> Self {
        let verdict = record.verdict.unwrap_or_else(|| verdict::of(record));
        self.concluded(Text::new(verdict.into(), words), verdict != Verdict::Pass)
    }

    pub fn tone(&self) -> Tone {
        self.verdict.as_ref().map(|own| own.words.tone()).unwrap_or_default()
    }

    /// The sentences that name something bad.
    pub fn faults(&self) -> impl Iterator<Item = &Text> {
        self.blocks.iter().filter_map(|block| match block {
            Block::Sentence(text) if text.tone() == Tone::Bad => Some(text),
            _ => None,
        })
    }
}
