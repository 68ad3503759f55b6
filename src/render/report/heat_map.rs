//! A scan's links as a square of colours. A slow host is a stripe, and a slow link a dot.

use crate::analysis::scan::overview::{self, Cell};
use crate::render::text::figure;
use crate::results::Scan;
use maud::{Markup, html};

/// More cells would be too small to see or point at.
const MOST_GROUPS: usize = 96;
const MOST_LABELS: usize = 24;
const SIDE: f64 = 560.0;
/// The lowest share of a good link's rate that gets each colour.
const SHADES: [(f64, &str); 5] =
    [(0.9, "90% or more"), (0.7, "70%"), (0.45, "45%"), (0.2, "20%"), (0.0, "less")];

pub fn html(scan: &Scan) -> Markup {
    let map = overview::map(scan, MOST_GROUPS);
    let (count, step) = (map.groups.len(), SIDE / map.groups.len().max(1) as f64);
    let name =
        |group: usize| scan.hosts[map.groups[group].start].chars().take(22).collect::<String>();
    let margin =
        14.0 + 7.5 * (0..count).map(|group| name(group).chars().count()).max().unwrap_or(0) as f64;
    let shade = |bandwidth: f64| {
        SHADES.iter().position(|shade| bandwidth >= shade.0 * map.good).unwrap_or(0)
    };
    let size = if count <= MOST_LABELS { 0.94 } else { 1.0 };
    html! {
        svg.map role="img" aria-label="Bandwidth from each host to each other"
            viewBox=(format!("{0} {0} {1} {1}", -margin, SIDE + margin + 8.0)) {
            @for group in (0..count).step_by(count.div_ceil(MOST_LABELS).max(1)) {
                @let middle = (group as f64 + 0.5) * step + 4.0;
                text x="-6" y=(middle) text-anchor="end" { (name(group)) }
                text transform=(format!("translate({middle} -6) rotate(-90)")) { (name(group)) }
            }
            g transform=(format!("scale({step})")) shape-rendering="crispEdges" {
                @for (y, row) in map.cells.iter().enumerate() {
                    @for (x, cell) in row.iter().enumerate() {
                        @match *cell {
                            Cell::Unmeasured => {},
                            Cell::Dead => rect.dead x=(x) y=(y) width=(size) height=(size) data-tip="dead pair" {},
                            Cell::Slowest { from, to, bandwidth } => {
                                rect class=(format!("s{}", shade(bandwidth))) x=(x) y=(y) width=(size) height=(size)
                                    data-tip=(format!("{} → {}: {} MB/s", scan.hosts[from], scan.hosts[to], figure(bandwidth))) {}
                            },
                        }
                    }
                }
            }
        }
        p.quiet.shades {
            "Senders down, receivers across. Share of " (figure(map.good)) " MB/s: "
            @for (index, (_, label)) in SHADES.iter().enumerate() { span { i class=(format!("s{index}")) {} (label) } " " }
            span { i.dead {} "dead" }
            @if count < scan.hosts.len() { ". Each cell shows the slowest link between two groups of " (map.groups[0].len()) " hosts." }
        }
    }
}
