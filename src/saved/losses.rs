//! How compare and history look for a loss: in logarithms, and over bands of neighbouring sizes.

use record::Unit;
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
