//! The reading that would settle most about a suspect: one on which it and its rivals disagree.

use super::survey::Survey;
use super::tally::Symptom;
use crate::likelihood::Suspect;
use crate::parts::Pair;
use fastrand::Rng;
use itertools::Itertools;

/// The low pairs that are varied, for each explanation.
const SEEDS: usize = 6;
/// In the chance of a low reading.
const LEAST_DISAGREEMENT: f64 = 0.08;

/// None if no reading would change the answer.
pub fn best(
    survey: &Survey,
    symptom: Symptom,
    suspect: &Suspect,
    is_alive: impl Fn(Pair) -> bool,
    rng: &mut Rng,
) -> Option<Pair> {
    let topology = &survey.scope.topology;
    let near = survey.near_pairs_of_dead(suspect).into_iter().find(|&own| is_alive(own));
    if near.is_some() && !survey.is_behind_a_dead_uplink(suspect) {
        return near;
    }
    let mut pairs = Vec::new();
    for own in [suspect].into_iter().chain(&suspect.rivals) {
        for (a, b) in rng.choose_multiple(own.pairs.iter().copied(), SEEDS) {
            // Another host at each distance from one end.
            let mut others = |end: usize| {
                let below = (0..topology.depth()).filter_map(|level| topology.above(end, level));
                let near =
                    below.filter_map(|own| rng.choice(&topology.switches[own].hosts).copied());
                near.collect_vec().into_iter().chain([rng.usize(..survey.scope.size())])
            };
            let others = others(a).chain(others(b));
            pairs.extend(others.flat_map(|other| [(a, other), (other, b)]).chain([(a, b)]));
        }
    }
    let has_other_fault = |pair: Pair| {
        let others = survey.blamed().filter(|own| own.1.place != suspect.place);
        let mut others = others.filter(|own| own.0 == symptom || own.0 == Symptom::Slow);
        // A fault shows behind a milder one.
        others.any(|(_, own)| own.chance(topology, pair) == 1.0 && own.share < 1.25 * suspect.share)
    };
    pairs.retain(|&pair| survey.scope.holds(pair) && is_alive(pair) && !has_other_fault(pair));
    rng.shuffle(&mut pairs);
    let disagreement = |pair: Pair| {
        let chance = suspect.chance(topology, pair);
        let with = |rival: &Suspect| (chance - rival.chance(topology, pair)).abs();
        let with_noise = if suspect.is_blamed() { 0.0 } else { chance };
        with_noise
            + suspect.rivals.iter().map(with).filter(|&own| own > LEAST_DISAGREEMENT).sum::<f64>()
    };
    let scored = pairs.into_iter().map(|pair| (disagreement(pair), pair));
    scored
        .filter(|own: &(f64, Pair)| own.0 > 0.0)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|own| own.1)
}
