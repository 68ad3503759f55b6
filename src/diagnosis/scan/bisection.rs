//! All hosts sending across the fabric at once.

use super::meter::Meter;
use super::network::Traffic;
use super::options::Options;
use super::schedule::Schedule;
use super::survey::Survey;
use super::tally::{CRAWL, Symptom};
use crate::likelihood::Suspect;
use crate::parts::{Grain, Pair};
use crate::topology::Topology;
use fastrand::Rng;
use itertools::Itertools;
use record::failure::Result;
use record::statistics::{mean, median, robust_deviation};
use record::{Bisection, DEFAULT_WINDOW, LeafShare, Scan};

const ROUNDS: usize = 3;
/// For a leaf that is behind its like, so that it meets other partners and other routes.
const MOST_ROUNDS: usize = 10;
/// A lone pair that read low by chance would make the share too high.
const LONE_TRIES: usize = 3;
const WINDOW_SECONDS: [f64; 2] = [0.025, 0.15];
/// The pause after each window must not look like a narrow uplink.
const ROUND_TRIPS_IN_WINDOW: f64 = 25.0;
/// Of the share that the leaves like it get: where routes collide by chance, and where all is even.
const SHARES_OF_LIKE: [f64; 2] = [0.72, 0.87];
const DEVIATIONS: f64 = 4.0;
const FEWEST_ALIKE: usize = 3;
/// Under hashed routes, the few pairs of a smaller leaf can collide with every partner.
const FEWEST_HOSTS_OF_A_LEAF: usize = 4;
const SORTING_STEPS: usize = 8;

/// Writes the bisection into the scan. Gives the weak leaves, each with its share of what its like get.
pub fn measure(meter: &mut Meter, survey: &Survey, options: &Options) -> Result<Vec<(usize, f64)>> {
    let Survey { scope, standard, .. } = survey;
    let rng = &mut Rng::with_seed(options.seed);
    let good = standard.baseline.good_mb_s;
    let latencies =
        meter.scan.all().map(|own| f64::from(own.1.latency)).take(1 << 20).collect_vec();
    let seconds = (ROUND_TRIPS_IN_WINDOW * 2.0 * median(&latencies) / 1e6)
        .clamp(WINDOW_SECONDS[0], WINDOW_SECONDS[1]);
    let window = (seconds * good * 1e6 / meter.scan.size as f64).ceil() as usize;
    let traffic = Traffic::AtOnce { window: window.clamp(2, DEFAULT_WINDOW) };
    let slow_hosts =
        survey.blamed().filter(|own| matches!(own.0, Symptom::Slow | Symptom::SlowHost));
    let slow_hosts = slow_hosts.filter_map(|(_, own)| Some((own.place.host()?, own))).collect_vec();
    // One that is slow at times or crawls would say nothing of the fabric.
    let takes_part = |&host: &usize| {
        let is_unfit = |own: &Suspect| own.grain != Grain::Whole || own.share < CRAWL;
        !meter.scan.links[host].is_empty()
            && !slow_hosts.iter().any(|own| own.0 == host && is_unfit(own.1))
    };
    let hosts =
        (0..scope.size()).filter(takes_part).unique_by(|&own| scope.machine[own]).collect_vec();
    let duplex = duplex_share(meter, survey, traffic)?;
    // A window ends when both directions have, so a pair's slowest host sets its rate.
    let own_rate = |(a, b): Pair| {
        let slow = slow_hosts.iter().filter(|own| own.0 == a || own.0 == b);
        standard.expected_mb_s((a, b)) * slow.map(|own| own.1.share).fold(duplex, f64::min)
    };

    let along_topology = scope.topology.depth() > 0;
    // A sample of the pairs would sort the hosts in part, and differently each time.
    let sorted = !along_topology && options.schedule == Schedule::Full && !options.serial;
    let mut bisection = Bisection {
        along_topology,
        sorted,
        seed: options.seed,
        disturbed: true,
        ..Bisection::default()
    };
    let (mut totals, mut weak) = (Vec::new(), Vec::new());
    let mut leaves = vec![Leaf::default(); scope.topology.switches.len()];
    for round in 0..MOST_ROUNDS {
        if round >= ROUNDS && weak.is_empty() {
            break;
        }
        let mut pairs = match along_topology {
            true => across_switches(&scope.topology, &hosts, rng),
            false => between_halves(sorted.then_some((survey, meter.scan)), &hosts, rng),
        };
        pairs.retain(|&pair| !survey.is_set_aside(pair));
        let mut readings = meter.measure(&pairs, traffic)?.readings;
        readings.retain(|own| own.mb_s > 0.0);
        for (leaf, own) in
            readings.iter().into_group_map_by(|own| scope.topology.above(own.pair().0, 0))
        {
            let shares = own.iter().map(|own| f64::from(own.mb_s) / own_rate(own.pair()));
            let has_outsider = own.iter().any(|own| own.outside_share() > 0.0);
            if let Some(leaf) = leaf {
                let total_mb_s = own.iter().map(|own| f64::from(own.mb_s)).sum();
                leaves[leaf].add(&shares.collect_vec(), total_mb_s, has_outsider);
            }
        }
        if round < ROUNDS && !readings.is_empty() {
            let total = readings.iter().map(|own| f64::from(own.mb_s)).sum::<f64>();
            totals.push(total);
            bisection.rounds.push(
                (total / readings.iter().map(|own| own_rate(own.pair())).sum::<f64>()).min(1.0),
            );
            bisection.disturbed &= readings.iter().any(|own| own.outside_share() > 0.0);
        }
        // Another job's traffic will be there in the next round too.
        if round == 0 && readings.iter().any(|own| own.outside_share() >= 1.0) {
            break;
        }
        // A switch that is named already holds back its partners.
        if !survey.blamed().any(|own| own.1.place.is_shared()) {
            weak = behind_their_like(&scope.topology, &leaves);
        }
    }
    if !totals.is_empty() {
        bisection.total_mb_s = mean(&totals);
        let named = scope.topology.switches.iter().zip(leaves).filter(|own| own.1.best > 0.0);
        bisection.leaves = named
            .map(|(switch, leaf)| LeafShare { name: switch.name.clone(), share: leaf.best })
            .collect();
        (meter.scan.bisection_share, meter.scan.bisection) =
            (Some(mean(&bisection.rounds)), Some(bisection));
    }
    Ok(weak)
}

/// A host's CPU or bus may not do both directions at full rate, and that is not the fabric's doing.
fn duplex_share(meter: &mut Meter, survey: &Survey, traffic: Traffic) -> Result<f64> {
    let (standard, mut best) = (&survey.standard, 0.0_f64);
    let (a, b) = standard.calibration.good_pair;
    for _ in 0..LONE_TRIES {
        let lone = meter.measure(&[(a, b)], traffic)?.readings;
        let lone = lone.first().filter(|own| own.outside_share() == 0.0 && own.mb_s > 0.0);
        best =
            best.max(lone.map_or(1.0, |own| f64::from(own.mb_s) / standard.expected_mb_s((a, b))));
        if best >= standard.baseline.host_share || survey.scope.topology.distance(a, b) > 0 {
            return Ok(1.0);
        }
    }
    Ok(best)
}

#[derive(Clone, Default)]
struct Leaf {
    /// Of its hosts' rates, in its best round.
    best: f64,
    most_mb_s: f64,
    /// Of each round's share, as a part of it, by how much its pairs differ.
    errors: Vec<f64>,
    has_outsider: bool,
}

impl Leaf {
    fn add(&mut self, shares: &[f64], total_mb_s: f64, has_outsider: bool) {
        self.most_mb_s = self.most_mb_s.max(total_mb_s);
        let share = mean(shares);
        let squares = shares.iter().map(|own| (own / share - 1.0).powi(2)).sum::<f64>();
        self.errors.push(squares.sqrt() / shares.len() as f64);
        (self.best, self.has_outsider) =
            (self.best.max(share.min(1.0)), self.has_outsider || has_outsider);
    }
}

/// Halves that are drawn, and sorted by the readings of `survey` if there is one.
fn between_halves(survey: Option<(&Survey, &Scan)>, hosts: &[usize], rng: &mut Rng) -> Vec<Pair> {
    let mut hosts = hosts.to_vec();
    rng.shuffle(&mut hosts);
    if let Some((survey, scan)) = survey {
        let side = sides_by_contention(survey, scan, &hosts);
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
fn sides_by_contention(survey: &Survey, scan: &Scan, hosts: &[usize]) -> Vec<f64> {
    let mut side = vec![0.0; scan.hosts.len()];
    let mut places = (0..hosts.len()).map(|place| place as f64).collect_vec();
    for _ in 0..SORTING_STEPS {
        let middle = mean(&places);
        hosts.iter().zip(&places).for_each(|(&host, place)| side[host] = place - middle);
        let mut pushed = vec![0.0; side.len()];
        for &from in hosts {
            for (to, lost) in lost_to_load(survey, scan, from) {
                pushed[from] -= lost * side[to];
                pushed[to] -= lost * side[from];
            }
        }
        places = hosts.iter().map(|&host| pushed[host]).collect();
    }
    side
}

/// For each of a host's links, its receiver, and the share of its rate that it lacked only beside other pairs.
fn lost_to_load(survey: &Survey, scan: &Scan, from: usize) -> impl Iterator<Item = (usize, f64)> {
    scan.links[from].iter().map(move |first| {
        let (pair, standard) = ((from, first.to()), &survey.standard);
        let share = f64::from(first.bandwidth) / standard.expected_mb_s(pair);
        let was_load =
            share < standard.baseline.path_share && survey.tally.was_sound(Symptom::Slow, pair);
        (first.to(), if was_load { 1.0 - share } else { 0.0 })
    })
}

/// Whether the first pass gave anything to sort the halves by.
pub fn load_has_slowed_links(survey: &Survey, scan: &Scan) -> bool {
    const LEAST_MEAN_LOSS: f64 = 0.05;
    let links = (0..scan.hosts.len()).flat_map(|from| lost_to_load(survey, scan, from));
    links.map(|link| link.1 - LEAST_MEAN_LOSS).sum::<f64>() >= 0.0
}

/// Among leaves with as many hosts in the job.
fn behind_their_like(topology: &Topology, leaves: &[Leaf]) -> Vec<(usize, f64)> {
    let measured = leaves.iter().enumerate().filter(|own| own.1.best > 0.0);
    let mut classes = measured.into_group_map_by(|own| topology.switches[own.0].hosts.len());
    classes.retain(|&hosts, _| hosts >= FEWEST_HOSTS_OF_A_LEAF);
    let mut weak = Vec::new();
    for alike in classes.into_values().filter(|own| own.len() >= FEWEST_ALIKE) {
        let best = alike.iter().map(|own| own.1.best).collect_vec();
        let errors = alike.iter().flat_map(|own| own.1.errors.iter().copied()).collect_vec();
        let (usual, error) =
            (median(&best), mean(&errors).max(robust_deviation(&best) / median(&best)));
        let least = (1.0 - DEVIATIONS * error).clamp(SHARES_OF_LIKE[0], SHARES_OF_LIKE[1]);
        // A slow or resting host leaves more of the uplinks to its neighbours, which raises only shares.
        let usual_mb_s = median(&alike.iter().map(|own| own.1.most_mb_s).collect_vec());
        let is_behind = |own: &Leaf| own.best < least * usual && own.most_mb_s < least * usual_mb_s;
        let own = alike.iter().filter(|own| !own.1.has_outsider && is_behind(own.1));
        weak.extend(own.map(|own| (own.0, own.1.best / usual)));
    }
    weak.sort_by_key(|own| own.0);
    weak
}
