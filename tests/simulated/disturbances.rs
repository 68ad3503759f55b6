//! Noise, stalls and contention in a small matrix, which must not be blamed on a part.

use crate::matrix::{SOUND, at_least, numbered, outcome, simulate};
use diagnosis::Pair;
use diagnosis::scan::{Network, Options, Reading, Traffic, run};
use fastrand::Rng;
use itertools::Itertools;
use record::Scan;
use record::failure::Result;
use record::pass_marks::PassMarks;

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
