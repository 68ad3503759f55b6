//! A history in words, for the terminal and its page.

use super::text::{cells, columns, printable};
use crate::analysis::history::{Change, FEWEST_NIGHTS, History, Series};
use crate::results::{DatedBy, Verdict};
use crate::units::{counted, figure, some_of};
use itertools::Itertools;

pub fn text(history: &History) -> String {
    let mut text = extent(history) + "\n\n";
    if !history.changes.is_empty() {
        let lines = [heading()].into_iter().chain(history.changes.iter().map(line)).collect_vec();
        let table = columns(&lines, 2..3);
        let details = [Vec::new()].into_iter().chain(history.changes.iter().map(set_up));
        for (line, details) in table.lines().zip(details) {
            text += &format!("{line}\n");
            text.extend(details.iter().map(|detail| format!("    {}\n", printable(detail))));
        }
        text += "\n";
    }
    let faults = history.faults.iter().map(|fault| format!("Worse: {fault}."));
    let doubts = history.doubts.iter().map(|doubt| format!("Doubtful: {doubt}."));
    let lines = remarks(history).into_iter().chain(doubts).chain(faults).chain(acceptance(history));
    text.extend(lines.map(|line| printable(&line) + "\n"));
    text + &format!("Verdict: {}\n", printable(&conclusion(history)))
}

/// The word, and what made it. Mail and `tail -1` show no more.
fn conclusion(history: &History) -> String {
    match (history.faults.first(), history.doubts.first()) {
        (Some(fault), _) => format!("FAIL: {fault}"),
        (_, Some(doubt)) if history.grave_doubts > 0 => {
            format!("doubtful, and not passed: {doubt}")
        }
        (_, Some(_)) => "doubtful, but no loss was seen".into(),
        (None, None) => "pass".into(),
    }
}

pub(super) fn verdict(history: &History) -> &'static str {
    match history.verdict {
        Verdict::Pass => "pass",
        Verdict::Doubtful => "doubtful",
        Verdict::Fail => "FAIL",
    }
}

pub(super) fn extent(history: &History) -> String {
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

pub(super) fn heading() -> Vec<String> {
    cells!["date", "what", "change", "", "where"]
}

pub(super) fn line(change: &Change) -> Vec<String> {
    let word = if change.worse { "WORSE" } else { "better" };
    let title = change
        .host
        .as_ref()
        .map_or(change.benchmark.clone(), |host| format!("{host} in {}", change.benchmark));
    let kind = change.last.map_or(word.into(), |last| format!("{word}, a drift until {last}"));
    cells![change.first, title, format!("{:+.1}%", change.percent), kind, change.hit]
}

pub(super) fn set_up(change: &Change) -> Vec<String> {
    let sentences = change.set_up.iter().map(|own| {
        let difference = &own.difference;
        format!(
            "On {}, {} went from {} to {}.",
            own.date, difference.what, difference.base, difference.new
        )
    });
    sentences.collect()
}

pub(super) fn remarks(history: &History) -> Vec<String> {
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

pub(super) fn acceptance(history: &History) -> Option<String> {
    let worse = history.series.iter().filter(|own| own.percent_from_best.is_some());
    let losses = worse.flat_map(|own| history.changes_of(own)).filter(|change| change.worse);
    let date = losses.map(|change| change.last.unwrap_or(change.first)).max()?;
    Some(format!("To accept the present level, give --since {date}."))
}
