//! The values of `-i` and `-x`.

use itertools::Itertools;
use record::units::parse_bytes;

const MOST_ITERATIONS: u64 = 1_000_000_000_000;
const FORMS: &str = "use N, SIZE:SMALL:LARGE, or a list as in 8192:100,1M:10,1:2";

#[derive(Clone, Debug, PartialEq)]
pub struct Counts {
    /// Rising sizes, each with the count that holds up to and including it.
    pub up_to: Vec<(u64, u64)>,
    pub rest: u64,
}

impl Counts {
    /// As in OSU, the last size of a list is ignored.
    pub fn parse<const FEWEST: u64>(text: &str) -> Result<Self, String> {
        let count = |text: &str| {
            let count =
                text.trim().parse().ok().filter(|own| (FEWEST..=MOST_ITERATIONS).contains(own));
            count.ok_or_else(|| {
                format!("'{text}' is no count from {FEWEST} to {MOST_ITERATIONS}; {FORMS}")
            })
        };
        let ranges = text.split(',').map(|own| own.split(':').collect_vec()).collect_vec();
        let step = |range: &[&str]| match range {
            [size, own] => Ok((parse_bytes(size)?, count(own)?)),
            _ => Err(format!("a range needs a size and a count; {FORMS}")),
        };
        let (up_to, rest) = match ranges.iter().map(Vec::as_slice).collect_vec()[..] {
            [[all]] => (Vec::new(), count(all)?),
            [[size, small, large]] => (vec![step(&[size, small])?], count(large)?),
            [ref first @ .., last] if !first.is_empty() => {
                (first.iter().map(|own| step(own)).try_collect()?, step(last)?.1)
            }
            _ => return Err(format!("the count for larger messages is missing; {FORMS}")),
        };
        if !up_to.is_sorted_by(|a, b| a.0 < b.0) {
            return Err("its sizes do not rise; put them in order".into());
        }
        Ok(Self { up_to, rest })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn osus_three_forms_are_read_and_others_refused() {
        let read = |text| Counts::parse::<1>(text).map(|own| (own.up_to, own.rest));
        assert_eq!(read("100"), Ok((vec![], 100)));
        assert_eq!(read("8192:1000:100"), Ok((vec![(8192, 1000)], 100)));
        assert_eq!(read("8K:100,2^20:10,1:2"), Ok((vec![(8192, 100), (1 << 20, 10)], 2)));
        for text in ["0", "", "8192:100", "1,2", "8:0:1", "9:1,8:1,1:1", "1:2:3:4", "8:1:1,9:1"] {
            assert!(read(text).is_err(), "{text}");
        }
    }
}
