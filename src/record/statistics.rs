//! Summaries of a list of numbers.

use statrs::distribution::{ContinuousCDF, StudentsT};

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The sum of squared distances from the mean.
pub fn scatter(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum()
}

/// The value below which `share` of a non-empty list lies, between neighbours if need be.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut values = values.to_vec();
    let place = share * (values.len() - 1) as f64;
    let (_, &mut below, above) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
    let above = above.iter().copied().reduce(f64::min).unwrap_or(below);
    below + (above - below) * place.fract()
}

pub fn median(values: &[f64]) -> f64 {
    quantile(values, 0.5)
}

/// The standard deviation that the middle half of a non-empty list suggests, whatever the rest does.
pub fn robust_deviation(values: &[f64]) -> f64 {
    let middle = median(values);
    1.4826 * median(&Vec::from_iter(values.iter().map(|value| (value - middle).abs())))
}

/// The point of Student's t distribution with `tail` of it above.
pub fn student(tail: f64, freedom: usize) -> f64 {
    let distribution =
        StudentsT::new(0.0, 1.0, freedom as f64).expect("one degree of freedom or more");
    distribution.inverse_cdf(1.0 - tail)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_values() {
        assert_eq!([median(&[3.0]), median(&[4.0, 1.0, 3.0, 2.0])], [3.0, 2.5]);
        assert_eq!(quantile(&[5.0, 1.0, 3.0], 1.0), 5.0);
        assert!((student(0.025, 4) - 2.776).abs() < 1e-3);
    }
}
