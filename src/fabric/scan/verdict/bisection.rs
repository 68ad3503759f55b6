//! All hosts sending across the fabric at once.

use super::Options;
use super::diagnosis::Diagnosis;
use super::model::{IN, OUT};
use super::network::{Pair, Traffic};
use super::parts::{Outcome, Part};
use super::survey::Survey;
use crate::topology::Topology;
use fastrand::Rng;
use itertools::Itertools;
use record::failure::Result;
use record::statistics::{mean, median};
use record::{Bisection, DEFAULT_WINDOW, LeafShare};

const ROUNDS: usize = 3;
/// For a leaf that is behind its like, so that it meets other partners and other routes.
const MOST_ROUNDS: usize = 10;
/// A lone pair that read low by chance would make the share too high.
const LONE_TRIES: usize = 3;
const WINDOW_SECONDS: [f64; 2] = [0.025, 0.15];
/// The pause after each window must not look like a narrow uplink.
const ROUND_TRIPS_IN_WINDOW: f64 = 25.0;
/// Of the share that the leaves like it get. Half of its uplinks down leaves it about 0.6.
const LEAST_SHARE_OF_LIKE: f64 = 0.72;
const FEWEST_ALIKE: usize = 3;
const SORTING_STEPS: usize = 8;

pub struct Measured {
    pub bisection: Bisection,
    pub share: f64,
    /// Each with its share of what its like get.
    pub weak_leaves: Vec<(usize, f64)>,
}

/// None if no pair finished.
pub fn measure(
    survey: &mut Survey,
    found: &Diagnosis,
    options: &Options,
) -> Result<Option<Measured>> {
    let Options { seed, ref schedule, .. } = *options;
    let Diagnosis { scope, model, .. } = found;
    let rng = &mut Rng::with_seed(seed);
    let good = model.baseline.good_mb_s;
    let latencies = survey.scan.all().map(|(_, link)| f64::from(link.latency)).collect_vec();
    let seconds = (ROUND_TRIPS_IN_WINDOW * 2.0 * median(&latencies) / 1e6)
        .clamp(WINDOW_SECONDS[0], WINDOW_SECONDS[1]);
    let window = (seconds * good * 1e6 / survey.scan.size as f64).ceil() as usize;
    let traffic = Traffic::AtOnce { window: window.clamp(2, DEFAULT_WINDOW) };
    let answering = (0..scope.size()).filter(|&host| !survey.scan.links[host].is_empty());
    let hosts = answering.unique_by(|&host| scope.machine[host]).collect_vec();
    // A host's CPU or bus may not do both directions at full rate, and that is not the fabric's doing.
    let mut both_ways = 0.0_f64;
    for _ in 0..LONE_TRIES {
        let lone = survey.measure(&model.good_pairs[..model.good_pairs.len().min(1)], traffic)?;
        let lone = lone.first().filter(|(_, reading)| reading.outside_share == 0.0);
        both_ways = both_ways.max(lone.map_or(good, |(_, reading)| reading.bandwidth.into()));
        if both_ways >= model.baseline.host_share * good {
            break;
        }
    }
    let is_near =
        model.good_pairs.first().is_some_and(|&(a, b)| scope.topology.distance(a, b) == 0);
    let good =
        if is_near && both_ways < model.baseline.host_share * good { both_ways } else { good };
    // A window ends when both directions have, so a pair's slowest host sets its rate.
    let own_rate = |(a, b): Pair| {
        let limits =
            [a, b].into_iter().flat_map(|host| [OUT, IN].map(|way| model.host_limits[host][way]));
        limits.filter(|&limit| limit > 0.0).fold(good, f64::min)
    };

    let along_topology = scope.topology.depth() > 0;
    // A sample of the pairs would sort the hosts in part, and differently each time.
    let sorted = !along_topology && !schedule.is_sample() && !schedule.is_serial();
    let mut bisection =
        Bisection { along_topology, sorted, seed, disturbed: true, ..Bisection::default() };
    let mut totals = Vec::new();
    let mut best: Vec<Option<f64>> = vec![None; scope.topology.switches.len()];
    let (mut weak_leaves, mut has_outsider) = (Vec::new(), vec![false; best.len()]);
    for round in 0..MOST_ROUNDS {
        if round >= ROUNDS && weak_leaves.is_empty() {
            break;
        }
        let pairs = if along_topology {
            across_switches(&scope.topology, &hosts, rng)
        } else {
            between_halves(sorted.then_some(&*survey), &hosts, rng)
        };
        let readings = survey.measure(&pairs, traffic)?;
        let mut sums = vec![(0.0, 0.0); best.len()];
        let (mut total, mut possible) = (0.0, 0.0);
        for &(pair, reading) in &readings {
            let (got, could) = (f64::from(reading.bandwidth), own_rate(pair));
            (total, possible) = (total + got, possible + could);
            if let Some(leaf) = scope.topology.above(pair.0, 0) {
                sums[leaf] = (sums[leaf].0 + got, sums[leaf].1 + could);
                has_outsider[leaf] |= reading.outside_share > 0.0;
            }
        }
        for (best, (got, could)) in best.iter_mut().zip(sums).filter(|(_, sum)| sum.1 > 0.0) {
            *best = Some((got / could).min(1.0).max(best.unwrap_or(0.0)));
        }
        if round < ROUNDS && !readings.is_empty() {
            totals.push(total);
            bisection.rounds.push((total / possible).min(1.0));
            bisection.disturbed &= readings.iter().any(|(_, reading)| reading.outside_share > 0.0);
        }
        // Another job's traffic will be there in the next round too.
        if round == 0 && readings.iter().any(|(_, reading)| reading.outside_share >= 1.0) {
            break;
        }
        weak_leaves = behind_their_like(found, &best);
        weak_leaves.retain(|&(leaf, _)| !has_outsider[leaf]);
    }
    if totals.is_empty() {
        return Ok(None);
    }
    bisection.total_mb_s = mean(&totals);
    let named = scope.topology.switches.iter().zip(best);
    bisection.leaves = named
        .filter_map(|(leaf, share)| Some(LeafShare { name: leaf.name.clone(), share: share? }))
        .collect();
    Ok(Some(Measured { share: mean(&bisection.rounds), bisection, weak_leaves }))
}

/// Halves that are drawn, and sorted by the readings of `survey` if there is one.
fn between_halves(survey: Option<&Survey>, hosts: &[usize], rng: &mut Rng) -> Vec<Pair> {
    let mut hosts = hosts.to_vec();
    rng.shuffle(&mut hosts);
    if let Some(survey) = survey {
        let side = sides_by_contention(survey, &hosts);
        hosts.sort_by(|&a, &b| side[a].total_cmp(&side[b]));
    }
    hosts.iter().copied().zip(hosts.iter().copied().skip(hosts.len().div_ceil(2))).collect()
}

/// Each host of one half with its like in the other. Whole switches go to one side where they can.
fn across_switches(topology: &Topology, hosts: &[usize], rng: &mut Rng) -> Vec<Pair> {
    let mut hosts = hosts.to_vec();
    let places = topology.switches.iter().map(|_| rng.u64(..)).collect_vec();
    hosts.sort_by_cached_key(|&host| {
        (0..topology.depth())
            .rev()
            .filter_map(|level| Some(places[topology.above(host, level)?]))
            .collect_vec()
    });
    // Other partners take other routes, and a turn of the order keeps an even spread over them.
    for of_leaf in hosts.chunk_by_mut(|&a, &b| topology.distance(a, b) == 0) {
        of_leaf.rotate_left(rng.usize(..of_leaf.len()));
    }
    let largest_leaf =
        hosts.iter().counts_by(|&host| topology.above(host, 0)).into_values().max().unwrap_or(0);
    // A leaf with most of the hosts has partners for only some of them.
    let shift = hosts.len().div_ceil(2).max(largest_leaf);
    let pairs = hosts.iter().copied().zip(hosts.iter().copied().skip(shift));
    pairs.filter(|&(a, b)| topology.distance(a, b) > 0).collect()
}

/// A place on a line for each host, far from those to which only load had slowed it. Halves by these
/// cross a narrow uplink even where the readings were too blurred to show groups. It is a power
/// iteration from the hosts' order, which stays as it is where load has cost nothing.
fn sides_by_contention(survey: &Survey, hosts: &[usize]) -> Vec<f64> {
    let mut side = vec![0.0; survey.scan.hosts.len()];
    let mut places = (0..hosts.len()).map(|place| place as f64).collect_vec();
    for _ in 0..SORTING_STEPS {
        let middle = mean(&places);
        hosts.iter().zip(&places).for_each(|(&host, place)| side[host] = place - middle);
        let mut pushed = vec![0.0; side.len()];
        for &from in hosts {
            for (to, lost) in lost_to_load(survey, from) {
                pushed[from] -= lost * side[to];
                pushed[to] -= lost * side[from];
            }
        }
        places = hosts.iter().map(|&host| pushed[host]).collect();
    }
    side
}

/// For each of a host's links, its receiver, and the share of its best rate that it lacked beside other pairs.
fn lost_to_load(survey: &Survey, from: usize) -> impl Iterator<Item = (usize, f64)> {
    let links = survey.scan.links[from].iter().zip(survey.sent_by(from));
    links.map(|(first, best)| (best.to, 1.0 - f64::from(first.bandwidth) / best.mb_s))
}

/// Whether the first pass gave anything to sort the halves by.
pub fn load_has_slowed_links(survey: &Survey) -> bool {
    const LEAST_MEAN_LOSS: f64 = 0.05;
    let links = (0..survey.scan.hosts.len()).flat_map(|from| lost_to_load(survey, from));
    mean(&links.map(|link| link.1).filter(|lost| lost.is_finite()).collect_vec()) >= LEAST_MEAN_LOSS
}

/// Among leaves with as many hosts in the job. A switch that is named already holds back its partners.
fn behind_their_like(found: &Diagnosis, shares: &[Option<f64>]) -> Vec<(usize, f64)> {
    let switches = &found.scope.topology.switches;
    let mut named = found.parts.iter().filter(|judged| judged.outcome != Outcome::Cleared);
    if named.any(|judged| {
        matches!(judged.suspect.part, Part::Uplinks(..) | Part::OneUplink(_) | Part::Spine(_))
    }) {
        return Vec::new();
    }
    let leaves = shares.iter().enumerate().filter_map(|(leaf, share)| Some((leaf, (*share)?)));
    let mut weak = Vec::new();
    for alike in leaves.into_group_map_by(|&(leaf, _)| switches[leaf].hosts.len()).into_values() {
        let usual = median(&alike.iter().map(|leaf| leaf.1).collect_vec());
        let relative = alike.iter().map(|&(leaf, share)| (leaf, share / usual));
        let least = LEAST_SHARE_OF_LIKE.min(found.model.baseline.path_share);
        weak.extend(relative.filter(|leaf| alike.len() >= FEWEST_ALIKE && leaf.1 < least));
    }
    weak.sort_by_key(|leaf| leaf.0);
    weak
}
