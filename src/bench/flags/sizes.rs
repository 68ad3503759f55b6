//! The value of `-m`.

use record::units::{MIB, parse_bytes};
use std::iter::successors;

const DEFAULT_MAX: u64 = 4 * MIB;
const MOST_SIZES: usize = 10_000;

/// Message sizes in rising order.
#[derive(Clone, Debug, PartialEq)]
pub struct Sizes(pub Vec<u64>);

impl Sizes {
    /// Reads `MAX`, `MIN:MAX`, `MIN:`, `:MAX`, `MIN:MAX:FACTOR` or a list such as `8,1K,1M`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let or =
            |text: &str, default| if text.is_empty() { Ok(default) } else { parse_bytes(text) };
        let sizes = match *text.split(':').collect::<Vec<_>>() {
            [list] if list.contains(',') => {
                list.trim_end_matches(',').split(',').map(parse_bytes).collect::<Result<_, _>>()?
            }
            [max] => range(1, parse_bytes(max)?, 2.0)?,
            [min, max] => range(or(min, 1)?, or(max, DEFAULT_MAX)?, 2.0)?,
            [min, max, step] => range(or(min, 1)?, or(max, DEFAULT_MAX)?, factor(step)?)?,
            _ => return Err("too many colons; use MIN:MAX or MIN:MAX:FACTOR".into()),
        };
        if sizes.len() > MOST_SIZES {
            return Err(format!("more than {MOST_SIZES} sizes; use fewer, or a larger factor"));
        }
        Ok(Self::sorted(sizes))
    }

    pub fn with_neighbours(self) -> Self {
        let around = |&size: &u64| if size == 0 { 0..=0 } else { (size - 1).max(1)..=size + 1 };
        Self::sorted(self.0.iter().flat_map(around).collect())
    }

    fn sorted(mut sizes: Vec<u64>) -> Self {
        sizes.sort_unstable();
        sizes.dedup();
        Self(sizes)
    }
}

fn factor(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|factor: &f64| *factor > 1.0 && factor.is_finite())
        .ok_or_else(|| format!("'{text}' is not a factor; use a number above 1, such as 1.5"))
}

fn range(min: u64, max: u64, factor: f64) -> Result<Vec<u64>, String> {
    if min > max {
        return Err(format!(
            "the smallest size, {min}, is above the largest, {max}; give MIN:MAX in that order"
        ));
    }
    let next = |&size: &u64| Some(((size as f64 * factor).round() as u64).max(size + 1));
    Ok(successors(Some(min), |size| next(size).filter(|&next| next <= max))
        .take(MOST_SIZES + 1)
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_gives_its_sizes() {
        for (text, sizes) in [
            ("8", &[1, 2, 4, 8][..]),
            ("3:13", &[3, 6, 12]),
            ("0:2", &[0, 1, 2]),
            (":2", &[1, 2]),
            ("2M:", &[2 * MIB, 4 * MIB]),
            ("4G+1:4G+1", &[(4 << 30) + 1]),
            ("2^4:2^8:4", &[16, 64, 256]),
            ("1:100:10", &[1, 10, 100]),
            ("1:8:1.5", &[1, 2, 3, 5, 8]),
            ("1K,8,8", &[8, 1024]),
        ] {
            assert_eq!(Sizes::parse(text).unwrap().0, sizes, "{text}");
        }
    }

    #[test]
    fn neighbours_surround_each_size() {
        assert_eq!(Sizes::parse("8").unwrap().with_neighbours().0, [1, 2, 3, 4, 5, 7, 8, 9]);
    }

    #[test]
    fn bad_ranges_name_their_cause() {
        for (text, cause) in [
            ("1024:8", "above the largest"),
            ("8M:", "above the largest"),
            ("x:8", "not a size"),
            ("2^64", "not a size"),
            ("1:8:1", "not a factor"),
            ("1:2:3:4", "too many colons"),
            ("1:1G:1.000001", "more than 10000"),
        ] {
            assert!(Sizes::parse(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
