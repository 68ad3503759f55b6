//! The part of the report that shows each benchmark's runs.

use super::figures;
use super::inputs::Inputs;
use super::series::{self, MOST_CURVES, Series, Source};
use bench::analysis::breaks;
use document::chart::{Axis, Chart, Curve, Mark, Point};
use itertools::Itertools;
use maud::{Markup, html};
use record::scale::{Scale, drawable};
use record::units::{self, figure, printable};
use record::{Break, Row, Run, catalog, keyword};

/// The runs of one benchmark.
pub struct Section<'a> {
    pub sources: Vec<Source<'a>>,
    series: Vec<Series<'a>>,
    left_out: usize,
    directories: &'a [String],
}

pub fn sections<'a>(inputs: &'a Inputs) -> Vec<Section<'a>> {
    // The runs of a check have one size each, and its own section shows them.
    let jobs = inputs.jobs.iter().filter(|job| {
        job.record.check.is_none() || job.record.runs.iter().any(|run| run.rows.len() > 1)
    });
    let sources = jobs.flat_map(|job| job.record.runs.iter().map(move |run| Source { job, run }));
    let sources = sources.filter(|own| !own.run.rows.is_empty());
    let key =
        |Source { run, .. }: &Source<'a>| (&run.benchmark, run.unit.symbol(), run.settings.layout);
    let mut groups = sources.clone().into_group_map_by(key);
    let section = |sources: Vec<Source<'a>>| {
        let (series, left_out) = series::of(&sources);
        Section { sources, series, left_out, directories: &inputs.directories }
    };
    sources.filter_map(|own| groups.remove(&key(&own))).map(section).collect()
}

impl Section<'_> {
    pub fn first_run(&self) -> &Run {
        self.sources[0].run
    }

    fn title(&self) -> String {
        let Run { benchmark: name, settings, .. } = self.first_run();
        if let Some(layout) = settings.layout {
            return format!("{name} {}: one-way time with packing", keyword(layout));
        }
        catalog::find(name).map_or(name.clone(), |known| format!("{name}: {}", known.summary))
    }

    pub fn chart(&self) -> Option<Chart> {
        let rows = || self.series.iter().flat_map(|series| drawable(&series.run));
        rows().next()?;
        let bands =
            self.series.iter().filter(|own| own.is_band()).flat_map(|own| drawable(&own.run));
        let ranges = bands.flat_map(|row| [row.ci_low, row.ci_high]).flatten();
        let sizes = Scale::over(rows().map(|row| row.size as f64), 1.15);
        let values = Scale::of_figures(
            self.first_run().unit,
            rows().map(|row| row.value).chain(ranges),
            1.4,
        );
        let up = |value: f64| values.place(value);
        let unit = self.first_run().unit.symbol();
        let point = |row: &Row| Point {
            across: sizes.place(row.size as f64),
            up: up(row.value),
            band: row.interval().map(|(low, high)| (up(low), up(high))),
            place: units::size(row.size),
            reading: reading(row, unit),
        };
        let curve = |series: &Series| Curve {
            name: series.name.clone(),
            colour: series.colour,
            dash: series.dash,
            points: drawable(&series.run).map(point).collect(),
        };
        let groups = self.series.iter().filter_map(|own| own.directory).dedup();
        Some(Chart {
            title: self.title(),
            across: Axis::new("message size in bytes", sizes, sizes.size_ticks(12)),
            up: Axis::new(unit, values, values.decimal_ticks(9)),
            curves: self.series.iter().map(curve).collect(),
            groups: groups.map(|own| (own, self.directories[own].clone())).collect(),
            marks: self.breaks().iter().map(|own| mark(own, sizes)).collect(),
        })
    }

    /// Those that most curves have, since noise makes some of its own.
    fn breaks(&self) -> Vec<Break> {
        let of_run = |run: &Run| {
            if run.breaks.is_empty() { breaks::in_table(run) } else { run.breaks.clone() }
        };
        let all = self
            .series
            .iter()
            .flat_map(|own| of_run(&own.run))
            .filter(|own| own.factor > 1.0 || own.setting.is_some());
        let by_size = all
            .into_group_map_by(|own| own.from)
            .into_values()
            .filter(|alike| 2 * alike.len() >= self.series.len());
        let common = by_size.map(|alike| {
            let setting = alike.iter().filter_map(|own| own.setting.clone()).all_equal_value().ok();
            Break { setting, ..alike[0].clone() }
        });
        common.sorted_by_key(|own| own.from).collect()
    }

    pub fn html(&self) -> Markup {
        let has_band = self.series.iter().any(Series::is_band);
        html! {
            section.curves {
                h2 { (self.title()) }
                @if let Ok(place) = self.sources.iter().map(|own| own.place()).all_equal_value() { p.quiet { "From " (place) } }
                @if let Some(chart) = self.chart() { (chart.html()) }
                @if has_band && self.sources.iter().any(|own| own.time().is_some()) { p.finding.note { "To see these runs over time, use " code { "linkgauge history" } "." } }
                @if self.left_out > 0 {
                    p.finding.note { "A chart holds " (MOST_CURVES) " curves, so " (self.left_out) " earlier ones are only listed." }
                }
                (figures::fits(&self.series))
                @if has_band || self.left_out > 0 {
                    details { summary { "Every run (" (self.sources.len()) ")" } (figures::of_every_run(&self.sources)) }
                }
                details {
                    summary { "All figures" }
                    @for series in &self.series { h3 { (series.name) } (figures::of_every_size(series)) }
                }
            }
        }
    }
}

fn mark(own: &Break, sizes: Scale) -> Mark {
    let [from, to] = [own.below, own.from].map(|size| sizes.place(size as f64));
    let setting = own.setting.as_ref().map(|own| printable(own.trim_start_matches("OMPI_MCA_")));
    Mark { from, to, label: setting.unwrap_or("break".into()), tone: "unplaced" }
}

fn reading(row: &Row, unit: &str) -> String {
    let interval =
        row.interval().map(|(low, high)| format!(" ({} – {})", figure(low), figure(high)));
    let rate = row.message_rate.map(|rate| format!(", {} messages/s", figure(rate)));
    let fault = if row.valid == Some(false) { ", data wrong" } else { "" };
    format!(
        "{} {unit}{}{}{fault}",
        figure(row.value),
        interval.unwrap_or_default(),
        rate.unwrap_or_default()
    )
}
