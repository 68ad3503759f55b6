//! The findings of a scan's pairs. Among thousands of short measurements some are always
//! disturbed, so one counts only when it comes again.

use record::Finding;
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Disturbances {
    /// By rank: the codes that its last pair raised.
    last: HashMap<usize, Vec<String>>,
    on_pair: HashSet<([usize; 2], String)>,
}

impl Disturbances {
    /// Those that this pair, or the last pair of either rank, has raised before.
    pub fn repeated(&mut self, mut ranks: [usize; 2], found: Vec<Finding>) -> Vec<Finding> {
        ranks.sort();
        let codes = Vec::from_iter(found.iter().map(|finding| finding.code.clone()));
        let before = ranks.map(|rank| self.last.insert(rank, codes.clone()).unwrap_or_default());
        let is_repeated = |finding: &Finding| {
            !self.on_pair.insert((ranks, finding.code.clone()))
                || before.iter().any(|codes| codes.contains(&finding.code))
        };
        found.into_iter().filter(is_repeated).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use record::Code;

    #[test]
    fn a_finding_counts_on_a_ranks_next_pair_or_on_the_same_pair() {
        let mut seen = Disturbances::default();
        let mut counts = |ranks, is_raised: bool| {
            let found = Vec::from_iter(is_raised.then(|| Code::BusyCpu.warning(String::new())));
            !seen.repeated(ranks, found).is_empty()
        };
        assert!(!counts([0, 1], true) && !counts([2, 3], true));
        assert!(!counts([0, 2], false) && !counts([1, 3], false) && !counts([0, 3], true));
        assert!(counts([3, 4], true) && counts([2, 3], true));
    }
}
