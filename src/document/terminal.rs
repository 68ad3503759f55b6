//! A document as lines of text. Colour only repeats what the words say.

use crate::map::characters;
use crate::model::{Block, Document};
use crate::text::{Table, Text, Tone};
use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use record::columns::columns;
use record::units::printable;

pub struct Writer {
    has_colour: bool,
}

pub const PLAIN: Writer = Writer { has_colour: false };

/// With colour if stdout leads to a terminal.
pub fn for_stdout(document: &Document) -> String {
    Writer { has_colour: host::probe::terminal::takes_colour() }.document(document)
}

impl Writer {
    pub fn document(&self, document: &Document) -> String {
        let last =
            document.verdict.iter().map(|own| format!("{}: {}", own.label, self.line(&own.words)));
        self.blocks(&document.blocks) + &last.collect::<String>()
    }

    pub(crate) fn blocks(&self, blocks: &[Block]) -> String {
        let mut out = String::new();
        for block in blocks {
            out += &match block {
                Block::Sentence(text) => self.line(text),
                Block::Findings(all) => all.iter().map(|own| self.finding(own)).collect(),
                Block::Table(table) => self.table(table),
                Block::Commands(lines) => lines.lines().map(|own| printable(own) + "\n").collect(),
                Block::Map(scan) => {
                    characters::lines(scan).iter().map(|own| self.line(own)).collect()
                }
                Block::Part(part) => self.line(&part.heading) + &self.blocks(&part.blocks),
                Block::Gap if !out.is_empty() && !out.ends_with("\n\n") => "\n".into(),
                Block::Gap | Block::Chart(_) | Block::Extra(..) => continue,
            };
        }
        out
    }

    fn finding(&self, finding: &record::Finding) -> String {
        let tone = if finding.is_warning() { Tone::Doubt } else { Tone::Plain };
        let name = format!("{}[{}]", finding.level.word(), finding.code);
        self.line(
            &Text::plain("# ").and(tone, name).and(Tone::Plain, format!(": {}", finding.message)),
        )
    }

    fn line(&self, text: &Text) -> String {
        let painted = |(tone, words): &(Tone, String)| {
            let style = match tone {
                Tone::Good if self.has_colour => AnsiColor::Green.on_default(),
                Tone::Doubt if self.has_colour => AnsiColor::Yellow.on_default(),
                Tone::Bad if self.has_colour => AnsiColor::Red.on_default().bold(),
                _ => Style::new(),
            };
            format!("{style}{}{style:#}", printable(words))
        };
        text.0.iter().map(painted).join("") + "\n"
    }

    fn table(&self, table: &Table) -> String {
        let head = Some((&table.head, Tone::Plain, &[][..])).filter(|own| !own.0.is_empty());
        let rows = table.rows.iter().map(|row| (&row.cells, row.tone, &row.remarks[..]));
        let (mut lines, mut marks) = (Vec::new(), Vec::new());
        for (cells, tone, remarks) in head.into_iter().chain(rows) {
            lines.extend(wrapped(cells, table.widest.unwrap_or(usize::MAX)));
            marks.resize(lines.len() - 1, (tone, &[][..]));
            marks.push((tone, remarks));
        }
        let aligned = columns(&lines, table.figures.clone());
        let line = |(line, (tone, remarks)): (&str, (Tone, &[String]))| {
            let remarks = remarks.iter().map(|own| self.line(&Text::plain(format!("    {own}"))));
            self.line(&Text::new(tone, line)) + &remarks.collect::<String>()
        };
        aligned.lines().zip(marks).map(line).collect()
    }
}

fn wrapped(cells: &[String], widest: usize) -> Vec<Vec<String>> {
    let pieces = |cell: &String| {
        cell.chars().collect_vec().chunks(widest).map(String::from_iter).collect_vec()
    };
    let cells = cells.iter().map(pieces).collect_vec();
    let line =
        |index| cells.iter().map(|own| own.get(index).cloned().unwrap_or(String::new())).collect();
    (0..cells.iter().map(Vec::len).fold(1, usize::max)).map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colour_follows_the_marks_and_not_the_words() {
        let document = Document::new("")
            .with("Verdict: FAIL \x1b[0m".to_owned())
            .concluded(Text::new(Tone::Good, "FAIL"), false);
        assert_eq!(
            Writer { has_colour: true }.document(&document),
            PLAIN.document(&document).replace("FAIL\n", "\x1b[32mFAIL\x1b[0m\n")
        );
        assert!(!PLAIN.document(&document).contains('\x1b'));
    }
}
