//! What the rules are given.

use host::advice::{LauncherKind, Library};
use host::ports::ceiling::{self, Ceiling};
use itertools::Itertools;
use record::{Carrier, Hardware, Placement, Port, RankCounters, Run};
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

impl<'a> JobFacts<'a> {
    /// A host's active RDMA ports, those that its site means to use first.
    pub(super) fn rdma_ports(&self, host: &str) -> impl Iterator<Item = &Port> {
        let ports = self.hardware.iter().filter(|own| own.host == host).flat_map(|own| &own.ports);
        let active = ports.filter(|port| port.is_rdma() && port.is_active() && !port.reserved);
        active.sorted_by_key(|port| (!port.fabric.is_dedicated(), !port.is_meant_for_rdma()))
    }

    pub fn hardware_of(&self, host: &str) -> Option<&'a Hardware> {
        self.hardware.iter().find(|own| own.host == host)
    }

    /// Of these ports of a rank's host, from its GPU if that has the buffers.
    pub fn ceiling(&self, rank: usize, ports: &[&Carrier], on_gpu: bool) -> Option<Ceiling> {
        let host = self.hardware_of(self.host(rank))?;
        let gpu = self.ranks[rank].gpu.as_ref().filter(|_| on_gpu);
        ceiling::of(host, ports, gpu.and_then(|own| Some(&host.gpu(&own.pci_address)?.pci)))
    }

    pub(super) fn spans_hosts(&self) -> bool {
        self.ranks.iter().any(|rank| rank.host != self.ranks[0].host)
    }

    pub(super) fn host(&self, rank: usize) -> &str {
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
    pub(super) fn host(&self, counters: &RankCounters) -> &'a str {
        &self.job.ranks[counters.rank].host
    }
}
