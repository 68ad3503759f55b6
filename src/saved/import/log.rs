//! Finds the tables in a log. Whatever might be a lost figure is reported with its line.

use super::columns::{self, Column, Figures};
use super::heading::{self, Title};
use super::other_tools::OtherTools;
use super::progress::{DAMAGED_ROW, Progress};
use super::{last_words, line};
use itertools::Itertools;
use record::failure::Result;
use record::files::text;
use record::{EITHER_FAN, Environment, JobFailure, Record, Row, Run, Settings, Unit};
use regex::Regex;
use std::sync::LazyLock;

const MOST_ROWS: usize = 10_000_000;

/// A size and a figure with OSU's padding between them, anywhere in a line.
static LIKE_A_ROW: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9].{0,40}(\t|\s{5})\s*[0-9]+[.,][0-9]").expect("a constant"));

enum Heads {
    Columns(Vec<Column>),
    /// `osu_mbw_mr -V`: a column for each window, and so a run for each.
    Grid {
        windows: Vec<usize>,
        rates: bool,
    },
}

struct Table {
    heads: Heads,
    is_fan: bool,
    /// What stood before `# Size`, and so stands before each row.
    prefix: String,
    line: usize,
    figures: Figures,
    /// One row for each line; for a grid, one for each cell.
    rows: Vec<Row>,
    /// The line of each size.
    sizes: Vec<(u64, usize)>,
}

#[derive(Default)]
struct Reader<'a> {
    progress: Progress<'a>,
    record: Record,
    /// The title in force, and its line while no table has followed it.
    title: Option<Title>,
    bare_title: Option<usize>,
    /// Thread and fork counts come before the title that they belong to.
    early: Settings,
    table: Option<Table>,
    /// Rows are expected here and are not ours, or have already been complained of.
    passing_over: bool,
    in_rate_grid: bool,
    other_tools: OtherTools,
}

pub fn read(name: &str, text: &str, lines_before: usize, packed: bool) -> Result<Option<Record>> {
    let (progress, other_tools) = (Progress::new(name, packed), OtherTools::new(name));
    let record = Record::new(Environment::default());
    let mut reader = Reader { progress, record, other_tools, ..Reader::default() };
    for (number, (line, ended)) in (lines_before + 1..).zip(text::lines(text)) {
        (reader.progress.line, reader.progress.ended) = (number, ended);
        // A progress line ends in a carriage return, with the next row behind it.
        line::undecorated(line).split('\r').for_each(|part| reader.take(text::trimmed(part)));
        if reader.progress.rows > MOST_ROWS {
            fail!("{name} has more than the limit of {MOST_ROWS} rows; split it");
        }
    }
    reader.finish()
}

impl Reader<'_> {
    fn take(&mut self, line: &str) {
        if line.is_empty() || self.take_row(line) {
            return;
        }
        if self.other_tools.take(line, &mut self.progress) {
            self.end_table();
            self.passing_over = true;
            return;
        }
        let benchmark = self.title.as_ref().and_then(|title| Some(title.benchmark?.name));
        if let Some(failure) = last_words::failure(line, benchmark) {
            self.record.failure = JobFailure::graver(self.record.failure.take(), Some(failure));
            self.record.incomplete = true;
            return;
        }
        for (at, _) in line.match_indices('#').take(4) {
            // A page or a word processor may have changed the kind of blank.
            let comment = line[at + 1..].split_whitespace().join(" ");
            if self.take_comment(&line[..at], &comment) {
                return;
            }
        }
        if !self.passing_over && LIKE_A_ROW.is_match(line) {
            if self.table.is_some() {
                self.progress.complain("a row mixed with other text was left out");
            } else {
                self.progress.complain("rows without a `# OSU` and a `# Size` line were left out");
                self.passing_over = true;
            }
        }
    }

    fn take_comment(&mut self, prefix: &str, comment: &str) -> bool {
        if let Some(title) = heading::title(comment) {
            self.begin_title(title);
        } else if let Some(labels) = comment.strip_prefix("Size") {
            let labels = labels.trim_start().trim_start_matches("(B)");
            self.begin_table(prefix, columns::parse(labels).map(Heads::Columns));
        } else if let Some(windows) = self.grid_windows(comment) {
            self.begin_table(prefix, Some(Heads::Grid { windows, rates: self.in_rate_grid }));
        } else if let Some(datatype) = heading::datatype(comment) {
            // Up to 7.3 this line follows the column line, which then serves every datatype.
            if self.table.as_ref().is_some_and(|table| !table.rows.is_empty()) {
                self.table =
                    self.end_table().map(|table| Table { line: self.progress.line, ..table });
            }
            self.in_rate_grid = false;
            self.title.iter_mut().for_each(|title| title.settings.datatype = Some(datatype));
        } else if comment.starts_with("Message Rate Profile") {
            self.in_rate_grid = true;
        } else {
            let has_rows = self.table.as_ref().is_some_and(|table| !table.rows.is_empty());
            match &mut self.title {
                Some(title) if self.bare_title.is_some() && !has_rows => {
                    heading::describe(comment, &mut title.settings)
                }
                _ => heading::describe(comment, &mut self.early),
            }
            return false;
        }
        true
    }

    fn grid_windows(&self, comment: &str) -> Option<Vec<usize>> {
        self.title.as_ref().filter(|title| title.settings.pairs.is_some())?;
        let windows: Vec<_> =
            comment.split_whitespace().map(|word| word.parse().ok()).collect::<Option<_>>()?;
        (!windows.is_empty()).then_some(windows)
    }

    fn begin_title(&mut self, mut title: Title) {
        self.end_table();
        self.other_tools.end_table(&mut self.progress);
        self.progress.had_title = true;
        let early = std::mem::take(&mut self.early);
        // Each sender thread of osu_latency_mt prints the heading.
        let repeat =
            self.title.take().filter(|last| last.text == title.text && self.bare_title.is_some());
        match repeat.filter(|last| last.settings.threads.is_some()) {
            Some(last) => title.settings = last.settings,
            None => self.end_title(),
        }
        title.settings.threads = early.threads.or(title.settings.threads);
        title.settings.forks = early.forks.or(title.settings.forks);
        self.passing_over = title.benchmark.is_none();
        self.progress.skipped.extend(self.passing_over.then_some(self.progress.line));
        self.bare_title = (!self.passing_over).then_some(self.progress.line);
        (self.title, self.in_rate_grid) = (Some(title), false);
    }

    fn end_title(&mut self) {
        if let Some(line) = self.bare_title.take() {
            self.progress.add_table_without_rows(line);
        }
    }

    fn begin_table(&mut self, prefix: &str, heads: Option<Heads>) {
        self.end_table();
        let (title, expected) = match &self.title {
            Some(title @ Title { benchmark: Some(benchmark), .. }) => (title, benchmark),
            Some(_) => return,
            None => return self.pass_over("a table without a `# OSU` title was left out"),
        };
        let unit = heads.as_ref().and_then(|heads| match heads {
            Heads::Columns(columns) => columns::unit(columns),
            Heads::Grid { .. } => Some(expected.unit),
        });
        // The title has had no table yet, or only fan tables.
        let is_first = self.bare_title.is_some()
            || self.record.runs.last().is_some_and(|run| run.benchmark == EITHER_FAN);
        let is_bw = expected.name == "bw" && title.program.contains(" 7.");
        let is_fan = is_bw && is_first && unit == Some(Unit::Microseconds);
        let Some(heads) = heads.filter(|_| is_fan || unit == Some(expected.unit)) else {
            return self
                .pass_over("a table whose columns are unknown or not its title's was left out");
        };
        let (prefix, line) = (text::trimmed(prefix).to_owned(), self.progress.line);
        let (figures, rows, sizes) = Default::default();
        self.table = Some(Table { heads, is_fan, prefix, line, figures, rows, sizes });
        self.passing_over = false;
    }

    fn pass_over(&mut self, what: &str) {
        self.progress.complain(what);
        (self.passing_over, self.bare_title) = (true, None);
    }

    /// Whether the line was a row, whole or damaged.
    fn take_row(&mut self, line: &str) -> bool {
        let Some(table) = &mut self.table else { return false };
        let body = line::after_prefix(line, &table.prefix).map_or(line, text::trimmed);
        let mut cells = body.split_whitespace();
        let last = table.sizes.last().map(|&(size, _)| size);
        let size = cells.next().and_then(|word| word.parse::<u64>().ok());
        // "2 more processes have sent help message" is no row.
        let is_figure =
            |word: &str| word.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
        let numeric = cells.clone().next().is_none_or(is_figure);
        let Some(size) = size.filter(|_| numeric) else {
            let remnant = is_remnant(body, last);
            if remnant {
                self.progress.complain(DAMAGED_ROW);
            }
            return remnant;
        };
        if !self.progress.ended {
            table.figures.decimals.get_or_insert(2);
        }
        let rows = match &table.heads {
            Heads::Columns(columns) => {
                columns::row(size, cells, columns, &mut table.figures).map(|row| vec![row])
            }
            Heads::Grid { windows, .. } => {
                let row =
                    |cell| Some(Row { size, value: table.figures.read(cell)?, ..Row::default() });
                cells
                    .map(row)
                    .collect::<Option<Vec<_>>>()
                    .filter(|rows| rows.len() == windows.len())
            }
        };
        match rows {
            Some(_) if last.is_some_and(|last| size <= last) => {
                self.end_table();
                self.pass_over("sizes start again without a heading, as when two jobs share a log, and the rest of the table was left out");
            }
            Some(rows) => {
                self.progress.rows += rows.len();
                table.rows.extend(rows);
                table.sizes.push((size, self.progress.line));
            }
            None => self.progress.complain(DAMAGED_ROW),
        }
        true
    }

    /// Files the table's rows, and returns it empty.
    fn end_table(&mut self) -> Option<Table> {
        let mut table = self.table.take()?;
        let (mut rows, sizes) = (std::mem::take(&mut table.rows), std::mem::take(&mut table.sizes));
        let title = self.title.clone().filter(|_| !rows.is_empty())?;
        let benchmark = title.benchmark?;
        let name = if table.is_fan { EITHER_FAN } else { benchmark.name };
        let source = Some(format!(
            "{}:{}",
            self.progress.name,
            self.bare_title.take().unwrap_or(table.line)
        ));
        let mut run = Run { source, ..Run::new(name, benchmark.unit, title.settings) };
        if *self.record.environment.program.get_or_insert_with(|| title.program.clone())
            != title.program
        {
            run.environment =
                Some(Box::new(Environment { program: Some(title.program), ..Default::default() }));
        }
        match &table.heads {
            Heads::Columns(_) => {
                run.settings.sends_first |= rows[0].each_way.is_some();
                // For a time, OSU's upward count is the slow end too.
                let tails = rows.iter_mut().flat_map(|row| &mut row.percentiles);
                for tail in tails.filter(|_| !run.unit.more_is_better()) {
                    tail.slow_end = tail.slow_end.or(tail.osu);
                }
                self.record.runs.push(self.progress.finish(Run { rows, ..run }))
            }
            Heads::Grid { windows, rates } => self.file_grid(&run, &rows, windows, *rates),
        }
        self.look_for_gaps(&sizes);
        Some(table)
    }

    fn file_grid(&mut self, run: &Run, cells: &[Row], windows: &[usize], rates: bool) {
        let first = self.record.runs.len().saturating_sub(windows.len());
        for (index, &window) in windows.iter().enumerate() {
            let column = cells.iter().skip(index).step_by(windows.len());
            if !rates {
                let settings = Settings { window: Some(window), ..run.settings.clone() };
                self.record.runs.push(Run {
                    settings,
                    rows: column.cloned().collect(),
                    ..run.clone()
                });
            } else if let Some(run) = self.record.runs.get_mut(first + index) {
                for cell in column.filter(|_| run.settings.window == Some(window)) {
                    let row = run.rows.iter_mut().find(|row| row.size == cell.size);
                    row.into_iter().for_each(|row| row.message_rate = Some(cell.value));
                }
            }
        }
    }

    /// Where sizes otherwise double, one that does not has lost a row or a digit.
    fn look_for_gaps(&mut self, sizes: &[(u64, usize)]) {
        let steps = sizes.windows(2).filter(|pair| pair[0].0 > 0);
        let odd: Vec<_> =
            steps.filter(|pair| Some(pair[1].0) != pair[0].0.checked_mul(2)).collect();
        if 4 * odd.len() < sizes.len() {
            for pair in odd {
                let ((before, _), (size, line)) = (pair[0], pair[1]);
                self.progress.complain_at(
                    line,
                    &format!("size {size} follows {before}, so a row is missing"),
                );
            }
        }
    }

    fn finish(mut self) -> Result<Option<Record>> {
        self.end_table();
        self.end_title();
        self.other_tools.end_table(&mut self.progress);
        let Self { mut record, progress, other_tools, .. } = self;
        other_tools.add_to(&mut record);
        record.findings = progress.findings();
        record.incomplete |= progress.has_damage();
        let early_end = progress.bare_heading.map(|line| {
            failure!(Unfinished, "{}:{line}: the job ended before this table's first row; see its stderr for the cause", progress.name)
        });
        record.failure = record.failure.or(early_end.as_ref().map(JobFailure::from));
        record.runs.shrink_to_fit();
        if record.runs.is_empty() && record.failure.is_none() {
            return match record
                .findings
                .first()
                .filter(|_| progress.had_title && progress.has_damage())
            {
                Some(first) => fail!("{}", first.message),
                None => Ok(None),
            };
        }
        Ok(Some(record))
    }
}

/// Whether a line is part of the row that should follow `last`: its size, or a first row's figure.
fn is_remnant(line: &str, last: Option<u64>) -> bool {
    match last {
        Some(last) => {
            let digits = line.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
            last > 0 && digits.parse().ok() == last.checked_mul(2)
        }
        None => line.rsplit(char::is_whitespace).next().is_some_and(|word| {
            word.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 2)
                && word.parse::<f64>().is_ok()
        }),
    }
}
