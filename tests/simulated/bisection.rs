//! The bisection of small made-up fabrics.

use crate::matrix::{SOUND, numbered, options};
use diagnosis::Pair;
use diagnosis::scan::{Network, Options, Reading, Schedule, Traffic, run};
use fastrand::Rng;
use itertools::Itertools;
use record::Scan;
use record::failure::Result;

/// The even and the odd hosts on two leaves, whose uplink carries one pair. Pairs that are out of
/// step have it to themselves for a part of their time.
struct NarrowUplink(Rng);

impl Network for NarrowUplink {
    fn seconds(&self) -> f64 {
        0.0
    }

    fn measure(
        &mut self,
        _: &Scan,
        pairs: &[Pair],
        traffic: Traffic,
    ) -> Result<Vec<Option<[Reading; 2]>>> {
        let crosses = |&(a, b): &Pair| a % 2 != b % 2;
        let sharing = pairs.iter().filter(|pair| crosses(pair)).count() as f32;
        let mut read = |pair: &Pair| {
            let is_out_of_step = matches!(traffic, Traffic::InTurn) && self.0.f32() < 0.3;
            let share = if crosses(pair) && !is_out_of_step { 1.0 / sharing } else { 1.0 };
            let bandwidth = 100.0 * share * (1.0 - 0.01 * self.0.f32());
            Reading { bandwidth, ..SOUND }
        };
        Ok(pairs.iter().map(|pair| Some([read(pair), read(pair)])).collect())
    }
}

/// The shares of those scans that inferred no groups.
fn blurred_bisections(hosts: usize, options: impl Fn(u64) -> Options) -> Vec<f64> {
    let scans = (0..200).map(|seed| {
        let mut scan = Scan::new(numbered(hosts), 1);
        run(&mut NarrowUplink(Rng::with_seed(seed)), &mut scan, &options(seed)).unwrap();
        scan
    });
    let blurred = scans.filter(|scan| scan.switches.is_empty());
    let shares = blurred.map(|scan| scan.bisection_share.unwrap()).collect_vec();
    assert!(shares.len() > 50);
    shares
}

#[test]
fn a_bisection_crosses_a_narrow_uplink_that_shows_in_no_groups() {
    for hosts in [8, 9] {
        let shares = blurred_bisections(hosts, |seed| Options { seed, ..Options::default() });
        let right = shares.iter().filter(|&&share| (0.24..0.26).contains(&share)).count();
        println!("{right} of {}", shares.len());
        assert!(100 * right >= 95 * shares.len(), "{shares:.2?}");
    }
}

#[test]
fn halves_that_were_drawn_can_miss_a_mark_and_cannot_pass_one() {
    let judged = |serial, least| {
        let mut scan = Scan::new(numbered(16), 1);
        let options = Options { min_bisection: Some(least), serial, ..Options::default() };
        let findings = run(&mut NarrowUplink(Rng::with_seed(1)), &mut scan, &options).unwrap();
        let is_in_doubt = findings.iter().any(|own| own.message.contains("drawn at random"));
        (scan.missed.len(), is_in_doubt)
    };
    // One pair's rate for eight pairs is 12.5%.
    assert_eq!(judged(true, 0.15), (0, true));
    assert_eq!(judged(true, 0.9), (1, false));
    assert_eq!(judged(false, 0.15), (1, false));
    assert_eq!(judged(false, 0.1), (0, false));
}

/// Odd and even hosts are on two leaves, whose uplinks carry four streams each way. Latencies do not show them.
struct HiddenLeaves;

impl Network for HiddenLeaves {
    fn seconds(&self) -> f64 {
        0.0
    }

    fn measure(
        &mut self,
        _: &Scan,
        pairs: &[Pair],
        traffic: Traffic,
    ) -> Result<Vec<Option<[Reading; 2]>>> {
        let crosses = |(a, b): Pair| a % 2 != b % 2;
        let read = |pair: Pair| {
            let goes_along = |other: &&Pair| {
                matches!(traffic, Traffic::AtOnce { .. }) || other.0 % 2 == pair.0 % 2
            };
            let streams = pairs.iter().filter(goes_along).filter(|&&other| crosses(other)).count();
            let share = if crosses(pair) { (4.0 / streams as f32).min(1.0) } else { 1.0 };
            Reading { bandwidth: 100.0 * share, ..SOUND }
        };
        Ok(pairs.iter().map(|&pair| Some([read(pair), read(pair)])).collect())
    }
}

#[test]
fn halves_with_nothing_to_sort_them_by_do_not_pass_a_fabric_of_half_the_bisection() {
    let mut scan = Scan::new(numbered(16), 1);
    let options = Options { min_bisection: Some(0.7), ..Options::default() };
    let findings = run(&mut HiddenLeaves, &mut scan, &options).unwrap();
    assert!(findings.iter().any(|own| own.message.ends_with("give --topology")), "{scan:?}");
}

#[test]
fn fast_scans_of_one_fabric_give_one_bisection() {
    let fast = |_| options(Schedule::Fast);
    let shares = blurred_bisections(16, fast);
    let (least, most) = shares.iter().minmax().into_option().unwrap();
    assert!(most / least < 1.05, "{shares:.2?}");
}
