//! The straight-line model of a link: time = start-up + size / peak bandwidth.

use super::statistics::median;
use crate::results::{Run, Unit};

#[derive(Debug)]
pub struct Fit {
    pub startup_us: f64,
    pub peak_mb_s: f64,
    /// The median relative distance of the rows from the model.
    pub typical_error: f64,
}

impl Fit {
    /// The size that reaches half the peak.
    pub fn half_bandwidth_bytes(&self) -> f64 {
        self.startup_us * self.peak_mb_s
    }
}

/// Least squares on relative error, so that small and large sizes count alike.
pub fn of(run: &Run) -> Option<Fit> {
    let rows = run.rows.iter().filter(|row| row.value > 0.0);
    let points: Vec<(f64, f64)> = rows
        .map(|row| (row.transmit_size.unwrap_or(row.size) as f64, row.value))
        .map(|(size, value)| {
            (size, if run.unit == Unit::Microseconds { value } else { size / value })
        })
        .collect();
    let sum =
        |term: fn(f64, f64) -> f64| points.iter().map(|&(n, t)| term(1.0 / t, n / t)).sum::<f64>();
    let (aa, ab, bb) = (sum(|a, _| a * a), sum(|a, b| a * b), sum(|_, b| b * b));
    let (a, b, determinant) = (sum(|a, _| a), sum(|_, b| b), aa * bb - ab * ab);
    let (startup_us, per_byte) = ((a * bb - b * ab) / determinant, (b * aa - a * ab) / determinant);
    // Both terms must show in the sizes measured, or one of them is a guess.
    let half = startup_us / per_byte;
    let spans_both = points.len() >= 4 && points[0].0 < half && half < points[points.len() - 1].0;
    (spans_both && startup_us > 0.0).then(|| {
        let errors: Vec<_> =
            points.iter().map(|(n, t)| ((startup_us + per_byte * n) / t - 1.0).abs()).collect();
        Fit { startup_us, peak_mb_s: 1.0 / per_byte, typical_error: median(&errors) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::Row;

    fn model(unit: Unit, powers: std::ops::Range<u32>) -> Run {
        let row = |size: u64| {
            let time = 2.0 + size as f64 / 12_000.0;
            let value = if unit == Unit::Microseconds { time } else { size as f64 / time };
            Row { size, value, ..Row::default() }
        };
        let rows = powers.map(|power| row(1 << power)).collect();
        Run { rows, ..Run::new("any", unit, Default::default()) }
    }

    #[test]
    fn recovers_the_model_from_either_unit() {
        for unit in [Unit::Microseconds, Unit::MegabytesPerSecond] {
            let fit = of(&model(unit, 0..23)).unwrap();
            assert!((fit.startup_us - 2.0).abs() < 1e-6 && fit.typical_error < 1e-6, "{fit:?}");
            assert!((fit.half_bandwidth_bytes() - 24_000.0).abs() < 0.1, "{fit:?}");
        }
    }

    #[test]
    fn declines_sizes_that_show_only_one_term() {
        assert!(
            [0..8, 18..23, 0..0].into_iter().all(|p| of(&model(Unit::Microseconds, p)).is_none())
        );
    }
}
