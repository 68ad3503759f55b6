//! A history's document.

use super::charts;
use crate::compare::text::last_line;
use crate::history::verdict::{Change, FEWEST_NIGHTS, Found, History, Series};
use crate::setup::Difference;
use document::{Block, Document, Row, Table, Text, Tone};
use itertools::Itertools;
use record::columns::{cells, signed_percent};
use record::failure::Status;
use record::units::{counted, percent, some_of};
use record::{DatedBy, Verdict};

pub fn document(history: &History, status: Status) -> Document<'static> {
    let head = cells!["date", "what", "change", "", "where"];
    let changes =
        Table::new(head, history.found.changes.iter().map(row), 2..3).with_answer(&[2, 3]);
    let marked = |tone, word: &'static str| {
        move |own: &String| Text::new(tone, word).and(Tone::Plain, format!(": {own}."))
    };
    let (charts, left_out) = charts::of(history);
    let left_out = (left_out > 0).then(|| {
        Block::Extra(
            format!("{left_out} more series have no chart"),
            vec!["--format json has their figures.".to_owned().into()],
        )
    });
    Document::new("History")
        .with_all([extent(history).into(), Block::Gap])
        .with_all(Some(changes).filter(|own| !own.rows.is_empty()))
        .with(Block::Gap)
        .with_all(remarks(history))
        .with_all(history.found.doubts.iter().map(marked(Tone::Doubt, "Doubtful")))
        .with_all(history.found.faults.iter().map(marked(Tone::Bad, "Failed")))
        .with_all(acceptance(history))
        .with_all(charts.into_iter().map(Block::Chart).chain(left_out))
        .concluded(
            Text::new(history.verdict.into(), conclusion(history)),
            status != Status::Measured,
        )
}

/// The word, the worst reason for it, and the next step. Mail and `tail -1` show no more.
fn conclusion(history: &History) -> String {
    let Found { faults, doubts, .. } = &history.found;
    match history.verdict {
        Verdict::Pass => "pass".into(),
        Verdict::Fail => last_line("FAIL", faults, &next_step(history)),
        _ if history.grave_doubts > 0 => {
            last_line("doubtful, and not passed", doubts, "measure again to settle it")
        }
        _ => last_line("doubtful, but no loss was seen", doubts, "go on measuring"),
    }
}

/// Jobs that failed come before levels that fell.
fn next_step(history: &History) -> String {
    let fallen = history.series.iter().filter_map(|own| Some((own, own.loss()?)));
    let fallen = fallen.sorted_by(|a, b| b.1.total_cmp(&a.1)).collect_vec();
    let Some((worst, _)) = fallen.first().filter(|_| fallen.len() == history.found.faults.len())
    else {
        return "run linkgauge report on those files to see why".into();
    };
    let losses = history.changes_of(worst).filter(|own| own.worse).flat_map(|own| &own.set_up);
    match &losses.map(|own| &own.difference.what).unique().collect_vec()[..] {
        _ if worst.host.is_some() => "check that host's port and cable".into(),
        [] => "the results show no change of set-up then, so run linkgauge scan".into(),
        changed => format!("look first at what changed with it: {}", some_of(changed)),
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
            signed_percent(change.percent / 100.0),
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
    let percent = percent(history.threshold);
    let remarks = [
        (!steady.is_empty()).then(|| format!("No change of {percent} or more was found in {}.", names(&steady))),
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
