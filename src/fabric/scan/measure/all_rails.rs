//! Every rail alone, and then all at once, which shows what a host's NICs share.

use super::Coordinator;
use super::evidence::Evidence;
use super::orders::{Report, Work};
use super::rail::{self, Outset};
use crate::scan::{lanes, rails};
use bench::events::{Event, Sink, Step};
use bench::findings::untested;
use diagnosis::Pair;
use diagnosis::scan::{Network, Options, Reading, Schedule, Traffic};
use itertools::Itertools;
use record::failure::Result;
use record::{Finding, Placement, Scan};
use std::collections::HashMap;
use std::time::Instant;

/// A large scan takes long to copy, so that gets no more than this part of the time.
const COPYING: u32 = 20;
/// The rails begin and end a window apart, which must be a small part of their time together.
const SECONDS_TOGETHER: f64 = 0.3;
const LEAST_SECONDS_FOR_ALL: f64 = 8.0;
const WINDOW_SECONDS: f64 = 0.01;

pub fn scan_all<'a>(coordinator: &mut Coordinator<'a>, outsets: &[Outset<'a>]) -> Result<Scan> {
    comm::activity::begin("scanning");
    let (job, mut output) = (coordinator.job, coordinator.output.clone());
    output.emit(Event::Step(Step::Alike("rounds")))?;
    if let Some(budget) = coordinator.plan.budget {
        coordinator.time_per_link =
            budget.time_per_link(outsets.len()).min(coordinator.time_per_link);
    }
    let mut scan = match outsets {
        [only] if only.lane.down.is_empty() => {
            let keep =
                &mut |scan: &Scan, pairs: &[Pair]| output.emit(Event::ScanRound { scan, pairs });
            let until_s = coordinator.end_of_turn(1);
            let (scan, findings) = rail::scan(coordinator, only, 0, until_s, keep)?;
            output.findings(findings)?;
            scan
        }
        _ => each_and_all(coordinator, outsets)?,
    };
    let plan = coordinator.plan;
    if !plan.every_rank && plan.rail.as_ref().is_none_or(|list| list.contains(',')) {
        output.findings(Vec::from_iter(lanes::short_of_nics(&job.environment.ranks, plan)))?;
        let ports = scan.rails.iter().chain([&scan]).flat_map(|own| &own.used_ports);
        let mut used = ports.map(|own| (&*own.host, &*own.port.name)).into_group_map();
        // What is dead, or has no counters, was tried all the same.
        let given = outsets.iter().flat_map(|own| &own.lane.ranks).filter(|_| outsets.len() > 1);
        given.for_each(|place| used.entry(&place.host).or_default().extend(place.nic.as_deref()));
        let used = |host: &str| used.get(host).into_iter().flatten().copied().unique().collect();
        let (mut ports, finding) = untested::ports(job.facts(), used, &job.environment.command);
        // The verdict tells of a host that finished no pair.
        let have_all_sent = scan.dead_links.is_empty()
            && (outsets.len() > 1
                || plan.budget.is_none()
                || scan.links.iter().all(|own| !own.is_empty()));
        output.findings(Vec::from_iter(finding.filter(|_| have_all_sent)))?;
        ports.retain(|_| have_all_sent);
        scan.untested_ports = ports;
    }
    Ok(scan)
}

fn each_and_all<'a>(coordinator: &mut Coordinator<'a>, outsets: &[Outset<'a>]) -> Result<Scan> {
    let (job, mut output) = (coordinator.job, coordinator.output.clone());
    let hosts = job.environment.hosts().into_iter().map(str::to_owned).collect();
    let mut all = Scan { via: coordinator.plan.memory.via, ..Scan::new(hosts, 0) };
    let mut next_copy = Instant::now();
    let turns = outsets.len() + 1;
    let has_time_for_all = coordinator
        .plan
        .budget
        .is_none_or(|own| own.seconds_left() >= turns as f64 * LEAST_SECONDS_FOR_ALL);
    for outset in outsets {
        let until_s =
            coordinator.end_of_turn(turns - all.rails.len() - usize::from(!has_time_for_all));
        let keep = &mut |rail: &Scan, pairs: &[Pair]| {
            let start = Instant::now();
            if start >= next_copy {
                let in_flight = pairs.iter().map(|&(a, b)| rail.ends(a, b)).collect();
                let so_far = Scan {
                    in_flight,
                    rails: [&all.rails[..], std::slice::from_ref(rail)].concat(),
                    ..all.clone()
                };
                output.keep(|record| record.scan = Some(rails::joined(so_far)))?;
                next_copy = start + COPYING * start.elapsed();
            }
            Ok(())
        };
        let (rail, findings) = rail::scan(coordinator, outset, outsets.len() - 1, until_s, keep)?;
        let (rail, of_ports) = rails::with_dead_ports(rail, &outset.lane.down, &job.host);
        output.findings(
            findings
                .into_iter()
                .chain(of_ports)
                .map(|own| rails::placed(own, &format!("over {}", rails::name(&rail))))
                .collect(),
        )?;
        all.size = all.size.max(rail.baseline.map_or(0, |_| rail.size));
        all.rails.push(rail);
    }
    output.keep(|record| record.scan = Some(rails::joined(all.clone())))?;
    output.findings(rails::slower_than_the_best(&all.rails))?;
    if has_time_for_all {
        output.findings(at_once(coordinator, outsets, &mut all)?)?;
    }
    Ok(rails::joined(all))
}

/// Each host's NICs, as one.
struct Together<'a, 'b> {
    coordinator: &'b mut Coordinator<'a>,
    /// By host and rail.
    ranks: Vec<Vec<&'a Placement>>,
    evidence: Evidence<'a>,
    window: usize,
}

/// On the hosts whose rails were all sound, since the others have failed already.
fn at_once<'a>(
    coordinator: &mut Coordinator<'a>,
    outsets: &[Outset<'a>],
    all: &mut Scan,
) -> Result<Vec<Finding>> {
    let (job, plan) = (coordinator.job, coordinator.plan);
    let rails = outsets
        .iter()
        .map(|own| &own.lane.ranks)
        .zip(&all.rails)
        .filter(|own| own.1.baseline.is_some());
    let rails = rails.unique_by(|own| &own.0[0].nic).collect_vec();
    let mut by_host =
        rails.iter().flat_map(|own| own.0).copied().into_group_map_by(|place| &place.host);
    for (_, scan) in &rails {
        let dead = scan.dead_links.iter().flat_map(|ends| [&ends.from, &ends.to]);
        let dead = dead.filter(|_| scan.suspect_hosts.is_empty());
        let slow = scan.suspect_links.iter().flat_map(|ends| [&ends.from, &ends.to]);
        dead.chain(slow).chain(&scan.suspect_hosts).for_each(|host| _ = by_host.remove(host));
    }
    let ranks = all
        .hosts
        .iter()
        .filter_map(|host| by_host.remove(host))
        .filter(|own| own.len() == rails.len())
        .collect_vec();
    if rails.len() < 2 || ranks.len() < 2 || plan.serial {
        return Ok(Vec::new());
    }
    let mut scan = Scan::new(ranks.iter().map(|own| own[0].host.clone()).collect(), all.size);
    let alone: f64 = rails.iter().filter_map(|own| Some(own.1.baseline?.good_mb_s)).sum();
    let ports = rails.iter().flat_map(|own| &own.1.used_ports);
    let ports = ports.map(|own| (&own.host, &own.port)).into_group_map();
    let ceiling =
        |place: &Placement| job.facts().ceiling(place.rank, ports.get(&place.host)?, false);
    let class = |own: &Vec<&Placement>| {
        [plan.host_rate(own[0]), ceiling(own[0]).map(|own| own.mb_s)]
            .map(|own| own.map(f64::to_bits))
    };
    let scans = rails.iter().map(|own| own.1).collect_vec();
    let host_rates_mb_s = rails::sums_of_classes(&scans, &scan.hosts, ranks.iter().map(class));
    // Traffic to a GPU need not cross the links that the NICs share.
    let ceiling = ceiling(ranks[0][0]).filter(|_| !plan.memory.has_buffer_on_gpu());
    let leaves: HashMap<_, _> = rails[0].1.hosts.iter().zip(&rails[0].1.switches).collect();
    let leaves: Option<Vec<_>> =
        scan.hosts.iter().map(|host| Some((*leaves.get(host)?).clone())).collect();
    let topology = diagnosis::Topology::new(scan.hosts.len(), leaves.as_slice());
    let mut evidence = Evidence::new(job.facts_via(plan.memory.via), &ranks.concat(), plan);
    let window = (1e6 * alone / rails.len() as f64 * WINDOW_SECONDS / all.size as f64) as usize;
    let window = window.max(2);
    let shared_core = evidence.shared_core.take();
    let options = Options {
        schedule: Schedule::Neighbours,
        topology,
        host_rates_mb_s,
        other_rails: rails.len(),
        until_s: coordinator.end_of_turn(1),
        ..Options::default()
    };
    let mut findings = diagnosis::scan::run(
        &mut Together { coordinator, ranks, evidence, window },
        &mut scan,
        &options,
    )?;
    // Those sums were no link's rate.
    scan.link_rate_mb_s = None;
    if let Some(finding) = rails::shared_limit(&scan, alone, ceiling) {
        findings.extend(shared_core.into_iter().chain([finding]));
    }
    *all = rails::with_all_at_once(std::mem::take(all), scan);
    Ok(findings.into_iter().map(|own| rails::placed(own, "with all NICs at once")).collect())
}

impl Together<'_, '_> {
    /// For each pair, the sum of what its first host sends, and whether the second got it whole.
    fn one_way(&mut self, pairs: &[Pair], work: Work) -> Result<Vec<Option<Reading>>> {
        let flows = pairs.iter().flat_map(|&(a, b)| self.ranks[a].iter().zip(&self.ranks[b]));
        let flows = flows.map(|(a, b)| [a.rank, b.rank]).collect_vec();
        let reports = self.coordinator.round(&self.ranks.concat(), &flows, work)?;
        let weigh = |reports: [Option<Report>; 2]| {
            let [Some(Report::Measured(first)), Some(Report::Measured(second))] = reports else {
                return None;
            };
            let [sent, received] = self.evidence.weigh([*first, *second], work.size, false).0;
            // Pings beside the other rails' streams say nothing.
            Some(Reading {
                received_intact: received.received_intact,
                pings_disturbed: true,
                loss: None,
                ..sent
            })
        };
        let add = |sum: Reading, more: Reading| Reading {
            bandwidth: sum.bandwidth + more.bandwidth,
            received_intact: sum.received_intact && more.received_intact,
            outside_share: sum.outside_share.max(more.outside_share),
            ..sum
        };
        let readings = reports.into_iter().map(weigh).collect_vec();
        let of_pair = |rails: &[Option<Reading>]| {
            rails.iter().copied().reduce(|sum, more| Some(add(sum?, more?)))?
        };
        Ok(readings.chunks(self.ranks[0].len()).map(of_pair).collect())
    }
}

impl Network for Together<'_, '_> {
    /// Each direction is a round of its own, so that all rails begin it together.
    fn measure(
        &mut self,
        scan: &Scan,
        pairs: &[Pair],
        traffic: Traffic,
    ) -> Result<Vec<Option<[Reading; 2]>>> {
        let work = self.coordinator.work(scan.size, Traffic::OneWay);
        let work =
            Work { seconds: work.seconds.max(SECONDS_TOGETHER), window: Some(self.window), ..work };
        let there = self.one_way(pairs, work)?;
        let back = match traffic.directions() {
            1 => vec![Some(Reading::undisturbed(0.0, 0.0)); pairs.len()],
            _ => self.one_way(&pairs.iter().map(|&(a, b)| (b, a)).collect_vec(), work)?,
        };
        let both = |(there, back): (Option<Reading>, Option<Reading>)| {
            let (there, back) = there.zip(back)?;
            Some(
                [(there, back), (back, there)]
                    .map(|(own, other)| Reading { received_intact: other.received_intact, ..own }),
            )
        };
        Ok(there.into_iter().zip(back).map(both).collect())
    }

    fn seconds(&self) -> f64 {
        self.coordinator.began.elapsed().as_secs_f64()
    }
}
