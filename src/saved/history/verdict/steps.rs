//! The nights on which a series steps, and the stretches over which it drifts.

use super::levels::{Signal, Transition};
use itertools::Itertools;
use std::ops::Range;

const SHORTEST_DRIFT: usize = 10;
/// The places tried for each end of a drift.
const MOST_ENDS: usize = 16;
/// A date that is chosen to fit gains about this much by chance.
const COST_OF_A_DATE: f64 = 4.0;
const MOST_LEVELS: usize = 200;

/// In order. The signal that shows the clearest steps dates them for all others.
pub fn transitions(signals: &[Signal]) -> Vec<Transition> {
    let mut steps: Vec<(usize, &Signal)> = Vec::new();
    let mut waiting = signals.iter().collect_vec();
    loop {
        let known = steps.iter().map(|step| step.0).collect_vec();
        let found = waiting.iter().map(|&signal| (signal, further_steps(signal, &known)));
        let mut found = found.filter(|(_, (nights, _))| !nights.is_empty()).collect_vec();
        found.sort_by(|a, b| a.1.1.total_cmp(&b.1.1));
        let Some((signal, (nights, _))) = found.pop() else { break };
        steps.extend(nights.into_iter().map(|night| (night, signal)));
        waiting = found.into_iter().map(|own| own.0).collect();
    }
    steps.sort_by_key(|step| step.0);
    with_drifts(&steps)
}

/// Those beyond the `known` ones, which cost nothing, and by how much they lower the cost.
fn further_steps(signal: &Signal, known: &[usize]) -> (Vec<usize>, f64) {
    let (steps, cost) =
        cheapest_path(signal, |night| if known.contains(&night) { 0.0 } else { signal.penalty });
    let further = steps.into_iter().filter(|night| !known.contains(night)).collect_vec();
    if further.is_empty() {
        return (further, 0.0);
    }
    let (_, without) =
        cheapest_path(signal, |night| if known.contains(&night) { 0.0 } else { f64::INFINITY });
    (further, without - cost)
}

/// Viterbi's algorithm over a grid of levels.
fn cheapest_path(signal: &Signal, penalty_at: impl Fn(usize) -> f64) -> (Vec<usize>, f64) {
    let points = signal
        .values
        .iter()
        .enumerate()
        .filter_map(|(night, value)| Some((night, (*value)?)))
        .collect_vec();
    let grain = signal.noise / 8.0;
    let near = points
        .iter()
        .flat_map(|point| (-4..=4).map(move |offset| (point.1 / grain).round() as i64 + offset));
    let levels = near.sorted().dedup().collect_vec();
    let levels = levels
        .iter()
        .step_by(levels.len().div_ceil(MOST_LEVELS).max(1))
        .map(|&level| level as f64 * grain);
    // For each level, the cheapest path that ends in it.
    let mut paths = levels.map(|level| (level, 0.0, Vec::new())).collect_vec();
    let cheapest = |paths: &[(f64, f64, Vec<usize>)]| {
        paths
            .iter()
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map_or((Vec::new(), 0.0), |path| (path.2.clone(), path.1))
    };
    let mut last_seen = 0;
    for (night, value) in points {
        // A known step may lie on a night that this signal lacks.
        let (penalty, step) = (last_seen + 1..=night)
            .rev()
            .map(|own| (penalty_at(own), own))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap_or((f64::INFINITY, 0));
        let (steps, best) = cheapest(&paths);
        for (level, cost, own) in &mut paths {
            if best + penalty < *cost {
                *cost = best + penalty;
                own.clone_from(&steps);
                own.push(step);
            }
            *cost += signal.cost(value - *level);
        }
        last_seen = night;
    }
    cheapest(&paths)
}

/// A slow drift comes out as a staircase, which a straight line fits better.
fn with_drifts(steps: &[(usize, &Signal)]) -> Vec<Transition> {
    let (mut transitions, mut index): (Vec<Transition>, _) = (Vec::new(), 0);
    while let Some(&(night, signal)) = steps.get(index) {
        let start = transitions.last().map_or(0, |own| own.last);
        let end_after =
            |last: usize| steps.get(last + 1).map_or(signal.values.len(), |step| step.0);
        let replacing = |last: usize| {
            let dates = steps[index..=last].iter().map(|step| step.0).collect_vec();
            let (drift, gain) = drift_for(signal, start..end_after(last), &dates)?;
            (gain > 0.0).then_some((drift, last, gain))
        };
        let best = (index..steps.len()).filter_map(replacing).max_by(|a, b| a.2.total_cmp(&b.2));
        let (transition, last) =
            best.map_or((Transition::step(night), index), |(drift, last, _)| (drift, last));
        transitions.push(transition);
        index = last + 1;
    }
    transitions
}

/// The best drift in place of these steps, and by how much it is better.
fn drift_for(signal: &Signal, nights: Range<usize>, steps: &[usize]) -> Option<(Transition, f64)> {
    let edges = [&[nights.start], steps, &[nights.end]].concat();
    let levels = edges
        .iter()
        .tuple_windows()
        .map(|(&a, &b)| signal.level(a..b))
        .collect::<Option<Vec<_>>>()?;
    levels.iter().tuple_windows().map(|(a, b)| a.0.value < b.0.value).all_equal_value().ok()?;
    let of_steps =
        levels.iter().map(|own| own.1).sum::<f64>() + signal.penalty * (steps.len() - 1) as f64;
    let (earliest, latest) = (nights.start + 1, nights.end - 1);
    let ends =
        (earliest..latest).step_by(nights.len().div_ceil(MOST_ENDS)).chain([latest]).collect_vec();
    let drifts = ends.iter().tuple_combinations().map(|(&first, &last)| Transition { first, last });
    let gain = |drift: Transition| {
        let dates = usize::from(drift.first > earliest) + usize::from(drift.last < latest);
        Some((
            drift,
            of_steps - signal.fit(nights.clone(), drift)?.cost - COST_OF_A_DATE * dates as f64,
        ))
    };
    drifts
        .filter(|drift| drift.last - drift.first >= SHORTEST_DRIFT)
        .filter_map(gain)
        .max_by(|a, b| a.1.total_cmp(&b.1))
}
