//! The tables of IMB, perftest and nccl-tests. Their traffic is not OSU's, so each test keeps a
//! name of its own.

mod imb;
mod nccl;
mod perftest;
mod table;
#[cfg(test)]
mod tests;

use super::line;
use super::progress::{DAMAGED_ROW, Progress};
use record::files::text;
use record::{Record, Run};
use table::{Heading, Identity, Table};

struct OpenTable {
    table: Box<Table>,
    line: usize,
    /// What stood before the column line, and so stands before each row.
    prefix: String,
    has_repeat: bool,
}

#[derive(Default)]
pub struct OtherTools {
    imb: imb::Headings,
    perftest: perftest::Headings,
    nccl: nccl::Headings,
    open: Option<OpenTable>,
    runs: Vec<Run>,
}

impl OtherTools {
    pub fn new(name: &str) -> Self {
        Self { nccl: nccl::Headings::new(name), ..Self::default() }
    }

    /// Whether the line is one of these tools'.
    pub fn take(&mut self, text: &str, progress: &mut Progress) -> bool {
        if self.take_row(text, progress) {
            return true;
        }
        let heading = self.imb.take(text).or_else(|| self.perftest.take(text));
        match heading.or_else(|| self.nccl.take(text)) {
            None => return false,
            Some(Heading::Remark) => {}
            Some(Heading::Title) => self.end_table(progress),
            Some(Heading::Columns(at, table)) => {
                // A server and a client on one terminal both print the heading.
                self.open.take_if(|open| open.table.run.rows.is_empty());
                self.end_table(progress);
                let (line, prefix) = (progress.line, text::trimmed(&text[..at]).to_owned());
                progress.had_title |= table.is_some();
                progress.skipped.extend(table.is_none().then_some(line));
                self.open = table.map(|table| OpenTable { table, line, prefix, has_repeat: false });
            }
        }
        true
    }

    fn take_row(&mut self, text: &str, progress: &mut Progress) -> bool {
        let Some(OpenTable { table, prefix, has_repeat, .. }) = &mut self.open else {
            return false;
        };
        let cells: Vec<_> =
            line::after_prefix(text, prefix).unwrap_or(text).split_whitespace().collect();
        let Some((Ok(size), cells)) = cells.split_first().map(|(size, rest)| (size.parse(), rest))
        else {
            return false;
        };
        if cells.first().is_some_and(|cell| !cell.starts_with(|c: char| c.is_ascii_digit())) {
            return false;
        }
        // Some of their figures have no fixed number of decimals, so only its end shows a whole line.
        let is_whole = progress.ended || cells.last().is_some_and(|cell| *cell == "N/A");
        let Some(row) = (table.row)(table, size, cells).filter(|_| is_whole) else {
            progress.complain(DAMAGED_ROW);
            return true;
        };
        match table.run.rows.binary_search_by_key(&size, |own| own.size) {
            Ok(_) if size == 0 || *has_repeat || table.run.rows.contains(&row) => {}
            Ok(_) => {
                *has_repeat = true;
                progress.complain(
                    "a size comes again without a heading, and only its first row was read",
                );
            }
            Err(place) => {
                progress.rows += 1;
                table.run.rows.insert(place, row);
            }
        }
        true
    }

    pub fn end_table(&mut self, progress: &mut Progress) {
        let Some(OpenTable { mut table, line, .. }) = self.open.take() else { return };
        if table.run.rows.is_empty() {
            return progress.add_table_without_rows(line);
        }
        if table.identity != Identity::Proved {
            return progress.skipped.push(line);
        }
        (table.finish)(&mut table.run.rows);
        table.run.source = Some(format!("{}:{line}", progress.name));
        self.runs.push(progress.finish(table.run));
    }

    pub fn add_to(self, record: &mut Record) {
        let first = self.runs.first().and_then(|run| run.environment.clone());
        if let Some(first) = first.filter(|_| record.runs.is_empty()) {
            record.environment = *first;
        }
        for mut run in self.runs {
            run.environment.take_if(|own| **own == record.environment);
            record.runs.push(run);
        }
    }
}
