//! Which hosts share a leaf, where nobody has said.

use super::meter::Meter;
use super::scope::{Groups, Scope};
use super::survey::Survey;
use super::tally::Symptom;
use crate::parts::{Grain, Pair};
use crate::topology::Topology;
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use record::statistics::median;
use record::{Link, Scan};

/// Of all pairs. Fewer show no groups.
pub const LEAST_COVERAGE: f64 = 0.8;
/// Two more switches on the way add at least a tenth to the latency, if they can be seen at all.
const LATENCY_STEPS: [f64; 7] = [1.1, 1.15, 1.2, 1.3, 1.5, 2.0, 4.0];
const LEAST_NEAR_INSIDE: f64 = 0.9;
const MOST_NEAR_OUTSIDE: f64 = 0.15;
/// Up to three hosts, each with a fault of its own, are as likely.
const FEWEST_HOSTS_OF_A_LEAF: usize = 4;
const AS_CLEAR: f64 = 0.03;
/// The others are faulty, or alone on their leaves.
const LEAST_SHARE_IN_GROUPS: f64 = 0.7;
/// In smaller groups, chance would draw as clear a picture.
const FEWEST_NEAR_PAIRS: usize = 10;

/// Hosts that reach each other sooner than the rest, or that keep their rate under load.
pub fn by_first_readings(scan: &Scan, survey: &Survey) -> Option<Groups> {
    let Survey { scope, standard, .. } = survey;
    let lowest = (0..scope.size()).filter_map(|host| {
        let own = scan.links[host].iter().filter(|link| scope.holds((host, link.to())));
        own.map(|link| f64::from(link.latency)).k_smallest_by(2, f64::total_cmp).last()
    });
    let lowest =
        Some(lowest.collect_vec()).filter(|times| !times.is_empty()).map(|times| median(&times))?;
    // Those that were set aside have met only each other and a few more.
    let is_measured = |host: usize| 2 * scan.links[host].len() >= scope.size();
    let groups_where = |is_near: &dyn Fn(usize, &Link) -> bool| {
        let mut near = vec![FixedBitSet::with_capacity(scope.size()); scope.size()];
        let links = scan.all().filter(|&(from, link)| {
            scope.holds((from, link.to())) && is_measured(from) && is_near(from, link)
        });
        links.for_each(|(from, link)| near[from].insert(link.to()));
        for (a, b) in (0..scope.size()).cartesian_product(0..scope.size()) {
            if a == b || (!scope.is_inside && scope.machine[a] == scope.machine[b]) {
                near[a].insert(b);
            }
        }
        cliques(scope, &near)
    };
    let by_latency = LATENCY_STEPS
        .iter()
        .filter_map(|step| groups_where(&|_, link| f64::from(link.latency) <= step * lowest));
    let by_latency = by_latency.collect_vec();
    // The smallest groups that are about as clear as any: leaves, and not their pods.
    let clearest = by_latency.iter().map(|found| found.0).fold(f64::MAX, f64::min);
    let clear = by_latency.into_iter().filter(|found| found.0 <= clearest + AS_CLEAR);
    let by_latency =
        clear.min_by(|a, b| (b.1.len(), a.0).partial_cmp(&(a.1.len(), b.0)).expect("numbers"));
    let keeps_rate = |from, link: &Link| {
        f64::from(link.bandwidth)
            >= standard.baseline.path_share * standard.expected_mb_s((from, link.to()))
    };
    let is_guess = by_latency.is_none();
    let (_, groups) = by_latency.or_else(|| groups_where(&keeps_rate))?;
    Some(Groups { topology: tree(scope.size(), groups), is_guess })
}

fn has_several_hosts(scope: &Scope, group: &[usize]) -> bool {
    group.iter().any(|&other| scope.holds((group[0], other)))
}

/// With a measure of the pairs and hosts that do not fit the groups.
fn cliques(scope: &Scope, near: &[FixedBitSet]) -> Option<(f64, Vec<Vec<usize>>)> {
    let hosts = near.len();
    let sizes = near.iter().map(|row| row.count_ones(..)).collect_vec();
    let usual = median(&sizes.iter().map(|&size| size as f64).collect_vec());
    let mut free = (0..hosts)
        .sorted_by(|&a, &b| {
            (sizes[a] as f64 - usual).abs().total_cmp(&(sizes[b] as f64 - usual).abs())
        })
        .collect_vec();
    let mut groups = Vec::new();
    while let Some(&centre) = free.first() {
        let is_like = |host: &mut usize| {
            (near[centre][*host] || near[*host][centre])
                && 2 * near[centre].intersection_count(&near[*host])
                    > sizes[centre].max(sizes[*host])
        };
        groups.push(free.extract_if(.., is_like).sorted().collect_vec());
    }
    groups.retain(|group| has_several_hosts(scope, group));
    let members: usize = groups.iter().map(Vec::len).sum();
    let inside: usize = groups.iter().map(|group| group.len() * (group.len() - 1)).sum();
    let pairs = groups.iter().flat_map(|group| group.iter().cartesian_product(group));
    let near_inside = pairs.filter(|&(&a, &b)| a != b && near[a][b]).count();
    let near_outside =
        groups.iter().flatten().map(|&host| sizes[host] - 1).sum::<usize>() - near_inside;
    let share_inside = near_inside as f64 / inside as f64;
    let share_outside = near_outside as f64 / (members * (hosts - 1) - inside) as f64;
    let is_clear = groups.len() > 1
        && inside >= 2 * FEWEST_NEAR_PAIRS
        && members as f64 >= LEAST_SHARE_IN_GROUPS * hosts as f64
        && share_inside >= LEAST_NEAR_INSIDE
        && share_outside <= MOST_NEAR_OUTSIDE;
    if !is_clear {
        return None;
    }
    // A host with a fault of its own goes where most of its near peers are, if it has any.
    let grouped: FixedBitSet = groups.iter().flatten().copied().collect();
    for host in (0..hosts).filter(|&host| !grouped.contains(host)) {
        let share = |group: &Vec<usize>| {
            group.iter().filter(|&&peer| near[host][peer] || near[peer][host]).count() as f64
                / group.len() as f64
        };
        let best = groups.iter_mut().max_by(|a, b| share(a).total_cmp(&share(b)));
        best.filter(|group| share(group) >= 0.5).into_iter().for_each(|group| group.push(host));
    }
    Some((
        1.0 - share_inside
            + near_outside as f64 / inside as f64
            + (hosts - members) as f64 / hosts as f64,
        groups,
    ))
}

/// By the pairs between sound hosts that have never read well.
pub fn by_slow_pairs(survey: &Survey, meter: &Meter) -> Option<Groups> {
    let scope = &survey.scope;
    let bad = survey.blamed().filter(|own| own.0 == Symptom::Slow && own.1.grain == Grain::Whole);
    let mut bad: FixedBitSet = bad.filter_map(|own| own.1.place.host()).collect();
    let has_sound_pair = |&host: &usize| {
        (0..scope.size()).any(|to| survey.tally.was_sound(Symptom::Slow, (host, to)))
    };
    bad.extend((0..scope.size()).filter(|host| !has_sound_pair(host)));
    let is_slow = |&pair: &Pair| {
        scope.holds(pair)
            && !bad.contains(pair.0)
            && !bad.contains(pair.1)
            && meter.has_measured(pair)
            && !survey.tally.was_sound(Symptom::Slow, pair)
    };
    let slow = (0..scope.size()).cartesian_product(0..scope.size()).filter(is_slow).collect_vec();
    let topology =
        by_rows(scope, &slow, |host| !bad.contains(host)).or_else(|| by_counts(scope, &slow))?;
    Some(Groups { topology, is_guess: true })
}

/// Routes go by destination, so the hosts of a leaf reach the same ones slowly.
fn by_rows(scope: &Scope, slow: &[Pair], is_sound: impl Fn(usize) -> bool) -> Option<Topology> {
    let mut rows = vec![FixedBitSet::with_capacity(scope.size()); scope.size()];
    slow.iter().filter(|link| is_sound(link.1)).for_each(|&(from, to)| rows[from].insert(to));
    let counts = rows.iter().counts();
    let mut free = (0..scope.size()).filter(|&host| is_sound(host)).collect_vec();
    free.sort_by_key(|&host| std::cmp::Reverse(counts[&rows[host]]));
    let mut groups = Vec::new();
    while let Some(&centre) = free.first() {
        // A slow link of its own does not move a host.
        let is_like = |host: &mut usize| rows[centre].symmetric_difference_count(&rows[*host]) <= 1;
        groups.push(free.extract_if(.., is_like).sorted().collect_vec());
    }
    groups.retain(|group| has_several_hosts(scope, group));
    let members: usize = groups.iter().map(Vec::len).sum();
    let group_of = |host: usize| groups.iter().position(|group| group.binary_search(&host).is_ok());
    let group_of = (0..scope.size()).map(group_of).collect_vec();
    let between =
        slow.iter().filter(|&&(a, b)| group_of[a].zip(group_of[b]).is_some_and(|(a, b)| a != b));
    let is_clear = groups.len() > 1
        && members as f64 >= LEAST_SHARE_IN_GROUPS * scope.size() as f64
        && between.count() as f64 >= LEAST_SHARE_IN_GROUPS * slow.len() as f64;
    is_clear.then(|| tree(scope.size(), groups))
}

/// Where routes go by a hash, the hosts behind a bad uplink are in far more slow links than the
/// others, and in none with each other.
fn by_counts(scope: &Scope, slow: &[Pair]) -> Option<Topology> {
    let mut rest = slow.to_vec();
    let mut few = Vec::new();
    loop {
        let counts = rest.iter().flat_map(|&(a, b)| [a, b]).counts();
        let Some((host, _)) = counts
            .into_iter()
            .filter(|found| found.1 > 1)
            .max_by_key(|&(host, count)| (count, host))
        else {
            break;
        };
        rest.retain(|&(a, b)| a != host && b != host);
        few.push(host);
        if 2 * few.len() > scope.size() {
            return None;
        }
    }
    let inside = slow.iter().filter(|(a, b)| few.contains(a) && few.contains(b)).count();
    let others = (0..scope.size()).filter(|host| !few.contains(host)).collect_vec();
    (few.len() >= FEWEST_HOSTS_OF_A_LEAF && 20 * inside <= slow.len())
        .then(|| tree(scope.size(), vec![few, others]))
}

/// A host that fits no group joins that of the rank before it, which is the likeliest.
fn tree(hosts: usize, mut groups: Vec<Vec<usize>>) -> Topology {
    groups.sort_by_key(|group| group.iter().min().copied());
    let mut numbers = vec![None; hosts];
    for (number, group) in groups.iter().enumerate() {
        group.iter().for_each(|&host| numbers[host] = Some(number + 1));
    }
    let mut last = 1;
    let name = |number: Option<usize>| {
        last = number.unwrap_or(last);
        format!("group{last}")
    };
    Topology::new(hosts, &[numbers.into_iter().map(name).collect()])
}
