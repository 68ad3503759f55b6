//! A table of a scan's worst pairs.

use super::grid::{Grid, LATENCY_FACTORS};
use crate::html_table::table;
use crate::map::link_states::{LinkState, LinkStates};
use crate::text::{Row, Table, Tone};
use itertools::Itertools;
use maud::{Markup, html};
use record::Scan;
use record::columns::cells;

const COUNT: usize = 10;

pub fn html(scan: &Scan, grids: &[Grid], states: &LinkStates) -> Markup {
    let measured = grids.iter().flat_map(|grid| {
        let [bandwidth, latency] = &grid.layers;
        grid.paths.links(scan).map(|(from, link)| {
            let loss = bandwidth.loss(link).max(latency.loss(link) / LATENCY_FACTORS[0]);
            (states.of(from, link), loss, (from, link.to()))
        })
    });
    let named = states.named.iter().filter(|((from, to), _)| scan.link(*from, *to).is_none());
    let all = measured.chain(named.map(|(&ends, &state)| (state, 0.0, ends)));
    let gravity = |state: LinkState| {
        if state >= LinkState::Dead { state } else { state.min(LinkState::MissesMark) }
    };
    let worst = all.k_largest_by(COUNT, |a, b| {
        gravity(a.0).cmp(&gravity(b.0)).then(a.1.total_cmp(&b.1)).then(b.2.cmp(&a.2))
    });
    let worst = worst.collect_vec();
    let line = |&(state, _, (from, to)): &(LinkState, f64, (usize, usize))| {
        let figures = scan.judged_link(from, to).map(super::lookup::figures);
        let [bandwidth, latency] = figures.unwrap_or_default();
        let cells = cells![
            format!("{} → {}", scan.hosts[from], scan.hosts[to]),
            bandwidth,
            latency,
            state.in_words()
        ];
        Row {
            tone: if state == LinkState::Sound { Tone::Plain } else { Tone::Bad },
            ..cells.into()
        }
    };
    let pairs = Table::new(cells!["pair", "MB/s", "µs", "state"], worst.iter().map(line), 1..4);
    html! { h3 { "The worst pairs" } div.worst { (table(&pairs.with_answer(&[3]))) } }
}
