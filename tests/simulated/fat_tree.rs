//! A fat tree as cables behave: each has a rate, routes are fixed, and flows share by max-min fairness.

use diagnosis::Pair;
use diagnosis::scan::{Network, Reading, Traffic};
use fastrand::Rng;
use record::Scan;
use record::failure::Result;
use std::collections::HashMap;
use std::time::{Duration, Instant};

pub const HOST_MB_S: f64 = 12_000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Routing {
    /// The destination's port on its leaf chooses the spine, as OpenSM's `ftree` does.
    ByPort,
    /// Each leaf spreads its hosts evenly over the spines in an order of its own, as `minhop` may.
    Balanced,
    /// A hash of both ends chooses, as with ECMP.
    Hashed,
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub hosts: usize,
    pub per_leaf: usize,
    pub spines: usize,
    /// Over a host's.
    pub uplink_rate: f64,
    /// With more than one, each has spines of its own, and each spine an uplink for each leaf.
    pub pods: usize,
    pub routing: Routing,
    /// Ranks are in no order of the leaves.
    pub is_shuffled: bool,
    /// The latency of one switch, over that of the two hosts together.
    pub hop_cost: f64,
    pub noise: f64,
}

/// The two directions of a cable: towards the spines, and towards the hosts.
pub const UP: usize = 0;
pub const DOWN: usize = 1;

pub struct FatTree {
    pub shape: Shape,
    /// By rank.
    pub leaf: Vec<usize>,
    spine_to: Vec<usize>,
    /// Of each direction of each cable, over a sound host's.
    rates: Vec<f64>,
    /// A limit that only one pair meets, as from a wrong route or a policer.
    pub pair_rates: HashMap<Pair, f64>,
    pub rng: Rng,
    /// One that measures a single direction counts half.
    pub rounds: f64,
    pub seconds: f64,
    pub time_spent: Duration,
    sharing: Vec<(f64, u32)>,
}

impl FatTree {
    pub fn new(shape: Shape, mut rng: Rng) -> Self {
        let mut ports: Vec<_> = (0..shape.hosts).collect();
        let mut spines: Vec<_> =
            ports.iter().map(|port| port % shape.per_leaf % shape.spines).collect();
        if shape.routing == Routing::Balanced {
            spines.chunks_mut(shape.per_leaf).for_each(|of_leaf| rng.shuffle(of_leaf));
        }
        if shape.is_shuffled {
            rng.shuffle(&mut ports);
        }
        let uplinks = 2 * shape.hosts.div_ceil(shape.per_leaf) * shape.spines;
        let mut rates = vec![1.0; 2 * shape.hosts];
        rates.extend(vec![shape.uplink_rate; 2 * uplinks]);
        Self {
            leaf: ports.iter().map(|port| port / shape.per_leaf).collect(),
            spine_to: ports.iter().map(|&port| spines[port]).collect(),
            sharing: vec![(0.0, 0); rates.len()],
            pair_rates: HashMap::new(),
            rounds: 0.0,
            seconds: 0.0,
            time_spent: Duration::ZERO,
            shape,
            rates,
            rng,
        }
    }

    pub fn leaves(&self) -> usize {
        self.shape.hosts.div_ceil(self.shape.per_leaf)
    }

    pub fn pod(&self, leaf: usize) -> usize {
        leaf / self.leaves().div_ceil(self.shape.pods)
    }

    pub fn host_cable(&self, host: usize, way: usize) -> usize {
        2 * host + way
    }

    pub fn uplink(&self, leaf: usize, spine: usize, way: usize) -> usize {
        2 * (self.shape.hosts + leaf * self.shape.spines + spine) + way
    }

    pub fn slow_down(&mut self, cable: usize, rate: f64) {
        self.rates[cable] = self.rates[cable].min(rate);
    }

    pub fn route(&self, from: usize, to: usize) -> impl Iterator<Item = usize> + use<> {
        let (out, into) = (self.leaf[from], self.leaf[to]);
        let spine = match self.shape.routing {
            Routing::Hashed => Rng::with_seed((from << 32 | to) as u64).usize(..self.shape.spines),
            _ => self.spine_to[to],
        };
        let per_pod = self.leaves().div_ceil(self.shape.pods);
        let core = |pod: usize, way| {
            self.uplink(
                (self.leaves() + pod * per_pod + into % per_pod).min(2 * self.leaves() - 1),
                spine,
                way,
            )
        };
        let cables = [
            self.host_cable(from, UP),
            self.host_cable(to, DOWN),
            self.uplink(out, spine, UP),
            self.uplink(into, spine, DOWN),
            core(self.pod(out), UP),
            core(self.pod(into), DOWN),
        ];
        cables.into_iter().take(
            2 + 2 * usize::from(out != into) + 2 * usize::from(self.pod(out) != self.pod(into)),
        )
    }

    /// All flows rise together, and each stops when one of its cables is full.
    fn fair_shares(&mut self, flows: &[Pair]) -> Vec<f64> {
        let mut rising: Vec<_> = (0..flows.len()).collect();
        let routes: Vec<Vec<_>> =
            flows.iter().map(|&(from, to)| self.route(from, to).collect()).collect();
        let limits: Vec<_> =
            flows.iter().map(|flow| self.pair_rates.get(flow).copied().unwrap_or(1.0)).collect();
        routes.iter().flatten().for_each(|&cable| self.sharing[cable] = (self.rates[cable], 0));
        routes.iter().flatten().for_each(|&cable| self.sharing[cable].1 += 1);
        let mut shares = vec![0.0; flows.len()];
        while !rising.is_empty() {
            for &flow in &rising {
                let room = routes[flow]
                    .iter()
                    .map(|&cable| self.sharing[cable].0 / f64::from(self.sharing[cable].1));
                shares[flow] = room.fold(limits[flow], f64::min);
            }
            let level = rising.iter().map(|&flow| shares[flow]).fold(f64::MAX, f64::min);
            for flow in rising.extract_if(.., |flow| shares[*flow] <= level + 1e-9) {
                for &cable in &routes[flow] {
                    self.sharing[cable] =
                        (self.sharing[cable].0 - shares[flow], self.sharing[cable].1 - 1);
                }
            }
        }
        shares
    }

    /// A factor whose logarithm is normal.
    fn noise(&mut self) -> f64 {
        let normal = (-2.0 * (1.0 - self.rng.f64()).ln()).sqrt()
            * (std::f64::consts::TAU * self.rng.f64()).cos();
        (self.shape.noise * normal).exp()
    }

    fn reading(&mut self, (from, to): Pair, share: f64) -> Reading {
        let switches = self.route(from, to).count() - 1;
        // A ping waits behind other flows' packets at a full cable.
        let queueing = if switches > 1 { 0.5 * (1.0 / share - 1.0) } else { 0.0 };
        Reading {
            bandwidth: (HOST_MB_S * share * self.noise()) as f32,
            latency: ((1.0 + self.shape.hop_cost * (switches as f64 + queueing)) * self.noise())
                as f32,
            ..Reading::undisturbed(0.0, 0.0)
        }
    }
}

impl Network for FatTree {
    fn seconds(&self) -> f64 {
        self.seconds
    }

    fn measure(
        &mut self,
        _: &Scan,
        pairs: &[Pair],
        traffic: Traffic,
    ) -> Result<Vec<Option<[Reading; 2]>>> {
        let start = Instant::now();
        let back: Vec<_> = pairs.iter().map(|&(a, b)| (b, a)).collect();
        let shares = match traffic {
            Traffic::AtOnce { .. } => {
                let shares = self.fair_shares(&[pairs, &back].concat());
                let slower = |pair: usize| shares[pair].min(shares[pairs.len() + pair]);
                (0..pairs.len()).chain(0..pairs.len()).map(slower).collect()
            }
            Traffic::InTurn => [self.fair_shares(pairs), self.fair_shares(&back)].concat(),
            Traffic::OneWay | Traffic::Brief => self.fair_shares(pairs).repeat(2),
        };
        let is_at_once = matches!(traffic, Traffic::AtOnce { .. });
        let turns = if is_at_once { 1.0 } else { traffic.directions() as f64 };
        self.rounds += if is_at_once { 0.0 } else { turns / 2.0 };
        self.seconds += turns * traffic.seconds(0.1).iter().sum::<f64>();
        let both = |pair: usize| {
            Some([
                self.reading(pairs[pair], shares[pair]),
                self.reading(back[pair], shares[pairs.len() + pair]),
            ])
        };
        let readings = (0..pairs.len()).map(both).collect();
        self.time_spent += start.elapsed();
        Ok(readings)
    }
}
