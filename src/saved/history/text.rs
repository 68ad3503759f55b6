//! A history's document.

use super::charts;
use crate::history::verdict::{Change, FEWEST_NIGHTS, History, Series};
use crate::setup::Difference;
use document::{Block, Document, Row, Table, Text, Tone};
use itertools::Itertools;
use record::DatedBy;
use record::columns::cells;
use record::failure::Status;
use record::units::{counted, figure, some_of};

pub fn document(history: &History, status: Status) -> Document<'static> {
    let head = cells!["date", "what", "change", "", "where"];
    let changes = Table::new(head, history.found.changes.iter().map(row), 2..3);
    let marked = |tone, word: &'static str| {
        move |own: &String| Text::new(tone, word).and(Tone::Plain, format!(": {own}."))
    };
    let (charts, left_out) = charts::of(history);
    let left_out = (left_out > 0).then(|| {
        Block::Extra(
            format!("{left_out} more have no chart"),
            vec!["--format json has their figures.".to_owned().into()],
        )
    });
    Document::new("History")
        .with_all([extent(history).into(), Block::Gap])
        .with_all(Some(changes).filter(|own| !own.rows.is_empty()))
        .with(Block::Gap)
        .with_all(remarks(history))
        .with_all(history.found.doubts.iter().map(marked(Tone::Doubt, "Doubtful")))
        .with_all(history.found.faults.iter().map(marked(Tone::Bad, "Worse")))
        .with_all(acceptance(history))
        .with_all(charts.into_iter().map(Block::Chart).chain(left_out))
        .concluded(
            Text::new(history.verdict.into(), conclusion(history)),
            status != Status::Measured,
        )
}

/// The word, and what made it. Mail and `tail -1` show no more.
fn conclusion(history: &History) -> String {
    match (history.found.faults.first(), history.found.doubts.first()) {
        (Some(fault), _) => format!("FAIL: {fault}"),
        (_, Some(doubt)) if history.grave_doubts > 0 => {
            format!("doubtful, and not passed: {doubt}")
        }
        (_, Some(_)) => "doubtful, but no loss was seen".into(),
        (None, None) => "pass".into(),
    }
}

fn extent(history: &History) -> String {
    let ways = history.dated_by.iter().map(|(way, count)| {
        let way = match way {
            DatedBy::Record => "the record",
            DatedBy::FileName => "the file's name",
            DatedBy::FileTime => "the file's time",
        };
        if history.dated_by.len() > 1 { format!("{way} ({count})") } else { way.into() }
    });
    let (count, [first, last]) = (history.dated_by.values().sum(), history.dates());
    format!(
        "{} from {first} to {last}, dated by {}.",
        counted(count, "result"),
        ways.format(" or ")
    )
}

fn row(change: &Change) -> Row {
    let word = if change.worse { "WORSE" } else { "better" };
    let kind = change.last.map_or(word.into(), |last| format!("{word}, a drift until {last}"));
    let set_up = change.set_up.iter().map(|own| {
        let Difference { what, base, new } = &own.difference;
        format!("On {}, {what} went from {base} to {new}.", own.date)
    });
    Row {
        cells: cells![
            change.first,
            change.title,
            format!("{:+.1}%", change.percent),
            kind,
            change.hit
        ],
        tone: if change.worse { Tone::Bad } else { Tone::Plain },
        remarks: set_up.collect(),
    }
}

fn remarks(history: &History) -> Vec<String> {
    let (judged, short): (Vec<_>, Vec<_>) = history.series.iter().partition(|own| own.is_judged());
    let steady =
        judged.iter().copied().filter(|own| history.changes_of(own).next().is_none()).collect_vec();
    let percent = figure(100.0 * history.threshold);
    let remarks = [
        (!steady.is_empty()).then(|| format!("No change of {percent}% or more was found in {}.", names(&steady))),
        (!short.is_empty() && !judged.is_empty())
            .then(|| format!("With fewer than {FEWEST_NIGHTS} dates, these are not judged: {}.", names(&short))),
        history.dated_by.contains_key(&DatedBy::FileTime).then(|| {
            "Copying a file changes its time. A date in its path, as in 2025-03-09/bw.log, is safer.".into()
        }),
    ];
    remarks.into_iter().flatten().collect()
}

fn names(series: &[&Series]) -> String {
    let groups = series.chunk_by(|a, b| a.benchmark == b.benchmark).map(|group| match group {
        [only] => only.title(),
        hosts => format!("{} in {}", counted(hosts.len(), "host"), hosts[0].benchmark),
    });
    some_of(&groups.collect_vec())
}

fn acceptance(history: &History) -> Option<String> {
    let worse = history.series.iter().filter(|own| own.percent_from_best.is_some());
    let losses = worse.flat_map(|own| history.changes_of(own)).filter(|change| change.worse);
    let date = losses.map(|change| change.last.unwrap_or(change.first)).max()?;
    Some(format!("To accept the present level, give --since {date}."))
}
