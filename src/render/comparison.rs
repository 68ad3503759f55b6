//! A comparison as text, Markdown or JUnit.

use super::text::{cells, columns, figure, printable, signed_percent};
use crate::analysis::change::{Method, Verdict};
use crate::analysis::comparison::{Change, Comparison, Line, Table};
use crate::units;
use maud::html;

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
        out += &format!("{}\n", columns(&differences(comparison), 0..0));
    }
    out.extend(comparison.notes.iter().map(|note| format!("Note: {}\n", printable(note))));
    out + &format!("Verdict: {}\n", word(comparison.verdict))
}

pub fn markdown(comparison: &Comparison) -> String {
    let mut out = format!("## Verdict: {}\n\n", word(comparison.verdict));
    out.extend(comparison.notes.iter().map(|note| format!("Note: {}\n\n", escape(note))));
    for table in &comparison.tables {
        let rows = markdown_table(&lines(table), "|--:|--:|--:|--:|--:|---|");
        out += &format!(
            "### {}\n\n{rows}\n{}\n\n",
            escape(&heading(table)),
            method(table, comparison)
        );
    }
    if !comparison.differences.is_empty() {
        out += &markdown_table(&differences(comparison), "|---|---|---|");
    }
    out
}

pub fn junit(comparison: &Comparison) -> String {
    let tables = &comparison.tables;
    let count = |verdict| tables.iter().filter(|table| table.verdict == verdict).count();
    let suite = html! {
        testsuite name="linkgauge compare" tests=(tables.len()) failures=(count(Verdict::Regression))
            errors="0" skipped=(count(Verdict::Inconclusive)) {
            @for table in tables {
                @let (message, rows) = (printable(&heading(table)), columns(&lines(table), 0..5));
                testcase classname="linkgauge" name=(printable(&table.name)) {
                    @match table.verdict {
                        Verdict::Regression => failure message=(message) { (rows) },
                        Verdict::Inconclusive => skipped message=(message) {},
                        _ => {},
                    }
                }
            }
            system-out { (text(comparison)) }
        }
    };
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", suite.into_string())
}

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Unchanged => "unchanged",
        Verdict::Improvement => "improvement",
        Verdict::Inconclusive => "inconclusive",
        Verdict::Regression => "regression",
    }
}

fn heading(table: &Table) -> String {
    let change = format!("{} {}", signed_percent(table.change.change), interval(&table.change));
    format!("{}: {} ({} overall)", table.name, word(table.verdict), change.trim_end())
}

fn interval(change: &Change) -> String {
    let ends = change.change_low.zip(change.change_high);
    ends.map(|(low, high)| format!("[{}, {}]", signed_percent(low), signed_percent(high)))
        .unwrap_or_default()
}

fn method(table: &Table, comparison: &Comparison) -> String {
    let (base, new, percent) =
        (table.base_launches, table.new_launches, figure(100.0 * comparison.threshold));
    let advice = match table.verdict {
        Verdict::Inconclusive => {
            " The launches vary too much to tell: add more, or raise --threshold."
        }
        _ => "",
    };
    match table.method {
        Method::Permutation => format!(
            "{base} against {new} launches, by a permutation test over the whole table; changes below {percent}% do not count.{advice}"
        ),
        Method::StudentT => format!(
            "{base} against {new} launches, by a t test that assumes normal noise (4 a side need no such assumption); changes below {percent}% do not count.{advice}"
        ),
        Method::Threshold => format!(
            "With one launch a side, noise cannot be told from change: this only applies the threshold of {percent}% to each row. Give 5 launches a side for a test."
        ),
    }
}

fn lines(table: &Table) -> Vec<Vec<String>> {
    let unit = table.unit.symbol();
    let line = |row: &Line| {
        let verdict = match row.verdict {
            Verdict::Unchanged => "same",
            Verdict::Improvement => "faster",
            Verdict::Inconclusive => "unclear",
            Verdict::Regression => "SLOWER",
        };
        let name = row.label.clone().or(row.size.map(units::size)).unwrap_or_default();
        cells![
            name,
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

fn differences(comparison: &Comparison) -> Vec<Vec<String>> {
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
