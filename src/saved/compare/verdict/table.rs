//! One judged table, in the units that people read.

use super::change::{self, Judgement, Shift, Size, Verdict};
use super::launches::{Launches, Threshold};
use super::significance::Method;
use crate::losses::sign;
use itertools::{Itertools, izip};
use record::Unit;
use record::statistics::mean;
use serde::Serialize;
use serde_with::skip_serializing_none;

#[derive(Serialize)]
pub struct Table {
    pub name: String,
    pub unit: Unit,
    pub verdict: Verdict,
    pub method: Method,
    pub base_launches: usize,
    pub new_launches: usize,
    /// Of the geometric mean over the rows.
    #[serde(flatten)]
    pub change: Change,
    /// The new launches that are far worse than the rest of both sides, with their hosts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub far_launches: Vec<String>,
    pub rows: Vec<TableRow>,
}

#[skip_serializing_none]
#[derive(Serialize)]
pub struct TableRow {
    pub size: Option<u64>,
    /// Stands in for the size where rows are hosts or links.
    pub label: Option<String>,
    /// Geometric means over launches.
    pub base: f64,
    pub new: f64,
    #[serde(flatten)]
    pub change: Change,
    pub verdict: Verdict,
    /// It changed in a band that has moved, whatever its own interval says.
    #[serde(skip)]
    pub has_moved: bool,
}

/// New over base, less one, with its 95% interval.
#[skip_serializing_none]
#[derive(Serialize)]
pub struct Change {
    pub change: f64,
    pub change_low: Option<f64>,
    pub change_high: Option<f64>,
}

/// One launch.
pub(super) struct Column {
    pub name: String,
    /// A positive one for each place.
    pub figures: Vec<f64>,
    /// The most that printing can have moved them.
    pub rounding: f64,
}

pub(super) enum Place {
    Size(u64),
    Label(String),
}

/// The two sides of a table, not yet judged.
pub(super) struct Pairing {
    name: String,
    unit: Unit,
    places: Vec<Place>,
    sides: [Vec<Column>; 2],
    /// What is known beyond the figures.
    pub least_verdict: Verdict,
}

/// All at once, since a false alarm in any is one of the whole comparison.
pub(super) fn judge(pairings: Vec<Pairing>, threshold: f64) -> Vec<Table> {
    let launches = pairings.iter().map(|pairing| pairing.launches(threshold)).collect_vec();
    let judgements = change::judge(&launches);
    izip!(pairings, &launches, judgements)
        .map(|(own, launches, found)| own.table(launches, found))
        .collect()
}

impl Pairing {
    pub fn new(name: String, unit: Unit, places: Vec<Place>, mut sides: [Vec<Column>; 2]) -> Self {
        // Labellings are drawn by position, which must not follow the names of the files.
        for side in &mut sides {
            side.sort_by_cached_key(|own| {
                own.figures.iter().map(|own| own.to_bits()).collect_vec()
            });
        }
        Self { name, unit, places, sides, least_verdict: Verdict::Unchanged }
    }

    fn launches(&self, threshold: f64) -> Launches {
        let (rise, fall) = (threshold.ln_1p(), -(-threshold).ln_1p());
        let (loss, gain) = if self.unit.more_is_better() { (fall, rise) } else { (rise, fall) };
        let blur = |side: &Vec<Column>, row: usize| {
            mean(&side.iter().map(|own| (own.rounding / own.figures[row]).ln_1p()).collect_vec())
        };
        let rounding =
            (0..self.places.len()).map(|row| self.sides.iter().map(|side| blur(side, row)).sum());
        let [base, new] = self.sides.each_ref().map(|launches| {
            let logarithms =
                |own: &Column| own.figures.iter().map(|own| sign(self.unit) * own.ln()).collect();
            launches.iter().map(logarithms).collect()
        });
        let are_scans = matches!(self.places[0], Place::Label(_));
        Launches {
            base,
            new,
            rounding: rounding.collect(),
            threshold: Threshold { loss, gain },
            are_scans,
        }
    }

    fn table(self, launches: &Launches, judgement: Judgement) -> Table {
        let sign = sign(self.unit);
        let change = |Shift { loss, margin }| Change {
            change: (sign * loss).exp_m1(),
            change_low: margin.map(|margin| (sign * loss - margin).exp_m1()),
            change_high: margin.map(|margin| (sign * loss + margin).exp_m1()),
        };
        let typical = |side: &[Vec<f64>], row: usize| {
            (sign * mean(&side.iter().map(|launch| launch[row]).collect_vec())).exp()
        };
        let line = |(row, (place, Size { shift, verdict, has_moved }))| {
            let (base, new) = (typical(&launches.base, row), typical(&launches.new, row));
            let (size, label) = match place {
                Place::Size(size) => (Some(size), None),
                Place::Label(label) => (None, Some(label)),
            };
            TableRow { size, label, base, new, change: change(shift), verdict, has_moved }
        };
        let strays = judgement.strays.iter().map(|&launch| self.sides[1][launch].name.clone());
        Table {
            name: self.name,
            unit: self.unit,
            verdict: judgement.verdict.max(self.least_verdict),
            method: judgement.method,
            base_launches: launches.base.len(),
            new_launches: launches.new.len(),
            change: change(judgement.overall),
            far_launches: strays.sorted().collect(),
            rows: self.places.into_iter().zip(judgement.sizes).enumerate().map(line).collect(),
        }
    }
}
