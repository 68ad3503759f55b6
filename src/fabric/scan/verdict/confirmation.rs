//! Measuring suspects alone, several times, in turn with a good pair.

use super::Traffic;
use super::model::Model;
use super::network::{Pair, Reading, unordered};
use super::parts::{Judged, Outcome, Part, Suspect};
use super::scope::Scope;
use super::survey::Survey;
use itertools::Itertools;
use record::LATENCY_SHARE;
use record::failure::Result;
use record::statistics::median;
use std::collections::HashMap;

/// Undisturbed, and with no good one among them.
const BAD_READINGS: usize = 3;
const MOST_DISTURBED_READINGS: usize = 3;

struct Trial {
    suspect: Suspect,
    bad: Vec<f64>,
    disturbed: usize,
    outcome: Option<Outcome>,
}

pub fn judge(
    survey: &mut Survey,
    scope: &Scope,
    model: &Model,
    suspects: Vec<Suspect>,
) -> Result<Vec<Judged>> {
    let start = |suspect| Trial { suspect, bad: Vec::new(), disturbed: 0, outcome: None };
    let mut trials = suspects.into_iter().map(start).collect_vec();
    for turn in 0.. {
        let open = trials.iter_mut().filter(|trial| trial.outcome.is_none());
        let open = open
            .map(|trial| (trial.suspect.links[turn % trial.suspect.links.len()], trial))
            .collect_vec();
        if open.is_empty() {
            break;
        }
        let pairs = open.iter().map(|open| open.0).collect_vec();
        let control = control(scope, model, &pairs, turn);
        let mut readings = HashMap::new();
        // The topology may lack a switch that two paths share, so only hosts are tried side by side.
        let are_hosts = open.iter().all(|(_, trial)| matches!(trial.suspect.part, Part::Host(..)));
        let pairs = pairs.into_iter().unique_by(|&pair| unordered(pair)).collect_vec();
        for (index, some) in pairs.chunks(if are_hosts { pairs.len() } else { 1 }).enumerate() {
            readings.extend(survey.alone(
                scope,
                some.iter().copied().chain(control.filter(|_| index == 0)),
                Traffic::InTurn,
            )?);
        }
        let lost_by_all = control.and_then(|pair| Some((pair, readings.get(&pair)?))).map_or(
            0.0,
            |((from, to), reading)| {
                let share = f64::from(reading.bandwidth) / model.good(scope, from, to);
                if share < model.baseline.path_share { 1.0 - share } else { 0.0 }
            },
        );
        for (pair, trial) in open {
            trial.take(scope, model, pair, readings.get(&pair), lost_by_all);
        }
    }
    let finish = |Trial { suspect, bad, outcome, .. }| {
        let expected = expected(scope, model, &suspect, suspect.links[0]);
        let value = if bad.is_empty() { expected } else { median(&bad) };
        Judged { suspect, outcome: outcome.expect("every trial has ended"), value, expected }
    };
    Ok(trials.into_iter().map(finish).collect())
}

/// A good pair that none of the suspects' hosts is in, and that can run beside them if one can.
fn control(scope: &Scope, model: &Model, pairs: &[Pair], turn: usize) -> Option<Pair> {
    let is_sound = |&&(a, b): &&Pair| model.is_sound(a) && model.is_sound(b);
    let good = model.good_pairs.iter().filter(is_sound).copied();
    let good = good
        .filter(|&pair| pairs.iter().all(|&other| unordered(other) != unordered(pair)))
        .collect_vec();
    let in_turn = || good.iter().copied().cycle().skip(turn).take(good.len());
    in_turn().find(|&pair| scope.apart(vec![pairs[0], pair]).count() == 1).or(in_turn().next())
}

fn expected(scope: &Scope, model: &Model, suspect: &Suspect, (from, to): Pair) -> f64 {
    if suspect.unit.more_is_better() {
        model.expected(scope, from, to)
    } else {
        model.usual_latency(scope, from, to)
    }
}

impl Trial {
    fn take(
        &mut self,
        scope: &Scope,
        model: &Model,
        pair: Pair,
        reading: Option<&Reading>,
        lost_by_all: f64,
    ) {
        // A dead pair is reported as that.
        let Some(reading) = reading else { return self.outcome = Some(Outcome::Cleared) };
        let expected = expected(scope, model, &self.suspect, pair);
        let (value, share, least, outside) = if self.suspect.unit.more_is_better() {
            let is_host = matches!(self.suspect.part, Part::Host(..));
            let least = if is_host { model.baseline.host_share } else { model.baseline.path_share };
            let mb_s = f64::from(reading.bandwidth);
            (mb_s, mb_s / expected, least, f64::from(reading.outside_share).max(lost_by_all))
        } else {
            // One wait for a CPU outlasts any number of round trips.
            let time = f64::from(reading.latency);
            (time, expected / time, LATENCY_SHARE, f64::from(!reading.is_undisturbed()))
        };
        if share >= least {
            let has_been_bad = self.bad.len() + 1 >= BAD_READINGS;
            self.outcome = Some(if has_been_bad { Outcome::Unsteady } else { Outcome::Cleared });
        } else if share >= least * (1.0 - outside) {
            // Another job's traffic does not pass as a wait for a CPU may.
            self.disturbed +=
                if outside < 1.0 || self.disturbed == 0 { 1 } else { MOST_DISTURBED_READINGS };
            self.outcome =
                (self.disturbed >= MOST_DISTURBED_READINGS).then_some(Outcome::Disturbed);
        } else {
            self.bad.push(value);
            self.outcome = (self.bad.len() == BAD_READINGS).then_some(Outcome::Confirmed);
        }
    }
}
