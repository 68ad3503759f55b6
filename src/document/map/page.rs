//! A scan's links as squares of colours, one for each figure. A slow host is a stripe, and a slow
//! link a dot.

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
                @if grids.len() > 1 { h3 { "Paths " (grid.paths.title()) } }
                div.pair {
                    @for layer in &grid.layers {
                        @let drawing = square::drawing(name, scan, grid, layer);
                        figure {
                            svg.drawing.map role="img" tabindex="0" data-title=(drawing.title) data-cells=(lookup::cells(layer))
                                aria-label=(format!("{}. The arrow keys read its cells.", drawing.title))
                                viewBox=(format!("0 0 {} {}", drawing.width, drawing.height)) { (drawing.body) }
                            figcaption { button.save type="button" { "Save as SVG" } }
                        }
                    }
                }
                p.quiet {
                    "Senders go down, and receivers across."
                    @if grid.largest_group() > 1 { " Each cell shows the worst link between two groups of up to " (grid.largest_group()) " hosts." }
                }
            }
            p.lookup {
                label { "From " select {} } " " label { "to " select {} } " " output {}
            }
            (worst::html(scan, &grids, &states))
        }
    }
}

pub fn drawings(name: &str, scan: &Scan) -> Vec<Drawing> {
    let of_grid =
        |grid: &Grid| grid.layers.each_ref().map(|layer| square::drawing(name, scan, grid, layer));
    Grid::all(scan, &LinkStates::new(scan)).iter().flat_map(of_grid).collect()
}
