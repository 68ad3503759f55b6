//! The search on made-up launches of one second each.

use super::launcher::{Launched, Purpose, launch_default};
use super::*;
use helpers::synthetic::normal;
use record::{Confirmation, Loss, LossKind, Row, Run, Unit};

/// `GAIN=N` makes a quarter of the sizes N times faster, `MORE=N` all, and `ONE=N` one bandwidth.
/// `MIXED` doubles one size and slows the rest.
struct MadeUp {
    rng: fastrand::Rng,
    /// Of a launch, and as much again of each of its rows.
    noise: f64,
    seconds: f64,
}

impl Launcher for MadeUp {
    fn launch(&mut self, settings: &Variables, purpose: Purpose) -> Launched<Record> {
        self.seconds += 1.0;
        let loss = |kind| Ok(Err(Loss { kind, message: String::new() }));
        if settings.contains_key("HANG") {
            return loss(LossKind::Hung);
        }
        if settings.contains_key("RARELY_WRONG") && purpose == Purpose::CheckingData {
            return loss(LossKind::WrongData);
        }
        let factor = |name: &str| settings.get(name).map_or(1.0, |own| own.parse().unwrap());
        let common = self.noise * normal(&mut self.rng);
        let run = |(name, unit): (&str, Unit)| {
            let row = |power: u64| {
                let speed = factor("MORE")
                    * factor("RARELY_WRONG")
                    * if settings.contains_key("MIXED") {
                        [0.7, 2.0][usize::from(power == 5)]
                    } else {
                        1.0
                    }
                    * if power < 3 { factor("GAIN") } else { 1.0 }
                    * if power == 5 && unit.is_rate() { factor("ONE") } else { 1.0 };
                let speed = speed * (common + self.noise * normal(&mut self.rng)).exp();
                Row {
                    size: 1024 << power,
                    value: if unit.is_rate() { speed } else { 1.0 / speed },
                    ..Row::default()
                }
            };
            Run { rows: (0..12).map(row).collect(), ..Run::new(name, unit, Default::default()) }
        };
        let runs =
            [("bw", Unit::MegabytesPerSecond), ("latency", Unit::Microseconds)].map(run).into();
        Ok(Ok(Record { runs, ..Record::default() }))
    }

    fn seconds(&self) -> f64 {
        self.seconds
    }
}

/// Beside eight candidates that do nothing.
fn searched(seed: u64, noise: f64, settings: &[(&str, &str)], budget_s: f64) -> Tune {
    let idle = ["A", "B", "C", "D", "E", "F", "G", "H"].map(|name| (name, "1"));
    searched_alone(seed, noise, &[&idle, settings].concat(), budget_s)
}

fn searched_alone(seed: u64, noise: f64, settings: &[(&str, &str)], budget_s: f64) -> Tune {
    let mut launcher = MadeUp { rng: fastrand::Rng::with_seed(seed), noise, seconds: 0.0 };
    let first = launch_default(&mut launcher, Purpose::Racing).unwrap();
    let all = settings.iter().map(|&(name, value)| (name.into(), value.into()));
    let candidates = all.map(|own| [own].into()).collect();
    let found = search(&mut launcher, &first, candidates, budget_s).unwrap();
    Tune { seconds: launcher.seconds, ..found }
}

fn has_winner(outcome: &Tune) -> bool {
    !outcome.settings.is_empty()
}

#[test]
fn luck_is_seldom_recommended_and_a_real_gain_nearly_always() {
    for noise in [0.02, 0.15] {
        let lucky = (0..60).filter(|&seed| has_winner(&searched(seed, noise, &[], 180.0))).count();
        let finds = |&seed: &u64| {
            searched(seed, noise, &[("GAIN", "4")], 180.0).settings.contains_key("GAIN")
        };
        let found = (0..30).filter(finds).count();
        println!("{noise}: {lucky} of 60 lucky, {found} of 30 found");
        assert!(lucky <= 4 && found >= 29);
    }
}

#[test]
fn a_gain_at_one_size_is_found_and_a_loss_over_all_sizes_is_not_recommended() {
    let finds =
        |&seed: &u64| searched(seed, 0.02, &[("ONE", "1.5")], 180.0).settings.contains_key("ONE");
    let found = (0..30).filter(finds).count();
    assert!(found >= 27, "{found}");
    let row = record::TunedRow {
        size: 1,
        unit: Unit::MegabytesPerSecond,
        default: 1.0,
        tuned: 2.0,
        is_proven: true,
    };
    let mixed = Confirmation {
        speedup: 0.9,
        speedup_range: [0.7, 1.1],
        rows: vec![row],
        ..Default::default()
    };
    assert!(!confirmation::shows_gain(&mixed));
}

#[test]
fn the_one_confirmation_goes_to_the_candidate_that_can_pass_it() {
    for (noise, settings, wanted) in [
        (0.002, &[("ONE", "1.4")][..], "ONE"),
        (0.002, &[("MORE", "1.03"), ("ONE", "1.5")], "ONE"),
        (0.03, &[("MORE", "1.12"), ("MIXED", "1"), ("A", "1")], "MORE"),
    ] {
        let finds = |&seed: &u64| {
            searched_alone(seed, noise, settings, 180.0).settings.contains_key(wanted)
        };
        let found = (0..20).filter(finds).count();
        assert!(found >= 19, "{settings:?}: {found}");
    }
    let is_confirmed =
        |seed| searched_alone(seed, 0.2, &[("A", "1")], 180.0).confirmation.is_some();
    assert!((0..20).filter(|&seed| is_confirmed(seed)).count() >= 13);
}

#[test]
fn gains_are_combined_and_a_candidate_that_breaks_down_is_a_recorded_loser() {
    let settings =
        [("GAIN", "2"), ("GAIN", "4"), ("MORE", "1.2"), ("HANG", "1"), ("RARELY_WRONG", "1.01")];
    let outcome = searched(1, 0.01, &settings, 180.0);
    assert!(
        outcome
            .trials
            .iter()
            .any(|own| own.loss.as_ref().is_some_and(|loss| loss.kind == LossKind::Hung))
    );
    assert_eq!(
        outcome.settings,
        [("GAIN".into(), "4".into()), ("MORE".into(), "1.2".into())].into()
    );
    let outcome = searched(1, 0.01, &[("RARELY_WRONG", "3"), ("MORE", "1.2")], 180.0);
    assert_eq!(outcome.settings, [("MORE".into(), "1.2".into())].into());
}

#[test]
fn the_budget_holds_and_one_that_is_too_short_says_so() {
    for (budget_s, is_short) in [(8.0, true), (60.0, false)] {
        let outcome = searched(1, 0.3, &[("GAIN", "9")], budget_s);
        let seconds = outcome.seconds;
        let is_cut_short = left_some_untried(&outcome) || outcome.confirmation_cut_short;
        assert!(seconds <= budget_s + 2.0 && is_cut_short == is_short, "{seconds}");
    }
}

#[test]
fn a_large_gain_is_recommended_or_said_to_need_more_time() {
    for (seed, budget_s) in (0..40).cartesian_product([10.0, 20.0, 25.0, 30.0]) {
        let outcome = searched_alone(seed, 0.4, &[("MORE", "3")], budget_s);
        assert!(has_winner(&outcome) || outcome.confirmation_cut_short, "{seed}, {budget_s} s");
    }
}

/// Whether it could end with "nothing to gain".
fn is_settled(outcome: &Tune) -> bool {
    !has_winner(outcome)
        && !outcome.confirmation_cut_short
        && !outcome.trials.iter().any(|own| own.may_gain)
        && !outcome.confirmation.as_ref().is_some_and(is_unsettled)
}

#[test]
fn a_large_gain_at_one_size_is_not_called_nothing_beside_luckier_settings() {
    for (seed, budget_s) in (0..30).cartesian_product([25.0, 40.0, 60.0]) {
        let outcome = searched(seed, 0.2, &[("ONE", "4")], budget_s);
        assert!(!is_settled(&outcome), "{seed}, {budget_s} s");
    }
    let settled = (0..30).filter(|&seed| is_settled(&searched(seed, 0.05, &[], 180.0))).count();
    assert!(settled >= 27, "{settled}");
}

#[test]
fn a_setting_without_effect_seldom_rides_along_with_a_gain() {
    let has_rider = |&seed: &u64| searched(seed, 0.15, &[("GAIN", "4")], 180.0).settings.len() > 1;
    let riders = (0..60).filter(has_rider).count();
    println!("{riders} of 60 with a rider");
    assert!(riders <= 6);
}
