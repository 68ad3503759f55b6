//! Finds the classes of hosts, and measures good pairs of each alone.

use super::meter::{Kept, Meter, Round};
use super::network::Traffic;
use super::options::Options;
use super::scope::Scope;
use super::standard::{self, Calibration, Class, PATH_SHARES};
use super::tally::CRAWL;
use crate::parts::{Pair, unordered};
use itertools::Itertools;
use record::failure::Result;
use record::statistics::{median, quantile};
use std::collections::HashSet;

/// Of the fastest hosts: the pairs and their repeats, where they must take turns and where not.
const IN_TURN: [usize; 2] = [2, 3];
const AT_ONCE: [usize; 2] = [12, 2];
/// The median distance between two normal readings, in standard deviations.
const MEDIAN_DISTANCE: f64 = 0.954;
/// Slower hosts are a class if so many of them, and this share of all, have one rate within this ratio.
const FEWEST_OF_A_CLASS: usize = 3;
const LEAST_SHARE_OF_A_CLASS: f64 = 0.125;
const WIDTH_OF_A_CLASS: f64 = 0.9;

/// Adds its rounds to the log. None if no pair answers.
pub fn calibrate(
    meter: &mut Meter,
    scope: &Scope,
    options: &Options,
    log: &mut Vec<Round>,
) -> Result<Option<Calibration>> {
    let (tried, ranked) = (apparent_classes(meter, scope, options, log), best_pairs(log));
    let (mut found, mut top_mb_s): (Option<Calibration>, _) = (None, 0.0);
    for (hosts, is_inferred) in tried.clone() {
        let members: HashSet<_> = hosts.iter().collect();
        let is_own = |&&(a, b): &&Pair| members.contains(&a) || members.contains(&b);
        let pairs = ranked.iter().filter(is_own).copied();
        let mut readings =
            measure_alone(meter, scope, pairs, found.is_none().then_some(options), log)?;
        let is_measured = !readings.is_empty();
        if !is_measured && meter.seconds_left() < 0.0 {
            readings = good_readings(log, scope, &hosts);
        }
        let Some(first) = readings.first() else { continue };
        let figures = |of: fn(&Kept) -> f32| readings.iter().map(of).map(f64::from).collect_vec();
        // One direction of a pair may be the slow one.
        let mb_s = quantile(&figures(|own| own.mb_s), 0.6);
        if !is_inferred {
            top_mb_s = mb_s;
        } else if mb_s >= PATH_SHARES[1] * top_mb_s {
            continue;
        }
        let found = found.get_or_insert_with(|| Calibration {
            classes: Vec::new(),
            noise: if is_measured { noise(&readings) } else { scatter(&figures(|own| own.mb_s)) },
            latency_us: quantile(&figures(|own| own.latency_us), 0.25),
            good_pair: first.pair(),
            tried: tried.clone(),
        });
        found.classes.push(Class { hosts, mb_s, is_inferred });
    }
    Ok(found)
}

/// Each stated class, and after it the sets of its hosts that have one lower rate, which are marked.
pub fn apparent_classes(
    meter: &Meter,
    scope: &Scope,
    options: &Options,
    log: &[Round],
) -> Vec<(Vec<usize>, bool)> {
    let rates = standard::sample(log).map(|own| (own.pair(), f64::from(own.mb_s)));
    let levels = standard::levels(scope.size(), rates);
    let levels =
        levels.iter().map(|ways| ways.iter().flatten().fold(0.0, |a, &b| b.max(a))).collect_vec();
    let mut all = Vec::new();
    for stated in stated_classes(meter, scope, options, &levels) {
        let level = |hosts: &[usize], share| {
            quantile(&hosts.iter().map(|&own| levels[own]).collect_vec(), share)
        };
        let (top, mut lower) = (level(&stated, 0.98), alike(stated.clone(), &levels));
        lower.retain(|own| (CRAWL * top..PATH_SHARES[1] * top).contains(&level(&own.0, 0.5)));
        all.push((stated, false));
        all.extend(lower);
    }
    all
}

/// By the user's word or by the ports, the fastest first. A lone port of its rate is rather a fault.
fn stated_classes(
    meter: &Meter,
    scope: &Scope,
    options: &Options,
    levels: &[f64],
) -> Vec<Vec<usize>> {
    let of_ports = (0..scope.size()).map(|host| meter.network.stated_mb_s(host)).collect_vec();
    let counts = of_ports.iter().flatten().counts_by(|own| own.to_bits());
    let usual = counts.iter().max_by_key(|&(rate, count)| (count, rate)).map(|own| *own.0);
    let rate = |&host: &usize| {
        let of_port = of_ports[host].map(f64::to_bits).filter(|own| counts[own] > 1).or(usual);
        let given = options.host_rates_mb_s.get(&host).map(|own| own.to_bits());
        given.or(of_port).filter(|_| !scope.is_inside)
    };
    let best = |hosts: &Vec<usize>| hosts.iter().map(|&host| levels[host]).fold(0.0, f64::max);
    let classes = (0..scope.size()).into_group_map_by(rate).into_values();
    classes.sorted_by(|a, b| best(b).total_cmp(&best(a)).then(a.cmp(b))).collect()
}

/// The sets of these hosts that are many and have one rate.
fn alike(mut hosts: Vec<usize>, levels: &[f64]) -> Vec<(Vec<usize>, bool)> {
    let fewest = FEWEST_OF_A_CLASS.max((LEAST_SHARE_OF_A_CLASS * hosts.len() as f64) as usize);
    hosts.retain(|&host| levels[host] > 0.0);
    hosts.sort_by(|&a, &b| levels[b].total_cmp(&levels[a]));
    let mut sets = Vec::new();
    loop {
        let length = |first: usize| {
            let least = WIDTH_OF_A_CLASS * levels[hosts[first]];
            hosts[first..].partition_point(|&host| levels[host] >= least)
        };
        let largest =
            (0..hosts.len()).map(|first| first..first + length(first)).max_by_key(|own| own.len());
        match largest.filter(|own| own.len() >= fewest) {
            Some(set) => sets.push((hosts.drain(set).sorted().collect(), true)),
            None => return sets,
        }
    }
}

/// By the slower of their directions, and those beside other work last.
fn best_pairs(log: &[Round]) -> Vec<Pair> {
    let calm = standard::sample(log)
        .map(|own| (own.pair(), (own.outside_share() < 1.0, own.mb_s.to_bits())));
    let best = calm.into_grouping_map().max().into_iter().map(|(pair, own)| (unordered(pair), own));
    let ranked =
        best.into_grouping_map().min().into_iter().sorted_by_key(|&(pair, own)| (own, pair));
    ranked.rev().map(|own| own.0).collect()
}

/// Gives the undisturbed readings, if there are any.
fn measure_alone(
    meter: &mut Meter,
    scope: &Scope,
    ranked: impl Iterator<Item = Pair>,
    of_first_class: Option<&Options>,
    log: &mut Vec<Round>,
) -> Result<Vec<Kept>> {
    // No host is in two of them, so that its faults spoil no more than one.
    let mut taken = HashSet::new();
    let is_new = |&(a, b): &Pair| !taken.contains(&a) && taken.insert(b) && taken.insert(a);
    let mut waiting =
        ranked.filter(|&pair| !meter.is_dead(pair)).filter(is_new).take(AT_ONCE[0]).collect();
    let mut rounds = vec![scope.next_round(&mut waiting, 0.0)];
    let mut repeats = AT_ONCE[1];
    if let Some(options) = of_first_class.filter(|_| rounds[0].len() < IN_TURN[0]) {
        rounds.push(scope.next_round(&mut waiting, 0.0));
        // Several rails must be quick, but one low reading among four would pass for noise.
        if options.other_rails == 0 || rounds[1].is_empty() {
            repeats = IN_TURN[1];
        }
    }
    let mut readings = Vec::new();
    for pairs in std::iter::repeat_n(&rounds, repeats).flatten() {
        let round = meter.measure(pairs, Traffic::InTurn)?;
        readings.extend(round.readings.iter().filter(|own| own.mb_s > 0.0));
        log.push(round);
    }
    let is_calm = |own: &Kept| own.outside_share() == 0.0;
    if readings.iter().any(is_calm) {
        readings.retain(is_calm);
    }
    Ok(readings)
}

/// Where nothing more can be measured: those that are near what the best of these hosts get.
fn good_readings(log: &[Round], scope: &Scope, hosts: &[usize]) -> Vec<Kept> {
    let members: HashSet<_> = hosts.iter().collect();
    let is_own = |own: &&Kept| members.contains(&own.pair().0) || members.contains(&own.pair().1);
    let mut all = standard::sample(log).filter(is_own).copied().collect_vec();
    let levels =
        standard::levels(scope.size(), all.iter().map(|own| (own.pair(), own.mb_s.into())));
    let levels = hosts
        .iter()
        .filter_map(|&own| levels[own].into_iter().flatten().reduce(f64::max))
        .collect_vec();
    let top = if levels.is_empty() { 0.0 } else { quantile(&levels, 0.9) };
    all.retain(|own| f64::from(own.mb_s) >= PATH_SHARES[0] * top);
    all
}

/// The same as `noise`, for readings of many pairs and jobs. No fault is among the faster half.
fn scatter(figures: &[f64]) -> f64 {
    (quantile(figures, 0.84) / median(figures)).ln()
}

/// The standard deviation of a pair's repeated readings, as a share of them.
fn noise(readings: &[Kept]) -> f64 {
    let by_pair = readings.iter().map(|own| (own.pair(), f64::from(own.mb_s))).into_group_map();
    let twos = by_pair.values().flat_map(|all| all.iter().tuple_combinations());
    let distances = twos.map(|(a, b)| (a / b).ln().abs()).collect_vec();
    if distances.is_empty() { 0.0 } else { median(&distances) / MEDIAN_DISTANCE }
}
