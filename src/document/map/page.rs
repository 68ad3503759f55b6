//! A scan's pairs as squares of colours, one for each figure. A slow host is a stripe, and a slow
//! pair a dot.

use super::grid::Grid;
use super::{lookup, square, worst};
use crate::drawing::Drawing;
use crate::map::link_states::LinkStates;
use maud::{Markup, html};
use record::Scan;

pub fn html(name: &str, scan: &Scan) -> Markup {
    let states = LinkStates::new(scan);
    let grids = Grid::all(scan, &states);
    html! {
        div.maps data-scan=(lookup::links(scan, &grids, &states)) {
            @for grid in &grids {
                @if grids.len() > 1 { h3 { "Pairs " (grid.paths.title()) } }
                div.pair {
                    @for layer in grid.drawn() {
                        @let drawing = square::drawing(name, scan, grid, layer);
                        figure {
                            h3 { (drawing.title) }
                            svg.drawing.map role="img" tabindex="0" data-title=(drawing.title) data-cells=(lookup::cells(layer))
                                aria-label=(format!("{}. The arrow keys read its cells.", drawing.title))
                                viewBox=(format!("0 0 {} {}", drawing.width, drawing.height)) { (drawing.body) }
                            figcaption { button.save type="button" { "Save as SVG" } }
                        }
                    }
                }
                p.quiet {
                    "Each row is a sender, and each column a receiver."
                    @if grid.largest_group() > 1 { " Each cell shows the worst pair between two groups of up to " (grid.largest_group()) " hosts." }
                }
            }
            p.lookup {
                // After Back, a browser would restore the choices but not the answer.
                label { "From " select autocomplete="off" {} } " " label { "to " select autocomplete="off" {} } " " output {}
            }
            (worst::html(scan, &grids, &states))
        }
    }
}

pub fn drawings(name: &str, scan: &Scan) -> Vec<Drawing> {
    let grids = Grid::all(scan, &LinkStates::new(scan));
    let layers = grids.iter().flat_map(|grid| grid.drawn().map(move |layer| (grid, layer)));
    layers.map(|(grid, layer)| square::drawing(name, scan, grid, layer)).collect()
}
