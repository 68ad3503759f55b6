//! `sendrecv_perf` of nccl-tests and rccl-tests.

use super::table::{Heading, Identity, Table};
use record::{Environment, MemoryKind, Placement, Row, Run, Settings, Unit};
use regex::Regex;
use std::sync::LazyLock;

static PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(sendrecv|reduce|gather|scatter|broadcast|alltoallv?|hypercube)_perf")
        .expect("a constant")
});
static RANK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"#\s+Rank\s+([0-9]+) .*Pid\s+[0-9]+ on\s+(\S+) device").expect("a constant")
});

#[derive(Default)]
pub struct Headings {
    /// Only newer releases name their test, but the file's name or an echoed command may.
    is_named_sendrecv: Option<bool>,
    ranks: Vec<Placement>,
}

impl Headings {
    pub fn new(file: &str) -> Self {
        Self { is_named_sendrecv: file.contains("sendrecv").then_some(true), ranks: Vec::new() }
    }

    pub fn take(&mut self, line: &str) -> Option<Heading> {
        if let Some(program) = line.contains("_perf").then(|| PROGRAM.captures(line)).flatten() {
            self.is_named_sendrecv = Some(&program[1] == "sendrecv");
            return None;
        }
        let at = line.find('#')?;
        if line[at + 1..].split_whitespace().next() == Some("nThread") {
            self.ranks.clear();
            return Some(Heading::Title);
        }
        if line.contains("algbw") && line[at + 1..].split_whitespace().next() == Some("size") {
            return Some(Heading::Columns(at, self.table(&line[at + 1..])));
        }
        let place = line.contains("Pid").then(|| RANK.captures(line)).flatten()?;
        self.ranks.push(Placement {
            rank: place[1].parse().ok()?,
            host: place[2].into(),
            ..Placement::default()
        });
        Some(Heading::Remark)
    }

    fn table(&mut self, columns: &str) -> Option<Box<Table>> {
        let is_named = self.is_named_sendrecv.take();
        let ranks = std::mem::take(&mut self.ranks);
        let variant = (ranks.len() > 2).then(|| format!("({} GPUs)", ranks.len()));
        let memory = Some([MemoryKind::Device; 2]);
        let settings = Settings { variant, memory, ..Settings::default() };
        let run = Run::new("nccl_sendrecv", Unit::MegabytesPerSecond, settings);
        let job = Environment { program: Some("nccl-tests".into()), ranks, ..Default::default() };
        let mut table = Table::new(run, job, columns, row);
        table.identity = if is_named.is_some() { Identity::Proved } else { Identity::Unproved };
        (is_named != Some(false)).then_some(table)
    }
}

/// The first figure under each label is that out of place.
fn row(table: &mut Table, size: u64, cells: &[&str]) -> Option<Row> {
    let (word, figure) = (|label| table.word(cells, label), |label| table.figure(cells, label));
    // Older releases of alltoall leave the operator's column blank.
    if word("redop").is_some_and(|cell| cell.parse::<f64>().is_ok()) {
        table.identity = Identity::Refuted;
        return Some(Row { size, ..Row::default() });
    }
    let (time, wrong) = (figure("time").filter(|&time| time > 0.0)?, figure("#wrong"));
    // The two bandwidths of sendrecv are one, and it has no root.
    let fits = figure("algbw")? == figure("busbw")? && word("root").is_none_or(|root| root == "-1");
    // Of the tests with an operator, sendrecv alone checks its data only out of place.
    let has_signature = match word("redop") {
        Some(operator) => {
            operator != "none" && wrong.is_some() && cells[table.labels.len() - 1] == "N/A"
        }
        None => word("root").is_none() && figure("algbw")? > 0.0,
    };
    if !fits {
        table.identity = Identity::Refuted;
    } else if has_signature {
        table.identity = table.identity.max(Identity::Proved);
    }
    let valid = wrong.map(|count| count == 0.0);
    Some(Row { size, value: size as f64 / time, valid, ..Row::default() })
}
