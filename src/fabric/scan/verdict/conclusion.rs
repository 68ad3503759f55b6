//! Writes the parts that a diagnosis blames into the scan.

use super::diagnosis::Diagnosis;
use super::model::{IN, OUT};
use super::network::{Network, Pair};
use super::parts::{Judged, Outcome, Part};
use host::host_names::has_namesake;
use itertools::Itertools;
use record::units::percent;
use record::{
    Code, Endpoint, Evidence, Finding, GroupKind, Scan, SlowDirection, SuspectGroup, host_list,
};
use std::collections::BTreeSet;

/// Caches, NUMA nodes and the ways between GPUs differ this much in a sound host.
const LEAST_SHARE_INSIDE_A_HOST: f64 = 0.4;

pub struct Conclusion<'a> {
    pub scan: &'a mut Scan,
    pub network: &'a dyn Network,
    /// The user has said what a link should get, so a slower tier is not the design.
    pub rate_is_given: bool,
    pub bad_hosts: BTreeSet<usize>,
    pub findings: Vec<Finding>,
}

impl Conclusion<'_> {
    pub fn add(&mut self, found: &Diagnosis) {
        let mut doubted = Vec::new();
        for judged in &found.parts {
            let is_mild = judged.suspect.unit.more_is_better()
                && judged.value >= LEAST_SHARE_INSIDE_A_HOST * judged.expected;
            let is_tier = matches!(judged.suspect.part, Part::Tier(_));
            match judged.outcome {
                Outcome::Cleared => {}
                Outcome::Confirmed if is_tier || !(found.scope.is_inside && is_mild) => {
                    self.blame(found, judged)
                }
                outcome => doubted.push((outcome, self.name(found, &judged.suspect.part))),
            }
        }
        self.add_doubts(found, &doubted);
        self.add_unexplained(found);
    }

    pub(super) fn warn(&mut self, code: Code, message: String) {
        self.findings.push(code.warning(message));
    }

    fn name(&self, found: &Diagnosis, part: &Part) -> String {
        let switch = |switch: usize| &found.scope.topology.switches[switch].name;
        match *part {
            Part::Host(host, way) | Part::SomePeers(host, way) => {
                format!(
                    "{} {}",
                    self.scan.hosts[host],
                    if way == OUT { "sending" } else { "receiving" }
                )
            }
            Part::Link(from, to) => self.scan.ends(from, to).to_string(),
            Part::Uplinks(number, way) => {
                format!("the paths {} {}", if way == OUT { "from" } else { "to" }, switch(number))
            }
            Part::OneUplink(number) => format!("some paths of {}", switch(number)),
            Part::Tier(_) | Part::Spine(_) => "paths between the switches".into(),
        }
    }

    fn blame(&mut self, found: &Diagnosis, judged: &Judged) {
        let (topology, links) = (&found.scope.topology, &judged.suspect.links);
        let share = judged.value / judged.expected;
        match judged.suspect.part {
            Part::Host(host, _) | Part::SomePeers(host, _) => {
                self.bad_hosts.extend((!may_be_route(found, judged)).then_some(host));
                self.add_evidence(found, judged, self.network.slow_port(host));
            }
            Part::Link(from, to) => {
                self.scan.suspect_links.push(self.scan.ends(from, to));
                self.add_evidence(found, judged, None);
            }
            Part::Uplinks(switch, way) => {
                let direction =
                    if way == OUT { SlowDirection::Sending } else { SlowDirection::Receiving };
                self.add_switch(found, switch, GroupKind::Uplinks, direction, share);
            }
            Part::OneUplink(switch) => {
                let is_below =
                    |host| topology.above(host, topology.switches[switch].level) == Some(switch);
                let direction = match links.iter().map(|link| is_below(link.0)).all_equal_value() {
                    Ok(true) => SlowDirection::Sending,
                    Ok(false) => SlowDirection::Receiving,
                    Err(_) => SlowDirection::Both,
                };
                self.add_switch(found, switch, GroupKind::OneUplink, direction, share);
            }
            Part::Spine(first) => {
                let level = topology.switches[first].level;
                let ends =
                    links.iter().filter_map(|&(from, to)| topology.crossed_on(level, from, to));
                let joined = ends
                    .flatten()
                    .unique()
                    .filter(|&end| topology.parent(end) == topology.parent(first));
                let names = joined.map(|switch| &*topology.switches[switch].name);
                let hosts = self.names(links.iter().map(|link| link.1).sorted().dedup());
                let (kind, direction, alternatives) =
                    (GroupKind::Spine, SlowDirection::Receiving, Vec::new());
                let name = host_list::compress_as_they_are(names);
                self.groups().push(SuspectGroup {
                    name,
                    hosts,
                    kind,
                    direction,
                    share,
                    blamed: true,
                    alternatives,
                });
            }
            Part::Tier(level) => self.add_tier(found, level, share),
        }
    }

    fn add_evidence(&mut self, found: &Diagnosis, judged: &Judged, port: Option<String>) {
        let is_partial = matches!(judged.suspect.part, Part::SomePeers(..));
        let name = |host: usize| Some(self.scan.hosts[host].clone());
        let (from, to) = match judged.suspect.part {
            Part::Host(host, OUT) | Part::SomePeers(host, OUT) => (name(host), None),
            Part::Host(host, _) | Part::SomePeers(host, _) => (None, name(host)),
            Part::Link(from, to) => (name(from), name(to)),
            _ => (None, None),
        };
        self.scan.evidence.push(Evidence {
            part: record::SlowPart { from, to },
            what: self.name(found, &judged.suspect.part),
            unit: judged.suspect.unit,
            value: judged.value,
            peers: judged.expected,
            retested: true,
            only_with: is_partial.then_some(judged.suspect.links.len()),
            or_its_route: may_be_route(found, judged),
            inside_host: found.scope.is_inside,
            port,
        });
    }

    /// The two directions of a switch share an entry where both are about as slow.
    pub fn add_switch(
        &mut self,
        found: &Diagnosis,
        switch: usize,
        kind: GroupKind,
        direction: SlowDirection,
        share: f64,
    ) {
        let topology = &found.scope.topology;
        let (name, hosts) = (
            topology.switches[switch].name.clone(),
            self.names(topology.switches[switch].hosts.iter().copied()),
        );
        let alternatives = alternatives(found, switch, kind, direction);
        let is_twin = |old: &&mut SuspectGroup| {
            old.name == name
                && old.kind == kind
                && old.alternatives == alternatives
                && (old.share / share).ln().abs() < 0.2
        };
        match self.groups().iter_mut().find(is_twin) {
            Some(twin) => {
                (twin.direction, twin.share) = (SlowDirection::Both, (twin.share + share) / 2.0)
            }
            None => self.groups().push(SuspectGroup {
                name,
                hosts,
                kind,
                direction,
                share,
                blamed: true,
                alternatives,
            }),
        }
    }

    fn add_tier(&mut self, found: &Diagnosis, level: usize, share: f64) {
        let topology = &found.scope.topology;
        let switches = topology.on_level(level);
        let blamed = self.rate_is_given && !found.scope.is_inside;
        let (kind, direction) = (GroupKind::Tier, SlowDirection::Both);
        for &switch in &switches {
            let group = SuspectGroup {
                name: topology.switches[switch].name.clone(),
                hosts: self.names(topology.switches[switch].hosts.iter().copied()),
                kind,
                direction,
                share,
                blamed,
                alternatives: alternatives(found, switch, kind, direction),
            };
            self.groups().push(group);
        }
        if !blamed {
            let names = host_list::compress_as_they_are(
                switches.iter().map(|&switch| &*topology.switches[switch].name),
            );
            self.warn(Code::SlowTier, format!(
                "a lone pair gets only {} of its rate on every path between {}, which could be the \
                 design; give --link-rate or --min-bandwidth to judge it",
                percent(share), names
            ));
        }
    }

    fn groups(&mut self) -> &mut Vec<SuspectGroup> {
        self.scan.suspect_groups.get_or_insert_default()
    }

    pub(super) fn names(&self, hosts: impl Iterator<Item = usize>) -> Vec<String> {
        hosts.map(|host| self.scan.hosts[host].clone()).collect()
    }

    /// Adds the hosts that dead pairs point to, and makes the list to exclude.
    pub fn finish(mut self, dead: &[Pair]) -> Vec<Finding> {
        let scan = &mut *self.scan;
        // Where others can talk and one host reaches nobody, that host is the cause.
        if scan.all().next().is_some() {
            let in_dead_pairs = dead.iter().flat_map(|&pair| <[usize; 2]>::from(pair));
            self.bad_hosts
                .extend(in_dead_pairs.duplicates().filter(|&host| scan.links[host].is_empty()));
        }
        // If most are silent, it is rather the listener that was cut off.
        let silent = self.network.silent_hosts();
        if 2 * silent.len() < scan.hosts.len() {
            self.bad_hosts.extend(silent);
        }
        scan.suspect_hosts = self.bad_hosts.iter().map(|&host| scan.hosts[host].clone()).collect();
        let of_earlier = scan.dead_before.iter().flat_map(|ends| [&ends.from, &ends.to]);
        let left_out = of_earlier.duplicates().filter(|host| !scan.hosts.contains(host));
        scan.suspect_hosts.extend(left_out.cloned());
        let machines = scan.suspect_hosts.iter().map(|name| Endpoint::parse(name).host);
        // A scheduler would take such a name for the wrong host, or for both.
        let machines = machines.filter(|host| !has_namesake(host));
        scan.exclude = Some(host_list::compress(machines)).filter(|list| !list.is_empty());
        self.findings
    }
}

/// Where every other switch is slow the other way, the paths of this one need no fault of its own.
fn alternatives(
    found: &Diagnosis,
    switch: usize,
    kind: GroupKind,
    direction: SlowDirection,
) -> Vec<String> {
    let topology = &found.scope.topology;
    let level = topology.on_level(topology.switches[switch].level);
    let is_implied = |switch: usize, way: usize| {
        let is_slow = |each: usize| {
            found.model.slow_switches[each][if each == switch { way } else { 1 - way }]
        };
        level.iter().copied().all(is_slow)
    };
    let way = usize::from(direction == SlowDirection::Receiving);
    let is_open = kind == GroupKind::Uplinks && is_implied(switch, way);
    let others = level.iter().filter(|&&other| {
        other != switch && (level.len() == 2 || (is_open && is_implied(other, 1 - way)))
    });
    others.map(|&other| topology.switches[other].name.clone()).collect()
}

/// Routes go by destination, so one bad cable between switches can slow just the paths to one host.
fn may_be_route(found: &Diagnosis, judged: &Judged) -> bool {
    let Part::SomePeers(host, IN) = judged.suspect.part else { return false };
    let sends_slowly = found.parts.iter().any(|other| {
        other.outcome == Outcome::Confirmed
            && [Part::Host(host, OUT), Part::SomePeers(host, OUT)].contains(&other.suspect.part)
    });
    let leaf = found.scope.topology.above(host, 0);
    let has_neighbours =
        leaf.is_some_and(|leaf| found.scope.topology.switches[leaf].hosts.len() > 1);
    !(found.scope.is_inside || sends_slowly || has_neighbours)
}
