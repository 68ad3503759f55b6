//! A scan from its schedule to its verdict, on any network. docs/scan.md has the steps.

mod bisection;
mod conclusion;
mod confirmation;
mod cover;
mod diagnosis;
mod disturbances;
mod doubts;
mod grouping;
mod marks;
mod model;
mod network;
mod parts;
mod ports;
mod retests;
mod schedule;
mod scope;
#[cfg(test)]
mod simulated;
mod sizing;
mod slow_hosts;
mod slow_switches;
mod survey;
#[cfg(test)]
mod tests;

pub use disturbances::Disturbances;
pub use network::{HostLinks, Network, Pair, Reading, Traffic};
pub use ports::PortUse;
pub use schedule::Schedule;

use crate::topology::Topology;
use conclusion::Conclusion;
use diagnosis::Diagnosis;
use itertools::Itertools;
use network::unordered;
use pair::pass_marks::PassMarks;
use record::failure::Result;
use record::{Finding, GroupKind, Scan, SlowDirection, TopologySource};
use scope::Scope;
use survey::Survey;

const SIZING_PAIRS: usize = 4;
/// Fewer are a single pair, which has been measured already.
const FEWEST_HOSTS_OF_A_BISECTION: usize = 4;

pub struct Options {
    pub schedule: Schedule,
    pub topology: Topology,
    pub marks: PassMarks,
    pub link_rate_mb_s: Option<f64>,
    pub min_bisection: Option<f64>,
    /// The size follows the link, up to this. Otherwise it is the one that the scan has.
    pub largest_size: Option<u64>,
    /// For every draw after the schedule's.
    pub seed: u64,
}

/// Fills in a scan that has only its hosts, and gives what is in doubt.
pub fn run(network: &mut dyn Network, scan: &mut Scan, options: &Options) -> Result<Vec<Finding>> {
    let Options { schedule, topology, marks, .. } = options;
    let machine = scan.machines();
    let machines = machine.iter().unique().count();
    let between = Scope { topology: topology.clone(), machine: machine.clone(), is_inside: false };
    let inside = Scope { topology: Topology::default(), machine, is_inside: true };
    let is_judged = marks.min_bandwidth.is_some() || options.link_rate_mb_s.is_some();
    scan.links.iter_mut().for_each(|row| row.reserve_exact(schedule.most_peers()));
    scan.suspect_groups = Some(Vec::new());
    scan.unjudged = !is_judged;
    scan.link_rate_mb_s = options.link_rate_mb_s;
    (scan.min_bandwidth_mb_s, scan.max_latency_us) =
        (marks.min_bandwidth.map(|mark| mark.mb_s), marks.max_latency);

    let mut survey = Survey::new(network, scan);
    if let Some(largest) = options.largest_size {
        // Neighbours in the order of ranks are the likeliest to have no uplink between them.
        let hosts = (0..between.size())
            .unique_by(|&host| if machines > 1 { between.machine[host] } else { host });
        let pairs = hosts.tuples().take(SIZING_PAIRS).collect_vec();
        sizing::choose(&mut survey, &pairs, largest)?;
    }
    survey.first_pass(schedule.rounds(), |pair, round| {
        // Only `--fast` keeps uplinks to one pair, and searching a full round for that would be slow.
        round.len() == 1
            || (schedule.is_listed()
                && machines == between.size()
                && has_uplinks_to_itself(topology, pair, round))
    })?;

    let rng = &mut fastrand::Rng::with_seed(options.seed);
    let mut diagnoses = Vec::new();
    for scope in [between, inside] {
        diagnoses.extend(diagnosis::of(&mut survey, scope, options, rng)?);
    }
    let fabric = diagnoses.iter().find(|found| !found.scope.is_inside);
    let mut weak_leaves = Vec::new();
    let wants_bisection = options.min_bisection.is_some()
        || (machines >= FEWEST_HOSTS_OF_A_BISECTION && !schedule.is_serial());
    if let Some(found) = fabric.filter(|_| wants_bisection)
        && let Some(measured) = bisection::measure(&mut survey, found, options)?
    {
        (survey.scan.bisection_share, survey.scan.bisection) =
            (Some(measured.share), Some(measured.bisection));
        weak_leaves = measured.weak_leaves;
    }
    let mut findings = Vec::new();
    if let Some(found) = fabric {
        findings.extend(marks::of_link_rate(&mut survey, found, options)?);
    }
    findings.extend(marks::of_bisection(&mut survey, options));
    findings.extend(marks::of_links(&mut survey, &diagnoses, options));
    diagnoses.iter().for_each(|found| describe(&mut survey, found));
    let dead = survey.finish();

    let mut conclusion = Conclusion {
        scan,
        network,
        rate_is_given: is_judged,
        bad_hosts: Default::default(),
        findings: Vec::new(),
    };
    diagnoses.iter().for_each(|found| conclusion.add(found));
    for (found, (leaf, share)) in fabric.into_iter().cartesian_product(weak_leaves) {
        conclusion.add_switch(found, leaf, GroupKind::Capacity, SlowDirection::Both, share);
    }
    Ok([conclusion.finish(&dead), findings].concat())
}

fn has_uplinks_to_itself(topology: &Topology, (a, b): Pair, round: &[Pair]) -> bool {
    let own = topology.crossed(a, b).flatten().collect_vec();
    let shares_one =
        |&&(c, d): &&Pair| topology.crossed(c, d).flatten().any(|switch| own.contains(&switch));
    !own.is_empty() && round.iter().filter(shares_one).count() == 1
}

/// What the links were held against, and how many only load had slowed.
fn describe(survey: &mut Survey, Diagnosis { scope, model, is_inferred, .. }: &Diagnosis) {
    let was_slow = |link: &survey::Known| {
        let first = survey.scan.link(link.from, link.to).expect("it is known");
        model.baseline.is_slow(first.bandwidth.into())
    };
    let cleared = survey
        .all(scope)
        .filter(|link| !model.baseline.is_slow(link.mb_s) && was_slow(link))
        .count();
    let scan = &mut *survey.scan;
    scan.cleared += cleared;
    *(if scope.is_inside { &mut scan.baseline_inside } else { &mut scan.baseline }) =
        Some(model.baseline);
    if *is_inferred {
        let leaves = (0..scope.size()).filter_map(|host| scope.topology.above(host, 0));
        scan.switches = leaves.map(|leaf| scope.topology.switches[leaf].name.clone()).collect();
        scan.topology_source = Some(TopologySource::Inferred);
    }
}
