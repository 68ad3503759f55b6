//! The comparison as a classifier, on seeded launches of 23 sizes.

use super::change::judge;
use super::launches::{Direction, Launches, Place};
use super::{Method, Verdict};
use crate::experiments::{self, figure};
use fastrand::Rng;
use helpers::synthetic::normal;
use itertools::{Itertools, iproduct};
use record::statistics::{mean, median};
use std::f64::consts::LN_2;

const THIRTY_PERCENT: f64 = 0.3567;
type Loss = fn(usize) -> f64;
const NONE: Loss = |_| 0.0;
const LOSSES: [(&str, Loss); 3] = [
    ("general", |_| THIRTY_PERCENT),
    ("at one size", |size| if size == 11 { THIRTY_PERCENT } else { 0.0 }),
    ("beside a gain", |size| {
        [-0.69, 0.0, THIRTY_PERCENT][usize::from(size > 10) + usize::from(size > 15)]
    }),
];

#[derive(Clone, Copy, Debug)]
struct Noise {
    size: f64,
    /// The share of its variance that all sizes of a launch have in common.
    common: f64,
    /// Three sizes have five times as much.
    uneven: bool,
}

fn noises(size: f64) -> [Noise; 3] {
    [0.0, 0.5, 1.0].map(|common| Noise { size, common, uneven: false })
}

fn of_sides(base: Vec<Vec<f64>>, new: Vec<Vec<f64>>) -> Launches {
    Launches {
        name: String::new(),
        unit: record::Unit::Microseconds,
        places: vec![Place::Size(0); base[0].len()],
        new_names: (0..new.len()).map(|own| own.to_string()).collect(),
        rounding: vec![0.0; base[0].len()],
        base,
        new,
        loss: Direction { sign: 1.0, least: 0.05 },
        gain: Direction { sign: -1.0, least: 0.05 },
        least_verdict: Verdict::Unchanged,
    }
}

fn table(rng: &mut Rng, sides: [usize; 2], noise: Noise, loss: Loss) -> Launches {
    let mut launch = |loss: Loss| {
        let common = noise.common.sqrt() * normal(rng);
        let figure = |size| {
            let scale = if noise.uneven && size % 8 == 0 { 5.0 } else { 1.0 };
            loss(size) + scale * noise.size * (common + (1.0 - noise.common).sqrt() * normal(rng))
        };
        (0..23).map(figure).collect_vec()
    };
    let base = (0..sides[0]).map(|_| launch(NONE)).collect();
    of_sides(base, (0..sides[1]).map(|_| launch(loss)).collect())
}

/// The share of comparisons with one of these verdicts. Only the first table has the loss.
fn share(
    trials: usize,
    tables: usize,
    sides: [usize; 2],
    noise: Noise,
    loss: Loss,
    verdicts: &[Verdict],
) -> f64 {
    let mut rng = Rng::with_seed(3);
    let trial = |_: &usize| {
        let all = (0..tables)
            .map(|index| table(&mut rng, sides, noise, if index == 0 { loss } else { NONE }));
        verdicts.contains(&judge(&all.collect_vec()).iter().map(|own| own.verdict).max().unwrap())
    };
    (0..trials).filter(trial).count() as f64 / trials as f64
}

const CHANGED: &[Verdict] = &[Verdict::Regression, Verdict::Improvement];
const PROVED: &[Verdict] = &[Verdict::Regression];
const NOT_PASSED: &[Verdict] = &[Verdict::Regression, Verdict::Doubtful];

fn lowest_power(trials: usize, tables: usize, sides: [usize; 2], verdicts: &[Verdict]) -> f64 {
    let power = |(noise, (_, loss))| share(trials, tables, sides, noise, loss, verdicts);
    iproduct!(noises(0.02), LOSSES).map(power).fold(1.0, f64::min)
}

fn most_false_alarms(trials: usize, tables: usize, sides: [usize; 2]) -> f64 {
    let uneven = Noise { size: 0.05, common: 0.3, uneven: true };
    let all = [0.02, 0.1, 0.3].into_iter().flat_map(noises).chain([uneven]);
    all.map(|noise| share(trials, tables, sides, noise, NONE, CHANGED)).fold(0.0, f64::max)
}

#[test]
fn a_loss_of_thirty_percent_never_passes_and_four_launches_a_side_prove_it() {
    for sides in iproduct!(1..=8, 1..=8) {
        let trials = if sides.0 + sides.1 <= 5 { 200 } else { 2 };
        let verdicts = if sides.0.min(sides.1) >= 4 { PROVED } else { NOT_PASSED };
        assert!(lowest_power(trials, 1, sides.into(), verdicts) >= 0.99, "{sides:?}");
    }
    assert!(lowest_power(20, 20, [2, 2], NOT_PASSED) >= 0.99);
}

#[test]
fn false_changes_stay_rare_at_any_count_of_launches_and_tables() {
    for (trials, tables, sides) in [
        (200, 1, [1, 1]),
        (200, 1, [1, 2]),
        (200, 1, [5, 1]),
        (300, 1, [2, 2]),
        (500, 1, [4, 4]),
        (50, 12, [2, 1]),
        (50, 12, [3, 5]),
    ] {
        let alarms = most_false_alarms(trials, tables, sides);
        assert!(alarms <= 0.05, "{alarms} with {tables} tables of {sides:?}");
    }
}

#[test]
fn launches_that_fall_into_two_modes_are_no_change() {
    let mut rng = Rng::with_seed(4);
    for sides in [[1, 1], [1, 2], [2, 1], [1, 3], [2, 2], [1, 5], [3, 3]] {
        let trial = |_: &usize| {
            let mut launches = table(&mut rng, sides, noises(0.005)[1], NONE);
            for launch in launches.base.iter_mut().chain(&mut launches.new) {
                let mode = if rng.bool() { 0.2 } else { 0.0 };
                launch.iter_mut().for_each(|figure| *figure += mode);
            }
            CHANGED.contains(&judge(&[launches])[0].verdict)
        };
        assert!((0..500).filter(trial).count() <= 25, "{sides:?}");
    }
}

#[test]
fn noise_is_no_change_and_calm_is_unchanged() {
    let found = |noise, loss, verdict| share(50, 1, [5, 5], noises(noise)[1], loss, &[verdict]);
    assert!(found(0.3, NONE, Verdict::Inconclusive) + found(0.3, NONE, Verdict::Doubtful) >= 0.9);
    assert!(found(0.03, NONE, Verdict::Doubtful) <= 0.05);
    assert_eq!(found(0.005, |_| 0.01, Verdict::Unchanged), 1.0);
    assert_eq!(
        [found(0.01, |_| 0.1, Verdict::Regression), found(0.01, |_| -0.1, Verdict::Improvement)],
        [1.0; 2]
    );
}

/// Launches whose five sizes are all so many times as slow as the usual.
fn of_factors(base: &[f64], new: &[f64]) -> (Verdict, Vec<usize>) {
    let [base, new] = [base, new].map(|side| side.iter().map(|own| vec![own.ln(); 5]).collect());
    let found = judge(&[of_sides(base, new)]).remove(0);
    for row in found.rows.iter().filter(|row| CHANGED.contains(&row.verdict)) {
        let (low, high) = row.change.interval().unwrap_or((row.change.change, row.change.change));
        assert!(low > 0.0 || high < 0.0);
    }
    (found.verdict, found.far_launches.iter().map(|own| own.parse().unwrap()).collect())
}

#[test]
fn sides_that_are_far_apart_are_not_unclear_however_the_new_launches_vary() {
    assert_eq!(of_factors(&[1.0, 1.01, 1.0], &[3.0, 10.0, 300.0]).0, Verdict::Regression);
    assert_eq!(of_factors(&[1.0, 1.01, 1.0], &[0.3, 0.1, 0.08]).0, Verdict::Improvement);
}

#[test]
fn a_launch_far_outside_the_others_is_named_and_hides_nothing() {
    let calm = |count: usize| (0..count).map(|own| 1.0 + 0.001 * own as f64).collect_vec();
    let with = |count, factor| [vec![factor], calm(count)].concat();
    assert_eq!(of_factors(&calm(5), &with(4, 16.0)), (Verdict::Regression, vec![0]));
    assert_eq!(of_factors(&calm(2), &with(1, 16.0)), (Verdict::Doubtful, vec![0]));
    assert_eq!(of_factors(&calm(20), &with(19, 1.4)), (Verdict::Doubtful, vec![0]));
    assert_eq!(of_factors(&with(4, 16.0), &calm(5)).0, Verdict::Inconclusive);
    assert_eq!(of_factors(&with(4, 16.0), &[1.3, 1.31, 1.32]).0, Verdict::Doubtful);
}

#[test]
fn a_gain_at_some_sizes_does_not_cover_a_possible_dip_at_others() {
    let launch = |number| {
        let dip = if number < 2 { 1.6 } else { 0.0 };
        (0..23).map(|size| if size == 16 { dip } else { -0.3 * f64::from(size < 12) }).collect()
    };
    let launches = of_sides(vec![vec![0.0; 23]; 5], (0..5).map(launch).collect());
    assert_eq!(judge(&[launches])[0].verdict, Verdict::Doubtful);
}

#[test]
fn one_launch_a_side_proves_only_a_vast_change() {
    assert_eq!(judge(&[of_sides(vec![vec![0.0]], vec![vec![0.0]])])[0].method, Method::Threshold);
    assert_eq!(
        [1.04, 0.5, 1.06, 2.0, 10.0].map(|factor| of_factors(&[1.0], &[factor]).0),
        [
            Verdict::Unchanged,
            Verdict::Inconclusive,
            Verdict::Doubtful,
            Verdict::Doubtful,
            Verdict::Regression
        ]
    );
}

const COUNTS: [[usize; 2]; 11] =
    [[1, 1], [1, 2], [2, 1], [2, 2], [1, 5], [5, 1], [2, 3], [3, 3], [4, 4], [5, 5], [8, 8]];

#[test]
#[ignore = "a benchmark"]
fn benchmark_every_count() {
    println!("launches, not passed, proved, false changes with 1 table and with 20");
    for sides in COUNTS {
        let power = [NOT_PASSED, PROVED].map(|verdicts| lowest_power(100, 1, sides, verdicts));
        let alarms = [most_false_alarms(500, 1, sides), most_false_alarms(100, 20, sides)];
        println!("{sides:?} {power:.3?} {alarms:.3?}");
    }
}

/// Of each experiment in a directory with launches enough: their logarithms, and their rounding.
fn real_launches(directory: &std::path::Path) -> Vec<(Vec<Vec<f64>>, Vec<f64>)> {
    let results = crate::reading::load(&[directory.into()], Default::default()).unwrap_or_default();
    let launches = experiments::launches(results.iter().map(|own| &own.record));
    let of_experiment = |experiment: experiments::Experiment| {
        let first = experiment.launches[0].run;
        let sign = if first.unit.more_is_better() { -1.0 } else { 1.0 };
        let rows = first.rows.iter().filter(|row| row.value > 0.0).collect_vec();
        let whole = experiment.launches.iter().filter_map(|own| {
            rows.iter().map(|row| Some(sign * figure(own.run, row.size)?.ln())).collect()
        });
        let rounding = rows.iter().map(|row| 2.0 * experiments::rounding(first) / row.value);
        Some((whole.collect_vec(), rounding.collect())).filter(|own| own.0.len() >= 16)
    };
    let [all] = experiments::group([launches], None);
    all.into_iter().filter_map(of_experiment).collect()
}

/// LAUNCHES names a tree, each of whose directories has repeated launches of one set-up.
#[test]
#[ignore = "a benchmark"]
fn benchmark_real_launches() {
    let tree = std::env::var_os("LAUNCHES").expect("set LAUNCHES to a tree of repeated launches");
    let entries = walkdir::WalkDir::new(tree).sort_by_file_name().into_iter().map(Result::unwrap);
    let directories = entries.filter(|own| own.file_type().is_dir());
    let sets = directories.flat_map(|own| real_launches(own.path())).collect_vec();
    assert!(!sets.is_empty(), "no directory below LAUNCHES has 16 launches of one experiment");
    let is_quiet = |launches: &[Vec<f64>]| {
        let means = launches.iter().map(|own| mean(own)).collect_vec();
        record::statistics::scatter(&means) / (means.len() as f64) < 0.03 * 0.03
    };
    let quiet = sets.iter().positions(|own| is_quiet(&own.0)).collect_vec();
    println!("{} sets, {} of them quiet", sets.len(), quiet.len());
    for [old, new] in COUNTS {
        let shares = |trials: usize, loss: f64, wanted: [&[Verdict]; 2]| {
            let mut rng = Rng::with_seed(8);
            let mut verdict = |(all, rounding): &(Vec<Vec<f64>>, Vec<f64>)| {
                let mut drawn = rng.choose_multiple(all.iter().cloned(), old + new);
                rng.shuffle(&mut drawn);
                drawn[old..].iter_mut().flatten().for_each(|figure| *figure += loss);
                let sides = of_sides(drawn[..old].to_vec(), drawn[old..].to_vec());
                judge(&[Launches { rounding: rounding.clone(), ..sides }])[0].verdict
            };
            let found = sets
                .iter()
                .map(|set| (0..trials).map(|_| verdict(set)).collect_vec())
                .collect_vec();
            wanted.map(|wanted| {
                let count = |own: &Vec<Verdict>| own.iter().filter(|own| wanted.contains(own)).count();
                let all = found.iter().map(|own| 100.0 * count(own) as f64 / trials as f64).collect_vec();
                let (lowest, highest) = all.iter().minmax().into_option().unwrap();
                let of_quiet = mean(&quiet.iter().map(|&set| all[set]).collect_vec());
                let over = all.iter().filter(|&&own| own > 5.0).count();
                format!("mean {:.1}, quiet {of_quiet:.1}, median {:.1}, {lowest:.0} to {highest:.1}, {over} above 5", mean(&all), median(&all))
            })
        };
        let [changed, not_passed] = shares(300, 0.0, [CHANGED, NOT_PASSED]);
        let [proved, caught] = shares(30, LN_2, [PROVED, NOT_PASSED]);
        println!(
            "{old} against {new}\n  sound, changed: {changed}\n  sound, not passed: {not_passed}"
        );
        println!("  halved, proved: {proved}\n  halved, not passed: {caught}");
    }
}
