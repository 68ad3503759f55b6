//! The history as a classifier, on seeded series of 60 nights with 2% noise, gaps and bad nights.

use super::changes::Kind;
use super::*;
use fastrand::Rng;
use helpers::synthetic::normal;
use jiff::ToSpan;
use record::{Environment, Record, Row, Run, Unit};

const OPTIONS: Options =
    Options { threshold: 0.03, since: None, label: None, last_other_file: None };

fn date(night: usize) -> Date {
    Date::constant(2025, 1, 1) + (night as i64).days()
}

/// `factor` takes the night and the size's index. `common` is the share of the noise's variance that
/// all sizes of a night share.
fn nights(
    rng: &mut Rng,
    sizes: usize,
    common: f64,
    factor: impl Fn(usize, usize) -> f64,
) -> Vec<Saved> {
    let (mut all, mut was_bad) = (Vec::new(), false);
    for night in 0..60 {
        if rng.f64() < 0.1 {
            continue;
        }
        was_bad = !was_bad && rng.f64() < 0.04;
        let (shared, bad) =
            (common.sqrt() * normal(rng), if was_bad { 0.5 + 0.4 * rng.f64() } else { 1.0 });
        let row = |index: usize| {
            let noise = (0.02 * (shared + (1.0 - common).sqrt() * normal(rng))).exp();
            Row {
                size: 1 << index,
                value: 1e3 * factor(night, index) * bad * noise,
                ..Row::default()
            }
        };
        let run = Run {
            rows: (0..sizes).map(row).collect(),
            ..Run::new("bw", Unit::MegabytesPerSecond, Default::default())
        };
        let job = Environment {
            started: Some(format!("{}T02:00:00Z", date(night))),
            ..Environment::default()
        };
        all.push(Saved {
            path: "file".into(),
            dating: None,
            record: Record { runs: vec![run], ..Record::new(job) },
        });
    }
    all
}

const SHAPES: [(usize, f64); 3] = [(1, 1.0), (23, 0.5), (23, 0.0)];

/// Series that lose this much from a night on, each with that night.
fn stepped(
    trials: usize,
    (sizes, common): (usize, f64),
    loss: f64,
) -> impl Iterator<Item = (usize, Vec<Saved>)> {
    let mut rng = Rng::with_seed(if loss > 0.0 { 5 } else { 6 });
    (0..trials).map(move |_| {
        let first = if loss > 0.0 { rng.usize(10..50) } else { 0 };
        let factor = |night, _| if night < first { 1.0 } else { 1.0 - loss };
        (first, nights(&mut rng, sizes, common, factor))
    })
}

fn share(
    trials: impl Iterator<Item = (usize, Vec<Saved>)>,
    holds: impl Fn(usize, History) -> bool,
) -> f64 {
    let outcomes = trials.map(|(first, own)| holds(first, History::new(&own, OPTIONS).unwrap()));
    record::statistics::mean(&outcomes.map(f64::from).collect_vec())
}

/// The share of series in which a step is reported, as a step and within so many measured nights.
fn found_steps(trials: usize, shape: (usize, f64), loss: f64, within: usize) -> f64 {
    share(stepped(trials, shape, loss), |first, history| {
        let place = |date| history.series[0].nights.partition_point(|night| night.date < date);
        let is_near = |change: &Change| {
            change.kind == Kind::Step && place(change.first).abs_diff(place(date(first))) <= within
        };
        history.found.changes.iter().any(is_near) && history.verdict == Verdict::Fail
    })
}

fn false_alarms(trials: usize, shape: (usize, f64)) -> f64 {
    share(stepped(trials, shape, 0.0), |_, history| {
        !history.found.changes.is_empty() || history.verdict == Verdict::Fail
    })
}

fn found_drifts(trials: usize, (sizes, common): (usize, f64), loss: f64) -> f64 {
    let (mut rng, factor) = (Rng::with_seed(7), |night, _| 1.0 - loss * night as f64 / 59.0);
    share((0..trials).map(|_| (0, nights(&mut rng, sizes, common, factor))), |_, history| {
        history.found.changes.iter().map(|change| change.kind).eq([Kind::Drift])
            && history.verdict == Verdict::Fail
    })
}

#[test]
fn steps_are_dated_and_flat_series_raise_nothing() {
    for (shape, trials) in SHAPES.into_iter().zip([500, 100, 20]) {
        let found = [
            found_steps(trials, shape, 0.05, 2),
            found_steps(trials, shape, 0.12, 1),
            false_alarms(trials, shape),
        ];
        assert!(found[0] >= 0.9 && found[1] >= 0.99 && found[2] <= 0.05, "{found:?} for {shape:?}");
    }
}

#[test]
fn a_slow_drift_is_one_drift() {
    let found = found_drifts(100, SHAPES[0], 0.12);
    assert!(found >= 0.85, "{found}");
}

#[test]
fn a_loss_at_some_sizes_is_named_beside_a_gain_at_others() {
    let factor = |night, index| match index {
        ..8 if night >= 30 => 2.0,
        16..19 if night >= 30 => 0.8,
        _ => 1.0,
    };
    let results = nights(&mut Rng::with_seed(1), 23, 0.5, factor);
    let history = History::new(&results, OPTIONS).unwrap();
    let found = history
        .found
        .changes
        .iter()
        .map(|own| (own.worse, &*own.hit, (own.percent / 10.0).round()))
        .collect_vec();
    assert_eq!(found, [(true, "64 KiB to 256 KiB", -2.0), (false, "1 B to 128 B", 10.0)]);
    assert_eq!(history.verdict, Verdict::Fail);
}

#[test]
fn a_loss_fails_until_it_is_mended_or_accepted() {
    let judged = |levels: [f64; 3], since: Option<usize>| {
        let results = nights(&mut Rng::with_seed(2), 3, 0.5, |night, _| levels[night / 20]);
        let history =
            History::new(&results, Options { since: since.map(date), ..OPTIONS }).unwrap();
        (history.found.changes.len(), history.verdict == Verdict::Fail)
    };
    assert_eq!(
        [judged([1.0, 0.8, 0.8], None), judged([1.0, 0.8, 0.8], Some(20))],
        [(1, true), (0, false)]
    );
    assert_eq!(
        [judged([1.0, 0.8, 1.0], None), judged([1.0, 0.7, 0.85], None)],
        [(2, false), (2, true)]
    );
    assert_eq!(
        [judged([1.0, 1.5, 1.2], None), judged([1.0, 1.2, 1.5], None)],
        [(2, true), (2, false)]
    );
}

/// With SERIES=FILE it also saves the series of one size, a line each, for another tool to judge.
#[test]
#[ignore = "a benchmark"]
fn benchmark_steps_and_drifts() {
    for shape in SHAPES {
        let steps = [found_steps(1000, shape, 0.05, 2), found_steps(1000, shape, 0.12, 1)];
        println!(
            "{shape:?}: steps {steps:?}, flat {}, drift {}",
            false_alarms(1000, shape),
            found_drifts(300, shape, 0.12)
        );
    }
    let Some(path) = std::env::var_os("SERIES") else { return };
    let mut lines = String::new();
    for loss in [0.05, 0.12, 0.0] {
        for (first, results) in stepped(1000, SHAPES[0], loss) {
            let before =
                |own: &&Saved| own.record.environment.dating().unwrap().day() < date(first);
            let values = results.iter().map(|own| own.record.runs[0].rows[0].value).join(" ");
            lines += &format!("{loss} {} {values}\n", results.iter().filter(before).count());
        }
    }
    std::fs::write(path, lines).unwrap();
}
