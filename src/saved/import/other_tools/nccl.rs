//! `sendrecv_perf` of nccl-tests and rccl-tests.

use super::table::{Heading, Rows, Table, cell, words};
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
            let labels = words(&line[at + 1..]).split_off(1);
            return Some(Heading::Columns(at, self.table(labels).map(Box::new)));
        }
        let place = line.contains("Pid").then(|| RANK.captures(line)).flatten()?;
        self.ranks.push(Placement {
            rank: place[1].parse().ok()?,
            host: place[2].into(),
            ..Placement::default()
        });
        Some(Heading::Remark)
    }

    fn table(&mut self, labels: Vec<String>) -> Option<Table> {
        let is_named = self.is_named_sendrecv.take();
        let ranks = std::mem::take(&mut self.ranks);
        let variant = (ranks.len() > 2).then(|| format!("({} GPUs)", ranks.len()));
        let rows =
            Columns { labels, is_named: is_named.is_some(), fits: true, has_signature: false };
        (is_named != Some(false)).then(|| Table {
            run: Run::new(
                "nccl_sendrecv",
                Unit::MegabytesPerSecond,
                Settings { variant, memory: Some([MemoryKind::Device; 2]), ..Settings::default() },
            ),
            environment: Environment {
                program: Some("nccl-tests".into()),
                ranks,
                ..Environment::default()
            },
            rows: Box::new(rows),
        })
    }
}

struct Columns {
    labels: Vec<String>,
    is_named: bool,
    /// No row has contradicted sendrecv, whose two bandwidths are one, and which has no root.
    fits: bool,
    /// Of the tests with an operator, sendrecv alone checks its data only out of place.
    has_signature: bool,
}

impl Rows for Columns {
    /// The first figure under each label is that out of place.
    fn row(&mut self, size: u64, cells: &[&str]) -> Option<Row> {
        // Older releases of alltoall leave the operator's column blank.
        let operator = self.labels.iter().position(|label| label == "redop");
        if operator.and_then(|at| cells.get(at)).is_some_and(|cell| cell.parse::<f64>().is_ok()) {
            self.fits = false;
            return Some(Row { size, ..Row::default() });
        }
        let figure = |label| cell(&self.labels, cells, label);
        let word = |label: &str| Some(cells[self.labels.iter().position(|own| own == label)?]);
        let last = *cells.get(self.labels.len().checked_sub(1)?)?;
        let (time, wrong) = (figure("time").filter(|&time| time > 0.0)?, figure("#wrong"));
        self.fits &=
            figure("algbw")? == figure("busbw")? && word("root").is_none_or(|root| root == "-1");
        self.has_signature |= match word("redop") {
            Some(operator) => operator != "none" && wrong.is_some() && last == "N/A",
            None => word("root").is_none() && figure("algbw")? > 0.0,
        };
        let valid = wrong.map(|count| count == 0.0);
        Some(Row { size, value: size as f64 / time, valid, ..Row::default() })
    }

    fn finish(&self, _: &mut [Row]) -> bool {
        self.fits && (self.is_named || self.has_signature)
    }
}
