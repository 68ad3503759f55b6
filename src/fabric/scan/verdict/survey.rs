//! A scan's readings as they come in: each link's first one, and its best with less traffic beside it.

use super::network::{Network, Pair, Reading, Traffic, unordered};
use super::scope::Scope;
use record::failure::Result;
use record::{Ends, Link, Scan};
use std::collections::{HashMap, HashSet};

/// All that is known of one direction of a pair.
#[derive(Clone, Copy, Debug)]
pub struct Known {
    pub from: usize,
    pub to: usize,
    /// The best of its readings. Other traffic can only have made one worse.
    pub mb_s: f64,
    pub latency_us: f64,
    /// It has been measured with no other pair on its way.
    pub was_alone: bool,
    /// None of those readings was free of other work.
    pub is_disturbed: bool,
}

#[derive(Clone, Copy, Default)]
struct Later {
    /// Zero until there is a second reading.
    bandwidth: f32,
    latency: f32,
    was_alone: bool,
    was_undisturbed: bool,
    first_was_disturbed: bool,
}

pub struct Survey<'a> {
    pub network: &'a mut dyn Network,
    pub scan: &'a mut Scan,
    /// In step with the scan's links.
    later: Vec<Vec<Later>>,
    dead: HashSet<Pair>,
    corrupt: HashSet<Pair>,
    pub rounds: usize,
}

impl<'a> Survey<'a> {
    /// The pairs that the scan already has as dead are not tried.
    pub fn new(network: &'a mut dyn Network, scan: &'a mut Scan) -> Self {
        let index: HashMap<_, _> = scan.hosts.iter().zip(0..).collect();
        let known = |ends: &Ends| Some(unordered((*index.get(&ends.from)?, *index.get(&ends.to)?)));
        let dead = scan.dead_links.iter().filter_map(known).collect();
        let (later, corrupt) = Default::default();
        Self { network, scan, later, dead, corrupt, rounds: 0 }
    }

    pub fn is_dead(&self, pair: Pair) -> bool {
        self.dead.contains(&unordered(pair))
    }

    /// One round, of which only dead pairs and wrong data are kept. Gives each direction's reading.
    pub fn measure(&mut self, pairs: &[Pair], traffic: Traffic) -> Result<Vec<(Pair, Reading)>> {
        let alive: Vec<_> = pairs.iter().copied().filter(|&pair| !self.is_dead(pair)).collect();
        if alive.is_empty() {
            return Ok(Vec::new());
        }
        self.rounds += 1;
        let mut readings = Vec::with_capacity(2 * alive.len());
        for (&(a, b), both) in alive.iter().zip(self.network.measure(self.scan, &alive, traffic)?) {
            let Some(both) = both else {
                self.dead.insert(unordered((a, b)));
                self.scan.dead_links.push(self.scan.ends(a.min(b), a.max(b)));
                continue;
            };
            for ((own, other), reading) in [(a, b), (b, a)].into_iter().zip(both) {
                if !reading.received_intact && self.corrupt.insert((other, own)) {
                    self.scan.corrupt_links.push(self.scan.ends(other, own));
                }
                readings.push(((own, other), reading));
            }
        }
        Ok(readings)
    }

    /// The scheduled rounds. `is_alone` says which pairs of a round have their way to themselves.
    pub fn first_pass(
        &mut self,
        rounds: impl Iterator<Item = Vec<Pair>>,
        is_alone: impl Fn(Pair, &[Pair]) -> bool,
    ) -> Result<()> {
        let mut notable = Vec::new();
        for pairs in rounds {
            for ((from, to), reading) in self.measure(&pairs, Traffic::InTurn)? {
                self.scan.links[from].push(link(to, reading.bandwidth, reading.latency));
                if !reading.is_undisturbed() {
                    notable.push((
                        from,
                        to,
                        Later { first_was_disturbed: true, ..Later::default() },
                    ));
                } else if is_alone((from, to), &pairs) {
                    notable.push((
                        from,
                        to,
                        Later { was_alone: true, was_undisturbed: true, ..Later::default() },
                    ));
                }
            }
        }
        self.scan.sort();
        self.later = self.scan.links.iter().map(|row| vec![Later::default(); row.len()]).collect();
        for (from, to, later) in notable {
            let place = self.scan.place(from, to).expect("it was measured");
            self.later[from][place] = later;
        }
        Ok(())
    }

    /// One more round, whose readings are kept.
    pub fn again(
        &mut self,
        pairs: &[Pair],
        traffic: Traffic,
        is_apart: bool,
    ) -> Result<Vec<(Pair, Reading)>> {
        let readings = self.measure(pairs, traffic)?;
        for &((from, to), reading) in &readings {
            let place = self.scan.place(from, to).unwrap_or_else(|| {
                let place = self.scan.links[from].partition_point(|link| link.to() < to);
                self.scan.links[from].insert(place, link(to, reading.bandwidth, reading.latency));
                self.later[from].insert(place, Later::default());
                place
            });
            let later = &mut self.later[from][place];
            later.latency = if later.bandwidth > 0.0 {
                later.latency.min(reading.latency)
            } else {
                reading.latency
            };
            later.bandwidth = later.bandwidth.max(reading.bandwidth);
            later.was_alone |= is_apart;
            later.was_undisturbed |= reading.is_undisturbed();
        }
        Ok(readings)
    }

    /// Measures each of these pairs once, with no other on its way.
    pub fn alone(
        &mut self,
        scope: &Scope,
        pairs: impl Iterator<Item = Pair>,
        traffic: Traffic,
    ) -> Result<HashMap<Pair, Reading>> {
        let mut seen = HashSet::new();
        let pairs = pairs.filter(|&pair| seen.insert(unordered(pair))).collect();
        let mut readings = HashMap::new();
        for round in scope.apart(pairs) {
            readings.extend(self.again(&round, traffic, true)?);
        }
        Ok(readings)
    }

    /// For pairs whose like have shown that it was not contention that slowed them.
    pub fn take_as_alone(&mut self, (a, b): Pair) {
        for (from, to) in [(a, b), (b, a)] {
            self.scan
                .place(from, to)
                .into_iter()
                .for_each(|place| self.later[from][place].was_alone = true);
        }
    }

    pub fn known(&self, from: usize, to: usize) -> Option<Known> {
        let place = self.scan.place(from, to)?;
        Some(combine(from, &self.scan.links[from][place], &self.later[from][place]))
    }

    pub fn sent_by(&self, from: usize) -> impl Iterator<Item = Known> {
        let row = self.scan.links[from].iter().zip(&self.later[from]);
        row.map(move |(first, later)| combine(from, first, later))
    }

    pub fn all(&self, scope: &Scope) -> impl Iterator<Item = Known> {
        (0..scope.size())
            .flat_map(|from| self.sent_by(from))
            .filter(|link| scope.holds(link.from, link.to))
    }

    /// Puts the later readings into the scan, beside the first ones. Gives the dead pairs.
    pub fn finish(self) -> Vec<Pair> {
        let row = |(first, later): (&Vec<Link>, Vec<Later>)| {
            let repeated = first.iter().zip(later).filter(|(_, later)| later.bandwidth > 0.0);
            repeated
                .map(|(first, later)| link(first.to(), later.bandwidth, later.latency))
                .collect()
        };
        self.scan.lone_links = self.scan.links.iter().zip(self.later).map(row).collect();
        self.dead.into_iter().collect()
    }
}

fn combine(from: usize, first: &Link, later: &Later) -> Known {
    let is_repeated = later.bandwidth > 0.0;
    Known {
        from,
        to: first.to(),
        mb_s: first.bandwidth.max(later.bandwidth).into(),
        latency_us: if is_repeated { first.latency.min(later.latency) } else { first.latency }
            .into(),
        was_alone: later.was_alone,
        is_disturbed: if is_repeated { !later.was_undisturbed } else { later.first_was_disturbed },
    }
}

fn link(to: usize, bandwidth: f32, latency: f32) -> Link {
    Link { receiver: to as u32, bandwidth: four_digits(bandwidth), latency: four_digits(latency) }
}

/// More would be noise, and would double the size of a large cluster's file.
fn four_digits(figure: f32) -> f32 {
    let scale = 10f64.powi(3 - figure.log10().floor() as i32);
    ((f64::from(figure) * scale).round() / scale) as f32
}
