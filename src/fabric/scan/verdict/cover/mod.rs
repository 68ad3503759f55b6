//! The fewest parts that cover the links which are slow alone, once whole hosts and switches are known.

mod by_destination;
mod by_switch;
mod some_peers;

use super::model::OUT;
use super::network::{Pair, unordered};
use super::parts::Part;
use super::scope::Scope;
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use std::collections::BTreeMap;

/// The links of one part lie within this factor of its rate, either way.
pub const SAME_RATE: f64 = 1.1;
/// Rates closer than this are not told apart.
const OTHER_RATE: f64 = 1.18;
/// With more pairs at rates of their own, it is rather the part's rate that varies.
const MOST_STRAY_PAIRS: usize = 3;

/// The links that were measured, and that no known part slows.
pub struct Visible {
    /// By sender.
    rows: Vec<FixedBitSet>,
    /// Most pairs were not measured.
    is_sample: bool,
}

impl Visible {
    pub fn new(scope: &Scope, links: impl Iterator<Item = Pair>, is_sample: bool) -> Self {
        let mut rows = vec![FixedBitSet::with_capacity(scope.size()); scope.size()];
        links.for_each(|(from, to)| rows[from].insert(to));
        Self { rows, is_sample }
    }

    fn links(&self) -> impl Iterator<Item = Pair> {
        self.rows.iter().enumerate().flat_map(|(from, row)| row.ones().map(move |to| (from, to)))
    }
}

pub type Cover = Vec<(Part, Vec<Pair>)>;

/// Each link goes to one part. `mb_s` gives a link's rate, and `is_named` a host's slow directions.
pub fn of(
    scope: &Scope,
    mut slow: Vec<Pair>,
    visible: &Visible,
    mb_s: impl Fn(Pair) -> f64,
    is_named: impl Fn(usize, usize) -> bool,
) -> Cover {
    if visible.is_sample {
        let parts = by_switch::take(scope, &mut slow, visible).into_iter();
        let parts = parts.map(|(part, links)| match between_two_switches(scope, part, &links) {
            spine @ Part::Spine(_) => {
                (sending_leaf(scope, &links, visible).unwrap_or(spine), links)
            }
            part => (part, links),
        });
        return parts.chain(slow.into_iter().map(single)).collect();
    }
    let mut parts = BTreeMap::from_iter(some_peers::take(scope, &mut slow, visible, is_named));
    let routes = by_destination::Routes::new(scope, &slow, visible);
    parts.extend(routes.iter().flat_map(|routes| routes.take(&mut slow, visible)));
    let mut visible = Visible { rows: visible.rows.clone(), is_sample: false };
    let (mut strays, mut rates) = (Vec::new(), Vec::new());
    // A path through two bad parts has the rate of the worse, and so shows nothing of the other.
    for (rate, class) in by_rate(slow, &mb_s) {
        let mut rest = class.clone();
        for (part, links) in by_switch::take(scope, &mut rest, &visible) {
            rates.push((part.clone(), rate));
            parts.entry(part).or_default().extend(links);
        }
        strays.append(&mut rest);
        class.into_iter().for_each(|(from, to)| visible.rows[from].remove(to));
    }

    for (part, rate) in rates {
        let is_near = |link: Pair| (mb_s(link) / rate).ln().abs() <= SAME_RATE.ln();
        let crossing = |link: Pair| is_through(scope, &part, link);
        let distant = strays.iter().copied().filter(|&link| crossing(link) && !is_near(link));
        let varies = distant.map(unordered).unique().count() > 2 * MOST_STRAY_PAIRS;
        let taken = take(&mut strays, |link| crossing(link) && (varies || is_near(link)));
        parts.entry(part).or_default().extend(taken);
    }
    let parts =
        parts.into_iter().map(|(part, links)| (between_two_switches(scope, part, &links), links));
    parts.chain(strays.into_iter().map(single)).collect()
}

/// Paths that all join the same two switches cannot tell the uplinks of one from the other's.
fn between_two_switches(scope: &Scope, part: Part, links: &[Pair]) -> Part {
    let Part::OneUplink(switch) = part else { return part };
    let level = scope.topology.switches[switch].level;
    if joins_two_switches(scope, level, links) { Part::Spine(switch) } else { part }
}

/// Where several hosts of one leaf reach a host slowly that another leaf reaches well.
fn sending_leaf(scope: &Scope, links: &[Pair], visible: &Visible) -> Option<Part> {
    let leaf = |host| scope.topology.above(host, 0);
    let (from, _) = links
        .iter()
        .copied()
        .filter(|_| joins_two_switches(scope, 0, links))
        .duplicates_by(|link| link.1)
        .find(|&(from, to)| {
            (0..scope.size()).any(|other| {
                visible.rows[other][to] && ![leaf(from), leaf(to)].contains(&leaf(other))
            })
        })?;
    leaf(from).map(Part::OneUplink)
}

pub fn joins_two_switches(scope: &Scope, level: usize, links: &[Pair]) -> bool {
    let ends = links.iter().filter_map(|&(from, to)| scope.topology.crossed_on(level, from, to));
    ends.flatten().unique().count() == 2
}

fn single((from, to): Pair) -> (Part, Vec<Pair>) {
    (Part::Link(from, to), vec![(from, to)])
}

/// The links around each rate that many have, the slowest first.
fn by_rate(links: Vec<Pair>, mb_s: impl Fn(Pair) -> f64) -> Vec<(f64, Vec<Pair>)> {
    let mut left = links.iter().map(|&link| mb_s(link)).sorted_by(f64::total_cmp).collect_vec();
    let mut centres = Vec::new();
    while !left.is_empty() {
        let window =
            |first: usize| first..left.partition_point(|&rate| rate <= SAME_RATE * left[first]);
        let fullest =
            (0..left.len()).map(window).max_by_key(ExactSizeIterator::len).expect("some are left");
        let centre = left[fullest.start + fullest.len() / 2];
        left.retain(|rate| (rate / centre).ln().abs() > OTHER_RATE.ln());
        centres.push(centre);
    }
    centres.sort_by(f64::total_cmp);
    let mut classes = centres.iter().map(|&centre| (centre, Vec::new())).collect_vec();
    for link in links {
        let rate = mb_s(link);
        let nearest = centres.windows(2).take_while(|two| rate * rate > two[0] * two[1]).count();
        classes[nearest].1.push(link);
    }
    classes
}

/// Whether the link may take an uplink or a spine.
pub fn is_through(scope: &Scope, part: &Part, (from, to): Pair) -> bool {
    let topology = &scope.topology;
    let mut crossed = topology.crossed(from, to).flatten();
    match *part {
        Part::OneUplink(switch) => crossed.contains(&switch),
        Part::Spine(first) => crossed.any(|switch| {
            topology.switches[switch].level == topology.switches[first].level
                && topology.parent(switch) == topology.parent(first)
        }),
        _ => false,
    }
}

fn take(links: &mut Vec<Pair>, is_taken: impl Fn(Pair) -> bool) -> Vec<Pair> {
    links.extract_if(.., |link| is_taken(*link)).collect()
}

pub fn end((from, to): Pair, way: usize) -> usize {
    if way == OUT { from } else { to }
}
