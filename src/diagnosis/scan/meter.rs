//! Asks the network for a round, and keeps what needs no judgement: first readings, dead pairs and wrong data.

use super::network::{Network, Reading, Traffic};
use crate::parts::{Pair, place_in_table, unordered};
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use record::failure::Result;
use record::{Code, Ends, Link, Scan};
use std::collections::{HashMap, HashSet};

/// A reading of one direction. A large scan keeps tens of millions, so it is small.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kept {
    ends: [u16; 2],
    /// Zero for a dead pair.
    pub mb_s: f32,
    /// Zero where a saved result has none.
    pub latency_us: f32,
    /// In thousandths, as far as a byte goes.
    loss: Option<u8>,
    outside_percent: u8,
    pub pings_disturbed: bool,
}

impl Kept {
    pub fn new((from, to): Pair, reading: Reading) -> Self {
        Self {
            ends: [from as u16, to as u16],
            mb_s: reading.bandwidth,
            latency_us: reading.latency,
            loss: reading.loss.map(|share| (1e3 * share).round() as u8),
            outside_percent: (1e2 * reading.outside_share).ceil() as u8,
            pings_disturbed: reading.pings_disturbed,
        }
    }

    pub fn pair(&self) -> Pair {
        (self.ends[0].into(), self.ends[1].into())
    }

    pub fn loss(&self) -> Option<f64> {
        self.loss.map(|own| f64::from(own) / 1e3)
    }

    pub fn outside_share(&self) -> f64 {
        f64::from(self.outside_percent) / 1e2
    }

    /// For another share of its rate that was not the network's to give.
    pub fn excuse(&mut self, share: f64) {
        self.outside_percent = self.outside_percent.max((1e2 * share) as u8);
    }

    pub fn link(&self) -> Link {
        // More digits would be noise, and would double the size of a large cluster's file.
        let rounded = |figure: f32| {
            let scale = 10f64.powi(3 - figure.log10().floor().max(-20.0) as i32);
            ((f64::from(figure) * scale).round() / scale) as f32
        };
        let [bandwidth, latency] = [self.mb_s, self.latency_us].map(rounded);
        Link { receiver: self.ends[1].into(), bandwidth, latency }
    }
}

pub struct Round {
    pub start_s: f64,
    pub readings: Vec<Kept>,
    /// Each reading stands for its pair alone, as those of some saved results do. Otherwise they were
    /// taken beside each other.
    pub is_apart: bool,
}

impl Round {
    pub fn beside(start_s: f64, readings: Vec<Kept>) -> Self {
        Self { start_s, readings, is_apart: false }
    }
}

type Answer = (Pair, Option<[Reading; 2]>);

pub struct Meter<'a> {
    pub network: &'a mut dyn Network,
    pub scan: &'a mut Scan,
    /// Later rounds are not measured, and come back empty.
    pub until_s: f64,
    /// For each host, its pairs that stalled or needed another try, and all its pairs.
    pub stalls: Vec<[u32; 2]>,
    /// With those that take no part, which are known from the start.
    all_hosts: usize,
    has_link: FixedBitSet,
    dead: HashSet<Pair>,
    corrupt: HashSet<Pair>,
}

impl<'a> Meter<'a> {
    /// The pairs that the scan already has as dead are not tried.
    pub fn new(network: &'a mut dyn Network, scan: &'a mut Scan) -> Self {
        let index: HashMap<_, _> = scan.hosts.iter().zip(0..).collect();
        let known = |ends: &Ends| Some(unordered((*index.get(&ends.from)?, *index.get(&ends.to)?)));
        let dead = scan.dead_links.iter().filter_map(known).collect();
        let has_link = FixedBitSet::with_capacity(scan.hosts.len().pow(2));
        let named = scan.dead_links.iter().map(|own| &own.to).chain(&scan.suspect_hosts);
        Self {
            all_hosts: scan.hosts.len()
                + named.unique().filter(|own| !index.contains_key(own)).count(),
            stalls: vec![[0; 2]; scan.hosts.len()],
            network,
            scan,
            until_s: f64::INFINITY,
            has_link,
            dead,
            corrupt: HashSet::new(),
        }
    }

    pub fn seconds_left(&self) -> f64 {
        self.until_s - self.network.seconds()
    }

    pub fn is_dead(&self, pair: Pair) -> bool {
        !self.dead.is_empty() && self.dead.contains(&unordered(pair))
    }

    pub fn has_measured(&self, (from, to): Pair) -> bool {
        self.has_link[place_in_table((from, to), self.scan.hosts.len())]
    }

    /// The dead pairs so far, as readings of nothing.
    pub fn dead_readings(&self) -> Vec<Kept> {
        let both_ways = self.dead.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        both_ways.map(|pair| Kept::new(pair, Reading::undisturbed(0.0, 0.0))).collect()
    }

    /// It leaves no figures in the scan.
    pub fn measure(&mut self, pairs: &[Pair], traffic: Traffic) -> Result<Round> {
        let alive = Vec::from_iter(pairs.iter().copied().filter(|&pair| !self.is_dead(pair)));
        let mut round = Round::beside(self.network.seconds(), Vec::new());
        if alive.is_empty() || round.start_s > self.until_s {
            return Ok(round);
        }
        round.readings.reserve_exact(traffic.directions() * alive.len());
        for ((a, b), both) in self.answers(&alive, traffic)? {
            let ways = [(a, b), (b, a)];
            let Some(both) = both else {
                self.dead.insert(unordered((a, b)));
                self.scan.dead_links.push(self.scan.ends(a.min(b), a.max(b)));
                round
                    .readings
                    .extend(ways.map(|own| Kept::new(own, Reading::undisturbed(0.0, 0.0))));
                continue;
            };
            for ((own, other), reading) in ways.into_iter().zip(both) {
                if !reading.received_intact && self.corrupt.insert((other, own)) {
                    self.scan.corrupt_links.push(self.scan.ends(other, own));
                }
            }
            let sent = ways.into_iter().zip(both).take(traffic.directions());
            round.readings.extend(sent.map(|(pair, reading)| Kept::new(pair, reading)));
        }
        Ok(round)
    }

    /// Where time is limited, deadlines are short, and a lost packet or a queue can make a sound pair miss its own.
    /// So the first such pair of a host gets another try, or else no reading.
    fn answers(&mut self, pairs: &[Pair], traffic: Traffic) -> Result<Vec<Answer>> {
        let mut all = Vec::from_iter(
            pairs.iter().copied().zip(self.network.measure(self.scan, pairs, traffic)?),
        );
        for &((a, b), both) in &all {
            let has_stalled = both.is_none_or(|own| own[0].has_stalled);
            for own in [a, b] {
                let [stalled, all] = self.stalls[own];
                self.stalls[own] = [stalled + u32::from(has_stalled), all + 1];
            }
        }
        let is_first = |&mut ((a, b), both): &mut Answer| {
            both.is_none()
                && self
                    .dead
                    .iter()
                    .all(|own| ![own.0, own.1].iter().any(|end| [a, b].contains(end)))
        };
        if self.until_s.is_finite() {
            let again = Vec::from_iter(all.extract_if(.., is_first).map(|own| own.0));
            if !again.is_empty() && self.seconds_left() > 0.0 {
                all.extend(self.briefly(&again, traffic)?);
            }
            let is_busy =
                |&host: &usize| self.network.disturbance(host) == Some(Code::OtherTraffic);
            let mut crowded_out = std::mem::take(&mut self.scan.crowded_out);
            all.retain(|&((a, b), both)| {
                let busy =
                    Vec::from_iter([a, b].into_iter().filter(|own| both.is_none() && is_busy(own)));
                crowded_out.extend(busy.iter().map(|&own| self.scan.hosts[own].clone()));
                busy.is_empty()
            });
            self.scan.crowded_out = crowded_out.into_iter().unique().collect();
        }
        Ok(all)
    }

    /// Each direction has a deadline of its own, and few round trips.
    fn briefly(&mut self, pairs: &[Pair], traffic: Traffic) -> Result<Vec<Answer>> {
        let brief = if let Traffic::AtOnce { .. } = traffic { traffic } else { Traffic::Brief };
        let mut all = self.network.measure(self.scan, pairs, brief)?;
        let alive = pairs.iter().zip(&all).filter(|own| own.1.is_some());
        let back = Vec::from_iter(alive.map(|(&(a, b), _)| (b, a)));
        let needs_way_back = traffic == Traffic::InTurn && !back.is_empty();
        let is_cut_short = needs_way_back && self.seconds_left() < 0.0;
        if needs_way_back && !is_cut_short {
            let answers = self.network.measure(self.scan, &back, brief)?;
            for (both, back) in all.iter_mut().filter(|own| own.is_some()).zip(answers) {
                let joined = |sent, other: Reading| Reading {
                    received_intact: other.received_intact,
                    ..sent
                };
                *both = both
                    .zip(back)
                    .map(|(there, back)| [joined(there[0], back[1]), joined(back[0], there[1])]);
            }
        }
        Ok(pairs.iter().copied().zip(all).filter(|own| own.1.is_none() || !is_cut_short).collect())
    }

    pub fn keep_first_readings(&mut self, round: &Round) {
        for reading in round.readings.iter().filter(|own| own.mb_s > 0.0) {
            let (from, to) = reading.pair();
            if !self.has_link.put(place_in_table((from, to), self.scan.hosts.len())) {
                self.scan.links[from].push(reading.link());
            }
        }
        self.note_coverage();
    }

    pub fn note_coverage(&mut self) {
        let (scan, hosts) = (&mut *self.scan, self.all_hosts);
        let known = scan.links.iter().map(Vec::len).sum::<usize>() + 2 * scan.dead_links.len();
        scan.coverage = Some((known as f64 / (hosts * hosts - hosts).max(1) as f64).min(1.0));
    }
}
