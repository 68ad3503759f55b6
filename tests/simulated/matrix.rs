//! A small network that is a matrix of rates, and a scan of it. fat_tree.rs has whole fabrics.

use diagnosis::scan::{Network, Options, Reading, Schedule, Traffic, run};
use diagnosis::{Pair, Topology};
use fastrand::Rng;
use record::failure::Result;
use record::pass_marks::PassMarks;
use record::{RateUnit, Scan};

pub const SOUND: Reading = Reading::undisturbed(100.0, 1.0);

pub struct Simulated<F> {
    /// MB/s from one host to another, given how many pairs are busy. Zero is a dead link.
    pub rate: F,
    pub rng: Rng,
    pub silent: Vec<usize>,
}

impl<F: Fn(usize, usize, usize) -> f32> Network for Simulated<F> {
    fn seconds(&self) -> f64 {
        0.0
    }

    fn measure(
        &mut self,
        _: &Scan,
        pairs: &[Pair],
        _: Traffic,
    ) -> Result<Vec<Option<[Reading; 2]>>> {
        let mut read = |from, to| {
            let bandwidth = (self.rate)(from, to, pairs.len()) * (1.0 - 0.06 * self.rng.f32());
            (bandwidth > 0.0).then(|| Reading { bandwidth, latency: 1.0 + self.rng.f32(), ..SOUND })
        };
        Ok(pairs.iter().map(|&(a, b)| Some([read(a, b)?, read(b, a)?])).collect())
    }

    fn silent_hosts(&self) -> Vec<usize> {
        self.silent.clone()
    }
}

pub fn options(schedule: Schedule) -> Options {
    Options { schedule, ..Options::default() }
}

pub fn outcome(
    names: Vec<String>,
    options: &Options,
    rate: impl Fn(usize, usize, usize) -> f32,
) -> (Scan, Vec<String>) {
    let mut scan = Scan::new(names, 1);
    let mut network = Simulated { rate, rng: Rng::with_seed(2), silent: Vec::new() };
    let findings = run(&mut network, &mut scan, options).unwrap();
    (scan, findings.into_iter().map(|finding| finding.code).collect())
}

pub fn numbered(hosts: usize) -> Vec<String> {
    (0..hosts).map(|n| format!("h{n}")).collect()
}

pub fn at_least(mb_s: f64) -> PassMarks {
    PassMarks { min_bandwidth: Some(RateUnit::Megabytes.times(mb_s)), max_latency: None }
}

pub fn simulate(
    hosts: usize,
    rounds: Option<usize>,
    marks: PassMarks,
    rate: impl Fn(usize, usize, usize) -> f32,
) -> Scan {
    let schedule = rounds.map_or(Schedule::Full, |rounds| Schedule::Drawn { rounds, seed: 1 });
    outcome(numbered(hosts), &Options { marks, ..options(schedule) }, rate).0
}

pub fn names(scan: &Scan) -> Vec<String> {
    scan.evidence.iter().map(|evidence| evidence.what.clone()).collect()
}

/// Switches of `ports` hosts, with half the rate between them.
pub fn two_tiers(ports: usize) -> impl Fn(usize, usize) -> f32 {
    move |from, to| if from / ports == to / ports { 100.0 } else { 50.0 }
}

/// Host 3 is slow both ways, and so is the link from 5 to 6.
pub fn with_faults(healthy: impl Fn(usize, usize) -> f32) -> impl Fn(usize, usize) -> f32 {
    move |from, to| {
        if from == 3 || to == 3 || (from, to) == (5, 6) { 25.0 } else { healthy(from, to) }
    }
}

pub fn on_leaves(hosts: usize, per_leaf: usize) -> Options {
    let leaves = (0..hosts).map(|own| format!("leaf{}", own / per_leaf)).collect();
    Options { topology: Topology::new(hosts, &[leaves]), ..Options::default() }
}
