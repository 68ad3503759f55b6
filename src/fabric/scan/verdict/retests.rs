//! Measuring again each pair that read low under load, with half the traffic beside it each time,
//! until it reads well or has been alone.

use super::model::Model;
use super::network::{Pair, Traffic};
use super::scope::Scope;
use super::survey::Survey;
use fastrand::Rng;
use record::failure::Result;

/// So few are measured alone at once.
const FEW_PAIRS: usize = 32;
/// If a whole pass and these many lone readings clear nothing, contention is not the cause.
const LONE_SAMPLE: usize = 12;

/// Stops at the round of that number.
pub fn run(
    survey: &mut Survey,
    scope: &Scope,
    model: &Model,
    last_round: usize,
    rng: &mut Rng,
) -> Result<()> {
    let is_open = |survey: &Survey, (a, b): Pair| {
        let mut ways = [(a, b), (b, a)].into_iter().filter_map(|(from, to)| survey.known(from, to));
        ways.any(|link| !link.was_alone && model.is_in_doubt(scope, &link))
            && !survey.is_dead((a, b))
    };
    let (mut open, mut shares) = (Vec::new(), 0.0);
    for link in survey.all(scope).filter(|link| !link.was_alone && model.is_in_doubt(scope, link)) {
        shares += (link.mb_s / model.good(scope, link.from, link.to)).min(1.0);
        open.push(super::unordered((link.from, link.to)));
    }
    // What the open pairs got under load tells how many of them fit at once.
    let mut load = shares / open.len() as f64 / 2.0;
    open.sort_unstable();
    open.dedup();
    // Half send first from either side, which spreads them over both directions of a cable.
    open.iter_mut().filter(|_| rng.bool()).for_each(|pair| *pair = (pair.1, pair.0));
    rng.shuffle(&mut open);

    while !open.is_empty() && survey.rounds < last_round {
        let are_few = open.len() <= FEW_PAIRS;
        let before = open.len();
        let rounds = scope.sharing(std::mem::take(&mut open), if are_few { 0.0 } else { load });
        let is_apart = rounds.is_apart;

        for pairs in rounds.take(last_round - survey.rounds) {
            survey.again(&pairs, Traffic::Brief, is_apart || pairs.len() == 1)?;
            open.extend(pairs.into_iter().filter(|&pair| is_open(survey, pair)));
        }
        rng.shuffle(&mut open);
        load /= 2.0;
        if open.len() == before
            && before > FEW_PAIRS
            && survey.rounds < last_round
            && stay_low_alone(survey, scope, model, &open)?
        {
            // Their lone rates tell one part from another, if there is time for them.
            let rounds_left = last_round.saturating_sub(survey.rounds);
            load = 0.0;
            if scope.apart(open.clone()).nth(rounds_left / 2).is_some() {
                open.drain(..).for_each(|pair| survey.take_as_alone(pair));
            }
        }
    }
    Ok(())
}

fn stay_low_alone(
    survey: &mut Survey,
    scope: &Scope,
    model: &Model,
    open: &[Pair],
) -> Result<bool> {
    let doubts = |survey: &Survey| {
        let links =
            open[..LONE_SAMPLE].iter().flat_map(|&(a, b)| [survey.known(a, b), survey.known(b, a)]);
        links.flatten().filter(|link| model.is_in_doubt(scope, link)).count()
    };
    let before = doubts(survey);
    survey.alone(scope, open[..LONE_SAMPLE].iter().copied(), Traffic::Brief)?;
    Ok(doubts(survey) == before)
}
