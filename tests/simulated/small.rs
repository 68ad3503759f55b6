//! The real schedule and analysis on small made-up matrices. trees.rs has whole fabrics.

use diagnosis::scan::{Network, Options, Reading, Schedule, Traffic, run};
use diagnosis::{Pair, Topology};
use fastrand::Rng;
use itertools::Itertools;
use record::failure::Result;
use record::pass_marks::PassMarks;
use record::{RateUnit, Scan};

pub const SOUND: Reading = Reading::undisturbed(100.0, 1.0);

struct Simulated<F> {
    /// MB/s from one host to another, given how many pairs are busy. Zero is a dead link.
    rate: F,
    rng: Rng,
    silent: Vec<usize>,
}

impl<F: Fn(usize, usize, usize) -> f32> Network for Simulated<F> {
    fn seconds(&self) -> f64 {
        0.0
    }

    fn measure(
        &mut self,
        _: &Scan,
        pairs: &[Pair],
        _: Traffic,
    ) -> Result<Vec<Option<[Reading; 2]>>> {
        let mut read = |from, to| {
            let bandwidth = (self.rate)(from, to, pairs.len()) * (1.0 - 0.06 * self.rng.f32());
            (bandwidth > 0.0).then(|| Reading { bandwidth, latency: 1.0 + self.rng.f32(), ..SOUND })
        };
        Ok(pairs.iter().map(|&(a, b)| Some([read(a, b)?, read(b, a)?])).collect())
    }

    fn silent_hosts(&self) -> Vec<usize> {
        self.silent.clone()
    }
}

pub fn options(schedule: Schedule) -> Options {
    Options { schedule, ..Options::default() }
}

fn outcome(
    names: Vec<String>,
    options: &Options,
    rate: impl Fn(usize, usize, usize) -> f32,
) -> (Scan, Vec<String>) {
    let mut scan = Scan::new(names, 1);
    let mut network = Simulated { rate, rng: Rng::with_seed(2), silent: Vec::new() };
    let findings = run(&mut network, &mut scan, options).unwrap();
    (scan, findings.into_iter().map(|finding| finding.code).collect())
}

pub fn numbered(hosts: usize) -> Vec<String> {
    (0..hosts).map(|n| format!("h{n}")).collect()
}

fn at_least(mb_s: f64) -> PassMarks {
    PassMarks { min_bandwidth: Some(RateUnit::Megabytes.times(mb_s)), max_latency: None }
}

fn simulate(
    hosts: usize,
    rounds: Option<usize>,
    marks: PassMarks,
    rate: impl Fn(usize, usize, usize) -> f32,
) -> Scan {
    let schedule = rounds.map_or(Schedule::Full, |rounds| Schedule::Drawn { rounds, seed: 1 });
    outcome(numbered(hosts), &Options { marks, ..options(schedule) }, rate).0
}

fn named(hosts: usize, rate: impl Fn(usize, usize) -> f32) -> Vec<String> {
    names(&simulate(hosts, None, PassMarks::default(), |from, to, _| rate(from, to)))
}

fn names(scan: &Scan) -> Vec<String> {
    scan.evidence.iter().map(|evidence| evidence.what.clone()).collect()
}

/// Switches of `ports` hosts, with half the rate between them.
fn two_tiers(ports: usize) -> impl Fn(usize, usize) -> f32 {
    move |from, to| if from / ports == to / ports { 100.0 } else { 50.0 }
}

/// Host 3 is slow both ways, and so is the link from 5 to 6.
fn with_faults(healthy: impl Fn(usize, usize) -> f32) -> impl Fn(usize, usize) -> f32 {
    move |from, to| {
        if from == 3 || to == 3 || (from, to) == (5, 6) { 25.0 } else { healthy(from, to) }
    }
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

fn on_leaves(hosts: usize, per_leaf: usize) -> Options {
    let leaves = (0..hosts).map(|own| format!("leaf{}", own / per_leaf)).collect();
    Options { topology: Topology::new(hosts, &[leaves]), ..Options::default() }
}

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

/// Every third pair of these hosts stands still, and then reads well.
struct Stalling(&'static [usize], usize);

impl Network for Stalling {
    fn seconds(&self) -> f64 {
        0.0
    }

    fn measure(
        &mut self,
        _: &Scan,
        pairs: &[Pair],
        _: Traffic,
    ) -> Result<Vec<Option<[Reading; 2]>>> {
        let read = |(a, b): &Pair| {
            let is_hit = self.0.contains(a) || self.0.contains(b);
            self.1 += usize::from(is_hit);
            Some([Reading { has_stalled: is_hit && self.1.is_multiple_of(3), ..SOUND }; 2])
        };
        Ok(pairs.iter().map(read).collect())
    }
}

#[test]
fn a_host_whose_pairs_stand_still_is_a_doubt_and_stalls_everywhere_are_none() {
    let doubts = |hosts| {
        let mut scan = Scan::new(numbered(6), 1);
        let findings = run(&mut Stalling(hosts, 0), &mut scan, &Options::default()).unwrap();
        findings.into_iter().map(|own| own.message).join("")
    };
    assert!(doubts(&[2]).starts_with("the pairs of h2 stood still"), "{}", doubts(&[2]));
    assert_eq!(doubts(&[0, 1, 2, 3, 4, 5]), "");
}

#[test]
fn no_single_low_reading_makes_a_small_scan_too_noisy() {
    for (hosts, low) in (2..=4).cartesian_product(0..40) {
        let count = std::cell::Cell::new(0);
        let rate = |_, _, _| if count.replace(count.get() + 1) == low { 75.0 } else { 100.0 };
        let on_a_rail = Options { other_rails: 1, ..Options::default() };
        let (_, codes) = outcome(numbered(hosts), &on_a_rail, rate);
        assert!(!codes.contains(&"too-noisy".into()), "{hosts} hosts, reading {low}");
    }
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
fn a_host_that_rests_in_the_only_round_is_measured_too() {
    for slow in 0..5 {
        let scan = simulate(5, Some(1), PassMarks::default(), |from, to, _| {
            if from == slow || to == slow { 25.0 } else { 100.0 }
        });
        assert_eq!(scan.exclude, Some(format!("h{slow}")));
    }
}

#[test]
fn a_sample_without_a_topology_does_not_blame_a_tier_link_by_link() {
    let options = options(Schedule::Fast);
    let (scan, codes) = outcome(numbered(8), &options, |from, to, _| two_tiers(4)(from, to));
    assert!(scan.is_healthy() && codes == ["unexplained"], "{:?}", scan.evidence);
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
fn contention_is_cleared_by_measuring_alone_and_both_readings_are_kept() {
    let rate = |from, to, busy| if busy > 1 && (from < 4) != (to < 4) { 40.0 } else { 100.0 };
    let scan = simulate(8, None, PassMarks::default(), rate);
    assert!(scan.is_healthy() && scan.cleared == 32, "{scan:?}");
    assert!(
        scan.link(3, 5).unwrap().bandwidth <= 40.0
            && scan.judged_link(3, 5).unwrap().bandwidth > 90.0
    );
    assert!(scan.rounds.iter().flat_map(|own| &own.readings).any(|own| own.1.bandwidth <= 40.0));
}

#[test]
fn a_pass_mark_holds_for_lone_pairs_however_many_miss_it_under_load() {
    for first_leaf in [8, 6] {
        let rate = |from, to, busy| {
            if busy > 1 && (from < first_leaf) != (to < first_leaf) { 40.0 } else { 100.0 }
        };
        assert!(simulate(12, None, at_least(90.0), rate).is_healthy());
    }
}

#[test]
fn pairs_that_are_slow_by_turns_get_no_blame() {
    let mut blamed = 0;
    for seed in 0..200 {
        let rng = std::cell::RefCell::new(Rng::with_seed(seed));
        let (scan, _) = outcome(numbered(8), &Options::default(), |_, _, _| {
            50.0 + 50.0 * rng.borrow_mut().f32()
        });
        blamed += usize::from(!scan.is_healthy());
    }
    assert!(blamed <= 10, "{blamed} of 200");
}

#[test]
fn the_size_follows_the_link() {
    struct Link(f32);
    impl Network for Link {
        fn seconds(&self) -> f64 {
            0.0
        }

        fn measure(
            &mut self,
            scan: &Scan,
            _: &[Pair],
            _: Traffic,
        ) -> Result<Vec<Option<[Reading; 2]>>> {
            // Each message costs 20 microseconds.
            let bandwidth = scan.size as f32 / (20.0 + scan.size as f32 / self.0);
            Ok(vec![Some([Reading { bandwidth, ..SOUND }; 2])])
        }
    }
    let kibibytes = |mb_s| {
        let mut scan = Scan::new(numbered(2), 1);
        run(
            &mut Link(mb_s),
            &mut scan,
            &Options { largest_size: Some(64 << 20), ..Options::default() },
        )
        .unwrap();
        scan.size >> 10
    };
    assert_eq!([1.0, 25.0, 1200.0, 25_000.0].map(kibibytes), [16, 128, 1024, 16 << 10]);
}

#[test]
fn a_sample_of_rounds_finds_a_slow_host_among_tiers() {
    let rate = with_faults(two_tiers(16));
    let scan = simulate(200, Some(12), PassMarks::default(), |from, to, _| rate(from, to));
    assert!(
        scan.all().count() < 200 * 20 && scan.exclude.as_deref() == Some("h3"),
        "{:?} {}",
        scan.exclude,
        scan.all().count()
    );
}

#[test]
fn one_round_blames_neither_a_slow_hosts_partner_nor_the_ends_of_a_slow_link() {
    let one_round = |rate: &dyn Fn(usize, usize) -> f32| {
        let scan = simulate(8, Some(1), PassMarks::default(), |from, to, _| rate(from, to));
        assert!(scan.evidence.iter().all(|evidence| evidence.peers > 90.0), "{:?}", scan.evidence);
        names(&scan)
    };
    let slow_host = |from, to| if from == 3 || to == 3 { 70.0 } else { 100.0 };
    assert_eq!(one_round(&slow_host), ["h3 sending", "h3 receiving"]);
    let drawn = simulate(8, Some(1), PassMarks::default(), |_, _, _| 100.0);
    let (a, b) = (0, drawn.links[0][0].to());
    let slow_link = |from, to| if (from, to) == (a, b) { 70.0 } else { 100.0 };
    assert_eq!(one_round(&slow_link), [format!("h{a} to h{b}")]);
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
fn only_a_pass_mark_catches_a_cluster_that_is_slow_everywhere() {
    let scan = simulate(6, None, at_least(90.0), |_, _, _| 50.0);
    assert!(
        scan.evidence.is_empty() && scan.missed[0].contains("30 of 30 pairs"),
        "{:?}",
        scan.missed
    );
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

/// Host 2 sends at half the rate, and the ranks of every pair lose time.
struct Busy {
    share_of_stream: f32,
}

impl Network for Busy {
    fn seconds(&self) -> f64 {
        0.0
    }

    fn measure(
        &mut self,
        _: &Scan,
        pairs: &[Pair],
        _: Traffic,
    ) -> Result<Vec<Option<[Reading; 2]>>> {
        let read = |from| Reading {
            bandwidth: if from == 2 { 50.0 } else { 100.0 },
            outside_share: self.share_of_stream,
            pings_disturbed: true,
            ..SOUND
        };
        Ok(pairs.iter().map(|&(a, b)| Some([a, b].map(read))).collect())
    }
}

#[test]
fn only_time_that_the_stream_lost_excuses_a_low_rate() {
    let suspects = |share_of_stream| {
        let mut scan = Scan::new(numbered(6), 1);
        run(&mut Busy { share_of_stream }, &mut scan, &Options::default()).unwrap();
        scan.suspect_hosts
    };
    assert_eq!([0.0, 0.6].map(suspects), [vec!["h2"], vec![]]);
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
