//! Log-log curves with interval bands, as SVG.

use crate::render::scale::{Scale, drawable};
use crate::render::text::{figure, printable};
use crate::results::{Row, Run};
use crate::units;
use itertools::Itertools;
use maud::{Markup, PreEscaped, html};

pub const STYLE: &str = include_str!("chart.css");

const COLOURS: usize = 8;
const LEGEND_LINE: f64 = 18.0;

/// The size of a drawing and the room around its plot.
#[derive(Clone, Copy)]
struct Frame {
    width: f64,
    height: f64,
    size_ticks: usize,
}

const WIDE: Frame = Frame { width: 880.0, height: 380.0, size_ticks: 12 };
const NARROW: Frame = Frame { width: 380.0, height: 300.0, size_ticks: 6 };
const LEFT: f64 = 62.0;
const RIGHT: f64 = 14.0;
const TOP: f64 = 26.0;
const BOTTOM: f64 = 44.0;

pub struct Series<'a> {
    pub name: String,
    pub run: &'a Run,
}

pub struct Chart<'a> {
    pub title: String,
    pub series: &'a [Series<'a>],
}

/// Colour, and then dashes, tell the curves apart.
fn class(index: usize) -> String {
    format!("series c{} d{}", index % COLOURS, index / COLOURS % 3)
}

impl Chart<'_> {
    pub fn html(&self) -> Markup {
        html! {
            figure {
                @for (frame, class) in [(WIDE, "chart wide"), (NARROW, "chart narrow")] {
                    svg class=(class) role="img" aria-label=(self.title)
                        viewBox=(format!("0 0 {} {}", frame.width, frame.height)) { (self.plot(frame)) }
                }
                figcaption {
                    @for (index, series) in self.series.iter().enumerate() {
                        button.key type="button" aria-pressed="true" data-index=(index) {
                            svg width="22" height="10" { path class=(format!("curve {}", class(index))) d="M0 5H22" {} }
                            (series.name)
                        }
                    }
                    template { (PreEscaped(standalone(std::slice::from_ref(self)))) }
                    button.save type="button" { "Save as SVG" }
                }
            }
        }
    }

    fn plot(&self, frame: Frame) -> Markup {
        let rows = || self.series.iter().flat_map(|series| drawable(series.run));
        let sizes = Scale::over(rows().map(|row| row.size as f64), 1.15);
        let values = Scale::over(rows().map(|row| row.value), 1.4);
        let (right, bottom) = (frame.width - RIGHT, frame.height - BOTTOM);
        let round = |pixels: f64| (pixels * 10.0).round() / 10.0;
        let x = |size: f64| round(LEFT + sizes.place(size) * (right - LEFT));
        let y = |value: f64| {
            round(bottom - values.place(value.max(f64::MIN_POSITIVE)) * (bottom - TOP))
        };
        let point = |row: &Row, value: f64| format!("{},{}", x(row.size as f64), y(value));
        let unit = self.series[0].run.unit.symbol().replace("us", "µs");
        html! {
            @for (value, label) in values.decimal_ticks(9) {
                path.grid d=(format!("M{LEFT} {}H{right}", y(value))) {}
                text x=(LEFT - 7.0) y=(y(value) + 4.0) text-anchor="end" { (label) }
            }
            @for (size, label) in sizes.size_ticks(frame.size_ticks) {
                path.grid d=(format!("M{} {TOP}V{bottom}", x(size))) {}
                text x=(x(size)) y=(bottom + 17.0) text-anchor="middle" { (label) }
            }
            text.axis x=(LEFT - 7.0) y=(TOP - 12.0) text-anchor="end" { (unit) }
            text.axis x=((LEFT + right) / 2.0) y=(bottom + 37.0) text-anchor="middle" { "message size in bytes" }
            @for (index, series) in self.series.iter().enumerate() {
                @let rows = drawable(series.run).collect_vec();
                @let upper = rows.iter().map(|row| point(row, row.ci_high.unwrap_or(row.value)));
                @let lower = rows.iter().rev().map(|row| point(row, row.ci_low.unwrap_or(row.value)));
                g class=(class(index)) data-index=(index) {
                    polygon.band points=(upper.chain(lower).join(" ")) {}
                    polyline.curve points=(rows.iter().map(|row| point(row, row.value)).join(" ")) {}
                    @for row in &rows {
                        circle cx=(x(row.size as f64)) cy=(y(row.value)) r="2.6"
                            data-size=(units::size(row.size)) data-value=(reading(row, &unit)) {}
                    }
                }
            }
        }
    }

    fn height_with_legend(&self) -> f64 {
        28.0 + WIDE.height + LEGEND_LINE * (self.series.len() + 1) as f64
    }
}

fn reading(row: &Row, unit: &str) -> String {
    let interval =
        row.interval().map(|(low, high)| format!(" ({} – {})", figure(low), figure(high)));
    format!("{} {unit}{}", figure(row.value), interval.unwrap_or_default())
}

/// A file for papers: the charts one under the other, on white, each with its title and legend.
pub fn standalone(charts: &[Chart]) -> String {
    let tops = charts
        .iter()
        .scan(0.0, |end, chart| Some(std::mem::replace(end, *end + chart.height_with_legend())));
    let height: f64 = charts.iter().map(Chart::height_with_legend).sum();
    let file = html! {
        svg.chart xmlns="http://www.w3.org/2000/svg" width=(WIDE.width) height=(height)
            viewBox=(format!("0 0 {} {height}", WIDE.width)) {
            style { (PreEscaped(STYLE)) }
            rect width="100%" height="100%" fill="white" {}
            @for (chart, top) in charts.iter().zip(tops) {
                text.title x=(LEFT) y=(top + 24.0) { (printable(&chart.title)) }
                g transform=(format!("translate(0 {})", top + 28.0)) {
                    (chart.plot(WIDE))
                    @for (index, series) in chart.series.iter().enumerate() {
                        @let y = WIDE.height + LEGEND_LINE * (index as f64 + 0.5);
                        path class=(format!("curve {}", class(index))) d=(format!("M{LEFT} {y}h22")) {}
                        text x=(LEFT + 30.0) y=(y + 4.0) { (printable(&series.name)) }
                    }
                }
            }
        }
    };
    file.into_string()
}
