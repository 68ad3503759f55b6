//! Curves with bands between two axes, as SVG. Places run from 0 to 1 along each axis.

use crate::drawing::{self, Drawing};
use crate::html_words::with_micro_sign;
use itertools::Itertools;
use maud::{Markup, PreEscaped, html};
use record::scale::Scale;
use record::units::printable;

pub const COLOURS: usize = 8;
const DASHES: usize = 4;
const LEGEND_LINE: f64 = 18.0;
const HALF_LETTER: f64 = 4.0;

/// The size of a chart.
#[derive(Clone, Copy)]
struct Frame {
    width: f64,
    height: f64,
    is_narrow: bool,
}

const WIDE: Frame = Frame { width: 880.0, height: 380.0, is_narrow: false };
const NARROW: Frame = Frame { width: 380.0, height: 300.0, is_narrow: true };
const LEFT: f64 = 62.0;
const RIGHT: f64 = 14.0;
const TOP: f64 = 26.0;
const BOTTOM: f64 = 44.0;

pub struct Axis {
    pub title: String,
    /// A narrow chart has every second one across.
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// `ticks` are values on the scale, with their labels.
    pub fn new(title: &str, scale: Scale, ticks: impl IntoIterator<Item = (f64, String)>) -> Self {
        let ticks = ticks.into_iter().map(|(value, label)| (scale.place(value), label));
        let is_linear =
            (scale.place(scale.value_at(0.0).midpoint(scale.value_at(1.0))) - 0.5).abs() < 1e-6;
        let title = with_micro_sign(title) + if is_linear { "" } else { " (log scale)" };
        Self { title, ticks: ticks.collect() }
    }
}

pub struct Chart {
    pub title: String,
    pub across: Axis,
    pub up: Axis,
    pub curves: Vec<Curve>,
    /// The name of each set of curves that has one colour and one switch.
    pub groups: Vec<(usize, String)>,
    pub marks: Vec<Mark>,
}

pub struct Curve {
    pub name: String,
    pub colour: usize,
    pub dash: usize,
    pub points: Vec<Point>,
}

pub struct Point {
    pub across: f64,
    pub up: f64,
    pub band: Option<(f64, f64)>,
    /// The size or the date, and the value, in words.
    pub place: String,
    pub reading: String,
}

/// A time or a span of time.
pub struct Mark {
    pub from: f64,
    pub to: f64,
    pub label: String,
    /// A class of drawing.css.
    pub tone: &'static str,
}

impl Curve {
    fn class(&self) -> String {
        format!("series c{} d{}", self.colour % COLOURS, self.dash % DASHES)
    }
}

impl Chart {
    pub fn html(&self) -> Markup {
        let keys = |colour: Option<usize>| {
            let own = self
                .curves
                .iter()
                .enumerate()
                .filter(move |(_, curve)| colour.is_none_or(|own| own == curve.colour));
            html! {
                @for (index, curve) in own {
                    button.key type="button" aria-pressed="true" data-index=(index) {
                        svg width="22" height="10" { path class=(format!("curve {}", curve.class())) d="M0 5H22" {} }
                        (curve.name)
                    }
                }
            }
        };
        html! {
            figure.plot {
                @for frame in [WIDE, NARROW] {
                    svg.drawing.chart.(if frame.is_narrow { "narrow" } else { "wide" }) role="img" tabindex="0"
                        aria-label=(format!("{}. The arrow keys read its values.", self.title))
                        viewBox=(format!("0 0 {} {}", frame.width, frame.height)) { (self.plot(frame)) }
                }
                figcaption {
                    @if self.groups.is_empty() { (keys(None)) }
                    @for (colour, name) in &self.groups {
                        div.group {
                            button.switch.(format!("c{colour}")) type="button" aria-pressed="true" { (name) }
                            (keys(Some(*colour)))
                        }
                    }
                    template { (PreEscaped(drawing::file(&[self.drawing()]))) }
                    button.save type="button" { "Save as SVG" }
                }
            }
        }
    }

    pub fn drawing(&self) -> Drawing {
        let body = html! {
            (self.plot(WIDE))
            @for (index, curve) in self.curves.iter().enumerate() {
                g.legend data-index=(index) transform=(format!("translate({LEFT} {})", WIDE.height + LEGEND_LINE * (index as f64 + 0.5))) {
                    path class=(format!("curve {}", curve.class())) d="M0 0h22" {}
                    text x="30" y="4" { (printable(&curve.name)) }
                }
            }
        };
        let height = WIDE.height + LEGEND_LINE * (self.curves.len() + 1) as f64;
        Drawing { title: self.title.clone(), width: WIDE.width, height, body }
    }

    fn plot(&self, frame: Frame) -> Markup {
        let (right, bottom) = (frame.width - RIGHT, frame.height - BOTTOM);
        let round = |pixels: f64| (pixels * 10.0).round() / 10.0;
        let x = |place: f64| round(LEFT + place * (right - LEFT));
        let y = |place: f64| round(bottom - place * (bottom - TOP));
        let pixels = |point: &Point, up: f64| format!("{},{}", x(point.across), y(up));
        html! {
            @for (place, label) in &self.up.ticks {
                path.grid d=(format!("M{LEFT} {}H{right}", y(*place))) {}
                text x=(LEFT - 7.0) y=(y(*place) + 4.0) text-anchor="end" { (label) }
            }
            @for (place, label) in self.across.ticks.iter().step_by(1 + usize::from(frame.is_narrow)) {
                path.grid d=(format!("M{} {TOP}V{bottom}", x(*place))) {}
                text x=(x(*place).min(frame.width - HALF_LETTER * label.len() as f64)) y=(bottom + 17.0) text-anchor="middle" { (label) }
            }
            text.axis x="14" y=(TOP - 12.0) { (self.up.title) }
            text.axis x=((LEFT + right) / 2.0) y=(bottom + 37.0) text-anchor="middle" { (self.across.title) }
            @for (index, mark) in self.marks.iter().enumerate() {
                @let is_right = mark.from > 0.5;
                g.mark.(mark.tone) {
                    rect x=(x(mark.from)) y=(TOP) width=(round(x(mark.to) - x(mark.from))) height=(bottom - TOP) {}
                    path d=(format!("M{} {TOP}V{bottom}", x(mark.from))) {}
                    text x=(x(mark.from) + if is_right { -5.0 } else { 5.0 }) y=(TOP + 13.0 + 15.0 * (index % 4) as f64)
                        text-anchor=(if is_right { "end" } else { "start" }) { (mark.label) }
                }
            }
            @for (index, curve) in self.curves.iter().enumerate() {
                @let upper = curve.points.iter().map(|own| pixels(own, own.band.map_or(own.up, |band| band.1)));
                @let lower = curve.points.iter().rev().map(|own| pixels(own, own.band.map_or(own.up, |band| band.0)));
                g class=(curve.class()) data-index=(index) {
                    polygon.band points=(upper.chain(lower).join(" ")) {}
                    polyline.curve points=(curve.points.iter().map(|own| pixels(own, own.up)).join(" ")) {}
                    @for point in &curve.points {
                        circle cx=(x(point.across)) cy=(y(point.up)) r="2.4" data-place=(point.place) data-value=(with_micro_sign(&point.reading)) {}
                    }
                }
            }
        }
    }
}
