//! A scan in a few numbers, and the rows of a map of bounded size.

use itertools::Itertools;
use record::statistics::{median, quantile};
use record::{Link, Scan, Unit};
use std::ops::Range;

/// With `--every-rank` a scan has both kinds, whose figures have nothing to do with each other.
#[derive(Clone, Copy, PartialEq)]
pub enum Paths {
    BetweenHosts,
    InsideHosts,
}

impl Paths {
    pub fn of(scan: &Scan) -> Vec<Self> {
        match scan.machines().into_iter().unique().count() {
            all if all == scan.hosts.len() => vec![Self::BetweenHosts],
            1 => vec![Self::InsideHosts],
            _ => vec![Self::BetweenHosts, Self::InsideHosts],
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::BetweenHosts => "between hosts",
            Self::InsideHosts => "inside hosts",
        }
    }

    pub(super) fn joins(self, scan: &Scan) -> impl Fn(usize, usize) -> bool {
        let machines = scan.machines();
        move |a, b| (machines[a] == machines[b]) == (self == Self::InsideHosts)
    }

    /// With the figures that are judged.
    pub fn links(self, scan: &Scan) -> impl Iterator<Item = (usize, Link)> {
        let joins = self.joins(scan);
        scan.judged().filter(move |(from, link)| joins(*from, link.to()))
    }
}

/// The lowest, the typical and the highest figure, if anything was measured.
pub fn spread(scan: &Scan, paths: Paths, unit: Unit) -> Option<[f64; 3]> {
    let (mut low, mut middles, mut high) = (f64::MAX, Vec::new(), 0.0f64);
    let known = paths.links(scan).filter(|(_, link)| link.figure(unit) > 0.0);
    for (_, row) in &known.chunk_by(|(from, _)| *from) {
        let figures = row.map(|(_, link)| link.figure(unit)).collect_vec();
        figures.iter().for_each(|&figure| (low, high) = (low.min(figure), high.max(figure)));
        middles.push(median(&figures));
    }
    (!middles.is_empty()).then(|| [low, median(&middles), high])
}

/// The bandwidth of a good link.
pub(super) fn good(scan: &Scan, paths: Paths) -> f64 {
    let baseline = if paths == Paths::InsideHosts { scan.baseline_inside } else { scan.baseline };
    let of_links = || {
        let all = paths.links(scan).map(|(_, link)| f64::from(link.bandwidth)).collect_vec();
        if all.is_empty() { 1.0 } else { quantile(&all, 0.9) }
    };
    baseline.map_or_else(of_links, |baseline| baseline.good_mb_s)
}

/// The hosts of each row, and equally of each column. Those of a switch are together.
pub(super) type Groups = Vec<Vec<usize>>;
/// Each switch with its rows, unless there are too many to have a row each.
pub(super) type Switches<'a> = Vec<(&'a str, Range<usize>)>;

pub(super) fn rows(scan: &Scan, most: usize) -> (Groups, Switches<'_>) {
    let mut below =
        scan.switches.iter().enumerate().map(|(host, name)| (name, host)).into_group_map();
    let leaves =
        scan.switches.iter().filter_map(|name| Some((&**name, below.remove(name)?))).collect_vec();
    let in_rows = |hosts: &[usize], step| hosts.chunks(step).map(<[usize]>::to_vec).collect_vec();
    let least_step = scan.hosts.len().div_ceil(most).max(1);
    if leaves.len() < 2 {
        return (in_rows(&(0..scan.hosts.len()).collect_vec(), least_step), Vec::new());
    }
    if leaves.len() > most {
        let rows = leaves.chunks(leaves.len().div_ceil(most));
        return (
            rows.map(|leaves| leaves.iter().flat_map(|leaf| leaf.1.clone()).collect()).collect(),
            Vec::new(),
        );
    }
    let fits = |step: &usize| {
        leaves.iter().map(|leaf| leaf.1.len().div_ceil(*step)).sum::<usize>() <= most
    };
    let step = (least_step..).find(fits).expect("a row for each switch fits");
    let (mut groups, mut switches) = (Vec::new(), Vec::new());
    for (name, hosts) in leaves {
        let first = groups.len();
        groups.extend(in_rows(&hosts, step));
        switches.push((name, first..groups.len()));
    }
    (groups, switches)
}
