//! What the two reports of a pair show, by the rules that judge every other run.

use super::disturbances::Disturbances;
use super::orders::{Figures, PairResult};
use super::ports::PortUse;
use crate::scan::plan::ScanPlan;
use bench::findings::cores::{self, Demand};
use bench::findings::{self, JobFacts, RunFacts, carriers, port_errors, rails};
use diagnosis::scan::Reading;
use itertools::Itertools;
use record::{
    Carrier, Code, CpuLoss, Finding, Meaning, Placement, Port, Run, Scan, Settings, Side, Unit,
};
use std::collections::{BTreeSet, HashMap};

pub struct Evidence<'a> {
    job: JobFacts<'a>,
    pub shared_core: Option<Finding>,
    crowded: BTreeSet<usize>,
    /// Several pairs at once may use one host's ports.
    shares_ports: bool,
    /// None where there is only one pair.
    disturbances: Option<Disturbances>,
    pub ports: PortUse,
    /// One on each host, so that no count of a port is taken twice.
    counting_ranks: BTreeSet<usize>,
    /// By rank: the last NIC that held back one of its pairs.
    slow_ports: HashMap<usize, String>,
}

impl<'a> Evidence<'a> {
    pub fn new(job: JobFacts<'a>, participants: &[&Placement], serial: bool) -> Self {
        let threads = 1 + cores::helper_threads(job);
        let demands = participants.iter().map(|place| Demand { rank: place.rank, threads });
        let at_once = if serial { 2 * threads } else { usize::MAX };
        let crowds = cores::crowds(job.ranks, &demands.collect_vec(), at_once);
        Self {
            job,
            shared_core: cores::shared_core(job, &crowds),
            crowded: cores::crowded_ranks(&crowds),
            shares_ports: !participants.iter().map(|place| &place.host).all_unique(),
            disturbances: (participants.len() > 2).then(Disturbances::default),
            ports: PortUse::default(),
            counting_ranks: participants
                .iter()
                .unique_by(|place| &place.host)
                .map(|place| place.rank)
                .collect(),
            slow_ports: HashMap::new(),
        }
    }

    pub fn slow_port(&self, rank: usize) -> Option<String> {
        self.slow_ports.get(&rank).cloned()
    }

    /// Before any pair has shown it, the hosts' ports must tell.
    pub fn is_over_rdma(&self) -> bool {
        self.ports.were_rdma().unwrap_or_else(|| {
            let mut ports = self.job.hardware.iter().flat_map(|host| &host.ports);
            self.job.hardware.len() > 1
                && ports.any(|port| port.is_active() && port.is_meant_for_rdma())
        })
    }

    pub fn add_dead_pairs_ports(&mut self, rank: usize, ports: Vec<Carrier>) {
        if self.counting_ranks.contains(&rank) {
            self.ports.add_faults(&self.job.ranks[rank].host, ports);
        }
    }

    /// Writes the ports that were used and left out into the scan. `rails` has each rank's NICs.
    pub fn of_ports(
        &self,
        scan: &mut Scan,
        participants: &[&Placement],
        rails: &[Vec<String>],
        plan: &ScanPlan,
    ) -> Vec<Finding> {
        scan.used_ports = self.ports.totals();
        let used = scan.used_ports.iter().map(|own| (&*own.host, &own.port)).collect_vec();
        let on_gpu =
            [Side::Source, Side::Destination].map(|side| plan.memory.kind(side).is_on_gpu());
        let takes_part: BTreeSet<_> = participants.iter().map(|place| place.rank).collect();
        let on_gpu = |rank| on_gpu.contains(&true) && takes_part.contains(&rank);
        let mut found = findings::about_carriers(self.job, &used, on_gpu);
        found.extend(port_errors::findings(&used, "the scan"));
        if let Some(finding) = plan.rail.as_ref().and_then(|rail| self.ports.wrong_rail(rail)) {
            found.push(finding);
            scan.rail = None;
        } else if plan.rail.is_none() {
            let hardware: HashMap<_, _> =
                self.job.hardware.iter().map(|own| (&own.host, own)).collect();
            // Only a scan shows that RoCE on a host that has just started is in use.
            let active = |place: &&Placement| match self.ports.were_rdma() {
                Some(true) => {
                    let ports = &hardware[&place.host].ports;
                    let is_used =
                        |port: &&Port| self.ports.used(&place.host).contains(&&*port.name);
                    let fabrics =
                        ports.iter().filter(is_used).map(|port| port.fabric).collect_vec();
                    let alike = ports
                        .iter()
                        .filter(|port| port.is_active() && fabrics.contains(&port.fabric));
                    alike.map(|port| port.name.clone()).collect()
                }
                _ => rails[place.rank].clone(),
            };
            let hosts = participants.iter().unique_by(|place| &place.host);
            let active = hosts.map(|place| (&*place.host, active(place))).collect_vec();
            scan.untested_ports =
                self.ports.untested(active.iter().map(|(host, own)| (*host, &own[..])));
        }
        found
    }

    /// `size` is that of the stream, and `is_alone` says that no other pair was busy.
    pub fn weigh(
        &mut self,
        results: [PairResult; 2],
        size: u64,
        is_alone: bool,
    ) -> ([Reading; 2], Vec<Finding>) {
        let mut counters = results.each_ref().map(|result| result.counters.clone());
        carriers::mark(self.job, &mut counters);
        let run = Run::new("scan", Unit::MegabytesPerSecond, Settings::default());
        let facts =
            RunFacts { job: self.job, run: &run, counters: &counters, crowded: &self.crowded };
        let mut found = findings::about_counters(facts);
        found.retain(|finding| is_alone || !(self.shares_ports && finding.is(Code::OtherTraffic)));
        // The ports' counts are judged at the end, over all pairs.
        found
            .retain(|finding| !finding.is(Code::PortErrors) && !finding.is(Code::SaturatedCounter));
        let has = |code| found.iter().any(|finding| finding.is(code));
        let is_crowded = counters.iter().any(|own| self.crowded.contains(&own.rank));
        let was_kept_waiting = has(Code::BusyCpu) || has(Code::CpuQuota);
        let losses = counters.iter().flat_map(|own| &own.cpu_losses);
        let (in_stream, in_pings): (Vec<&CpuLoss>, Vec<_>) =
            losses.filter(|_| was_kept_waiting || is_crowded).partition(|loss| loss.size == size);
        let lost_share = in_stream.iter().map(|loss| loss.share()).fold(0.0, f64::max).min(1.0);
        let outside_share = if has(Code::OtherTraffic) { 1.0 } else { lost_share as f32 };
        let pings_disturbed = !in_pings.is_empty();

        // An application gets the mean. Stalls that may be the scheduler's must not blame a link.
        let lost_cpu = counters.iter().any(|own| !own.cpu_losses.is_empty());
        let lost_packets =
            counters.iter().flat_map(|own| own.remote_sockets()).any(|own| own.lost() > 0)
                || counters
                    .iter()
                    .flat_map(|own| own.rdma_ports())
                    .any(|port| port.carried && port_errors::has_many(port, Meaning::Retry));
        let mut readings =
            results.map(|PairResult { best, median, mean, received_intact, counters }| {
                let Figures { bandwidth, latency } = match (was_kept_waiting, lost_cpu) {
                    (true, _) if !lost_packets => best,
                    (_, true) if !lost_packets => median,
                    _ => mean,
                };
                let loss = loss(&counters);
                Reading {
                    bandwidth,
                    latency,
                    received_intact,
                    loss,
                    outside_share,
                    pings_disturbed,
                }
            });

        let hosts = counters.each_ref().map(|own| &self.job.ranks[own.rank].host);
        let slow_port = counters.iter().find_map(rails::slowest_of_unequal).map(str::to_owned);
        for (side, own) in counters.iter().enumerate().filter(|_| hosts[0] != hosts[1]) {
            let count = self.ports.add(hosts[side], own);
            if self.counting_ranks.contains(&own.rank) {
                self.ports.add_counts(hosts[side], own);
            }
            if let Some((share, finding)) =
                self.ports.idle_rails([hosts[side], hosts[1 - side]], count)
            {
                readings[side].outside_share = outside_share.max(share);
                found.push(finding);
            }
            self.slow_ports.extend(
                slow_port.clone().filter(|_| outside_share < 1.0).map(|port| (own.rank, port)),
            );
        }
        if let Some(disturbances) = &mut self.disturbances {
            // Contention with the scan's own pairs can slow one rail of a sound network.
            found.retain(|finding| is_alone || !finding.is(Code::UnevenRails));
            found = disturbances.repeated(counters.map(|own| own.rank), found);
        }
        (readings, found)
    }
}

/// The share of what a rank sent over TCP that it had to send again.
fn loss(counters: &record::RankCounters) -> Option<f32> {
    let sum =
        |of: fn(&record::SocketCounters) -> u64| counters.remote_sockets().map(of).sum::<u64>();
    let (lost, sent) = (sum(|own| own.lost()), sum(|own| own.segments_sent));
    (sent > 0).then(|| lost as f32 / sent as f32)
}
