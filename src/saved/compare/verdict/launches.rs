//! The figures of both sides, laid out in tables as the tests take them.

use super::table::Verdict;
use crate::losses::sign;
use itertools::Itertools;
use record::Unit;
use record::statistics::mean;
use record::units::{size_range, some_of};
use std::cmp::Reverse;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Size(u64),
    /// A host or a link, whose figure is the median of many readings.
    Label(String),
}

/// One launch.
pub struct Column {
    pub name: String,
    /// A positive one for each place that it has.
    pub figures: Vec<Option<f64>>,
    /// The most that printing can have moved them.
    pub rounding: f64,
}

#[derive(Clone, Copy)]
pub struct Direction {
    /// 1 for a loss, and -1 for a gain.
    pub sign: f64,
    /// The smallest change that matters, as a positive logarithm.
    pub least: f64,
}

/// The two sides of a table, not yet judged.
pub struct Launches {
    pub name: String,
    pub unit: Unit,
    pub places: Vec<Place>,
    /// The logarithm of each launch's figure at each place, signed so that more is worse.
    pub base: Vec<Vec<f64>>,
    pub new: Vec<Vec<f64>>,
    pub new_names: Vec<String>,
    /// At each place, the change that rounded figures alone can show. More launches do not lessen it.
    pub rounding: Vec<f64>,
    pub loss: Direction,
    pub gain: Direction,
    /// What is known beyond the figures.
    pub least_verdict: Verdict,
}

impl Launches {
    /// The tests need every place in every launch. So places that only some launches have get a
    /// table of their own: leaving them out would let one short log hide a loss.
    pub fn tables(
        name: &str,
        unit: Unit,
        places: &[Place],
        sides: &[Vec<Column>; 2],
        threshold: f64,
    ) -> Vec<Self> {
        let having = |&row: &usize| {
            sides
                .each_ref()
                .map(|side| side.iter().positions(|own| own.figures[row].is_some()).collect_vec())
        };
        let mut parts = (0..places.len()).into_group_map_by(having);
        parts.retain(|launches, _| launches.iter().all(|side| !side.is_empty()));
        let parts = parts.into_iter().sorted_by_key(|([base, new], rows)| {
            (Reverse(base.len() + new.len()), &places[rows[0]])
        });
        let table = |(index, (launches, rows)): (usize, ([Vec<usize>; 2], Vec<usize>))| {
            let places = rows.iter().map(|&row| places[row].clone()).collect_vec();
            let name =
                if index == 0 { name.into() } else { format!("{name}, {}", extent(&places)) };
            let column = |own: &Column| Column {
                name: own.name.clone(),
                figures: rows.iter().map(|&row| own.figures[row]).collect(),
                ..*own
            };
            let side =
                |side: usize| launches[side].iter().map(|&own| column(&sides[side][own])).collect();
            Self::new(name, unit, places, [0, 1].map(side), threshold)
        };
        parts.enumerate().map(table).collect()
    }

    /// Each launch has every place.
    fn new(
        name: String,
        unit: Unit,
        places: Vec<Place>,
        mut sides: [Vec<Column>; 2],
        threshold: f64,
    ) -> Self {
        // Labellings are drawn by position, which must not follow the names of the files.
        for side in &mut sides {
            side.sort_by_cached_key(|own| {
                own.figures.iter().map(|own| own.map(f64::to_bits)).collect_vec()
            });
        }
        let blur = |side: &Vec<Column>, row: usize| {
            let of_launch = |own: &Column| Some((own.rounding / own.figures[row]?).ln_1p());
            mean(&side.iter().filter_map(of_launch).collect_vec())
        };
        let rounding = |row| sides.iter().map(|side| blur(side, row)).sum();
        let logarithms =
            |own: &Column| own.figures.iter().flatten().map(|own| sign(unit) * own.ln()).collect();
        let (rise, fall) = (threshold.ln_1p(), -(-threshold).ln_1p());
        let (loss, gain) = if unit.more_is_better() { (fall, rise) } else { (rise, fall) };
        Self {
            name,
            unit,
            base: sides[0].iter().map(logarithms).collect(),
            new: sides[1].iter().map(logarithms).collect(),
            new_names: sides[1].iter().map(|own| own.name.clone()).collect(),
            rounding: (0..places.len()).map(rounding).collect(),
            places,
            loss: Direction { sign: 1.0, least: loss },
            gain: Direction { sign: -1.0, least: gain },
            least_verdict: Verdict::Unchanged,
        }
    }

    pub fn count(&self) -> usize {
        self.base.len() + self.new.len()
    }

    pub fn sizes(&self) -> usize {
        self.places.len()
    }

    pub fn are_scans(&self) -> bool {
        matches!(self.places[0], Place::Label(_))
    }
}

/// The range of the sizes, or the hosts with which the labels begin.
fn extent(places: &[Place]) -> String {
    if let (Some(Place::Size(from)), Some(Place::Size(to))) = (places.first(), places.last()) {
        return size_range(*from, *to);
    }
    let hosts = places.iter().filter_map(|place| match place {
        Place::Label(label) => label.split(' ').next(),
        Place::Size(_) => None,
    });
    some_of(&hosts.unique().collect_vec())
}
