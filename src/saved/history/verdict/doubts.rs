//! Why finding no change in the series is no pass.

use super::levels::Signal;
use super::series::{FEWEST_NIGHTS, Series, WITHOUT_SWITCHES};
use crate::losses::listing;
use itertools::Itertools;
use jiff::civil::Date;
use record::statistics::{mean, median};
use record::units::counted;

/// Between the best and the worst launch of a date, on each of so many dates.
const MOST_DISAGREEMENT: f64 = 1.4;
const DATES_OF_DISAGREEMENT: usize = 3;
/// In thresholds: the loss that a few dates can show at one size, or for one host.
const SEEN_IN_A_PART: f64 = 4.0;
const SET_APART: &str = "set them apart with --group-by hosts, path or a label";
/// A series may pause for so many of its usual gaps, if it has done so before.
const LONGEST_PAUSE: i32 = 4;

fn titles(series: &[Series], holds: impl Fn(&Series) -> bool) -> Vec<String> {
    series.iter().filter(|own| holds(own)).map(Series::title).collect()
}

fn is_current(series: &Series, latest: Date) -> bool {
    series.nights.last().is_some_and(|last| last.date == latest)
}

/// Losses that no level shows, and what is no longer measured.
pub fn grave(series: &[Series], latest: Date, threshold: f64) -> Vec<String> {
    let goes_on_with_switches = |own: &Series| {
        let name = own.benchmark.strip_suffix(WITHOUT_SWITCHES);
        series.iter().any(|other| Some(&*other.benchmark) == name && is_current(other, latest))
    };
    let current = |holds: &dyn Fn(&Series) -> bool| {
        titles(series, |own| is_current(own, latest) && !own.is_of_scan_latency() && holds(own))
    };
    let stopped = titles(series, |own| {
        own.is_judged() && has_stopped(own, latest) && !goes_on_with_switches(own)
    });
    let lost = series.iter().filter(|own| own.is_judged()).filter_map(lost_columns);
    let sentences = [
        listing(
            "the last date reads worse, but the dates are too few to prove it, in",
            current(&|own| !own.is_judged() && ends_worse(own, threshold)),
        ),
        listing(
            "the launches of the last date differ far more than they used to in",
            current(&has_come_apart),
        )
        .map(|words| format!("{words}; {SET_APART}")),
        listing("the results have stopped for", stopped)
            .map(|words| words + "; see why those jobs no longer run"),
        listing("figures are missing or zero in", lost)
            .map(|words| words + "; read the logs of those jobs"),
    ];
    sentences.into_iter().flatten().collect()
}

/// Where a loss could go unseen.
pub fn blind_spots(series: &[Series], latest: Date) -> Vec<String> {
    let none_is_judged = !series.iter().any(Series::is_judged);
    // A scan gets other hosts each time, and a trial of long ago is no gap.
    let is_wanted = |own: &Series| none_is_judged || own.host.is_none() && is_current(own, latest);
    let short = titles(series, |own| !own.is_judged() && is_wanted(own));
    let sentences = [
        listing(
            &format!("a verdict needs {}, and there are fewer for", counted(FEWEST_NIGHTS, "date")),
            short,
        ),
        listing("the launches of each date differ widely in", titles(series, has_unlike_launches))
            .map(|words| format!("{words}; {SET_APART}")),
    ];
    sentences.into_iter().flatten().collect()
}

fn ends_worse(series: &Series, threshold: f64) -> bool {
    let is_worse = |signal: &Signal| {
        let Some((Some(last), earlier)) = signal.values.split_last() else { return false };
        let earlier = earlier.iter().flatten().copied().collect_vec();
        let is_whole = series.host.is_none() && signal.columns.len() == series.columns();
        let narrowness = SEEN_IN_A_PART / (signal.columns.len() as f64).sqrt();
        let least = threshold.ln_1p() * if is_whole { 1.0 } else { narrowness };
        !earlier.is_empty() && last - mean(&earlier) >= least + signal.rounding
    };
    Signal::all(series, 1).iter().any(is_worse)
}

/// The median of a date hides a loss in a few of its launches.
fn has_come_apart(series: &Series) -> bool {
    let all = series.nights.iter().map(|night| night.disagreement).collect_vec();
    let early = &all[..(all.len() / 2).clamp(1, FEWEST_NIGHTS)];
    all[all.len() - 1] > MOST_DISAGREEMENT * median(early)
}

fn has_stopped(series: &Series, latest: Date) -> bool {
    let days = |a: Date, b: Date| (b - a).get_days();
    let gaps = series
        .nights
        .iter()
        .tuple_windows()
        .map(|(a, b)| days(a.date, b.date))
        .sorted()
        .collect_vec();
    let allowed = gaps[gaps.len() - 1].min(LONGEST_PAUSE * gaps[gaps.len() / 2]).max(2);
    series.host.is_none() && days(series.nights[gaps.len()].date, latest) > allowed
}

/// Those that most of the dates before their last one have, and the last date lacks.
fn lost_columns(series: &Series) -> Option<String> {
    let gone_since = |column: usize| {
        let present =
            series.nights.iter().positions(|night| night.figures[column].is_some()).collect_vec();
        let since = series.nights.get(present.last()? + 1)?;
        (present.len() > 1 && 2 * present.len() > *present.last()?).then_some((column, since.date))
    };
    let (columns, dates): (Vec<_>, Vec<_>) = (0..series.columns()).filter_map(gone_since).unzip();
    let since = dates.into_iter().min()?;
    Some(format!("{} ({} since {since})", series.title(), series.columns_in_words(&columns)))
}

fn has_unlike_launches(series: &Series) -> bool {
    let mut latest = series.nights.iter().rev().take(DATES_OF_DISAGREEMENT);
    series.is_judged()
        && !series.is_of_scan_latency()
        && latest.all(|night| night.disagreement > MOST_DISAGREEMENT)
}
