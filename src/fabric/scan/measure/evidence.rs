//! What the two reports of a pair show, by the rules that judge every other run.

use super::disturbances::Disturbances;
use super::orders::{Figures, PairResult};
use super::ports::PortUse;
use crate::scan::plan::ScanPlan;
use bench::findings::cores::{self, Demand};
use bench::findings::{self, JobFacts, RunFacts, carriers, port_errors, rails};
use diagnosis::scan::Reading;
use host::ports::ceiling::Ceiling;
use itertools::Itertools;
use record::units::some_of;
use record::{
    Carrier, Code, CpuLoss, Finding, Meaning, Placement, Run, Scan, Settings, Unit, spoken,
};
use std::collections::{BTreeSet, HashMap};

pub struct Evidence<'a> {
    job: JobFacts<'a>,
    on_gpu: bool,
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
    /// By rank: the last cause that excused one of its readings.
    pub disturbed: HashMap<usize, Code>,
}

impl<'a> Evidence<'a> {
    pub fn new(job: JobFacts<'a>, participants: &[&Placement], plan: &ScanPlan) -> Self {
        let threads = 1 + cores::helper_threads(job);
        let demands = participants.iter().map(|place| Demand { rank: place.rank, threads });
        let at_once = if plan.serial { 2 * threads } else { usize::MAX };
        let crowds = cores::crowds(job.ranks, &demands.collect_vec(), at_once);
        Self {
            job,
            on_gpu: plan.memory.has_buffer_on_gpu(),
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
            disturbed: HashMap::new(),
        }
    }

    /// The NIC that held back this rank's messages, if that is known.
    pub fn slow_port<'b>(&'b self, place: &'b Placement) -> Option<&'b str> {
        let own = place.nic.as_deref().filter(|_| self.strayed(place).is_none());
        own.or(self.slow_ports.get(&place.rank).map(String::as_str))
    }

    pub fn ceiling(&self, place: &Placement) -> Option<Ceiling> {
        let own = self.job.hardware_of(&place.host)?.port(place.nic.as_deref().unwrap_or_default());
        // A container may see a port and not its counters.
        let uncounted = own.filter(|port| port.traffic.is_none()).map(Carrier::of);
        let used = self.ports.used(&place.host);
        let ports = if used.is_empty() { Vec::from_iter(&uncounted) } else { used };
        self.job.ceiling(place.rank, &ports, self.on_gpu)
    }

    /// What the counters show, unless that is that the rank kept to its NIC.
    fn strayed(&self, place: &Placement) -> Option<String> {
        let (nic, host) = (place.nic.as_ref()?, self.job.hardware_of(&place.host)?);
        let (own, used) = (host.port(nic), self.ports.used(&place.host));
        let is_own = |port: &&Carrier| {
            port.name == *nic || (port.is_rdma() && own.is_some_and(|own| own.name == port.name))
        };
        let Some(other) = used.iter().find(|port| !is_own(port)) else {
            let has_counters = own.is_none_or(|own| own.traffic.is_some());
            return (used.is_empty() && has_counters && self.ports.has_measured(&place.host))
                .then(|| "no counter shows that the messages took it".into());
        };
        let subnet = |name: &str| host.port(name)?.subnet.as_ref();
        let shared = subnet(nic).filter(|&own| Some(own) == subnet(&other.name));
        let cause = shared
            .map(|own| format!(", as the kernel does where both are in one subnet, here {own}"));
        Some(format!(
            "the messages took {}{}",
            used.iter().map(|own| spoken(&own.name)).join(" and "),
            cause.unwrap_or_default()
        ))
    }

    pub fn add_dead_pair(&mut self, rank: usize, ports: Vec<Carrier>, had_other_traffic: bool) {
        self.disturbed.remove(&rank);
        self.disturbed.extend(
            (had_other_traffic && !self.shares_ports).then_some((rank, Code::OtherTraffic)),
        );
        if self.counting_ranks.contains(&rank) {
            self.ports.add_faults(&self.job.ranks[rank].host, ports);
        }
    }

    /// Writes the ports that were used into the scan.
    pub fn of_ports(&self, scan: &mut Scan, participants: &[&Placement]) -> Vec<Finding> {
        scan.used_ports = self.ports.totals();
        let used = scan.used_ports.iter().map(|own| (&*own.host, &own.port)).collect_vec();
        let takes_part: BTreeSet<_> = participants.iter().map(|place| place.rank).collect();
        let mut found = findings::about_carriers(self.job, &used, |rank| {
            self.on_gpu && takes_part.contains(&rank)
        });
        found.extend(port_errors::findings(&used, "the scan"));
        let strayed = participants
            .iter()
            .filter_map(|place| Some((place, self.strayed(place)?)))
            .collect_vec();
        if let Some((first, evidence)) = strayed.first() {
            found.push(Code::WrongRail.warning(format!(
                "{} was asked for, but on {} {evidence}, so these figures may be another NIC's; give each \
                 NIC a subnet of its own, or choose it with the MPI library's own setting",
                spoken(first.nic.as_deref().unwrap_or_default()),
                some_of(&strayed.iter().map(|own| &own.0.host).unique().collect_vec())
            )));
            scan.rail = None;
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
            losses.partition(|loss| loss.size == size);
        let in_stream = in_stream.iter().filter(|_| was_kept_waiting || is_crowded);
        let lost_share = in_stream.map(|loss| loss.share()).fold(0.0, f64::max).min(1.0);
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
        // One rank alone may have waited for the other to begin.
        let has_stalled = results.iter().all(|own| own.has_stalled) && !was_kept_waiting;
        let mut readings =
            results.map(|PairResult { best, median, mean, received_intact, counters, .. }| {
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
                    has_stalled,
                }
            });

        let hosts = counters.each_ref().map(|own| &self.job.ranks[own.rank].host);
        let slow_port = counters.iter().find_map(rails::slowest_of_unequal).map(str::to_owned);
        for (side, own) in counters.iter().enumerate().filter(|_| hosts[0] != hosts[1]) {
            let count = self.ports.add(hosts[side], own, self.counting_ranks.contains(&own.rank));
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
        let causes = [Code::OtherTraffic, Code::IdleRails, Code::CpuQuota, Code::BusyCpu];
        let cause = causes.into_iter().find(|&code| found.iter().any(|own| own.is(code)));
        let cause = cause.or(is_crowded.then_some(Code::SharedCore));
        self.disturbed.extend(counters.iter().filter_map(|own| Some((own.rank, cause?))));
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
