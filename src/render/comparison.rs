//! A comparison as text, Markdown or JUnit.

use super::junit::{self, Case, Outcome};
use super::text::{cells, columns, figure, printable, signed_percent};
use crate::analysis::compare::{Change, Comparison, Method, Table, TableRow, Verdict};
use crate::failure::Status;
use crate::units;
use itertools::Itertools;

/// Launches a side.
const MOST_ADVISED: f64 = 30.0;
/// Of a value in the table of set-ups. A longer one goes on in the next line.
const WIDEST_VALUE: usize = 40;

pub fn text(comparison: &Comparison) -> String {
    let mut out = String::new();
    for table in &comparison.tables {
        let heading = printable(&heading(table));
        out += &format!(
            "{heading}\n{}{}\n\n",
            columns(&lines(table), 0..5),
            method(table, comparison)
        );
    }
    if !comparison.differences.is_empty() {
        out += &format!("{}\n", columns(&wrapped(&differences(comparison)), 0..0));
    }
    out.extend(comparison.notes.iter().map(|note| format!("Note: {}\n", printable(note))));
    out + &format!("Verdict: {}\n", printable(&conclusion(comparison)))
}

fn wrapped(lines: &[Vec<String>]) -> Vec<Vec<String>> {
    let of_line = |cells: &Vec<String>| {
        let pieces = |cell: &String| {
            cell.chars().collect_vec().chunks(WIDEST_VALUE).map(String::from_iter).collect_vec()
        };
        let cells = cells.iter().map(pieces).collect_vec();
        let line = |index: usize| {
            cells.iter().map(|own| own.get(index).cloned().unwrap_or_default()).collect()
        };
        (0..cells.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect_vec()
    };
    lines.iter().flat_map(of_line).collect()
}

/// The word, and what made it. Mail and `tail -1` show no more.
fn conclusion(comparison: &Comparison) -> String {
    let verdict = comparison.verdict;
    let objections =
        comparison.objections.iter().filter(|own| own.0 == verdict).map(|own| own.1.clone());
    let tables = comparison.tables.iter().filter(|table| table.verdict == verdict).filter_map(loss);
    let reasons = objections.chain(tables).collect_vec();
    let reason = match &reasons[..] {
        [] => String::new(),
        [only] => format!(": {only}"),
        [first, others @ ..] => format!(": {first} (and {} more above)", others.len()),
    };
    match verdict {
        Verdict::Unchanged | Verdict::Improvement => word(verdict).into(),
        Verdict::Inconclusive => "inconclusive, but no loss was seen".into(),
        Verdict::Doubtful => format!("inconclusive, and not passed{reason}"),
        Verdict::Regression => format!("regression{reason}"),
    }
}

/// What is worse in a table, if its figures say so.
pub(super) fn loss(table: &Table) -> Option<String> {
    let places = units::some_of(&slower(table));
    let is_proved = table.verdict == Verdict::Regression;
    let what = match (&table.far_launches[..], places.is_empty()) {
        ([], _) if table.verdict < Verdict::Doubtful => return None,
        ([], true) if is_proved => return None,
        ([], true) => "reads slower than in most old launches".into(),
        ([], false) => format!("{} slower at {places}", if is_proved { "is" } else { "reads" }),
        (far, _) => format!("is far slower in {} than in the other launches", units::some_of(far)),
    };
    let advice = if is_proved { "" } else { "; add launches to settle it" };
    Some(format!("{} {what}{advice}", table.name))
}

/// The rows in which a loss is proved, or else those in which one is seen.
fn slower(table: &Table) -> Vec<String> {
    let worse = table.rows.iter().filter(|row| row.verdict >= Verdict::Doubtful);
    worse.max_set_by_key(|row| row.verdict).into_iter().map(name).collect()
}

pub fn markdown(comparison: &Comparison) -> String {
    let mut out = format!("## Verdict: {}\n\n", escape(&conclusion(comparison)));
    out.extend(comparison.notes.iter().map(|note| format!("Note: {}\n\n", escape(note))));
    for table in &comparison.tables {
        let rows = markdown_table(&lines(table), "|--:|--:|--:|--:|--:|---|");
        out += &format!(
            "### {}\n\n{rows}\n{}\n\n",
            escape(&heading(table)),
            escape(&method(table, comparison))
        );
    }
    if !comparison.differences.is_empty() {
        out += &markdown_table(&differences(comparison), "|---|---|---|");
    }
    out
}

/// Whatever gives a status other than 0 is a failure.
pub fn junit(comparison: &Comparison, strict: bool) -> String {
    let outcome = |verdict: Verdict| match verdict {
        _ if verdict.status(strict) != Status::Measured => Outcome::Failed,
        Verdict::Inconclusive => Outcome::Skipped,
        _ => Outcome::Passed,
    };
    let of_table = |table: &Table| Case {
        name: table.name.clone(),
        outcome: outcome(table.verdict),
        message: [heading(table)].into_iter().chain(loss(table)).join(". "),
        details: columns(&lines(table), 0..5),
    };
    let of_objection = |(verdict, note): &(Verdict, String)| Case {
        name: note.clone(),
        outcome: outcome(*verdict),
        message: note.clone(),
        details: String::new(),
    };
    let objections = comparison.objections.iter().map(of_objection);
    let cases = comparison.tables.iter().map(of_table).chain(objections).collect_vec();
    junit::document(&cases, &text(comparison))
}

pub(super) fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Unchanged => "unchanged",
        Verdict::Improvement => "improvement",
        Verdict::Inconclusive | Verdict::Doubtful => "inconclusive",
        Verdict::Regression => "regression",
    }
}

pub(super) fn heading(table: &Table) -> String {
    let change = format!("{} {}", signed_percent(table.change.change), interval(&table.change));
    format!("{}: {} ({} overall)", table.name, word(table.verdict), change.trim_end())
}

fn interval(change: &Change) -> String {
    let ends = change.change_low.zip(change.change_high);
    ends.map(|(low, high)| format!("[{}, {}]", signed_percent(low), signed_percent(high)))
        .unwrap_or_default()
}

pub(super) fn method(table: &Table, comparison: &Comparison) -> String {
    let (base, new, percent) =
        (table.base_launches, table.new_launches, figure(100.0 * comparison.threshold));
    let advice = advice(table, comparison.threshold);
    match table.method {
        Method::Permutation => format!(
            "{base} against {new} launches, by a permutation test over the whole table; changes below {percent}% do not count.{advice}"
        ),
        Method::StudentT => format!(
            "{base} against {new} launches, by a t test that assumes normal noise; changes below {percent}% do not count.{advice}"
        ),
        Method::Threshold => format!(
            "With one launch a side, noise cannot be told from change: only a vast one is proved, and changes below {percent}% do not count. Give 5 launches a side for a test.{advice}"
        ),
    }
}

/// What made a regression, or what would settle an open case.
fn advice(table: &Table, threshold: f64) -> String {
    let width = table
        .change
        .change_low
        .zip(table.change.change_high)
        .map(|(low, high)| high.ln_1p() - low.ln_1p());
    match (table.verdict, width) {
        _ if !table.far_launches.is_empty() => {
            format!(
                " Far slower than the other launches: {}.",
                printable(&units::some_of(&table.far_launches))
            )
        }
        (Verdict::Regression, _) if !slower(table).is_empty() => {
            format!(" Slower at {}.", printable(&units::some_of(&slower(table))))
        }
        (Verdict::Inconclusive | Verdict::Doubtful, Some(width)) => {
            let each_side =
                2.0 / (1.0 / table.base_launches as f64 + 1.0 / table.new_launches as f64);
            // An interval narrows with the root of the count, and must fit within the threshold.
            let needed = each_side * (width / threshold.ln_1p()).powi(2);
            match needed {
                ..=MOST_ADVISED if needed > 1.5 * each_side => format!(
                    " The launches vary too much to tell: add more (some {:.0} a side), or raise --threshold.",
                    (needed / 5.0).ceil() * 5.0
                ),
                _ if needed.max(each_side) <= MOST_ADVISED => {
                    " The launches are too few or vary too much to tell: add more, or raise --threshold.".into()
                }
                _ => " The launches vary too much for more of them to help: find what differs between them, and set those apart with --group-by.".into(),
            }
        }
        _ => String::new(),
    }
}

pub(super) fn name(row: &TableRow) -> String {
    row.label.clone().or(row.size.map(units::size)).unwrap_or_default()
}

pub(super) fn lines(table: &Table) -> Vec<Vec<String>> {
    let unit = table.unit.symbol();
    let line = |row: &TableRow| {
        let verdict = match row.verdict {
            Verdict::Unchanged => "same",
            Verdict::Improvement => "faster",
            Verdict::Inconclusive => "unclear",
            Verdict::Doubtful => "slower?",
            Verdict::Regression => "SLOWER",
        };
        cells![
            name(row),
            figure(row.base),
            figure(row.new),
            signed_percent(row.change.change),
            interval(&row.change),
            verdict
        ]
    };
    let first = if table.rows.iter().any(|row| row.size.is_some()) { "size" } else { "where" };
    let interval = if table.method == Method::Threshold { "" } else { "95% interval" };
    let head =
        cells![first, format!("base {unit}"), format!("new {unit}"), "change", interval, "verdict"];
    [head].into_iter().chain(table.rows.iter().map(line)).collect()
}

pub(super) fn differences(comparison: &Comparison) -> Vec<Vec<String>> {
    let lines = comparison.differences.iter().map(|line| cells![line.what, line.base, line.new]);
    [cells!["set-up", "base", "new"]].into_iter().chain(lines).collect()
}

fn markdown_table(lines: &[Vec<String>], rule: &str) -> String {
    let line = |cells: &Vec<String>| {
        format!("| {} |\n", cells.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(" | "))
    };
    format!("{}{rule}\n{}", line(&lines[0]), lines[1..].iter().map(line).collect::<String>())
}

fn escape(text: &str) -> String {
    let escape = |c| match c {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        c if "\\`*_[]|#!~$@".contains(c) => format!("\\{c}"),
        c => String::from(c),
    };
    printable(text).chars().map(escape).collect()
}
