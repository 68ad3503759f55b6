//! What rank 0 has heard in one round, and which paths the missing answers point to.

use super::orders::Report;
use comm::Rank;
use itertools::Itertools;
use std::collections::BTreeMap;

pub struct Answers {
    pairs: Vec<[Rank; 2]>,
    /// The last word of each rank that has had its order.
    heard: BTreeMap<Rank, Report>,
}

impl Answers {
    pub fn new(pairs: Vec<[Rank; 2]>) -> Self {
        Self { pairs, heard: [(0, Report::Begun)].into() }
    }

    pub fn add(&mut self, rank: Rank, report: Report) {
        if !matches!(report, Report::Heard(_)) {
            self.heard.insert(rank, report);
        }
    }

    pub fn take(&mut self, rank: Rank) -> Option<Report> {
        self.heard.remove(&rank)
    }

    pub fn have_all_begun(&self) -> bool {
        self.pairs.iter().flatten().all(|rank| self.heard.contains_key(rank))
    }

    pub fn peer_of_dead_pair(&self, rank: Rank) -> Option<Rank> {
        let pair = self.pairs.iter().find(|pair| pair.contains(&rank))?;
        matches!(self.heard.get(&rank)?, Report::Dead { .. }).then_some(pair[0] + pair[1] - rank)
    }

    pub fn has_heard_others(&self) -> bool {
        self.heard.keys().any(|&rank| rank != 0 && !self.is_awaited(rank))
    }

    fn is_awaited(&self, rank: Rank) -> bool {
        matches!(self.heard.get(&rank), None | Some(Report::Begun))
    }

    /// The ranks that have not reported.
    pub fn awaited(&self) -> Vec<Rank> {
        self.pairs.iter().flatten().copied().filter(|&rank| self.is_awaited(rank)).collect()
    }

    /// A rank's orders and reports take its path to rank 0, which may be the one that has died.
    /// A library can also give up long after a pair has, so the silence of a rank that
    /// `had_dead_pair` says nothing of the pair that it is in now.
    pub fn broken_paths(&self, had_dead_pair: &[bool]) -> Vec<[Rank; 2]> {
        let has_measured = |rank| matches!(self.heard.get(&rank), Some(Report::Measured(_)));
        let others = self.pairs.iter().flatten().filter(|&&rank| rank != 0);
        let is_cut_off = matches!(self.heard[&0], Report::Dead { .. })
            && others.into_iter().all(|&rank| self.is_awaited(rank));
        let of_pair = |&[a, b]: &[Rank; 2]| {
            if [a, b].iter().any(|&rank| had_dead_pair[rank] && self.is_awaited(rank)) {
                return Vec::new();
            }
            let lost_touch = |&(own, other): &(Rank, Rank)| {
                let has_no_excuse = is_cut_off || has_measured(other);
                own != 0
                    && (!self.heard.contains_key(&own) || (self.is_awaited(own) && has_no_excuse))
            };
            let to_root = [(a, b), (b, a)].into_iter().filter(lost_touch).map(|(own, _)| [0, own]);
            match to_root.collect_vec() {
                none if none.is_empty() && !(has_measured(a) && has_measured(b)) => {
                    vec![[a.min(b), a.max(b)]]
                }
                paths => paths,
            }
        };
        self.pairs.iter().flat_map(of_pair).collect()
    }

    /// Those that rank 0's own library could give up on.
    pub fn own_broken_paths(&self, had_dead_pair: &[bool]) -> Vec<[Rank; 2]> {
        let mut paths = self.broken_paths(had_dead_pair);
        paths.retain(|path| path[0] == 0 && !had_dead_pair[0]);
        if !self.have_all_begun() {
            paths.retain(|path| !self.heard.contains_key(&path[1]));
        }
        paths
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For each of the ranks of the pairs 0-1 and 2-3: nothing, begun, measured or dead.
    fn round(words: &str) -> Answers {
        let mut answers = Answers::new(vec![[0, 1], [3, 2]]);
        for (rank, word) in words.chars().enumerate() {
            match word {
                'b' => answers.add(rank, Report::Begun),
                'm' => answers.add(rank, Report::Measured(Box::default())),
                'd' => answers.add(
                    rank,
                    Report::Dead {
                        had_other_traffic: false,
                        only_pings_passed: false,
                        ports: vec![],
                        nccl_error: None,
                    },
                ),
                _ => {}
            }
        }
        answers
    }

    #[test]
    fn a_missing_answer_points_to_the_pair_or_to_the_path_of_its_orders() {
        for (words, paths) in [
            ("mmmm", &[][..]),
            ("mmdd", &[[2, 3]]),
            ("mmdb", &[[2, 3]]),
            ("mmbb", &[[2, 3]]),
            ("dbmm", &[[0, 1]]),
            ("mmd-", &[[0, 3]]),
            ("mmmb", &[[0, 3]]),
            ("dbbb", &[[0, 1], [0, 3], [0, 2]]),
        ] {
            assert_eq!(round(words).broken_paths(&[false; 4]), paths, "{words}");
        }
    }

    #[test]
    fn a_rank_that_dies_of_an_earlier_pair_does_not_blame_its_present_one() {
        let earlier = [false, false, false, true];
        assert!(
            ["mmdb", "mmd-"].iter().all(|words| round(words).broken_paths(&earlier).is_empty())
        );
        assert_eq!(round("mmdd").broken_paths(&earlier), [[2, 3]]);
    }

    #[test]
    fn rank_0_dies_of_an_order_that_never_arrived_or_else_of_its_own_pair() {
        let own = |words| round(words).own_broken_paths(&[false; 4]);
        assert_eq!([own("bbb-"), own("bbbb"), own("mmbb")], [vec![[0, 3]], vec![[0, 1]], vec![]]);
    }
}
