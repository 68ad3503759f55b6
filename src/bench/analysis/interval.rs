//! A 95% interval for the mean of a series that may be skewed and correlated.
//!
//! The variance of the mean comes from the series' slowest cosine components, which stay nearly
//! independent when neighbouring samples are not. A cubic correction then lengthens the side
//! that the skew points to.

use record::statistics::{mean, scatter, student};
use std::f64::consts::PI;

const FEWEST_SAMPLES: usize = 10;

pub fn for_mean(series: &[f64]) -> Option<(f64, f64)> {
    if series.len() < FEWEST_SAMPLES {
        return None;
    }
    let (centre, scatter, n) = (mean(series), scatter(series), series.len() as f64);
    if scatter == 0.0 {
        return Some((centre, centre));
    }
    let offsets: Vec<f64> = series.iter().map(|value| value - centre).collect();
    let lagged = offsets.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>() / scatter;
    // A short series understates its own correlation.
    let correlation = (lagged + (1.0 + 4.0 * lagged) / n).clamp(0.0, 0.97);
    let independent = n * (1.0 - correlation) / (1.0 + correlation);
    let components = ((independent / 3.0) as usize).clamp(3, 12);
    let powers: Vec<f64> = (1..=components).map(|k| power(&offsets, k, correlation)).collect();
    let error = (mean(&powers) / n).sqrt();

    let skew = offsets.iter().map(|x| x.powi(3)).sum::<f64>() / n / (scatter / n).powf(1.5);
    let lean = skew / (6.0 * independent.max(4.0).sqrt());
    let t = student(0.025, components);
    let (below, above) = (unskew(t, lean).max(t), (-unskew(-t, lean)).max(t));
    Some((centre - below * error, centre + above * error))
}

/// Between the two samples that hold the median in 95 of 100 series of independent ones.
pub fn for_median(series: &[f64]) -> Option<(f64, f64)> {
    let (mut sorted, n) = (series.to_vec(), series.len() as f64);
    sorted.sort_by(f64::total_cmp);
    let outside = ((n - 1.96 * n.sqrt() - 1.0) / 2.0) as usize;
    (series.len() >= FEWEST_SAMPLES).then(|| (sorted[outside], sorted[series.len() - 1 - outside]))
}

/// The power of the `k`th cosine, scaled to what it implies at frequency zero.
fn power(offsets: &[f64], k: usize, correlation: f64) -> f64 {
    let n = offsets.len() as f64;
    let frequency = PI * k as f64 / n;
    let wave = |(index, offset): (usize, &f64)| offset * (frequency * (index as f64 + 0.5)).cos();
    let amplitude: f64 = offsets.iter().enumerate().map(wave).sum();
    let falloff = 1.0 + 2.0 * correlation * (1.0 - frequency.cos()) / (1.0 - correlation).powi(2);
    2.0 / n * amplitude * amplitude * falloff
}

/// Inverts Hall's transformation, which makes the t statistic of skewed data symmetric.
fn unskew(t: f64, lean: f64) -> f64 {
    if lean.abs() < 1e-9 {
        t
    } else {
        ((1.0 + 6.0 * lean * (t - lean)).cbrt() - 1.0) / (2.0 * lean)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fastrand::Rng;
    use helpers::synthetic::correlated;

    type Transform = fn(f64) -> f64;

    const TRIALS: usize = 2000;

    #[test]
    fn the_interval_of_a_median_holds_it_in_95_of_100_series() {
        let mut rng = Rng::with_seed(7);
        for length in [10, 15, 41, 100] {
            let holds = |_: &usize| {
                let (low, high) = for_median(&correlated(&mut rng, length, 0.0)).unwrap();
                low <= 0.0 && 0.0 <= high
            };
            assert!((1880..1995).contains(&(0..TRIALS).filter(holds).count()), "{length}");
        }
    }

    /// The share of intervals that hold `truth`, and their mean width.
    fn coverage(length: usize, correlation: f64, transform: Transform, truth: f64) -> (f64, f64) {
        let mut rng = Rng::with_seed(7);
        let (mut hits, mut width) = (0, 0.0);
        for _ in 0..TRIALS {
            let series: Vec<_> =
                correlated(&mut rng, length, correlation).into_iter().map(transform).collect();
            let (low, high) = for_mean(&series).unwrap();
            hits += usize::from((low..=high).contains(&truth));
            width += high - low;
        }
        (hits as f64 / TRIALS as f64, width / TRIALS as f64)
    }

    #[test]
    fn covers_normal_skewed_and_correlated_series() {
        let transforms: [(&str, Transform, f64); 3] = [
            ("normal", |z| z, 0.0),
            ("log-normal", f64::exp, 0.5f64.exp()),
            // One sample in ten is five times slower.
            ("stalls", |z| 1.0 + 0.05 * z + if z > 1.281_552 { 4.0 } else { 0.0 }, 1.4),
        ];
        for (name, transform, truth) in transforms {
            for (length, correlation) in [(20, 0.0), (20, 0.5), (100, 0.0), (100, 0.5), (100, 0.8)]
            {
                // Twenty samples often hold no stall at all, and then nothing can reveal one.
                if name == "stalls" && length == 20 {
                    continue;
                }
                let (share, _) = coverage(length, correlation, transform, truth);
                println!("{name}, {length} samples, correlation {correlation}: {share:.3}");
                assert!(share >= 0.92, "{name}, {length}, {correlation}: {share}");
            }
        }
    }

    #[test]
    fn is_not_needlessly_wide() {
        let (_, width) = coverage(100, 0.0, |z| z, 0.0);
        assert!(width < 1.25 * 2.0 * 1.96 / 10.0, "{width}");
    }

    #[test]
    fn needs_enough_samples_and_takes_constant_ones() {
        assert_eq!(for_mean(&[2.0; FEWEST_SAMPLES - 1]), None);
        assert_eq!(for_mean(&[2.0; FEWEST_SAMPLES]), Some((2.0, 2.0)));
    }
}
