//! PingPong, Uniband and Biband of the Intel MPI Benchmarks.

use super::table::{Heading, Table};
use itertools::Itertools;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use record::units::MIB;
use record::{Environment, Row, Run, Settings, Unit};

#[derive(Default)]
pub struct Headings {
    environment: Environment,
    is_p2p_suite: bool,
    test: Option<String>,
    processes: Option<usize>,
    groups: Option<usize>,
    /// Their number decides where the others lie.
    waiting: Option<usize>,
}

impl Headings {
    pub fn take(&mut self, line: &str) -> Option<Heading> {
        let (at, comment) = line.find('#').map(|at| (at, line[at + 1..].trim()))?;
        if let Some((_, version)) =
            comment.split_once("MPI Benchmark").filter(|_| comment.starts_with("Intel"))
        {
            let version = version.trim_start_matches('s').trim_start_matches(" Suite");
            let program = format!("Intel MPI Benchmarks {}", version.split(',').next()?.trim());
            let environment = Environment { program: Some(program), ..Environment::default() };
            *self = Self { environment, is_p2p_suite: version.contains("P2P"), ..Self::default() };
            return Some(Heading::Title);
        }
        if let Some(test) = comment.strip_prefix("Benchmarking ") {
            self.test = test.split_whitespace().next().map(str::to_lowercase);
            (self.processes, self.groups, self.waiting) = (None, None, None);
            return Some(Heading::Title);
        }
        let numbers: Vec<usize> =
            comment.split([' ', ';']).filter_map(|word| word.parse().ok()).collect();
        if comment.starts_with("#processes =") {
            self.processes = numbers.first().copied();
        } else if comment.contains("processes each running simultaneous") {
            (self.groups, self.processes) = (numbers.first().copied(), numbers.get(1).copied());
        } else if comment.contains("additional process") {
            self.waiting = numbers.first().copied();
        } else if comment.starts_with("Date ") && self.environment.program.is_some() {
            self.environment.started = started(comment.split_once(':')?.1);
        } else if comment.starts_with("bytes") && comment.contains("#repetitions") {
            return Some(Heading::Columns(at, self.table(comment)));
        } else {
            return None;
        }
        Some(Heading::Remark)
    }

    fn table(&self, columns: &str) -> Option<Box<Table>> {
        let test = self.test.as_deref()?.trim_start_matches("multi-");
        let unit = match test {
            "pingpong" => Unit::Microseconds,
            "uniband" | "biband" => Unit::MegabytesPerSecond,
            _ => return None,
        };
        let pairs = self.processes.map(|count| count / 2 * self.groups.unwrap_or(1));
        let settings = Settings {
            pairs: pairs.filter(|&pairs| pairs > 1),
            variant: self
                .is_p2p_suite
                .then(|| "(IMB-P2P)".into())
                .or(self.waiting.map(|count| format!("({count} idle)"))),
            ..Settings::default()
        };
        let mut environment = self.environment.clone();
        environment.program.get_or_insert("Intel MPI Benchmarks".into());
        let run = Run::new(&format!("imb_{test}"), unit, settings);
        let mut table = Table::new(run, environment, columns, row);
        table.finish = in_megabytes;
        Some(table)
    }
}

/// The log does not say in which zone its clock ran.
fn started(text: &str) -> Option<String> {
    let time =
        DateTime::strptime("%a %b %e %H:%M:%S %Y", text.split_whitespace().join(" ")).ok()?;
    Some(Offset::UTC.to_timestamp(time).ok()?.to_string())
}

fn row(table: &mut Table, size: u64, cells: &[&str]) -> Option<Row> {
    let figure = |label| table.figure(cells, label);
    let (value, message_rate) = match table.run.unit {
        Unit::Microseconds | Unit::Percent => (figure("t[usec]").or(figure("t_avg[usec]"))?, None),
        Unit::MegabytesPerSecond => (figure("Mbytes/sec")?, figure("Msg/sec")),
    };
    let (iterations, valid) =
        (Some(figure("#repetitions")? as u64), figure("defects").map(|count| count == 0.0));
    Some(Row { size, value, message_rate, iterations, valid, ..Row::default() })
}

/// Older releases have 2^20 bytes in an Mbyte, which the rate of messages shows.
fn in_megabytes(rows: &mut [Row]) {
    let mebibyte = MIB as f64 / 1e6;
    let exact = rows.iter().filter_map(|row| Some((row, row.message_rate?)));
    let most_digits = |(row, rate): &(&Row, f64)| rate.min(100.0 * row.value) as u64;
    let best = exact.max_by_key(most_digits).filter(|best| most_digits(best) >= 100);
    if best.is_some_and(|(row, rate)| rate * row.size as f64 / 1e6 > mebibyte.sqrt() * row.value) {
        rows.iter_mut().for_each(|row| row.value *= mebibyte);
    }
}
