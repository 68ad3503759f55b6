//! Which link each cell of a map stands for, and how it is shown.

use crate::map::link_states::{LinkState, LinkStates};
use crate::map::overview::{self, Groups, Paths, Switches};
use record::{Link, Scan, Unit};

/// More cells would be too small to see or point at.
const MOST_GROUPS: usize = 128;
/// The lowest share of a good link's rate that gets each shade.
pub const BANDWIDTH_SHARES: [f64; 4] = [0.9, 0.7, 0.45, 0.2];
/// The highest multiple of the typical latency. Further hops add half by design.
pub const LATENCY_FACTORS: [f64; 4] = [1.5, 2.0, 3.0, 5.0];
/// The shades below this one are blue.
const FIRST_WARM_SHADE: usize = 2;

pub struct Grid<'a> {
    pub paths: Paths,
    pub groups: Groups,
    pub switches: Switches<'a>,
    pub layers: [Layer; 2],
}

pub struct Layer {
    pub unit: Unit,
    /// A good link's rate, or the typical latency.
    pub reference: f64,
    /// Senders down, receivers across. Each has its worst link, so that no fault is averaged away.
    pub cells: Vec<Vec<Option<Cell>>>,
}

/// What is drawn over a cell's colour, the gravest last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sign {
    None,
    Slow,
    MissesMark,
    Dead,
    WrongData,
}

#[derive(Clone, Copy)]
pub struct Cell {
    pub from: usize,
    pub to: usize,
    pub sign: Sign,
    /// Of the worst figure in the cell, which with a sign may be another link's.
    pub shade: usize,
    /// How many times worse than the reference this link is.
    loss: f64,
}

impl Cell {
    /// No fault may look healthy.
    pub fn class(self) -> &'static str {
        match self.sign {
            Sign::WrongData => "wrong",
            Sign::Dead => "dead",
            Sign::MissesMark if self.shade < FIRST_WARM_SHADE => "missed",
            _ => ["s0", "s1", "s2", "s3", "s4"][self.shade],
        }
    }
}

impl<'a> Grid<'a> {
    /// One for each kind of path.
    pub fn all(scan: &'a Scan, states: &LinkStates) -> Vec<Self> {
        Paths::of(scan).into_iter().map(|paths| Self::new(scan, paths, states)).collect()
    }

    fn new(scan: &'a Scan, paths: Paths, states: &LinkStates) -> Self {
        let (groups, switches) = overview::rows(scan, MOST_GROUPS);
        let mut row_of = vec![0; scan.hosts.len()];
        for (row, hosts) in groups.iter().enumerate() {
            hosts.iter().for_each(|&host| row_of[host] = row);
        }
        let typical =
            overview::spread(scan, paths, Unit::Microseconds).map_or(1.0, |spread| spread[1]);
        let cells = vec![vec![None; groups.len()]; groups.len()];
        let mut layers = [
            (Unit::MegabytesPerSecond, overview::good(scan, paths)),
            (Unit::Microseconds, typical),
        ]
        .map(|(unit, reference)| Layer { unit, reference, cells: cells.clone() });
        for (from, link) in paths.links(scan) {
            let state = states.of(from, link);
            for layer in layers.iter_mut().filter(|own| link.figure(own.unit) > 0.0) {
                let cell = layer.cell(from, link, state, scan.misses_mark(link, layer.unit));
                layer.keep_worst(&row_of, cell);
            }
        }
        let mut named: Vec<_> =
            states.named.iter().filter(|own| *own.1 >= LinkState::Dead).collect();
        named.sort();
        for (&(from, to), &state) in named {
            let sign = if state == LinkState::Dead { Sign::Dead } else { Sign::WrongData };
            if states.is_inside(from, to) == (paths == Paths::InsideHosts) {
                layers.iter_mut().for_each(|layer| {
                    layer.keep_worst(&row_of, Cell { from, to, sign, shade: 0, loss: 0.0 })
                });
            }
        }
        Self { paths, groups, switches, layers }
    }

    /// That of bandwidth shows the dead pairs even where none had a figure.
    pub fn drawn(&self) -> impl Iterator<Item = &Layer> {
        self.layers.iter().filter(|own| own.unit.more_is_better() || own.has_figures())
    }

    pub fn largest_group(&self) -> usize {
        self.groups.iter().map(Vec::len).max().unwrap_or(0)
    }
}

impl Layer {
    /// Logs of bandwidth give a diagnosis no latency.
    fn has_figures(&self) -> bool {
        self.cells.iter().flatten().flatten().any(|cell| cell.loss > 0.0)
    }

    pub fn loss(&self, link: Link) -> f64 {
        let ratio = link.figure(self.unit) / self.reference;
        if self.unit.more_is_better() { ratio.recip() } else { ratio }
    }

    fn cell(&self, from: usize, link: Link, state: LinkState, misses_mark: bool) -> Cell {
        let loss = self.loss(link);
        let limits = if self.unit.more_is_better() {
            BANDWIDTH_SHARES.map(f64::recip)
        } else {
            LATENCY_FACTORS
        };
        let shade = limits.partition_point(|&limit| limit < loss);
        let sign = match state {
            _ if misses_mark => Sign::MissesMark,
            // A bad host's stripe needs no dots, and a link may be slow in the other figure only.
            LinkState::SlowLink | LinkState::SlowPath if shade > 0 => Sign::Slow,
            _ => Sign::None,
        };
        Cell { from, to: link.to(), sign, shade, loss }
    }

    fn keep_worst(&mut self, row_of: &[usize], cell: Cell) {
        let kept = self.cells[row_of[cell.from]][row_of[cell.to]].get_or_insert(cell);
        let shade = kept.shade.max(cell.shade);
        *kept = Cell {
            shade,
            ..if (cell.sign, cell.loss) > (kept.sign, kept.loss) { cell } else { *kept }
        };
    }
}
