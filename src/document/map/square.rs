//! One figure of a scan as a drawing. The key is part of it, so that it is saved and printed too.

use super::grid::{BANDWIDTH_SHARES, Cell, Grid, LATENCY_FACTORS, Layer, Sign};
use super::labels;
use crate::drawing::Drawing;
use crate::html_words::with_micro_sign;
use crate::map::overview::Paths;
use itertools::Itertools;
use maud::{Markup, html};
use record::Scan;
use record::units::{figure, printable};

const SIDE: f64 = 420.0;
const MOST_LABELS: usize = 24;
/// In bold, as a suspect is.
const LETTER: f64 = 8.0;
const KEY_LINE: f64 = 20.0;
const KEY_HEIGHT: f64 = 5.0 * KEY_LINE;
/// A sign on a smaller cell would hide its colour.
const SMALLEST_SIGNED_CELL: f64 = 6.0;

pub fn drawing(name: &str, scan: &Scan, grid: &Grid, layer: &Layer) -> Drawing {
    let (groups, switches) = (&grid.groups, &grid.switches);
    let hosts = labels::short(scan.hosts.iter().map(String::as_str));
    let switch_names = labels::short(switches.iter().map(|own| own.0));
    let room = |names: &[String]| {
        10.0 + LETTER * names.iter().map(|name| name.chars().count()).max().unwrap_or(0) as f64
    };
    let (margin, step) = (room(&hosts), SIDE / groups.len().max(1) as f64);
    let is_blamed = |switch: &str| scan.groups().iter().any(|group| group.name == switch);
    let suspect = |group: &[usize]| {
        group.iter().copied().find(|&host| scan.suspect_hosts.contains(&scan.hosts[host]))
    };
    let suspects = groups.iter().map(|group| suspect(group)).collect_vec();
    let body = html! {
        g transform=(format!("translate({margin} {margin})")) {
            @for row in labelled(&suspects.iter().map(Option::is_some).collect_vec()) {
                @let (middle, name) = ((row as f64 + 0.5) * step + 4.0, &hosts[suspects[row].unwrap_or(groups[row][0])]);
                text.suspect[suspects[row].is_some()] x="-6" y=(middle) text-anchor="end" { (name) }
                text.suspect[suspects[row].is_some()] transform=(format!("translate({middle} -6) rotate(-90)")) { (name) }
            }
            g.cells transform=(format!("scale({step})")) { (cells(layer, step)) }
            @for (_, rows) in switches.iter().skip(1) {
                @let edge = rows.start as f64 * step;
                path.border d=(format!("M0 {edge}h{SIDE}M{edge} 0v{SIDE}")) {}
            }
            @for index in labelled(&switches.iter().map(|own| is_blamed(own.0)).collect_vec()) {
                @let (switch, rows) = &switches[index];
                text.suspect[is_blamed(switch)] x=(SIDE + 8.0) y=((rows.start + rows.end) as f64 * step / 2.0 + 4.0) { (switch_names[index]) }
            }
            g transform=(format!("translate(0 {})", SIDE + KEY_LINE)) { (key(layer)) }
        }
    };
    let figure = if layer.unit.more_is_better() { "Bandwidth" } else { "Latency" };
    let place = if grid.paths == Paths::InsideHosts { " inside hosts" } else { "" };
    let rail = scan.rail.as_ref().map_or(String::new(), |rail| format!(" over {rail}"));
    let (width, height) = (margin + SIDE + room(&switch_names), margin + SIDE + KEY_HEIGHT);
    Drawing { title: printable(&format!("{figure}{place}{rail} in {name}")), width, height, body }
}

/// As many rows as have room for a label, the suspects first.
fn labelled(is_suspect: &[bool]) -> Vec<usize> {
    let (gap, mut chosen) = (is_suspect.len().div_ceil(MOST_LABELS).max(1), Vec::<usize>::new());
    for row in is_suspect.iter().positions(|&own| own).chain((0..is_suspect.len()).step_by(gap)) {
        if chosen.iter().all(|other| other.abs_diff(row) >= gap) {
            chosen.push(row);
        }
    }
    chosen
}

/// One path for each colour takes a fifth of the room that a rectangle for each cell would.
fn cells(layer: &Layer, step: f64) -> Markup {
    let rows = layer.cells.iter().enumerate();
    let all = rows.flat_map(|(y, row)| {
        row.iter().enumerate().filter_map(move |(x, cell)| Some((x, y, (*cell)?)))
    });
    let side = if layer.cells.len() <= MOST_LABELS { ".94" } else { "1" };
    let fills = all
        .clone()
        .map(|(x, y, cell)| (Cell::class(cell), format!("M{x} {y}h{side}v{side}h-{side}z")));
    let signs = all
        .filter(|own| own.2.sign != Sign::None)
        .map(|(x, y, cell)| (cell.sign, format!("M{x} {y}{}", shape(cell.sign))));
    html! {
        @for (class, squares) in fills.into_group_map().into_iter().sorted() { path class=(class) d=(squares.concat()) {} }
        @for (sign, shapes) in signs.into_group_map().into_iter().sorted() {
            @if step >= SMALLEST_SIGNED_CELL { path.sign.light[sign >= Sign::Dead] d=(shapes.concat()) {} }
            @else if sign >= Sign::Dead { path.halo d=(shapes.concat()) {} }
        }
    }
}

/// From the corner of a cell whose side is 1.
fn shape(sign: Sign) -> &'static str {
    match sign {
        Sign::None => "",
        Sign::Slow => "m.42.47a.05.05 0 1 0 .1 0a.05.05 0 1 0-.1 0",
        Sign::MissesMark => "m.47.25v.27m0 .15v.02",
        Sign::Dead => "m.27.47h.4",
        Sign::WrongData => "m.3.3l.34.34m0-.34l-.34.34",
    }
}

fn key(layer: &Layer) -> Markup {
    let (title, limits, last) = match layer.unit.more_is_better() {
        true => (
            "Bandwidth, against a good pair's",
            BANDWIDTH_SHARES.map(|share| format!("≥ {:.0}%", 100.0 * share)),
            "less",
        ),
        false => (
            "Latency, against the typical",
            LATENCY_FACTORS.map(|factor| format!("≤ {factor}×")),
            "more",
        ),
    };
    let shades = limits.iter().map(String::as_str).chain([last]).enumerate();
    let shades = shades
        .map(|(index, label)| (84.0 * index as f64, 1.0, format!("s{index}"), Sign::None, label));
    let faults = [
        (0.0, 2.0, "s2", Sign::Slow, "slow pair"),
        (100.0, 2.0, "missed", Sign::MissesMark, "misses mark"),
        (222.0, 2.0, "dead", Sign::Dead, "dead"),
        (296.0, 2.0, "wrong", Sign::WrongData, "wrong data"),
        (0.0, 3.0, "blank", Sign::None, "not measured"),
    ];
    let faults =
        faults.map(|(x, line, class, sign, label)| (x, line, class.to_owned(), sign, label));
    html! {
        text.axis { (title) " " (figure(layer.reference)) " " (with_micro_sign(layer.unit.symbol())) }
        @for (x, line, class, sign, label) in shades.chain(faults) {
            g.key transform=(format!("translate({x} {})", line * KEY_LINE)) {
                g transform="translate(0 -12) scale(16)" {
                    path class=(class) d="M0 0h.94v.94h-.94z" {}
                    path.sign.light[sign >= Sign::Dead] d=(format!("M0 0{}", shape(sign))) {}
                }
                text x="20" { (label) }
            }
        }
    }
}
