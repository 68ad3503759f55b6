//! An event's cause, by its suspects and by what its hosts' CPUs and ports did meanwhile.

use super::Layout;
use super::blame::Suspect;
use super::chance::Chance;
use super::events::Open;
use super::evidence::{Evidence, Meanwhile};
use crate::topology::Topology;
use itertools::Itertools;
use record::{Cause, WatchEvent};

const MOST_COUNTERS: usize = 8;
/// Of the time, and of the usual rate: what explains a drop without the network's being at fault.
const MUCH_CPU: f64 = 0.5;
const MUCH_OTHER_TRAFFIC: f64 = 0.25;

/// Where an event lies, by its suspects alone.
pub struct Place {
    cause: Cause,
    switches: Vec<usize>,
    pub hosts: Vec<usize>,
}

impl Open {
    pub fn median_share(&self) -> f64 {
        let mut so_far = 0;
        let middle = self.depths.iter().find(|(_, count)| {
            so_far += **count;
            2 * so_far >= self.readings
        });
        middle.map_or(0.0, |(&percent, _)| f64::from(percent) / 100.0)
    }

    /// With the switches, if it is one of those.
    fn cause(&self, topology: &Topology) -> (Cause, Vec<usize>) {
        let suspects = self.suspects.iter().filter(|own| **own != Suspect::Unknown).collect_vec();
        let is_in_all = |switch: &usize| {
            suspects.iter().all(|own| matches!(own, Suspect::Switch(own) if own.contains(switch)))
        };
        let strays =
            self.strays.iter().filter(|ends| !ends.iter().any(|end| self.hosts.contains(end)));
        let is_alone = strays.count() < 3;
        let common = (0..topology.switches.len()).filter(is_in_all).collect_vec();
        let leaf = self.hosts.iter().map(|&host| topology.above(host, 0)).all_equal_value().ok();
        let leaf =
            leaf.flatten().filter(|&own| 2 * self.hosts.len() > topology.switches[own].hosts.len());
        match (&suspects[..], leaf) {
            ([Suspect::Cpu(_), ..], _) => (Cause::Cpu, common),
            ([], _) => (Cause::Unknown, Vec::new()),
            ([Suspect::Host(_)], _) if is_alone => (Cause::Host, common),
            ([Suspect::Pair(_)], _) if is_alone => (Cause::Pair, common),
            _ if !common.is_empty() => (Cause::Switch, common),
            ([_, _, ..], Some(leaf)) => (Cause::Switch, vec![leaf]),
            _ => (Cause::Shared, common),
        }
    }

    pub fn place(&self, topology: &Topology) -> Place {
        let (cause, switches) = self.cause(topology);
        let hosts = match &switches[..] {
            [] if cause.is_a_part() => self.hosts.iter().copied().collect_vec(),
            [] => self
                .hosts
                .iter()
                .chain(self.strays.iter().flatten())
                .copied()
                .sorted()
                .dedup()
                .collect(),
            all => all.iter().flat_map(|&own| topology.switches[own].hosts.clone()).collect(),
        };
        Place { cause, switches, hosts }
    }

    pub fn described(&self, layout: &Layout, evidence: &Evidence, chance: &Chance) -> WatchEvent {
        let Layout { hosts: names, topology, round_s, .. } = layout;
        let Place { mut cause, mut switches, hosts } = self.place(topology);
        let found = hosts.iter().map(|&host| evidence.during(host, self.first..=self.last));
        let found = found.collect_vec();
        let per_second = |own: f64, rounds: u64| own / (rounds as f64 * round_s);
        let other = |own: &Meanwhile| per_second(own.ports.other_bytes as f64 / 1e6, own.rounds);
        let is_most = |count: usize| 2 * count >= hosts.len();
        let stalled = found.iter().filter(|own| per_second(own.lost_s, own.rounds) >= MUCH_CPU);
        let is_busy =
            |mb_s: &f64| *mb_s >= MUCH_OTHER_TRAFFIC * self.usual_mb_s && self.usual_mb_s > 0.0;
        let busy = found.iter().map(other).filter(is_busy).collect_vec();
        if is_most(stalled.count()) {
            cause = Cause::Cpu;
        } else if is_most(busy.len()) && cause != Cause::Cpu && !self.had_silence {
            cause = Cause::OtherTraffic;
        } else if cause.is_a_part() && chance.explains(self, &hosts, layout) {
            cause = Cause::Chance;
        }
        switches.retain(|_| cause == Cause::Switch);
        let counters = hosts.iter().zip(&found).flat_map(|(&host, own)| {
            own.ports
                .errors
                .iter()
                .map(move |(name, rise)| format!("{} {name} +{rise}", names[host]))
        });
        let named = hosts.iter().map(|&host| names[host].clone()).collect_vec();
        let (blamed, affected) =
            if cause.is_a_part() { (named, Vec::new()) } else { (Vec::new(), named) };
        let way = self.ways.iter().positions(|&is_low| is_low).exactly_one().ok();
        let rounded = |value: f64| (1e3 * value).round() / 1e3;
        WatchEvent {
            start_s: rounded(self.start_s),
            seconds: rounded(self.end_s - self.start_s),
            ongoing: false,
            cause,
            hosts: blamed,
            switches: switches.iter().map(|&own| topology.switches[own].name.clone()).collect(),
            affected,
            direction: way
                .filter(|_| cause == Cause::Host)
                .map(|way| ["sending", "receiving"][way].into()),
            share: self.median_share(),
            cpu_lost_s: rounded(found.iter().map(|own| own.lost_s).fold(0.0, f64::max)),
            other_mb_s: busy.into_iter().reduce(f64::max).map(rounded),
            counters: counters.take(MOST_COUNTERS).collect(),
        }
    }
}
