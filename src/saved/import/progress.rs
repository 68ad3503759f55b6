//! How far a log has been read, the places at which a figure may have been lost, and the tables
//! that were left out. The readers of all tools share it.

use record::{Code, Finding, Run};

const MOST_NAMED: usize = 20;
pub const DAMAGED_ROW: &str = "a row that is cut short or damaged was left out";

#[derive(Default)]
pub struct Progress<'a> {
    pub name: &'a str,
    packed: bool,
    /// The present line, and whether it has an ending.
    pub line: usize,
    pub ended: bool,
    pub rows: usize,
    pub had_title: bool,
    count: usize,
    first: Vec<(usize, String)>,
    /// The lines of tables that are not of a kind that we read.
    pub skipped: Vec<usize>,
    /// The line of a heading that no row followed, not even a damaged one.
    pub bare_heading: Option<usize>,
}

impl<'a> Progress<'a> {
    pub fn new(name: &'a str, packed: bool) -> Self {
        Self { name, packed, ..Self::default() }
    }

    /// Of a table that has all its rows. One log may hold millions.
    pub fn finish(&self, mut run: Run) -> Run {
        run.rows.shrink_to_fit();
        if self.packed {
            run.pack();
        }
        run
    }

    pub fn complain(&mut self, what: &str) {
        self.complain_at(self.line, what);
    }

    pub fn complain_at(&mut self, line: usize, what: &str) {
        self.count += 1;
        self.first.extend((self.count <= MOST_NAMED).then(|| (line, what.to_owned())));
    }

    pub fn add_table_without_rows(&mut self, line: usize) {
        if self.first.last().is_none_or(|(latest, _)| *latest < line) {
            self.bare_heading.get_or_insert(line);
            self.complain_at(line, "this table has no rows, so its run ended early");
        }
    }

    pub fn has_damage(&self) -> bool {
        self.count > 0
    }

    pub fn findings(&self) -> Vec<Finding> {
        let name = self.name;
        let named = self.first.iter().map(|(line, what)| {
            format!("{name}:{line}: {what}; mend the log there, or run it again")
        });
        let more = (self.count > MOST_NAMED).then(|| {
            let more = self.count - MOST_NAMED;
            format!("{name}: {more} more places are damaged; mend the first ones and read it again")
        });
        let skipped = self.skipped.first().map(|line| {
            let others = match self.skipped.len() - 1 {
                0 => String::new(),
                1 => ", and so was 1 later table".into(),
                count => format!(", and so were {count} later tables"),
            };
            Code::SkippedTable.note(format!(
                "{name}:{line}: this table was left out{others}; linkgauge reads only point-to-point and one-sided benchmarks"
            ))
        });
        named.chain(more).map(|message| Code::DamagedLog.warning(message)).chain(skipped).collect()
    }
}
