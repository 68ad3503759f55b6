//! Which part of a small matrix is blamed for its dead pairs.

use crate::matrix::{SOUND, Simulated, numbered, on_leaves, outcome, simulate};
use diagnosis::scan::{Network, Options, Reading, Traffic, run};
use diagnosis::{Pair, Topology};
use fastrand::Rng;
use itertools::Itertools;
use record::Scan;
use record::failure::Result;
use record::pass_marks::PassMarks;

#[test]
fn a_dead_uplink_makes_no_host_dead_and_a_dead_host_is_still_named() {
    for (leaf, spine) in (0..4).cartesian_product(0..4) {
        let crosses = |from: usize, to: usize| {
            from / 4 != to / 4 && to % 4 == spine && (from / 4 == leaf || to / 4 == leaf)
        };
        let rate = |from, to, _| if crosses(from, to) { 0.0 } else { 100.0 };
        let (scan, _) = outcome(numbered(16), &on_leaves(16, 4), rate);
        assert!(
            scan.suspect_hosts.is_empty() && !scan.is_healthy(),
            "{leaf} {spine}: {:?}",
            scan.suspect_hosts
        );
        let host = 4 * leaf + spine;
        let rate = |from, to, _| if from == host || to == host { 0.0 } else { 100.0 };
        let (scan, _) = outcome(numbered(16), &on_leaves(16, 4), rate);
        assert_eq!(scan.suspect_hosts, [format!("h{host}")]);
    }
}

#[test]
fn a_host_that_falls_silent_after_good_rounds_is_a_suspect() {
    let mut scan = Scan::new((0..6).map(|n| format!("h{n}")).collect(), 1);
    let rate = |from, to, _| if from == 4 && to > 1 { 0.0 } else { 100.0 };
    let mut network = Simulated { rate, rng: Rng::with_seed(2), silent: vec![4] };
    run(&mut network, &mut scan, &Options::default()).unwrap();
    assert_eq!(scan.exclude.as_deref(), Some("h4"));
}

#[test]
fn dead_pairs_are_named_and_an_unreachable_host_is_a_suspect() {
    let rate = |from, to, _| if from == 4 || (from, to) == (1, 2) { 0.0 } else { 100.0 };
    let scan = simulate(5, None, PassMarks::default(), rate);
    assert_eq!(
        (scan.dead_links.len(), scan.all().count(), scan.suspect_hosts),
        (3, 10, vec!["h4".to_owned()])
    );
}

#[test]
fn one_pair_that_is_dead_or_slow_both_ways_blames_no_switch() {
    for (leaves, mb_s) in [(2, 0.0), (2, 20.0), (4, 0.0), (4, 20.0)] {
        let names = (0..8).map(|host| format!("leaf{}", host * leaves / 8)).collect();
        let options = Options { topology: Topology::new(8, &[names]), ..Options::default() };
        let rate = |from, to, _| if [(2, 5), (5, 2)].contains(&(from, to)) { mb_s } else { 100.0 };
        let (scan, _) = outcome(numbered(8), &options, rate);
        assert!(scan.groups().is_empty() && scan.suspect_hosts.is_empty(), "{leaves}, {mb_s}");
        assert_eq!(2 * scan.dead_links.len() + scan.suspect_links.len(), 2, "{leaves}, {mb_s}");
    }
}

/// A queue at host 2 makes a pair too late for its deadline, unless it is brief.
struct Queued(f64);

impl Network for Queued {
    fn seconds(&self) -> f64 {
        self.0
    }

    fn measure(
        &mut self,
        _: &Scan,
        pairs: &[Pair],
        traffic: Traffic,
    ) -> Result<Vec<Option<[Reading; 2]>>> {
        self.0 += 0.1;
        let finishes = |&(a, b): &Pair| traffic == Traffic::Brief || ![a, b].contains(&2);
        Ok(pairs.iter().map(|own| finishes(own).then_some([SOUND; 2])).collect())
    }
}

#[test]
fn under_a_budget_a_host_that_finishes_brief_tries_is_not_dead() {
    let mut scan = Scan::new(numbered(4), 1);
    run(&mut Queued(0.0), &mut scan, &Options { until_s: Some(5.0), ..Options::default() })
        .unwrap();
    assert_eq!((scan.is_healthy(), scan.all().count()), (true, 12));
}
