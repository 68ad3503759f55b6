//! The straight-line model of a link, between the breaks of its curve: time = start-up + size / peak bandwidth.

use bench::analysis::breaks;
use itertools::Itertools;
use record::{Run, Unit};

/// A range of sizes with a larger misfit is split further.
const GOOD_FIT: f64 = 0.05;
/// A line through fewer would fit anything.
const FEWEST_SIZES: usize = 3;
/// A term that is less of every message's time is a guess.
const LEAST_SHARE: f64 = 0.1;

#[derive(Debug)]
pub struct Fit {
    /// The first and the last.
    pub sizes: [u64; 2],
    pub startup_us: Option<f64>,
    pub peak_mb_s: Option<f64>,
    pub highest_mb_s: f64,
    /// The largest relative distance of a row from the line.
    pub misfit: f64,
}

struct Point {
    size: u64,
    bytes: f64,
    us: f64,
}

impl Fit {
    /// Least squares on relative error, so that small and large sizes count alike.
    fn through(points: &[Point]) -> Self {
        let sum = |term: fn(f64, f64) -> f64| {
            points.iter().map(|own| term(1.0 / own.us, own.bytes / own.us)).sum::<f64>()
        };
        let (aa, ab, bb) = (sum(|a, _| a * a), sum(|a, b| a * b), sum(|_, b| b * b));
        let (a, b, determinant) = (sum(|a, _| a), sum(|_, b| b), aa * bb - ab * ab);
        let startup_us = (a * bb - b * ab) / determinant;
        let us_per_byte = (b * aa - a * ab) / determinant;
        let off = |own: &Point| ((startup_us + us_per_byte * own.bytes) / own.us - 1.0).abs();
        let (first, last) = (&points[0], &points[points.len() - 1]);
        Self {
            sizes: [first.size, last.size],
            startup_us: Some(startup_us).filter(|&us| us >= LEAST_SHARE * first.us),
            peak_mb_s: Some(1.0 / us_per_byte)
                .filter(|_| us_per_byte * last.bytes >= LEAST_SHARE * last.us),
            highest_mb_s: points.iter().map(|own| own.bytes / own.us).fold(0.0, f64::max),
            misfit: points.iter().map(off).fold(0.0, f64::max),
        }
    }

    /// The size that reaches half the peak.
    pub fn half_bandwidth_bytes(&self) -> Option<f64> {
        Some(self.startup_us? * self.peak_mb_s?)
    }
}

/// By rising size. Sizes that are too few between two breaks have none.
pub fn of(run: &Run) -> Vec<Fit> {
    let rows = run.rows.iter().filter(|row| row.value > 0.0 && run.unit != Unit::Percent);
    let points = Vec::from_iter(rows.map(|row| {
        let bytes = row.transmit_size.unwrap_or(row.size);
        Point {
            size: row.size,
            bytes: bytes as f64,
            us: breaks::time_of_message(run.unit, bytes, row.value),
        }
    }));
    let breaks = breaks::in_table(run);
    let between = points.chunk_by(|_, next| !breaks.iter().any(|own| own.from == next.size));
    let ranges = between.filter(|own| own.len() >= FEWEST_SIZES).flat_map(split);
    ranges.filter(|own| own[0].bytes < own[own.len() - 1].bytes).map(Fit::through).collect()
}

/// Into the fewest ranges that fit well, or else those whose worst fits best.
fn split(points: &[Point]) -> Vec<&[Point]> {
    const MOST_RANGES: usize = 4;
    /// Of a very fine table, only so many places are tried.
    const MOST_CUTS: usize = 24;
    let cuts = (FEWEST_SIZES..points.len()).step_by(points.len().div_ceil(MOST_CUTS));
    let ranges = |cuts: Vec<usize>| {
        let ends = [0].into_iter().chain(cuts).chain([points.len()]);
        ends.tuple_windows().map(|(from, to)| &points[from..to]).collect_vec()
    };
    let mut best = (f64::INFINITY, vec![points]);
    for count in 0..MOST_RANGES {
        let all = cuts.clone().combinations(count).map(ranges);
        let all = all.filter(|ranges| ranges.iter().all(|own| own.len() >= FEWEST_SIZES));
        let worst = |ranges: &[&[Point]]| {
            ranges.iter().map(|own| Fit::through(own).misfit).fold(0.0, f64::max)
        };
        let found = all.map(|ranges| (worst(&ranges), ranges)).min_by(|a, b| a.0.total_cmp(&b.0));
        best = found.filter(|found| found.0 < best.0).unwrap_or(best);
        if best.0 <= GOOD_FIT {
            break;
        }
    }
    best.1
}

#[cfg(test)]
mod tests {
    use super::*;
    use record::Row;

    fn fits(unit: Unit, powers: std::ops::Range<u32>, more_us: fn(u64) -> f64) -> Vec<Fit> {
        let row = |size: u64| {
            let time = 2.0 + size as f64 / 12_000.0 + more_us(size);
            let value = if unit == Unit::Microseconds { time } else { size as f64 / time };
            Row { size, value, ..Row::default() }
        };
        let rows = powers.map(|power| row(1 << power)).collect();
        of(&Run { rows, ..Run::new("any", unit, Default::default()) })
    }

    #[test]
    fn recovers_the_model_from_either_unit() {
        for unit in [Unit::Microseconds, Unit::MegabytesPerSecond] {
            let [fit] = &fits(unit, 0..23, |_| 0.0)[..] else { panic!("one line fits") };
            assert!((fit.startup_us.unwrap() - 2.0).abs() < 1e-6 && fit.misfit < 1e-6, "{fit:?}");
            assert!((fit.half_bandwidth_bytes().unwrap() - 24_000.0).abs() < 0.1, "{fit:?}");
        }
    }

    #[test]
    fn each_protocol_gets_its_own_line_also_where_the_step_is_small() {
        for more_us in
            [|size| if size > 4096 { 9.0 } else { 0.0 }, |size| if size > 4096 { 1.0 } else { 0.0 }]
                as [fn(u64) -> f64; 2]
        {
            let found = fits(Unit::Microseconds, 0..23, more_us);
            assert_eq!(
                found.iter().map(|own| own.sizes).collect_vec(),
                [[1, 4096], [8192, 1 << 22]]
            );
            assert!((found[1].startup_us.unwrap() - 2.0 - more_us(8192)).abs() < 1e-6);
        }
    }

    #[test]
    fn a_term_that_the_sizes_do_not_show_is_left_out() {
        let shown = |powers| {
            fits(Unit::Microseconds, powers, |_| 0.0)
                .iter()
                .map(|own| [own.startup_us, own.peak_mb_s].map(|term| term.is_some()))
                .collect_vec()
        };
        assert_eq!(
            [shown(0..8), shown(19..23), shown(0..0)],
            [vec![[true, false]], vec![[false, true]], vec![]]
        );
    }
}
