//! A drop's low readings, and its cause: by the parts that are blamed, and by what its hosts' CPUs
//! and ports did meanwhile.

use super::grading::{Grade, Sample};
use super::meanwhile::{HostNews, Meanwhile};
use super::schedule::Layout;
use crate::likelihood::Suspect;
use crate::parts::Place;
use crate::topology::Topology;
use itertools::Itertools;
use record::{Cause, WatchEvent};
use std::collections::{BTreeMap, BTreeSet};

const MOST_COUNTERS: usize = 8;
/// Of the time, and of the usual rate: what explains a drop without the network's being at fault.
const MUCH_CPU: f64 = 0.5;
const MUCH_OTHER_TRAFFIC: f64 = 0.25;
/// Less is a dip.
const FEWEST_ROUNDS: f64 = 2.4;
const FEWEST_READINGS: u64 = 3;

pub enum Source {
    Parts(Vec<Suspect>),
    Cpus,
    Unknown,
}

pub struct Episode {
    pub source: Source,
    /// For its best part. Above zero that is blamed.
    pub weight: f64,
    pub first: u64,
    pub last: u64,
    pub start_s: f64,
    end_s: f64,
    pub readings: u64,
    /// The count of readings for each percentage of the usual rate.
    depths: BTreeMap<u8, u64>,
    /// Those of its readings, or the ones that stalled.
    ends: BTreeSet<usize>,
    usual_mb_s: f64,
    pub had_silence: bool,
    /// Much else was low meanwhile, so its parts may only be the first victims of another.
    has_company: bool,
}

impl Episode {
    pub fn new(source: Source, first: u64, last: u64) -> Self {
        let (end_s, readings, depths, ends, usual_mb_s, had_silence, has_company) =
            Default::default();
        Self {
            source,
            weight: f64::MIN,
            first,
            last,
            start_s: f64::MAX,
            end_s,
            readings,
            depths,
            ends,
            usual_mb_s,
            had_silence,
            has_company,
        }
    }

    pub fn suspects(&self) -> &[Suspect] {
        if let Source::Parts(all) = &self.source { all } else { &[] }
    }

    pub fn join(&mut self, suspect: Suspect, first: u64, last: u64, has_company: bool) {
        self.weight = self.weight.max(suspect.weight);
        if let Source::Parts(all) = &mut self.source {
            all.push(suspect);
        }
        (self.first, self.last, self.has_company) =
            (self.first.min(first), self.last.max(last), has_company);
    }

    pub fn add(&mut self, layout: &Layout, sample: &Sample) {
        let start_s = layout.start_s(sample.round, sample.from, sample.to);
        self.start_s = self.start_s.min(start_s);
        self.end_s = self.end_s.max(start_s + layout.round_s / 2.0);
        (self.last, self.readings) = (self.last.max(sample.round), self.readings + 1);
        match sample.grade {
            Grade::Stalled(host) => self.ends.extend([host]),
            _ => self.ends.extend([sample.from, sample.to]),
        }
        self.usual_mb_s = self.usual_mb_s.max(sample.usual_mb_s);
        self.had_silence |= sample.grade == Grade::Low && sample.waiting_since.is_some();
        let percent = ((100.0 * sample.share).round() as u8).max((sample.share > 0.0).into());
        *self.depths.entry(percent).or_default() += 1;
    }

    fn median_share(&self) -> f64 {
        let mut so_far = 0;
        let middle = self.depths.iter().find(|(_, count)| {
            so_far += **count;
            2 * so_far >= self.readings
        });
        middle.map_or(0.0, |(&percent, _)| f64::from(percent) / 100.0)
    }

    /// With the switches, if it is one of those, and the hosts.
    fn place(&self, topology: &Topology) -> (Cause, Vec<usize>, Vec<usize>) {
        let places =
            self.suspects().iter().map(|own| own.place.either_way()).unique().collect_vec();
        let below = |all: &[usize]| {
            all.iter().flat_map(|&own| topology.switches[own].hosts.clone()).collect_vec()
        };
        let switches = self.switches(topology);
        match (&self.source, &places[..]) {
            (Source::Cpus, _) => (Cause::Cpu, switches, self.ends.iter().copied().collect()),
            (Source::Unknown, _) => (Cause::Unknown, switches, self.ends.iter().copied().collect()),
            (_, &[Place::Host(host, _)]) if !self.has_company => {
                (Cause::Host, Vec::new(), vec![host])
            }
            (_, &[Place::Pair(a, b)]) if !self.has_company || self.had_silence => {
                (Cause::Pair, Vec::new(), vec![a, b])
            }
            _ if !switches.is_empty() => (Cause::Switch, switches.clone(), below(&switches)),
            _ => (Cause::Shared, switches, self.ends.iter().copied().collect()),
        }
    }

    /// Those that could each be behind all of its parts.
    fn switches(&self, topology: &Topology) -> Vec<usize> {
        let is_behind = |switch: usize, place: Place| {
            let own = &topology.switches[switch];
            // What leaves one of two switches enters the other.
            let is_one_of_two = |level| level == own.level && topology.on_level(level).len() == 2;
            match place {
                Place::Uplinks(other, _) => {
                    other == switch || is_one_of_two(topology.switches[other].level)
                }
                Place::Spines { level, .. } => is_one_of_two(level),
                Place::Host(host, _) => own.level == 0 && own.hosts.contains(&host),
                Place::Cable(_) => false,
                Place::Pair(a, b) => own.hosts.contains(&a) || own.hosts.contains(&b),
            }
        };
        let suspects = self.suspects();
        let fits = |&switch: &usize| {
            let may_be = |own: &Suspect| {
                [own].into_iter().chain(own.ties()).any(|own| is_behind(switch, own.place))
            };
            let hosts = suspects.iter().filter_map(|own| own.place.host()).unique().count();
            suspects.iter().all(may_be)
                && (suspects.iter().any(|own| own.place.is_shared())
                    || 2 * hosts > topology.switches[switch].hosts.len())
        };
        (0..topology.switches.len()).filter(fits).collect()
    }

    pub fn is_shared(&self, topology: &Topology) -> bool {
        self.place(topology).0 == Cause::Shared
    }

    pub fn hosts(&self, topology: &Topology) -> Vec<usize> {
        self.place(topology).2
    }

    /// None if it is too brief for an event.
    pub fn described(&self, layout: &Layout, news: &HostNews) -> Option<WatchEvent> {
        let Layout { hosts: names, topology, round_s, .. } = layout;
        if self.readings < FEWEST_READINGS || self.end_s - self.start_s < FEWEST_ROUNDS * round_s {
            return None;
        }
        let (mut cause, mut switches, hosts) = self.place(topology);
        let found =
            hosts.iter().map(|&host| news.during(host, self.first..=self.last)).collect_vec();
        let per_second = |own: f64, rounds: u64| own / (rounds as f64 * round_s);
        let other = |own: &Meanwhile| per_second(own.ports.other_bytes as f64 / 1e6, own.rounds);
        let is_most = |count: usize| 2 * count >= hosts.len();
        let stalled = found.iter().filter(|own| per_second(own.lost_s, own.rounds) >= MUCH_CPU);
        let is_busy =
            |mb_s: &f64| *mb_s >= MUCH_OTHER_TRAFFIC * self.usual_mb_s && self.usual_mb_s > 0.0;
        let busy = found.iter().map(other).filter(is_busy).collect_vec();
        // Neither keeps a request from being answered for long.
        let is_cut = self.had_silence && cause == Cause::Pair;
        if is_most(stalled.count()) && !is_cut {
            cause = Cause::Cpu;
        } else if is_most(busy.len()) && cause != Cause::Cpu && !self.had_silence {
            cause = Cause::OtherTraffic;
        } else if cause.is_a_part() && self.weight <= 0.0 {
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
        let direction = match self.suspects().iter().map(|own| own.place).all_equal_value() {
            Ok(Place::Host(_, way)) if cause == Cause::Host => {
                Some(["sending", "receiving"][way as usize].into())
            }
            _ => None,
        };
        let is_partial = |own: &Suspect| own.place.is_shared() && own.grain.is_partial();
        let rounded = |value: f64| (1e3 * value).round() / 1e3;
        Some(WatchEvent {
            start_s: rounded(self.start_s),
            seconds: rounded(self.end_s - self.start_s),
            ongoing: false,
            cause,
            hosts: blamed,
            one_uplink: cause == Cause::Switch && self.suspects().iter().all(is_partial),
            switches: switches.iter().map(|&own| topology.switches[own].name.clone()).collect(),
            affected,
            direction,
            share: self.median_share(),
            cpu_lost_s: rounded(found.iter().map(|own| own.lost_s).fold(0.0, f64::max)),
            other_mb_s: busy.into_iter().reduce(f64::max).map(rounded),
            counters: counters.take(MOST_COUNTERS).collect(),
        })
    }
}
