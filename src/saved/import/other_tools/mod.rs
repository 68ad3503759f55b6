//! The tables of IMB, perftest and nccl-tests. Their traffic is not OSU's, so each test keeps a
//! name of its own.

mod imb;
mod nccl;
mod perftest;
mod table;
#[cfg(test)]
mod tests;

use super::complaints::{Complaints, DAMAGED_ROW};
use super::line;
use record::files::text;
use record::{Record, Run};
use table::{Heading, Table};

struct OpenTable {
    table: Box<Table>,
    line: usize,
    /// What stood before the column line, and so stands before each row.
    prefix: String,
    repeats: usize,
}

#[derive(Default)]
pub struct OtherTools {
    name: String,
    packed: bool,
    imb: imb::Headings,
    perftest: perftest::Headings,
    nccl: nccl::Headings,
    open: Option<OpenTable>,
    runs: Vec<Run>,
    pub rows: usize,
    pub had_title: bool,
}

impl OtherTools {
    pub fn new(name: &str, packed: bool) -> Self {
        Self { name: name.into(), packed, nccl: nccl::Headings::new(name), ..Self::default() }
    }

    /// Whether the line is one of these tools'.
    pub fn take(
        &mut self,
        text: &str,
        line: usize,
        ended: bool,
        complaints: &mut Complaints,
    ) -> bool {
        if self.take_row(text, line, ended, complaints) {
            return true;
        }
        let heading = self.imb.take(text).or_else(|| self.perftest.take(text));
        match heading.or_else(|| self.nccl.take(text)) {
            None => return false,
            Some(Heading::Remark) => {}
            Some(Heading::Title) => self.end_table(complaints),
            Some(Heading::Columns(at, table)) => {
                // A server and a client on one terminal both print the heading.
                self.open.take_if(|open| open.table.run.rows.is_empty());
                self.end_table(complaints);
                self.had_title |= table.is_some();
                complaints.skipped.extend(table.is_none().then_some(line));
                let prefix = text::trimmed(&text[..at]).to_owned();
                self.open = table.map(|table| OpenTable { table, line, prefix, repeats: 0 });
            }
        }
        true
    }

    fn take_row(
        &mut self,
        text: &str,
        line: usize,
        ended: bool,
        complaints: &mut Complaints,
    ) -> bool {
        let Some(OpenTable { table, prefix, repeats, .. }) = &mut self.open else { return false };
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
        let is_whole = ended || cells.last().is_some_and(|cell| *cell == "N/A");
        match table.rows.row(size, cells).filter(|_| is_whole) {
            None => complaints.add(line, DAMAGED_ROW),
            Some(row) => {
                match table.run.rows.binary_search_by_key(&size, |own| own.size) {
                    Ok(_) if size == 0 || table.run.rows.contains(&row) => {}
                    Ok(_) => {
                        *repeats += 1;
                        if *repeats == 1 {
                            complaints.add(line, "a size comes again without a heading, and only its first row was read");
                        }
                    }
                    Err(place) => {
                        self.rows += 1;
                        table.run.rows.insert(place, row);
                    }
                }
            }
        }
        true
    }

    pub fn end_table(&mut self, complaints: &mut Complaints) {
        let Some(OpenTable { table, line, .. }) = self.open.take() else { return };
        let Table { mut run, environment, rows } = *table;
        if run.rows.is_empty() {
            return complaints.add_table_without_rows(line);
        }
        if !rows.finish(&mut run.rows) {
            return complaints.skipped.push(line);
        }
        run.source = Some(format!("{}:{line}", self.name));
        run.environment = Some(Box::new(environment));
        if self.packed {
            run.pack();
        }
        self.runs.push(run);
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
