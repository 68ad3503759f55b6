//! A comparison's document.

use super::verdict::{Change, Comparison, Method, Note, Table, TableRow, Verdict};
use document::{Block, Document, Part, Row, Text, Tone};
use itertools::Itertools;
use record::columns::signed_percent;
use record::failure::Status;
use record::units::{self, figure};

/// Launches a side.
const MOST_ADVISED: f64 = 30.0;
const WIDEST_DIFFERENCE: usize = 40;

pub fn document(comparison: &Comparison, strict: bool) -> Document<'static> {
    let fails = |verdict: Verdict| verdict.status(strict) != Status::Measured;
    let of_table = |table: &Table| {
        let change = format!("{} {}", signed_percent(table.change.change), interval(&table.change));
        let judged = format!("{} ({} overall)", table.verdict, change.trim_end());
        let heading = Text::plain(format!("{}: ", table.name)).and(tone(table.verdict), judged);
        let blocks = vec![rows(table).into(), method(table, comparison).into()];
        let name = table.name.clone();
        [Block::Part(Part { name, heading, blocks, fails: fails(table.verdict) }), Block::Gap]
    };
    let of_note = |Note { words: note, verdict }: &Note| match *verdict {
        Some(verdict) => Block::Part(Part {
            name: note.clone(),
            heading: Text::plain("Note: ").and(tone(verdict), note),
            blocks: Vec::new(),
            fails: fails(verdict),
        }),
        None => format!("Note: {note}").into(),
    };
    let differences = comparison.differences.iter().map(|own| cells![own.what, own.base, own.new]);
    let mut differences = document::Table::new(cells!["set-up", "base", "new"], differences, 0..0);
    differences.widest = Some(WIDEST_DIFFERENCE);
    Document::new("Comparison")
        .with_all(comparison.tables.iter().flat_map(of_table))
        .with_all(Some(differences).filter(|own| !own.rows.is_empty()))
        .with(Block::Gap)
        .with_all(comparison.notes.iter().map(of_note))
        .concluded(
            Text::new(tone(comparison.verdict), conclusion(comparison)),
            fails(comparison.verdict),
        )
}

fn tone(verdict: Verdict) -> Tone {
    verdict.in_common_terms().into()
}

/// The word, and what made it. Mail and `tail -1` show no more.
fn conclusion(comparison: &Comparison) -> String {
    let verdict = comparison.verdict;
    let notes = comparison.notes.iter().filter(|own| own.verdict == Some(verdict));
    let tables = comparison.tables.iter().filter(|table| table.verdict == verdict).filter_map(loss);
    let reasons = notes.map(|own| own.words.clone()).chain(tables).collect_vec();
    let reason = match &reasons[..] {
        [] => String::new(),
        [only] => format!(": {only}"),
        [first, others @ ..] => format!(": {first} (and {} more above)", others.len()),
    };
    match verdict {
        Verdict::Unchanged | Verdict::Improvement => verdict.to_string(),
        Verdict::Inconclusive => "inconclusive, but no loss was seen".into(),
        Verdict::Doubtful => format!("inconclusive, and not passed{reason}"),
        Verdict::Regression => format!("regression{reason}"),
    }
}

/// What is worse in a table, if its figures say so.
pub fn loss(table: &Table) -> Option<String> {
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

fn interval(change: &Change) -> String {
    let ends = |(low, high)| format!("[{}, {}]", signed_percent(low), signed_percent(high));
    change.interval().map(ends).unwrap_or_default()
}

fn method(table: &Table, comparison: &Comparison) -> String {
    let (base, new, percent) =
        (table.base_launches, table.new_launches, figure(100.0 * comparison.threshold));
    let advice = advice(table, comparison.threshold);
    let test = match table.method {
        Method::Permutation => "a permutation test over the whole table",
        Method::StudentT => "a t test that assumes normal noise",
        Method::Threshold => {
            return format!(
                "With one launch a side, noise cannot be told from change: only a vast one is proved, and changes below {percent}% do not count. Give 5 launches a side for a test.{advice}"
            );
        }
    };
    format!(
        "{base} against {new} launches, by {test}; changes below {percent}% do not count.{advice}"
    )
}

/// What made a regression, or what would settle an open case.
fn advice(table: &Table, threshold: f64) -> String {
    let width = table.change.interval().map(|(low, high)| high.ln_1p() - low.ln_1p());
    match (table.verdict, width) {
        _ if !table.far_launches.is_empty() => {
            format!(" Far slower than the other launches: {}.", units::some_of(&table.far_launches))
        }
        (Verdict::Regression, _) if !slower(table).is_empty() => {
            format!(" Slower at {}.", units::some_of(&slower(table)))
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

pub fn name(row: &TableRow) -> String {
    row.label.clone().or(row.size.map(units::size)).unwrap_or_default()
}

fn rows(table: &Table) -> document::Table {
    let unit = table.unit.symbol();
    let line = |row: &TableRow| {
        let verdict = match row.verdict {
            Verdict::Unchanged => "same",
            Verdict::Improvement => "faster",
            Verdict::Inconclusive => "unclear",
            Verdict::Doubtful => "slower?",
            Verdict::Regression => "SLOWER",
        };
        let cells = cells![
            name(row),
            figure(row.base),
            figure(row.new),
            signed_percent(row.change.change),
            interval(&row.change),
            verdict
        ];
        let is_marked = !matches!(row.verdict, Verdict::Unchanged | Verdict::Inconclusive);
        Row { tone: if is_marked { tone(row.verdict) } else { Tone::Plain }, ..cells.into() }
    };
    let first = if table.rows.iter().any(|row| row.size.is_some()) { "size" } else { "where" };
    let interval = if table.method == Method::Threshold { "" } else { "95% interval" };
    let head =
        cells![first, format!("base {unit}"), format!("new {unit}"), "change", interval, "verdict"];
    document::Table::new(head, table.rows.iter().map(line), 0..5).with_answer(&[3, 5])
}
