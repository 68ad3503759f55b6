//! What the series do not cover, so that finding no change in them is no pass.

use super::series::WITHOUT_SWITCHES;
use super::{FEWEST_NIGHTS, Series};
use crate::units::{counted, some_of};
use itertools::Itertools;
use jiff::civil::Date;

/// Between the best and the worst launch of a date, on each of so many dates.
const MOST_DISAGREEMENT: f64 = 1.4;
const DATES_OF_DISAGREEMENT: usize = 3;
/// A series may pause for so many of its usual gaps, if it has done so before.
const LONGEST_PAUSE: i32 = 4;

pub fn listing(words: &str, names: &[String]) -> Option<String> {
    (!names.is_empty())
        .then(|| format!("{words} {}", some_of(&names.iter().unique().collect_vec())))
}

pub fn about_coverage(series: &[Series], latest: Date) -> Vec<String> {
    let (judged, short): (Vec<_>, Vec<_>) = series.iter().partition(|own| own.is_judged());
    // A scan gets other hosts each time, and a trial of long ago is no gap.
    let is_wanted = |own: &&&Series| {
        judged.is_empty()
            || (own.host.is_none() && own.nights.last().is_some_and(|last| last.date == latest))
    };
    let short = short.iter().filter(is_wanted).map(|own| own.title()).collect_vec();
    let titles = |holds: &dyn Fn(&Series) -> bool| {
        judged.iter().filter(|own| holds(own)).map(|own| own.title()).collect_vec()
    };
    let goes_on_with_switches = |own: &Series| {
        let name = own.benchmark.strip_suffix(WITHOUT_SWITCHES);
        series.iter().any(|other| Some(&*other.benchmark) == name && !has_stopped(other, latest))
    };
    let disagreeing =
        listing("the launches of each date differ widely in", &titles(&has_unlike_launches));
    let sentences = [
        listing(&format!("a level needs {}, and there are fewer of", counted(FEWEST_NIGHTS, "date")), &short),
        listing("the results have stopped for", &titles(&|own| has_stopped(own, latest) && !goes_on_with_switches(own))),
        listing("figures are missing or zero in", &judged.iter().filter_map(|own| lost_columns(own)).collect_vec()),
        disagreeing.map(|words| words + ", and their median can hide a loss; set them apart with --group-by hosts, path or a label"),
    ];
    sentences.into_iter().flatten().collect()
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
    !series.is_of_scan_latency() && latest.all(|night| night.disagreement > MOST_DISAGREEMENT)
}
