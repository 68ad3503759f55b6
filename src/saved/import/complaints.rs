//! The places in a log at which a figure may have been lost, and the tables that were left out.

use record::{Code, Finding};

const MOST_NAMED: usize = 20;
pub const DAMAGED_ROW: &str = "a row that is cut short or damaged was left out";

#[derive(Default)]
pub struct Complaints {
    count: usize,
    first: Vec<(usize, String)>,
    /// The lines of tables that are not of a kind that we read.
    pub skipped: Vec<usize>,
    /// The line of a heading that no row followed, not even a damaged one.
    pub bare_heading: Option<usize>,
}

impl Complaints {
    pub fn add(&mut self, line: usize, what: &str) {
        self.count += 1;
        self.first.extend((self.count <= MOST_NAMED).then(|| (line, what.to_owned())));
    }

    pub fn add_table_without_rows(&mut self, line: usize) {
        if self.first.last().is_none_or(|(latest, _)| *latest < line) {
            self.bare_heading.get_or_insert(line);
            self.add(line, "this table has no rows, so its run ended early");
        }
    }

    pub fn has_damage(&self) -> bool {
        self.count > 0
    }

    pub fn findings(&self, name: &str) -> Vec<Finding> {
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
