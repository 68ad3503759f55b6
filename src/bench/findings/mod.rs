//! Each finding is one rule over facts that were read elsewhere.
//!
//! Warnings can end up in a log that an OSU parser reads, so they avoid what those look for: a
//! number followed by another, `MB/s`, `256 `, and the word for a failure.

pub mod carriers;
pub mod cores;
pub mod cpu;
pub mod devices;
#[cfg(test)]
pub mod examples;
pub mod locality;
mod numa;
pub mod path;
pub mod port_errors;
pub mod rails;
pub mod settings;
pub mod stalls;
pub mod table;
mod wire;

use host::advice::{LauncherKind, Library};
use host::ports;
use itertools::Itertools;
use record::{Carrier, Finding, Hardware, Placement, Port, RankCounters, Run};
use std::collections::BTreeSet;

/// What holds for a whole job.
#[derive(Clone, Copy)]
pub struct JobFacts<'a> {
    /// By rank.
    pub ranks: &'a [Placement],
    /// By host.
    pub hardware: &'a [Hardware],
    pub launcher: LauncherKind,
    pub library: Library,
}

impl JobFacts<'_> {
    /// A host's active RDMA ports, those that its site means to use first.
    fn rdma_ports(&self, host: &str) -> impl Iterator<Item = &Port> {
        let ports = self.hardware.iter().filter(|own| own.host == host).flat_map(|own| &own.ports);
        let active = ports.filter(|port| port.is_rdma() && port.is_active());
        active.sorted_by_key(|port| (!port.fabric.is_dedicated(), !port.is_meant_for_rdma()))
    }
    fn spans_hosts(&self) -> bool {
        self.ranks.iter().any(|rank| rank.host != self.ranks[0].host)
    }
    fn host(&self, rank: usize) -> &str {
        &self.ranks[rank].host
    }
}

/// What was read around a run.
#[derive(Clone, Copy)]
pub struct RunFacts<'a> {
    pub job: JobFacts<'a>,
    pub run: &'a Run,
    /// Of the ranks that took part.
    pub counters: &'a [RankCounters],
    /// The ranks that `shared-core` covers.
    pub crowded: &'a BTreeSet<usize>,
}

impl<'a> RunFacts<'a> {
    fn host(&self, counters: &RankCounters) -> &'a str {
        &self.job.ranks[counters.rank].host
    }

    /// The ports that took the messages, each with its host.
    pub fn carriers(&self) -> Vec<(&'a str, &'a Carrier)> {
        let hosts = carriers::hosts(self.job, self.counters).into_iter();
        hosts.flat_map(|host| host.ports.into_iter().map(move |port| (host.name, port))).collect()
    }
}

pub fn about_ranks(job: JobFacts) -> Vec<Finding> {
    let found = [locality::duplicate_hostname(job.ranks), devices::low_memlock(job)];
    found.into_iter().flatten().chain(ports::in_job(job.hardware, |_, _| false)).collect()
}

/// What can be said of the hardware once it is known which ports took the messages.
pub fn about_carriers(
    job: JobFacts,
    carriers: &[(&str, &Carrier)],
    on_gpu: impl Fn(usize) -> bool,
) -> Vec<Finding> {
    let names = carriers.iter().map(|(host, port)| (*host, &*port.name)).into_group_map();
    let names_on = |host: &str| names.get(host).cloned().unwrap_or_default();
    let carried = |host: &str, port: &Port| {
        let is_this = |name: &&str| port.is_called(name) || port.bond.as_deref() == Some(name);
        names.get(host).is_some_and(|names| names.iter().any(is_this))
    };
    [ports::in_job(job.hardware, carried), numa::far_from_nic(job, names_on, on_gpu)].concat()
}

/// The causes come before what they explain.
pub fn about_counters(facts: RunFacts) -> Vec<Finding> {
    let mut found = cpu::lost_time(facts);
    let lost_cpu = !found.is_empty();
    found.extend(port_errors::findings(&facts.carriers(), &facts.run.benchmark));
    let other_traffic = wire::other_traffic(facts);
    let others = [
        path::network_on_one_host(facts),
        path::rdma_idle(facts),
        path::above_ceiling(facts.run),
        rails::uneven(facts).filter(|_| other_traffic.is_none()),
        wire::retransmissions(facts),
        other_traffic,
        // Ranks on one core stall each other.
        stalls::in_run(facts.job, facts.run, lost_cpu).filter(|_| facts.crowded.is_empty()),
    ];
    found.extend(others.into_iter().flatten());
    for finding in found.iter_mut().filter(|finding| finding.hosts.is_empty()) {
        *finding = finding.clone().at(facts.counters.iter().map(|own| facts.host(own)));
    }
    found
}
