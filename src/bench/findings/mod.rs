//! Each finding is one rule over facts that were read elsewhere.
//!
//! Warnings can end up in a log that an OSU parser reads, so they avoid what those look for: a
//! number followed by another, `MB/s`, `256 `, and the word for a failure.

pub mod carriers;
pub mod cores;
pub(crate) mod cpu;
pub mod devices;
#[cfg(test)]
pub(crate) mod examples;
mod facts;
pub(crate) mod locality;
mod numa;
pub mod path;
pub mod port_errors;
pub mod rails;
pub(crate) mod settings;
pub mod stalls;
pub(crate) mod table;
pub mod untested;
pub mod wire;

pub use facts::{JobFacts, RunFacts};

use host::ports;
use itertools::Itertools;
use record::{Carrier, Finding, Port};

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
