//! The figures of both sides of one table, as the tests take them.

/// The logarithm of each launch's figure at each size, signed so that more is worse.
pub struct Launches {
    pub base: Vec<Vec<f64>>,
    pub new: Vec<Vec<f64>>,
    /// At each size, the change that rounded figures alone can show. More launches do not lessen it.
    pub rounding: Vec<f64>,
    pub threshold: Threshold,
    /// The sizes are hosts, whose figures are medians of many readings.
    pub are_scans: bool,
}

/// The smallest losses and gains that matter, on the same scale. Both are positive.
#[derive(Clone, Copy)]
pub struct Threshold {
    pub loss: f64,
    pub gain: f64,
}

impl Launches {
    pub fn count(&self) -> usize {
        self.base.len() + self.new.len()
    }

    pub fn sizes(&self) -> usize {
        self.rounding.len()
    }
}
