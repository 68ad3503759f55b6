//! What a scan chooses to measure in a small matrix, and what a sample of it shows.

use crate::matrix::{SOUND, names, numbered, options, outcome, simulate, two_tiers, with_faults};
use diagnosis::Pair;
use diagnosis::scan::{Network, Options, Reading, Schedule, Traffic, run};
use record::Scan;
use record::failure::Result;
use record::pass_marks::PassMarks;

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
