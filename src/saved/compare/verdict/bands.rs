//! Runs of neighbouring sizes, so that a narrow dip and a small general loss both show.

use super::launches::Launches;
use itertools::Itertools;
use record::statistics::{mean, scatter, student};
use std::ops::Range;

/// Tables are rounded, so launches that agree exactly still do not agree to less than this.
const LEAST_SPREAD: f64 = 0.002;

pub struct Band {
    pub sizes: Range<usize>,
    /// Each launch's mean over the band, the baseline's first.
    means: Vec<f64>,
    base_count: usize,
    /// Of both sides together.
    middle: f64,
    scatter: f64,
    pub rounding: f64,
}

impl Band {
    pub fn new(launches: &Launches, sizes: Range<usize>) -> Self {
        let both = launches.base.iter().chain(&launches.new);
        let means = both.map(|launch| mean(&launch[sizes.clone()])).collect_vec();
        Self {
            middle: mean(&means),
            scatter: scatter(&means),
            means,
            base_count: launches.base.len(),
            rounding: mean(&launches.rounding[sizes.clone()]),
            sizes,
        }
    }

    fn sides(&self) -> (&[f64], &[f64]) {
        self.means.split_at(self.base_count)
    }

    /// Of one launch around the mean of its side.
    pub fn variance(&self) -> f64 {
        let (base, new) = self.sides();
        (scatter(base) + scatter(new)) / (self.means.len() - 2).max(1) as f64
    }

    /// The mean of each side.
    pub fn levels(&self) -> [f64; 2] {
        <[_; 2]>::from(self.sides()).map(mean)
    }

    pub fn loss(&self) -> f64 {
        let [base, new] = self.levels();
        new - base
    }

    /// From the typical old launch to the typical new one, which no bad old launch can hide.
    pub fn typical_loss(&self) -> f64 {
        let (base, new) = self.sides();
        low_median(new) - low_median(base)
    }

    /// The loss and its error, if these were the new launches. It runs millions of times, so it only sums.
    pub fn relabelled(&self, new: &[usize]) -> (f64, f64) {
        let excess: f64 = new.iter().map(|&launch| self.means[launch] - self.middle).sum();
        let weight = 1.0 / self.base_count as f64 + 1.0 / new.len() as f64;
        let within = (self.scatter - excess * excess * weight).max(0.0);
        (excess * weight, self.error_at(within / (self.means.len() - 2) as f64))
    }

    /// The standard error of the loss, if launches had this variance.
    pub fn error_at(&self, variance: f64) -> f64 {
        let (base, new) = self.sides();
        let weight = 1.0 / base.len() as f64 + 1.0 / new.len() as f64;
        variance.sqrt().max(LEAST_SPREAD) * weight.sqrt()
    }

    /// By how much the nearest new launch is beyond the nearest old one, in the direction of `sign`.
    pub fn gap(&self, sign: f64) -> f64 {
        let (base, new) = self.sides();
        let nearest = new.iter().map(|value| sign * value).fold(f64::MAX, f64::min);
        nearest - base.iter().map(|value| sign * value).fold(f64::MIN, f64::max) - self.rounding
    }

    /// The new launches that lie `least` beyond all other launches, where those agree too well for chance.
    pub fn strays(&self, sign: f64, least: f64, risk: f64) -> Vec<usize> {
        let (base, new) = self.sides();
        let mut others = base.iter().map(|value| sign * value).collect_vec();
        let mut order = (0..new.len()).collect_vec();
        order.sort_by(|&a, &b| (sign * new[a]).total_cmp(&(sign * new[b])));
        for (rank, &launch) in order.iter().enumerate() {
            let (value, freedom) = (sign * new[launch], others.len() - 1);
            let gap = value - others.iter().copied().fold(f64::MIN, f64::max) - self.rounding;
            let spread = || (scatter(&others) / freedom as f64).sqrt().max(LEAST_SPREAD);
            if gap >= least && freedom > 0 && gap > spread() * student(risk, freedom) {
                return order.split_off(rank);
            }
            others.push(value);
        }
        Vec::new()
    }
}

/// Of two in the middle, the lower.
pub fn low_median(all: &[f64]) -> f64 {
    all.iter().copied().sorted_by(f64::total_cmp).collect_vec()[(all.len() - 1) / 2]
}
