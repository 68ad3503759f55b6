//! Which part of a small matrix is blamed for its slow pairs.

use crate::matrix::{
    SOUND, at_least, names, numbered, on_leaves, outcome, simulate, two_tiers, with_faults,
};
use diagnosis::scan::{Network, Options, Reading, Traffic, run};
use diagnosis::{Pair, Topology};
use itertools::Itertools;
use record::Scan;
use record::failure::Result;
use record::pass_marks::PassMarks;

fn named(hosts: usize, rate: impl Fn(usize, usize) -> f32) -> Vec<String> {
    names(&simulate(hosts, None, PassMarks::default(), |from, to, _| rate(from, to)))
}

const PLANTED: [&str; 3] = ["h3 sending", "h3 receiving", "h5 to h6"];

#[test]
fn a_slow_host_and_a_slow_link_are_told_apart() {
    assert_eq!(named(8, with_faults(|_, _| 100.0)), PLANTED);
    assert_eq!(named(8, with_faults(two_tiers(4))), PLANTED);
    assert_eq!(named(41, with_faults(two_tiers(6))), PLANTED);
    assert_eq!(named(5, |from, _| if from == 1 { 70.0 } else { 100.0 }), ["h1 sending"]);
    assert_eq!(named(3, |_, to| if to == 2 { 70.0 } else { 100.0 }), ["h2 receiving"]);
    assert_eq!(named(3, |from, to| if (from, to) == (0, 1) { 50.0 } else { 100.0 }), ["h0 to h1"]);
    assert_eq!(named(2, |from, _| if from == 1 { 50.0 } else { 100.0 }), ["h1 to h0"]);
}

#[test]
fn a_slower_tier_is_doubtful_until_a_rate_is_given() {
    for (hosts, ports) in [(4, 2), (8, 4), (8, 6), (8, 2), (50, 16)] {
        let rate = |from, to, _| two_tiers(ports)(from, to);
        let (scan, codes) = outcome(numbered(hosts), &Options::default(), rate);
        assert!(scan.is_healthy() && codes == ["slow-tier"], "{hosts}, {ports}: {codes:?}");
        assert_eq!(scan.groups()[0].hosts, numbered(ports));
        let given = Options { link_rate_mb_s: Some(100.0), ..Options::default() };
        assert!(!outcome(numbered(hosts), &given, rate).0.is_healthy());
    }
}

#[test]
fn a_host_that_shows_with_only_one_partner_is_named_with_it() {
    let rate = |from: usize, to: usize, _| match (from < 2, to < 2) {
        (true, true) => 60.0,
        (false, false) => 100.0,
        _ => 25.0,
    };
    let (scan, _) = outcome(numbered(8), &on_leaves(8, 2), rate);
    assert_eq!(
        (names(&scan), scan.suspect_hosts),
        (vec!["h0 to h1".into(), "h1 to h0".into()], vec![])
    );
}

#[test]
fn one_good_link_does_not_excuse_a_host() {
    for hosts in [4, 8, 64] {
        let rate = |from, to| if (from == 3 || to == 3) && from + to != 5 { 25.0 } else { 100.0 };
        assert_eq!(
            named(hosts, rate).into_iter().sorted().collect_vec(),
            ["h3 receiving", "h3 sending"]
        );
    }
}

#[test]
fn a_leaf_that_is_slow_to_all_others_is_named_without_a_topology() {
    let rate =
        |from: usize, to: usize, _| if (from / 8 == 1) != (to / 8 == 1) { 20.0 } else { 100.0 };
    let (scan, codes) = outcome(numbered(32), &Options::default(), rate);
    assert!(
        scan.groups().iter().any(|group| group.hosts == numbered(16)[8..]) && !codes.is_empty()
    );
}

#[test]
fn a_host_alone_on_its_leaf_is_named_with_the_uplinks_and_not_excluded() {
    let leaves = ["a", "a", "b", "b", "c"].map(String::from).to_vec();
    let options = Options { topology: Topology::new(5, &[leaves]), ..Options::default() };
    let (scan, codes) = outcome(numbered(5), &options, |from, to, _| two_tiers(2)(from, to));
    assert!(scan.is_healthy() && codes == ["slow-tier"], "{codes:?}");
    let (scan, _) =
        outcome(numbered(5), &options, |from, to, _| if from.max(to) == 4 { 25.0 } else { 100.0 });
    assert_eq!((&scan.groups()[0].hosts, &scan.exclude), (&vec!["h4".to_owned()], &None));
    assert!(!scan.is_healthy());
}

#[test]
fn a_slow_route_to_one_host_does_not_exclude_it() {
    let (scan, _) =
        outcome(
            numbered(6),
            &Options::default(),
            |from, to, _| if to == 2 && from != 3 { 25.0 } else { 100.0 },
        );
    assert!(!scan.is_healthy() && scan.exclude.is_none() && scan.evidence[0].or_its_route);
}

#[test]
fn a_few_fast_hosts_put_the_slow_majority_in_doubt() {
    let (_, codes) =
        outcome(
            numbered(9),
            &Options::default(),
            |from, to, _| if from + to == 1 { 100.0 } else { 25.0 },
        );
    assert_eq!(codes, ["slow-tier"]);
}

#[test]
fn shared_memory_does_not_excuse_a_hosts_nic() {
    let names = (0..16).map(|rank| format!("h{}/{rank}", rank / 2)).collect();
    let rate = |from: usize, to: usize, _| match [from / 2, to / 2] {
        [a, b] if a == b => 5000.0,
        [3, _] | [_, 3] => 10.0,
        _ => 100.0,
    };
    let (scan, codes) = outcome(names, &Options::default(), rate);
    assert_eq!(
        (scan.suspect_hosts, scan.exclude.unwrap(), codes.len()),
        (vec!["h3/6".into(), "h3/7".into()], "h3".into(), 0)
    );
}

#[test]
fn only_a_pass_mark_catches_a_cluster_that_is_slow_everywhere() {
    let scan = simulate(6, None, at_least(90.0), |_, _, _| 50.0);
    assert!(
        scan.evidence.is_empty() && scan.missed[0].contains("30 of 30 pairs"),
        "{:?}",
        scan.missed
    );
}

#[test]
fn several_hosts_that_are_a_little_slow_are_no_pass() {
    for (hosts, slow, rate) in
        [(8, 2, 77.0), (16, 2, 80.0), (32, 3, 80.0), (3, 1, 80.0), (8, 2, 86.0)]
    {
        let rate = |from: usize, to: usize, _| if from.min(to) < slow { rate } else { 100.0 };
        let (scan, codes) = outcome(numbered(hosts), &Options::default(), rate);
        assert!(
            scan.suspect_hosts == numbered(slow) || codes == ["slow-tier"],
            "{hosts}: {:?} {codes:?}",
            scan.suspect_hosts
        );
    }
}

#[test]
fn hosts_that_crawl_are_no_class() {
    let rate = |from: usize, to: usize, _| {
        if [from, to].iter().any(|own| own % 8 == 0) { 1.0 } else { 100.0 }
    };
    assert_eq!(
        outcome(numbered(24), &Options::default(), rate).0.suspect_hosts,
        ["h0", "h8", "h16"]
    );
}

/// Host 1 has three times the latency, and the best rate.
struct LateHost;

impl Network for LateHost {
    fn seconds(&self) -> f64 {
        0.0
    }

    fn measure(
        &mut self,
        _: &Scan,
        pairs: &[Pair],
        _: Traffic,
    ) -> Result<Vec<Option<[Reading; 2]>>> {
        let read = |&(a, b): &Pair| {
            if a == 1 || b == 1 { Reading::undisturbed(102.0, 3.0) } else { SOUND }
        };
        Ok(pairs.iter().map(|pair| Some([read(pair); 2])).collect())
    }
}

#[test]
fn a_late_host_is_named_though_it_is_in_the_best_pairs() {
    for hosts in [4, 13, 20] {
        let mut scan = Scan::new(numbered(hosts), 1);
        run(&mut LateHost, &mut scan, &Options::default()).unwrap();
        assert_eq!(scan.suspect_hosts, ["h1"], "{hosts}");
    }
}

#[test]
fn hosts_that_trail_off_step_by_step_are_no_pass() {
    for (hosts, lowest) in [(8, 0.77), (24, 0.8)] {
        let step = 100.0 * (1.0 - lowest) / (hosts - 1) as f32;
        let rate = |from: usize, to: usize, _| 100.0 - step * from.max(to) as f32;
        let (scan, codes) = outcome(numbered(hosts), &Options::default(), rate);
        assert!(!scan.is_healthy() || codes == ["slow-tier"], "{hosts}, {lowest}: {codes:?}");
    }
}
