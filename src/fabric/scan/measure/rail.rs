//! The scan of one lane: the network, as the diagnosis sees it.

use super::Coordinator;
use super::evidence::Evidence;
use super::orders::{Report, Work};
use crate::dead_links::absent_hosts;
use crate::scan::lanes::Lane;
use crate::topology::switches::Switches;
use bench::events::{Event, Sink};
use diagnosis::Pair;
use diagnosis::scan::{Network, Options, Reading, Schedule, Traffic};
use itertools::Itertools;
use record::failure::Result;
use record::{
    Code, Ends, Finding, Placement, Scan, SuspectGpu, SuspectPort, USUAL_SCAN_SIZE, spoken,
};

/// What a lane's scan starts from.
pub struct Outset<'a> {
    pub lane: Lane<'a>,
    pub switches: Option<Switches>,
    /// From an earlier scan. They are not tried.
    pub known_dead: Vec<Ends>,
    /// It draws the rounds, where the plan takes only some.
    pub seed: Option<u64>,
}

pub struct Rail<'a, 'b> {
    coordinator: &'b mut Coordinator<'a>,
    ranks: &'b [&'a Placement],
    evidence: Evidence<'a>,
    /// Hears of the scan before each round.
    keep: &'b mut dyn FnMut(&Scan, &[Pair]) -> Result<()>,
}

pub fn scan<'a>(
    coordinator: &mut Coordinator<'a>,
    Outset { lane, switches, known_dead, seed }: &Outset<'a>,
    other_rails: usize,
    until_s: Option<f64>,
    keep: &mut dyn FnMut(&Scan, &[Pair]) -> Result<()>,
) -> Result<(Scan, Vec<Finding>)> {
    let (job, plan) = (coordinator.job, coordinator.plan);
    let names = lane.ranks.iter().map(|place| coordinator.name(place.rank)).collect();
    // Those were left out of this job for their dead pairs. An absent host is judged by its neighbours.
    let in_job = job.environment.hosts().into_iter().map(str::to_owned).chain(absent_hosts(job));
    let in_job = in_job.collect_vec();
    let left_out = known_dead.iter().flat_map(|ends| [&ends.from, &ends.to]).duplicates();
    let left_out = left_out.filter(|host| !in_job.contains(host));
    let mut scan = Scan {
        seed: *seed,
        fast: plan.fast,
        budget_s: plan.budget.map(|own| own.seconds),
        suspect_hosts: left_out.chain(&lane.unheard).cloned().collect(),
        size_follows_link: plan.size.is_none(),
        rail: lane.rail.clone(),
        via: plan.memory.via,
        dead_links: known_dead.iter().chain(&lane.unreached).unique().cloned().collect(),
        dead_before: known_dead.clone(),
        switches: switches.iter().flat_map(|own| own.leaves.clone()).collect(),
        topology_source: switches.as_ref().map(|own| own.source),
        ..Scan::new(names, plan.size.unwrap_or(USUAL_SCAN_SIZE))
    };
    scan.list_to_exclude();
    let schedule = match plan.rounds.zip(*seed) {
        Some((rounds, seed)) => Schedule::Drawn { rounds, seed },
        None if plan.fast => Schedule::Fast,
        None => Schedule::Full,
    };
    let rate_of = |(index, place): (usize, &&Placement)| Some((index, plan.host_rate(place)?));
    let options = Options {
        schedule,
        serial: plan.serial,
        host_rates_mb_s: lane.ranks.iter().enumerate().filter_map(rate_of).collect(),
        topology: switches.as_ref().map(|own| own.topology.clone()).unwrap_or_default(),
        marks: plan.marks,
        link_rate_mb_s: job.options.link_rate.map(|rate| rate.mb_s),
        min_bisection: plan.min_bisection,
        largest_size: coordinator.largest_size(),
        other_rails,
        until_s,
        // The same draw each time makes two scans comparable.
        seed: plan.seed.unwrap_or(0),
    };
    let mut evidence = Evidence::new(job.facts_via(plan.memory.via), &lane.ranks, plan);
    coordinator.output.findings(Vec::from_iter(evidence.shared_core.take()))?;
    coordinator.output.findings(switches.iter().filter_map(|own| own.stale.clone()).collect())?;
    coordinator.output.emit(Event::Steps(schedule.round_count(scan.hosts.len(), plan.serial)))?;
    let mut rail = Rail { coordinator, ranks: &lane.ranks, evidence, keep };
    let findings = diagnosis::scan::run(&mut rail, &mut scan, &options)?;
    let of_ports = rail.evidence.of_ports(&mut scan, &lane.ranks);
    if options.link_rate_mb_s.is_none() {
        let mut ceilings = lane.ranks.iter().filter_map(|place| rail.evidence.ceiling(place));
        scan.limit =
            ceilings.find(|own| Some(own.mb_s) == scan.link_rate_mb_s).map(|own| own.limit);
    }
    for host in (0..scan.hosts.len())
        .filter(|&own| scan.suspect_hosts.contains(&scan.hosts[own]))
        .collect_vec()
    {
        rail.name_the_part(&mut scan, host)?;
    }
    Ok((scan, [of_ports, findings].concat()))
}

impl Rail<'_, '_> {
    fn readings(&mut self, pairs: &[Pair], work: Work) -> Result<Vec<Option<[Reading; 2]>>> {
        let ranks =
            pairs.iter().map(|&(a, b)| [a, b].map(|host| self.ranks[host].rank)).collect_vec();
        let mut readings = Vec::new();
        for (pair, reports) in ranks.iter().zip(self.coordinator.round(self.ranks, &ranks, work)?) {
            if let [Some(Report::Measured(first)), Some(Report::Measured(second))] = reports {
                let (both, found) =
                    self.evidence.weigh([*first, *second], work.size, pairs.len() == 1);
                self.coordinator.output.findings(found)?;
                readings.push(Some(both));
                continue;
            }
            for (&rank, report) in pair.iter().zip(reports) {
                if let Some(Report::Dead { ports, had_other_traffic, .. }) = report {
                    self.evidence.add_dead_pair(rank, ports, had_other_traffic);
                }
            }
            readings.push(None);
        }
        self.coordinator.is_over_rdma =
            self.evidence.ports.were_rdma().unwrap_or(self.coordinator.is_over_rdma);
        Ok(readings)
    }

    /// Of a suspect host: its GPU if the host's own memory does well over the same NIC, or else that NIC.
    fn name_the_part(&mut self, scan: &mut Scan, host: usize) -> Result<()> {
        let (place, name) = (self.ranks[host], scan.hosts[host].clone());
        let Some(gpu) = self.slow_gpu(scan, host)? else {
            let port =
                self.slow_port(host).map(|port| SuspectPort { host: place.host.clone(), port });
            scan.suspect_ports.extend(port);
            return Ok(());
        };
        let own = scan.evidence.iter_mut().filter(|own| own.part.host() == Some(&name));
        own.for_each(|own| own.port = Some(format!("GPU {}", gpu.gpu)));
        scan.suspect_gpus.push(gpu);
        Ok(())
    }

    fn slow_gpu(&mut self, scan: &Scan, host: usize) -> Result<Option<SuspectGpu>> {
        let (place, name) = (self.ranks[host], &*scan.hosts[host]);
        let mut own = scan.evidence.iter().filter(|own| own.part.host() == Some(name));
        let slow = own.find(|own| own.unit.is_rate() && !own.at_times && !own.inside_host);
        let is_sound = |&peer: &usize| {
            self.ranks[peer].host != place.host && !scan.suspect_hosts.contains(&scan.hosts[peer])
        };
        let peers = scan.links[host].iter().filter(|link| is_sound(&link.to()));
        let peer = peers.max_by(|a, b| a.bandwidth.total_cmp(&b.bandwidth)).map(|link| link.to());
        let gpu = place.gpu.as_ref().filter(|_| self.coordinator.plan.memory.has_buffer_on_gpu());
        let (Some(slow), Some(peer), Some(gpu), Some(baseline)) = (slow, peer, gpu, scan.baseline)
        else {
            return Ok(None);
        };
        let work = Work { on_host: true, ..self.coordinator.work(scan.size, Traffic::InTurn) };
        let readings = self.readings(&[(host, peer)], work)?.pop().flatten();
        let is_well = |own: &Reading| f64::from(own.bandwidth) >= baseline.host_share * slow.peers;
        let installed =
            self.coordinator.job.facts().hardware_of(&place.host).map_or(&[][..], |own| &own.gpus);
        let number =
            installed.iter().position(|own| own.pci.address.eq_ignore_ascii_case(&gpu.pci_address));
        Ok(readings.filter(|both| both.iter().all(is_well)).map(|_| SuspectGpu {
            host: place.host.clone(),
            gpu: number.unwrap_or(gpu.index),
            pci_address: gpu.pci_address.clone(),
        }))
    }
}

impl Network for Rail<'_, '_> {
    fn measure(
        &mut self,
        scan: &Scan,
        pairs: &[Pair],
        traffic: Traffic,
    ) -> Result<Vec<Option<[Reading; 2]>>> {
        (self.keep)(scan, pairs)?;
        self.readings(pairs, self.coordinator.work(scan.size, traffic))
    }

    fn fan_in(&mut self, scan: &Scan, hosts: &[usize]) -> Result<Option<f64>> {
        self.coordinator
            .fan_in(&hosts.iter().map(|&host| self.ranks[host]).collect_vec(), scan.size)
    }

    fn seconds(&self) -> f64 {
        self.coordinator.began.elapsed().as_secs_f64()
    }

    fn nics_of_a_host(&self) -> usize {
        self.evidence.ports.nics_of_a_typical_host()
    }

    fn stated_mb_s(&self, host: usize) -> Option<f64> {
        Some(self.evidence.ceiling(self.ranks[host])?.mb_s)
    }

    fn disturbance(&self, host: usize) -> Option<Code> {
        self.evidence.disturbed.get(&self.ranks[host].rank).copied()
    }

    fn slow_port(&self, host: usize) -> Option<String> {
        self.evidence.slow_port(self.ranks[host]).map(|own| spoken(own).into())
    }

    fn silent_hosts(&self) -> Vec<usize> {
        self.ranks.iter().positions(|place| self.coordinator.silent[place.rank]).collect()
    }
}
