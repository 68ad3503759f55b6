//! Seeded noise for tests.

use fastrand::Rng;

pub fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

/// Standard normal values, each correlated with the one before.
pub fn correlated(rng: &mut Rng, length: usize, correlation: f64) -> Vec<f64> {
    let mut value = normal(rng);
    let fresh = (1.0 - correlation * correlation).sqrt();
    let mut next = || {
        value = correlation * value + fresh * normal(rng);
        value
    };
    (0..length).map(|_| next()).collect()
}
