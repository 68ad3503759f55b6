//! Switches through whose uplinks no pair gets its rate, and levels on which that holds for all.

use super::model::{IN, Model, OUT, top_tier};
use super::network::Pair;
use super::parts::{Judged, Outcome, Part, Suspect};
use super::scope::Scope;
use super::survey::Survey;
use super::{Traffic, confirmation};
use fastrand::Rng;
use itertools::Itertools;
use record::Unit;
use record::failure::Result;

/// With half of its uplinks slow, a switch fails all of these once in a million times.
const LONE_READINGS: usize = 20;

/// For each direction, the pairs that were slow alone. None once any pair was fast.
type Readings = [Option<Vec<(Pair, f64)>>; 2];

/// Each that is found is noted in the model.
pub fn find(
    survey: &mut Survey,
    scope: &Scope,
    model: &mut Model,
    rng: &mut Rng,
) -> Result<Vec<Judged>> {
    let mut found = Vec::new();
    for level in 0..scope.topology.depth() {
        let switches = scope.topology.on_level(level);
        let mut readings = probe(survey, scope, model, level, rng)?;
        let all_slow = switches.iter().flat_map(|&switch| &readings[switch]).map(Option::as_ref);
        let all_slow = all_slow.collect::<Option<Vec<_>>>().unwrap_or_default();
        let mut slow = all_slow.into_iter().flatten().copied().collect_vec();
        if !slow.is_empty() {
            let rate =
                top_tier(&slow.iter().map(|link| link.1).collect_vec(), model.baseline.path_share);
            slow.sort_by(|a, b| (a.1 - rate).abs().total_cmp(&(b.1 - rate).abs()));
            let tier = suspect(Part::Tier(level), &slow);
            let tier = confirmation::judge(survey, scope, model, vec![tier])?.remove(0);
            match tier.outcome {
                Outcome::Confirmed => model.good_mb_s[level + 1..].fill(tier.value),
                Outcome::Disturbed => model.good_mb_s[level + 1..].fill(0.0),
                _ => {}
            }
            found.push(tier);
            readings = probe(survey, scope, model, level, rng)?;
        }
        let mut suspects = Vec::new();
        for (&switch, way) in switches.iter().cartesian_product([OUT, IN]) {
            let Some(mut links) = readings[switch][way].clone() else { continue };
            let far_end = |&((from, to), _): &(Pair, f64)| {
                let far = scope.topology.above(if way == OUT { to } else { from }, level);
                far.is_some_and(|far| readings[far][1 - way].is_some())
            };
            // The same pairs serve both directions, and those to a sound switch say the most.
            links.sort_by_key(|link| (far_end(link), super::unordered(link.0)));
            suspects
                .extend((!links.is_empty()).then(|| suspect(Part::Uplinks(switch, way), &links)));
        }
        drop_implied(&mut suspects, &switches);
        for judged in confirmation::judge(survey, scope, model, suspects)? {
            if let (Part::Uplinks(switch, way), Outcome::Confirmed | Outcome::Disturbed) =
                (&judged.suspect.part, judged.outcome)
            {
                model.slow_switches[*switch][*way] = true;
            }
            found.push(judged);
        }
    }
    Ok(found)
}

/// If every other switch is slow to receive, this one is slow to send through no fault of its own.
/// Where that can be said of several, the data cannot tell them apart, and all stay.
fn drop_implied(suspects: &mut Vec<Suspect>, switches: &[usize]) {
    let is_implied = |suspect: &Suspect| {
        let Part::Uplinks(switch, way) = suspect.part else { return false };
        let is_suspect =
            |&other: &usize| suspects.iter().any(|each| each.part == Part::Uplinks(other, 1 - way));
        switches.iter().filter(|&&other| other != switch).all(is_suspect)
    };
    if let [only] = suspects.iter().positions(is_implied).collect_vec()[..] {
        suspects.remove(only);
    }
}

fn suspect(part: Part, links: &[(Pair, f64)]) -> Suspect {
    Suspect {
        part,
        unit: Unit::MegabytesPerSecond,
        links: links.iter().map(|link| link.0).collect(),
    }
}

/// Measures pairs alone through each switch of a level, until one is fast or enough were slow.
fn probe(
    survey: &mut Survey,
    scope: &Scope,
    model: &Model,
    level: usize,
    rng: &mut Rng,
) -> Result<Vec<Readings>> {
    let mut readings = vec![[Some(Vec::new()), Some(Vec::new())]; scope.topology.switches.len()];
    let note = |readings: &mut Vec<Readings>, (from, to): Pair, mb_s: f64, was_alone: bool| {
        let Some([out, into]) = scope.topology.crossed_on(level, from, to) else { return };
        let is_fast = mb_s >= model.baseline.path_share * model.good_mb_s[level + 1];
        for (switch, way) in [(out, OUT), (into, IN)] {
            if is_fast {
                readings[switch][way] = None;
            } else if was_alone && model.is_slow_at(scope, (from, to), mb_s) {
                readings[switch][way].iter_mut().for_each(|slow| slow.push(((from, to), mb_s)));
            }
        }
    };
    for link in survey.all(scope) {
        note(&mut readings, (link.from, link.to), link.mb_s, link.was_alone);
    }
    let switch_count = scope.topology.on_level(level).len();
    for _ in 0..2 * LONE_READINGS {
        let is_open = |switch: &usize| {
            let has_one_partner = |slow: &Vec<(Pair, f64)>| {
                let mut ends = slow
                    .iter()
                    .filter_map(|&((from, to), _)| scope.topology.crossed_on(level, from, to));
                switch_count > 2 && ends.all_equal()
            };
            readings[*switch]
                .iter()
                .flatten()
                .any(|slow| slow.len() < LONE_READINGS || has_one_partner(slow))
        };
        let mut open = scope.topology.on_level(level).into_iter().filter(is_open).collect_vec();
        rng.shuffle(&mut open);
        let mut pairs: Vec<Pair> = Vec::new();
        let mut served = vec![false; readings.len()];
        // A switch that has been slow itself would say nothing of this one.
        let is_doubted = |far: usize| readings[far].iter().flatten().any(|slow| !slow.is_empty());
        for switch in open {
            if let Some(pair) = (!served[switch])
                .then(|| {
                    pair_through(
                        survey,
                        scope,
                        model,
                        switch,
                        |far| (is_doubted(far), served[far]),
                        rng,
                    )
                })
                .flatten()
            {
                scope.topology.crossed(pair.0, pair.1).flatten().for_each(|end| served[end] = true);
                pairs.push(pair);
            }
        }
        if pairs.is_empty() {
            break;
        }
        for (pair, reading) in survey
            .alone(scope, pairs.into_iter(), Traffic::Brief)?
            .into_iter()
            .sorted_by_key(|found| found.0)
        {
            note(&mut readings, pair, reading.bandwidth.into(), true);
        }
    }
    Ok(readings)
}

/// One that has not been alone yet, and that no part which is already known would slow.
fn pair_through(
    survey: &Survey,
    scope: &Scope,
    model: &Model,
    switch: usize,
    drawback: impl Fn(usize) -> (bool, bool),
    rng: &mut Rng,
) -> Option<Pair> {
    const DRAWS: usize = 400;
    let own = &scope.topology.switches[switch];
    let draws =
        (0..DRAWS).map(|_| (own.hosts[rng.usize(..own.hosts.len())], rng.usize(..scope.size())));
    let fit = draws.filter(|&(a, b)| {
        scope.topology.distance(a, b) > own.level
            && [a, b]
                .iter()
                .all(|&host| model.is_sound(host) && !survey.scan.links[host].is_empty())
            && !survey.is_dead((a, b))
            && !model.is_behind_slow_switch(scope, a, b)
            && !model.is_behind_slow_switch(scope, b, a)
            && survey.known(a, b).is_none_or(|link| !link.was_alone)
    });
    fit.min_by_key(|&(a, b)| {
        (scope.topology.distance(a, b), scope.topology.above(b, own.level).map(&drawback))
    })
}
