//! Each level over time, with its changes marked.

use crate::history::verdict::{Change, FEWEST_NIGHTS, History, Night, Series};
use crate::losses::median_if_any;
use document::chart::{Axis, Chart, Curve, Mark, Point};
use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::Date;
use record::columns::signed_percent;
use record::scale::Scale;
use record::statistics::mean;
use record::units::{figure as decimal, size};

const MOST_CHARTS: usize = 64;
const MOST_STEADY_HOSTS: usize = 8;
const MOST_DATE_TICKS: i32 = 6;
/// The room before the first date and after the last, as a share of the axis.
const INSET: f64 = 0.06;

/// Those that are worse now come first. It also says how many were left out.
pub fn of(history: &History) -> (Vec<Chart>, usize) {
    let has_few_hosts =
        history.series.iter().filter(|own| own.host.is_some()).count() <= MOST_STEADY_HOSTS;
    let all =
        history.series.iter().map(|series| (series, history.changes_of(series).collect_vec()));
    let wanted = all
        .filter(|(series, changes)| series.host.is_none() || has_few_hosts || !changes.is_empty());
    let wanted = wanted.sorted_by_key(|(series, changes)| {
        (series.percent_from_best.is_none(), changes.is_empty())
    });
    let charts = wanted
        .take(MOST_CHARTS)
        .map(|(series, changes)| chart(series, &changes, history.dates()))
        .collect_vec();
    let left_out = history.series.len() - charts.len();
    (charts, left_out)
}

/// The columns that each change hit, and the rest. A mean over all would hide a narrow loss.
fn parts(series: &Series, changes: &[&Change]) -> Vec<Vec<usize>> {
    if series.host.is_some() {
        return vec![vec![0], vec![1]];
    }
    let hit = changes.iter().map(|change| change.columns.clone()).unique().collect_vec();
    let rest = (0..series.columns())
        .filter(|column| hit.iter().all(|own| !own.contains(column)))
        .collect_vec();
    hit.into_iter().chain([rest]).filter(|columns| !columns.is_empty()).collect()
}

/// For each night that has any, the geometric mean of its figures, in percent of the early ones.
fn shares<'a>(series: &'a Series, columns: &[usize]) -> Vec<(&'a Night<'a>, f64)> {
    let early = |column: usize| {
        let figures = series.nights.iter().filter_map(|night| night.figures[column]);
        Some((column, median_if_any(&figures.take(FEWEST_NIGHTS).collect_vec())?))
    };
    let early = columns.iter().copied().filter_map(early).collect_vec();
    let share = |night: &'a Night<'a>| {
        let logarithms = early
            .iter()
            .filter_map(|&(column, level)| Some((night.figures[column]? / level).ln()))
            .collect_vec();
        (!logarithms.is_empty()).then(|| (night, 100.0 * mean(&logarithms).exp()))
    };
    series.nights.iter().filter_map(share).collect()
}

fn reading(series: &Series, columns: &[usize], night: &Night, share: f64) -> String {
    let measured = columns.iter().filter_map(|&column| Some((column, night.figures[column]?)));
    let (first, last) =
        measured.minmax_by_key(|own| own.0).into_option().expect("the night has a share");
    let (column, figure) = if series.unit.more_is_better() { last } else { first };
    let place =
        series.sizes.get(column).map_or(String::new(), |&bytes| format!(" at {}", size(bytes)));
    format!("{share:.1}% ({} {}{place})", decimal(figure), series.unit.symbol())
}

fn chart(series: &Series, changes: &[&Change], [first, last]: [Date; 2]) -> Chart {
    let days = (last - first).get_days().max(1);
    let across = |date: Date| {
        INSET + (1.0 - 2.0 * INSET) * f64::from((date - first).get_days()) / f64::from(days)
    };
    let parts = parts(series, changes)
        .into_iter()
        .map(|columns| (shares(series, &columns), columns))
        .collect_vec();
    let scale =
        Scale::around(parts.iter().flat_map(|part| &part.0).map(|own| own.1).chain([97.0, 103.0]));
    let curve = |(colour, (shares, columns)): (usize, &(Vec<_>, Vec<usize>))| {
        let point = |&(night, share): &(&Night, f64)| Point {
            across: across(night.date),
            up: scale.place(share),
            band: None,
            place: night.date.to_string(),
            reading: reading(series, columns, night, share),
        };
        Curve {
            name: series.columns_in_words(columns),
            colour,
            dash: 0,
            points: shares.iter().map(point).collect(),
        }
    };
    let mark = |change: &&Change| Mark {
        from: across(change.first),
        to: across(change.last.unwrap_or(change.first)),
        label: format!(
            "{} {} {}",
            signed_percent(change.percent / 100.0),
            if change.last.is_some() { "drift from" } else { "on" },
            change.first
        ),
        tone: if change.worse { "worse" } else { "better" },
    };
    let dates =
        (0..=days).step_by((days / MOST_DATE_TICKS + 1) as usize).map(|day| first + day.days());
    let figure = if series.unit.more_is_better() { "bandwidth" } else { "time" };
    let percents = scale.even_ticks(8).into_iter().map(|(value, label)| (value, label + "%"));
    Chart {
        title: series.title(),
        across: Axis {
            title: "date".into(),
            ticks: dates.map(|date| (across(date), date.to_string())).collect(),
        },
        up: Axis::new(&format!("{figure}, against the first dates"), scale, percents),
        curves: parts.iter().enumerate().map(curve).collect(),
        groups: Vec::new(),
        marks: changes.iter().map(mark).collect(),
    }
}
