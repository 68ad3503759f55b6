//! Whether a band has moved beyond chance, and whether it shows a loss short of that.
//!
//! Real launches fall into modes and have spikes at single sizes, so a band's own noise proves
//! something only by relabelling. docs/performance.md has the rates that the constants give.

use super::bands::{Band, low_median};
use super::launches::{Direction, Launches};
use super::table::Method;
use itertools::Itertools;
use record::statistics::student;
use std::f64::consts::LN_2;

/// The chances of a false alarm in each direction, by relabelling and by normal noise.
const RELABELLING_RISK: f64 = 0.015;
const NORMAL_RISK: f64 = 0.005;
/// A side of one launch meets the tails of the noise, which are far from normal.
const NORMAL_RISK_OF_A_LONE_LAUNCH: f64 = 0.0005;
const MOST_RELABELLINGS: usize = 2000;
/// How far apart the modes of a sound machine can be, over a table of the usual length.
const BETWEEN_MODES: f64 = 1.3;
const USUAL_SIZES: usize = 23;
/// No noise puts two whole tables so far apart.
const SURE_IN_A_TABLE: f64 = 3.0 * LN_2;
/// Nor two scans of one host, unless the other hosts' changes scatter as widely.
const SURE_IN_A_SCAN: f64 = 0.223;
const MEDIAN_DEVIATIONS_IN_A_SCAN: f64 = 5.0;
/// A loss of 40%, for which noise is no excuse.
const FAR: f64 = 0.5;
/// So many launches must agree for one far outside them to be a fault, and no second mode.
const WITNESSES: usize = 8;
const ERRORS_TO_BE_SEEN: f64 = 3.0;
/// A dip of this many thresholds over three sizes must be ruled out for a table to be unchanged.
pub const DIP: f64 = 4.0;

/// In standard errors, and 0 for a change that is too small to count.
fn evidence(way: Direction, band: &Band, (loss, error): (f64, f64)) -> f64 {
    let change = way.sign * loss;
    if change >= way.least { (change - band.rounding).max(0.0) / error } else { 0.0 }
}

/// Of one table.
pub struct Tests<'a> {
    launches: &'a Launches,
    bands: &'a [Band],
    /// All tables share the risk.
    tables: f64,
    /// A few launches say little of one size's noise, but much of that of all sizes together.
    pooled_variance: f64,
}

impl<'a> Tests<'a> {
    pub fn new(launches: &'a Launches, bands: &'a [Band], tables: usize) -> Self {
        // Each is weighted by itself, so that calm sizes do not vouch for noisy ones.
        let variances = bands[..launches.sizes()].iter().map(Band::variance);
        let (sum, squares) = variances.fold((0.0, 0.0), |(a, b), own| (a + own, b + own * own));
        let pooled_variance = squares / f64::max(sum, f64::MIN_POSITIVE);
        Self { launches, bands, tables: tables.max(1) as f64, pooled_variance }
    }

    pub fn method(&self) -> Method {
        let labellings = self.labellings().min(MOST_RELABELLINGS as f64);
        match self.launches.count() {
            2 => Method::Threshold,
            _ if labellings * RELABELLING_RISK >= self.tables => Method::Permutation,
            _ => Method::StudentT,
        }
    }

    pub fn moved(&self, way: Direction) -> Vec<&'a Band> {
        let by_own =
            |band: &Band| evidence(way, band, (band.loss(), band.error_at(band.variance())));
        let mut bands = self.bands.iter().filter(|band| by_own(band) > 0.0).collect_vec();
        if bands.is_empty() {
            return bands;
        }
        let (relabelled, pooled, sure) =
            (self.needed_by_relabelling(way), self.needed_by_pool(), self.sure_gap());
        let all_stray =
            self.whole().strays(way.sign, FAR, self.normal_risk()).len() == self.launches.new.len();
        bands.retain(|band| {
            let is_whole = self.is_whole(band);
            let beyond_noise = evidence(way, band, (band.loss(), self.error(band))) > pooled
                || is_whole && all_stray;
            by_own(band) > relabelled
                || beyond_noise && way.sign * band.loss() >= self.least_provable(band)
                || (is_whole || self.launches.are_scans()) && band.gap(way.sign) > sure
        });
        bands
    }

    /// Whether the band shows a loss that more launches might prove.
    pub fn shows_loss(&self, band: &Band) -> bool {
        let threshold = self.launches.loss.least;
        let noise = match self.method() {
            _ if self.is_whole(band) => 0.0,
            Method::Threshold if self.launches.are_scans() => 0.0,
            Method::Threshold => DIP * threshold / (band.sizes.len() as f64).sqrt(),
            _ => ERRORS_TO_BE_SEEN * self.error(band),
        };
        let loss = band.loss().max(band.typical_loss());
        loss >= threshold && loss - band.rounding > noise.min(FAR)
    }

    /// The new launches that are far worse than all others, and whether that proves a fault.
    pub fn strays(&self) -> (Vec<usize>, bool) {
        let (launches, threshold) = (self.launches, self.launches.loss.least);
        let far = self.whole().strays(1.0, FAR.max(threshold), self.normal_risk());
        if !far.is_empty() && launches.count() - far.len() >= WITNESSES {
            return (far, true);
        }
        // Sound launches have spikes at single sizes.
        let wide = self.bands.iter().filter(|band| band.sizes.len() >= launches.sizes().min(3));
        let of_band = |band: &Band| {
            let rivals = if self.is_whole(band) { 1.0 } else { self.bands.len() as f64 };
            band.strays(1.0, (DIP * threshold).min(FAR).max(threshold), NORMAL_RISK / rivals)
        };
        (wide.flat_map(of_band).sorted().dedup().collect(), false)
    }

    pub fn whole(&self) -> &Band {
        &self.bands[self.bands.len() - 1]
    }

    fn is_whole(&self, band: &Band) -> bool {
        band.sizes.len() == self.launches.sizes()
    }

    fn error(&self, band: &Band) -> f64 {
        band.error_at(band.variance().max(self.pooled_variance))
    }

    fn labellings(&self) -> f64 {
        let Launches { base, new, .. } = self.launches;
        (1..=new.len()).map(|k| (base.len() + k) as f64 / k as f64).product::<f64>().round()
    }

    fn normal_risk(&self) -> f64 {
        let is_lone = self.launches.base.len().min(self.launches.new.len()) == 1;
        (if is_lone { NORMAL_RISK_OF_A_LONE_LAUNCH } else { NORMAL_RISK }) / self.tables
    }

    /// The fewer the launches, the likelier it is that each side has fallen into a mode of its own,
    /// and looks calm. Narrow bands have more modes.
    fn least_provable(&self, band: &Band) -> f64 {
        let narrowness = self.launches.sizes().min(USUAL_SIZES) as f64 / band.sizes.len() as f64;
        BETWEEN_MODES * narrowness.max(1.0).sqrt() / (self.labellings() - 1.0)
    }

    /// Between all old launches and all new ones.
    fn sure_gap(&self) -> f64 {
        if !self.launches.are_scans() {
            return SURE_IN_A_TABLE;
        }
        // The lower median, since one of two figures may be the loss.
        let losses = self.bands[..self.launches.sizes()].iter().map(Band::loss).collect_vec();
        let usual = low_median(&losses);
        let deviation = low_median(&losses.iter().map(|loss| (loss - usual).abs()).collect_vec());
        SURE_IN_A_SCAN.max(MEDIAN_DEVIATIONS_IN_A_SCAN * deviation)
    }

    /// The sizes may move as one or as any number of blocks, so this takes the worst number.
    fn needed_by_pool(&self) -> f64 {
        let (sizes, freedom) = (self.launches.sizes(), self.launches.count() - 2);
        if freedom == 0 {
            return f64::INFINITY;
        }
        let blocks = (0..).map(|power| 1 << power).take_while(|&count| count < sizes);
        let needed =
            |count: usize| student(self.normal_risk() / count as f64, (count * freedom).min(1000));
        blocks.chain([sizes]).map(needed).fold(0.0, f64::max)
    }

    /// The largest evidence of any band that few labellings exceed. It holds whatever the noise is
    /// like, and however the sizes are correlated.
    fn needed_by_relabelling(&self, way: Direction) -> f64 {
        if self.method() != Method::Permutation {
            return f64::INFINITY;
        }
        let launches = self.launches;
        let largest = |new: &[usize]| {
            let all = self.bands.iter().map(|band| evidence(way, band, band.relabelled(new)));
            all.fold(0.0, f64::max)
        };
        let mut statistics = if self.labellings() <= MOST_RELABELLINGS as f64 {
            let all = (0..launches.count()).combinations(launches.new.len());
            all.map(|new| largest(&new)).collect_vec()
        } else {
            let (mut rng, mut order) =
                (fastrand::Rng::with_seed(1), (0..launches.count()).collect_vec());
            let draw = |_| {
                let value = largest(&order[launches.base.len()..]);
                rng.shuffle(&mut order);
                value
            };
            (0..MOST_RELABELLINGS).map(draw).collect()
        };
        statistics.sort_by(|a, b| b.total_cmp(a));
        // The true labelling is among them, summed in another order, and must not beat itself.
        statistics[(RELABELLING_RISK / self.tables * statistics.len() as f64) as usize] * 1.000_001
    }
}
