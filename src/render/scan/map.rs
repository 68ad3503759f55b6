//! A scan's matrix in characters.

use crate::analysis::scan::overview::{self, Cell, Paths};
use crate::render::text::{cells, columns, figure};
use crate::results::Scan;

pub const MAP_LEGEND: &str =
    "A dot is at least 90% of that, a 2 is 20% to 29% of it, and X is a dead link.";
const LARGEST_MAP: usize = 32;

/// Nothing for a scan that is too large for a terminal.
pub fn text(scan: &Scan) -> String {
    let kinds = Paths::of(scan);
    let drawn = kinds.iter().filter(|_| scan.hosts.len() <= LARGEST_MAP);
    drawn
        .map(|&paths| {
            of_paths(scan, paths, if kinds.len() > 1 { paths.title() } else { "from / to" })
        })
        .collect()
}

fn of_paths(scan: &Scan, paths: Paths, title: &str) -> String {
    let map = overview::map(scan, paths, LARGEST_MAP);
    let symbol = |cell: &Cell| match *cell {
        Cell::Unmeasured => "   ".into(),
        Cell::Dead => "  X".into(),
        Cell::Slowest { bandwidth, .. } if bandwidth >= 0.9 * map.good => "  .".into(),
        Cell::Slowest { bandwidth, .. } => format!("{:3}", (10.0 * bandwidth / map.good) as u8),
    };
    let numbers: String = (1..=scan.hosts.len()).map(|number| format!("{number:3}")).collect();
    let rows =
        map.groups.iter().zip(&map.cells).zip(1..).map(|((hosts, row), number): (_, usize)| {
            let switch = map.switches.iter().find(|(_, rows)| rows.start + 1 == number);
            cells![
                number,
                scan.hosts[hosts[0]],
                row.iter().map(symbol).collect::<String>(),
                switch.map_or("", |switch| switch.0)
            ]
        });
    let lines: Vec<_> = [cells!["", title, numbers]].into_iter().chain(rows).collect();
    format!("{}A good link has {} MB/s. {MAP_LEGEND}\n\n", columns(&lines, 0..1), figure(map.good))
}
