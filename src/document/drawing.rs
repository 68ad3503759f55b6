//! Charts and maps as a file for papers: one under the other, on white.

use maud::{Markup, PreEscaped, html};
use record::units::printable;

pub(crate) const STYLE: &str = include_str!("assets/drawing.css");

const TITLE_HEIGHT: f64 = 28.0;

pub struct Drawing {
    pub title: String,
    pub width: f64,
    pub height: f64,
    pub body: Markup,
}

pub fn file(drawings: &[Drawing]) -> String {
    let heights = drawings.iter().map(|drawing| TITLE_HEIGHT + drawing.height);
    let tops = heights.clone().scan(0.0, |end, height| Some(std::mem::replace(end, *end + height)));
    let (width, height) =
        (drawings.iter().map(|own| own.width).fold(0.0, f64::max), heights.sum::<f64>());
    let file = html! {
        svg.drawing xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox=(format!("0 0 {width} {height}")) {
            style { (PreEscaped(STYLE)) }
            rect width="100%" height="100%" fill="white" {}
            @for (drawing, top) in drawings.iter().zip(tops) {
                text.title x="14" y=(top + 22.0) { (drawing.title) }
                g transform=(format!("translate(0 {})", top + TITLE_HEIGHT)) { (drawing.body) }
            }
        }
    };
    // XML has no way to write a control character, wherever it came from.
    printable(&file.into_string())
}
