//! The tables below a benchmark's chart.

use super::fit;
use super::series::{Series, Source};
use bench::analysis::ceiling;
use document::{Table, html_table};
use itertools::Itertools;
use maud::{Markup, html};
use record::columns::cells;
use record::units::{self, figure};
use record::{Row, Share};

const MOST_FITS_IN_VIEW: usize = 8;

pub fn fits(all: &[Series]) -> Markup {
    let is_stream = all[0].run.unit.is_rate();
    let start = if is_stream { "start-up per message" } else { "start-up latency" };
    let head = cells![
        "fitted model",
        "sizes",
        start,
        "peak bandwidth",
        "highest measured",
        "half-bandwidth size",
        "largest misfit"
    ];
    let (mut lines, mut is_extrapolated) = (Vec::new(), false);
    for series in all {
        for (index, fit) in fit::of(&series.run).into_iter().enumerate() {
            let is_above = fit.peak_mb_s > Some(1.01 * fit.highest_mb_s);
            is_extrapolated |= is_above;
            let known = |cell: Option<String>| cell.unwrap_or("–".into());
            lines.push(cells![
                if index == 0 { &series.name } else { "" },
                units::size_range(fit.sizes[0], fit.sizes[1]),
                known(fit.startup_us.map(|us| format!("{} µs", figure(us)))),
                known(fit.peak_mb_s.map(|peak| format!(
                    "{} MB/s{}",
                    figure(peak),
                    if is_above { " *" } else { "" }
                ))),
                format!("{} MB/s", figure(fit.highest_mb_s)),
                known(fit.half_bandwidth_bytes().map(|bytes| units::amount(bytes as u64))),
                format!("{:.0}%", 100.0 * fit.misfit),
            ]);
        }
    }
    let count = lines.len();
    let fits = html! {
        (table(head, lines))
        @if is_extrapolated { p.quiet { "* No size reached this rate. It is an extrapolation of the model." } }
    };
    html! {
        @if count > MOST_FITS_IN_VIEW { details { summary { "Fitted models" } (fits) } }
        @else if count > 0 { (fits) }
    }
}

pub fn of_every_run(sources: &[Source]) -> Markup {
    let line = |source: &Source| {
        let (row, time) = (source.best_row(), source.time().map(|time| time.to_string()));
        cells![
            source.place(),
            source.run.name(),
            time.unwrap_or("unknown".into()),
            units::size(row.size),
            figure(row.value)
        ]
    };
    let head = cells!["file", "run", "time", "best at", sources[0].run.unit.symbol()];
    table(head, sources.iter().sorted_by_key(|own| own.time()).map(line))
}

fn share(own: &Share) -> String {
    let interval =
        own.ci_low.zip(own.ci_high).map(|(low, high)| format!(" ({low:.0} to {high:.0})"));
    format!("{:.0}{}", own.percent, interval.unwrap_or_default())
}

pub fn of_every_size(series: &Series) -> Markup {
    let run = &*series.run;
    type Column = (&'static str, fn(&Row) -> Option<String>);
    let all: [Column; _] = [
        ("only the sender computes", |row| Some(share(&row.hidden.as_ref()?.sender))),
        ("only the receiver", |row| Some(share(&row.hidden.as_ref()?.receiver))),
        ("both, with tests", |row| Some(share(&row.hidden.as_ref()?.with_tests))),
        ("transfer, µs", |row| Some(figure(row.hidden.as_ref()?.transfer_us))),
        ("in the sender's and receiver's calls, µs", |row| {
            Some(row.hidden.as_ref()?.calls_us.map(figure).join(", "))
        }),
        ("messages/s", |row| row.message_rate.map(figure)),
        ("plain copy, MB/s", |row| row.copy_mb_s.map(figure)),
        (if series.is_band() { "range" } else { "95% interval" }, |row| {
            row.interval().map(|(low, high)| format!("{} – {}", figure(low), figure(high)))
        }),
        ("min", |row| row.min.map(figure)),
        ("median", |row| row.median.map(figure)),
        ("max", |row| row.max.map(figure)),
        ("samples", |row| {
            row.samples.map(|n| format!("{n}{}", if row.batch_means { " batch means" } else { "" }))
        }),
        ("slow end", |row| {
            let tails = row
                .percentiles
                .iter()
                .filter_map(|p| Some(format!("P{} {}", p.percent, figure(p.slow_end?))));
            Some(tails.collect_vec().join(", ")).filter(|tails| !tails.is_empty())
        }),
        ("precision", |row| row.precision_met.map(|met| if met { "met" } else { "short" }.into())),
        ("data", |row| row.valid.map(|valid| if valid { "Pass" } else { "Fail" }.into())),
    ];
    let used =
        all.iter().filter(|(_, cell)| run.rows.iter().any(|row| cell(row).is_some())).collect_vec();
    let head = [
        cells!["size", run.unit.symbol()],
        used.iter().map(|(label, _)| (*label).to_owned()).collect(),
    ];
    let line = |row: &Row| {
        let rest = used.iter().map(|(_, cell)| cell(row).unwrap_or_default());
        let share =
            ceiling::share(run, row).map(|share| format!(" ({:.0}% of ceiling)", 100.0 * share));
        [units::size(row.size), figure(row.value) + &share.unwrap_or_default()]
            .into_iter()
            .chain(rest)
            .collect()
    };
    table(head.concat(), run.rows.iter().map(line))
}

/// All columns but the first hold figures.
fn table(head: Vec<String>, lines: impl IntoIterator<Item = Vec<String>>) -> Markup {
    html_table::table(&Table::new(head, lines, 1..usize::MAX))
}
