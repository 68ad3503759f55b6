//! One figure for each night, and the levels that fit it.

use super::series::Series;
use crate::losses::{bands, sign};
use itertools::Itertools;
use record::statistics::{mean, median};
use std::ops::Range;

/// Tables are rounded, and no machine repeats itself more closely than this.
const LEAST_NOISE: f64 = 0.002;
/// The evidence for a step, in squared standard deviations, that noise gives in one series of a hundred.
const LEAST_EVIDENCE: f64 = 13.0;
/// Of that evidence, the most that one night can give. So a level needs three nights, or two at an end.
const SHARE_OF_A_NIGHT: f64 = 0.8;

/// The mean logarithm of some neighbouring columns, signed so that more is worse.
pub struct Signal {
    pub columns: Range<usize>,
    pub values: Vec<Option<f64>>,
    pub noise: f64,
    /// The change that rounded figures alone can show.
    pub rounding: f64,
    /// What a further step must gain.
    pub penalty: f64,
}

/// The nights over which a level changes. A step is done by its first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Transition {
    pub first: usize,
    pub last: usize,
}

impl Transition {
    pub fn step(night: usize) -> Self {
        Self { first: night, last: night }
    }

    /// From 0 before it to 1 after it.
    fn progress(self, night: usize) -> f64 {
        ((night as f64 + 1.0 - self.first as f64) / (self.last + 1 - self.first) as f64)
            .clamp(0.0, 1.0)
    }
}

/// A mean, with its variance.
#[derive(Clone, Copy)]
pub struct Level {
    pub value: f64,
    pub variance: f64,
}

pub struct Fit {
    pub before: Level,
    pub after: Level,
    pub cost: f64,
}

impl Signal {
    /// Single columns first, and the whole table last. `others` is the number of series.
    pub fn all(series: &Series, others: usize) -> Vec<Self> {
        let count = series.columns();
        let (parts, sign) = (bands(count).count() - 1, sign(series.unit));
        let logarithms = |column: usize| {
            series.nights.iter().map(|night| Some(sign * night.figures[column]?.ln())).collect_vec()
        };
        let logarithms = (0..count).map(logarithms).collect_vec();
        let blur = |column: usize| {
            let lowest = series
                .nights
                .iter()
                .filter_map(|night| night.figures[column])
                .fold(f64::MAX, f64::min);
            (series.rounding / lowest).ln_1p()
        };
        let signal = |columns: Range<usize>| {
            // A size that comes or goes would move the mean.
            let value = |night: usize| {
                Some(mean(
                    &logarithms[columns.clone()]
                        .iter()
                        .map(|own| own[night])
                        .collect::<Option<Vec<_>>>()?,
                ))
            };
            let values = (0..series.nights.len()).map(value).collect_vec();
            let rounding = mean(&columns.clone().map(blur).collect_vec());
            let noise = noise(&values).max(LEAST_NOISE).max(rounding);
            let rivals = if columns.len() == count { 1 } else { parts };
            let evidence = LEAST_EVIDENCE + 2.0 * ((rivals * others) as f64).ln();
            // The noise itself is an estimate.
            let penalty =
                evidence * (1.0 + evidence / (2 * values.iter().flatten().count().max(1)) as f64);
            Self { columns, values, noise, rounding: 2.0 * rounding, penalty }
        };
        bands(count).map(signal).collect()
    }

    /// Of a night that is this far from its level. It is bounded, so that a bad night moves nothing.
    pub fn cost(&self, distance: f64) -> f64 {
        (distance / self.noise).powi(2).min(SHARE_OF_A_NIGHT * self.penalty)
    }

    pub fn is_outlier(&self, distance: f64) -> bool {
        self.cost(distance) >= SHARE_OF_A_NIGHT * self.penalty
    }

    fn points(&self, nights: Range<usize>) -> impl Iterator<Item = (usize, f64)> {
        nights.filter_map(|night| Some((night, self.values[night]?)))
    }

    /// With the cost of those nights.
    pub fn level(&self, nights: Range<usize>) -> Option<(Level, f64)> {
        let values =
            self.points(nights).map(|point| point.1).sorted_by(f64::total_cmp).collect_vec();
        let middle = *values.get(values.len() / 2)?;
        let near =
            values.iter().copied().filter(|value| !self.is_outlier(value - middle)).collect_vec();
        let level = Level { value: mean(&near), variance: self.noise.powi(2) / near.len() as f64 };
        Some((level, values.iter().map(|value| self.cost(value - level.value)).sum()))
    }

    /// The levels on each side of the only transition among these nights.
    pub fn fit(&self, nights: Range<usize>, transition: Transition) -> Option<Fit> {
        if transition.first == transition.last {
            let (before, earlier) = self.level(nights.start..transition.first)?;
            let (after, later) = self.level(transition.first..nights.end)?;
            return Some(Fit { before, after, cost: earlier + later });
        }
        let points = self
            .points(nights)
            .map(|(night, value)| (transition.progress(night), value))
            .collect_vec();
        let near_median = |index: &usize| {
            let around = points[index.saturating_sub(2)..points.len().min(index + 3)]
                .iter()
                .map(|point| point.1);
            !self.is_outlier(points[*index].1 - median(&around.collect_vec()))
        };
        let (shares, values): (Vec<_>, Vec<_>) =
            (0..points.len()).filter(near_median).map(|index| points[index]).unzip();
        let (share, value) = (mean(&shares), mean(&values));
        let spread = Some(record::statistics::scatter(&shares)).filter(|&spread| spread > 0.0)?;
        let slope = shares.iter().zip(&values).map(|(x, y)| (x - share) * (y - value)).sum::<f64>()
            / spread;
        let at = |x: f64| Level {
            value: value + slope * (x - share),
            variance: self.noise.powi(2)
                * (1.0 / shares.len() as f64 + (x - share).powi(2) / spread),
        };
        let cost = points.iter().map(|&(x, y)| self.cost(y - at(x).value)).sum();
        Some(Fit { before: at(0.0), after: at(1.0), cost })
    }
}

/// How much worse the later level is, and that in squared standard errors.
pub fn contrast(earlier: Level, later: Level) -> (f64, f64) {
    let loss = later.value - earlier.value;
    (loss, loss * loss / (earlier.variance + later.variance))
}

/// From the differences between neighbouring nights, less those of steps and bad nights.
fn noise(values: &[Option<f64>]) -> f64 {
    let jumps = values
        .iter()
        .flatten()
        .tuple_windows()
        .map(|(a, b)| (a - b).abs() / 2f64.sqrt())
        .collect_vec();
    if jumps.is_empty() {
        return f64::MAX;
    }
    // The median distance of a normal value is 0.6745, and the mean square of those within 3 is 0.973.
    let within = |noise: f64| {
        let usual = jumps.iter().filter(|&&jump| jump <= 3.0 * noise).map(|jump| jump * jump);
        (mean(&usual.collect_vec()) / 0.973).sqrt()
    };
    within(median(&jumps) / 0.6745)
}
