//! The figures that the page's script shows for a cell or a pair, as JSON.

use super::grid::{Cell, Grid, Layer};
use crate::map::link_states::{LinkState, LinkStates};
use itertools::Itertools;
use record::units::figure;
use record::{Link, Scan};
use serde_json::json;
use strum::VariantArray;

/// A full scan of 512 hosts, which takes 4 MB.
const MOST_LINKS: usize = 512 * 512;

/// For each sender, `RECEIVER BANDWIDTH LATENCY STATE` for each link, with commas between.
pub fn links(scan: &Scan, grids: &[Grid], states: &LinkStates) -> String {
    let is_whole = scan.all().count() <= MOST_LINKS;
    let shown = grids
        .iter()
        .flat_map(|grid| &grid.layers)
        .flat_map(|layer| layer.cells.iter().flatten().flatten());
    let shown = shown.map(|cell| (cell.from, cell.to));
    let all = scan
        .all()
        .take(if is_whole { MOST_LINKS } else { 0 })
        .map(|(from, link)| (from, link.to()));
    let mut rows = vec![Vec::new(); scan.hosts.len()];
    for (from, to) in all
        .chain(shown)
        .chain(states.named.keys().copied().sorted().take(MOST_LINKS))
        .sorted()
        .dedup()
    {
        rows[from].push(match scan.judged_link(from, to) {
            Some(link) => {
                let [bandwidth, latency] = figures(link);
                format!("{to} {bandwidth} {latency} {}", states.of(from, link) as u8)
            }
            None => format!("{to}   {}", states.named[&(from, to)] as u8),
        });
    }
    let words = LinkState::VARIANTS.iter().map(|own| own.in_words()).collect_vec();
    let rows = rows.iter().map(|row| row.join(",")).collect_vec();
    json!({"hosts": scan.hosts, "links": rows, "states": words, "isWhole": is_whole}).to_string()
}

pub fn figures(link: Link) -> [String; 2] {
    [link.bandwidth, link.latency]
        .map(|own| if own > 0.0 { figure(own.into()) } else { "-".into() })
}

/// For each cell, its sender and receiver.
pub fn cells(layer: &Layer) -> String {
    let row = |row: &Vec<Option<Cell>>| {
        row.iter().map(|cell| cell.map(|cell| [cell.from, cell.to])).collect_vec()
    };
    json!(layer.cells.iter().map(row).collect_vec()).to_string()
}
