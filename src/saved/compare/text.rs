//! A comparison's document.

use super::verdict::{Change, Comparison, Method, Note, Table, TableRow, Verdict};
use document::{Block, Document, Part, Row, Text, Tone};
use itertools::Itertools;
use record::columns::signed_percent;
use record::failure::Status;
use record::units::{self, counted, figure};

/// Launches a side.
const MOST_ADVISED: f64 = 30.0;
const WIDEST_DIFFERENCE: usize = 40;

pub fn document(comparison: &Comparison, strict: bool) -> Document<'static> {
    let fails = |verdict: Verdict| verdict.status(strict) != Status::Measured;
    let of_table = |table: &Table| {
        let change = format!("{} {}", signed_percent(table.change.change), interval(&table.change));
        let heading = Text::plain(format!("{}: ", table.name))
            .and(tone(table.verdict), table.verdict.to_string())
            .and(
                Tone::Plain,
                format!(
                    ", {} overall (launches: {} against {})",
                    change.trim_end(),
                    table.base_launches,
                    table.new_launches
                ),
            );
        let (name, blocks) = (table.name.clone(), details(table, comparison.threshold));
        let part = Block::Part(Part { name, heading, blocks, fails: fails(table.verdict) });
        [part].into_iter().chain((table.verdict != Verdict::Unchanged).then_some(Block::Gap))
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
        .with_all(worst_first(comparison).flat_map(of_table))
        .with(Block::Gap)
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

fn worst_first(comparison: &Comparison) -> impl Iterator<Item = &Table> {
    let loss =
        |table: &Table| slower(table).first().map_or(0.0, |row| row.change.change.ln_1p().abs());
    comparison
        .tables
        .iter()
        .sorted_by(|a, b| b.verdict.cmp(&a.verdict).then(loss(b).total_cmp(&loss(a))))
}

/// The word, the worst reason for it, and the next step. Mail and `tail -1` show no more.
fn conclusion(comparison: &Comparison) -> String {
    let verdict = comparison.verdict;
    let word = match verdict {
        Verdict::Unchanged | Verdict::Improvement => return verdict.to_string(),
        Verdict::Inconclusive => "inconclusive, but no loss was seen",
        Verdict::Doubtful => "inconclusive, and not passed",
        Verdict::Regression => "regression",
    };
    let notes = comparison.notes.iter().filter(|own| own.verdict == Some(verdict));
    let notes = notes.map(|own| own.words.clone()).collect_vec();
    // A note, such as that of a dead pair, also gives its verdict to a table whose figures are sound.
    let tables = worst_first(comparison)
        .filter(|own| own.verdict == verdict && (notes.is_empty() || loss(own).is_some()));
    let tables = tables.collect_vec();
    // Wrong data is worse than a loss, and a loss is worse than a gap.
    let leads = |own: &&&Table| {
        notes.is_empty() || verdict != Verdict::Regression && !slower(own).is_empty()
    };
    let leading = tables.first().filter(leads);
    let step = match leading {
        Some(table) => next_step(table, comparison),
        None if verdict == Verdict::Regression => "mend that, and measure NEW again".into(),
        None => "measure both sides again in the same way".into(),
    };
    let of_tables = tables.iter().map(|own| reason(own)).collect_vec();
    let reasons = if leading.is_some() { [of_tables, notes] } else { [notes, of_tables] }.concat();
    last_line(word, &reasons, &step)
}

/// A reason may end in its own step, after a semicolon.
pub(crate) fn last_line(word: &str, reasons: &[String], step: &str) -> String {
    let [first, others @ ..] = reasons else { return word.into() };
    let (first, step) = first.split_once("; ").unwrap_or((first, step));
    let more =
        (!others.is_empty()).then(|| format!(", plus {}", counted(others.len(), "other reason")));
    format!("{word}: {first}{}; {step}", more.unwrap_or_default())
}

/// Why a table does not pass.
pub fn reason(table: &Table) -> String {
    let overall = signed_percent(table.change.change);
    loss(table).unwrap_or(match table.verdict {
        Verdict::Regression => format!("{} changed by {overall} overall", table.name),
        _ => format!("{} changed by {overall} overall, and noise could hide a loss", table.name),
    })
}

/// What is worse in a table, if its figures say so.
fn loss(table: &Table) -> Option<String> {
    let is_proved = table.verdict == Verdict::Regression;
    let what = match (&table.far_launches[..], &slower(table)[..]) {
        ([], _) if table.verdict < Verdict::Doubtful => return None,
        ([], []) if is_proved => return None,
        ([], []) => "reads slower than in most launches of BASE".into(),
        ([], [worst, others @ ..]) => {
            let others = (!others.is_empty()).then(|| {
                format!(
                    ", and slower at {}",
                    counted(others.len(), &format!("other {}", noun(table)))
                )
            });
            format!(
                "{} {:.1}% slower {} {} ({} {} instead of {}){}",
                if is_proved { "is" } else { "reads" },
                100.0 * worst.change.change.abs(),
                if has_sizes(table) { "at" } else { "for" },
                name(worst),
                figure(worst.new),
                table.unit.symbol(),
                figure(worst.base),
                others.unwrap_or_default()
            )
        }
        (far, _) => format!("is far slower in {} than in the other launches", units::some_of(far)),
    };
    Some(format!("{} {what}", table.name))
}

/// The rows in which a loss is proved, or else those in which one is seen. The worst is first.
fn slower(table: &Table) -> Vec<&TableRow> {
    let worse = table.rows.iter().filter(|row| row.verdict >= Verdict::Doubtful);
    let mut rows = worse.max_set_by_key(|row| row.verdict);
    rows.sort_by(|a, b| b.change.change.abs().total_cmp(&a.change.change.abs()));
    rows
}

fn interval(change: &Change) -> String {
    let ends = |(low, high)| format!("[{}, {}]", signed_percent(low), signed_percent(high));
    change.interval().map(ends).unwrap_or_default()
}

/// The rows that are unchanged take one line, and only a page lists them.
fn details(table: &Table, threshold: f64) -> Vec<Block<'static>> {
    let is_sound = table.verdict == Verdict::Unchanged;
    let (same, moved): (Vec<_>, Vec<_>) =
        table.rows.iter().partition(|row| is_sound || row.verdict == Verdict::Unchanged);
    let percent = units::percent(threshold);
    let method = match table.method {
        Method::Permutation => "The test is by permutation, over the whole table.",
        Method::StudentT => {
            "With so few launches, the test is a t test, which assumes normal noise."
        }
        Method::Threshold => "With one launch a side, only a vast change can be told from noise.",
    };
    let method = Block::from(format!("Changes below {percent} do not count. {method}"));
    if is_sound {
        return vec![Block::Extra("Figures".into(), vec![rows(table, &same).into(), method])];
    }
    let count =
        format!("Unchanged at {} of {}", same.len(), counted(table.rows.len(), noun(table)));
    let same = (!same.is_empty()).then(|| {
        [
            format!("{count}.").into(),
            Block::Extra("The unchanged figures".into(), vec![rows(table, &same).into()]),
        ]
    });
    let moved = (!moved.is_empty()).then(|| rows(table, &moved).into());
    moved.into_iter().chain([method]).chain(same.into_iter().flatten()).collect()
}

/// Where to look for the cause of a regression, or what would settle an open case.
fn next_step(table: &Table, comparison: &Comparison) -> String {
    if !table.far_launches.is_empty() {
        return "run linkgauge check on the same hosts".into();
    }
    if table.verdict == Verdict::Regression {
        let changed = comparison.differences.iter().map(|own| &own.what).unique().collect_vec();
        return match changed[..] {
            _ if !has_sizes(table) => "check the ports and cables there".into(),
            [] => {
                "the results show no change of set-up, so run linkgauge check on those hosts".into()
            }
            _ => format!("look first at what differs in the set-up: {}", units::some_of(&changed)),
        };
    }
    let Some((low, high)) = table.change.interval() else {
        return "give 5 launches a side to settle it".into();
    };
    let each_side = 2.0 / (1.0 / table.base_launches as f64 + 1.0 / table.new_launches as f64);
    // An interval narrows with the root of the count, and must fit within the threshold.
    let needed = each_side * ((high.ln_1p() - low.ln_1p()) / comparison.threshold.ln_1p()).powi(2);
    match needed {
        ..=MOST_ADVISED if needed > 1.5 * each_side => format!("add more launches, about {:.0} a side in all, or raise --threshold", (needed / 5.0).ceil() * 5.0),
        _ if needed.max(each_side) <= MOST_ADVISED => "add more launches, or raise --threshold".into(),
        _ => "the launches vary too much for more to help, so find what differs between them and give it to --group-by".into(),
    }
}

fn has_sizes(table: &Table) -> bool {
    table.rows.iter().any(|row| row.size.is_some())
}

fn noun(table: &Table) -> &'static str {
    if has_sizes(table) { "size" } else { "place" }
}

fn name(row: &TableRow) -> String {
    row.label.clone().or(row.size.map(units::size)).unwrap_or_default()
}

fn rows(table: &Table, rows: &[&TableRow]) -> document::Table {
    let unit = table.unit.symbol();
    let line = |row: &&TableRow| {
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
    let interval = if table.method == Method::Threshold { "" } else { "95% interval" };
    let head = cells![
        noun(table),
        format!("base {unit}"),
        format!("new {unit}"),
        "change",
        interval,
        "verdict"
    ];
    document::Table::new(head, rows.iter().map(line), 0..5).with_answer(&[3, 5])
}
