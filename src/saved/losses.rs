//! How compare and history look for a loss: in logarithms, and over bands of neighbouring sizes,
//! and how they say where it lies.

use itertools::Itertools;
use record::Unit;
use record::statistics::median;
use record::units::some_of;
use std::ops::Range;

/// It makes more of a logarithm worse.
pub fn sign(unit: Unit) -> f64 {
    if unit.more_is_better() { -1.0 } else { 1.0 }
}

/// Single sizes first, and the whole table last.
pub fn bands(count: usize) -> impl Iterator<Item = Range<usize>> {
    let widths = [1, 3, 7].into_iter().filter(move |&width| width < count).chain([count]);
    widths.flat_map(move |width| (0..=count - width).map(move |first| first..first + width))
}

pub fn median_if_any(figures: &[f64]) -> Option<f64> {
    (!figures.is_empty()).then(|| median(figures))
}

/// The words and then the names, if there are any.
pub fn listing(words: &str, names: impl IntoIterator<Item = String>) -> Option<String> {
    let names = names.into_iter().unique().collect_vec();
    (!names.is_empty()).then(|| format!("{words} {}", some_of(&names)))
}
