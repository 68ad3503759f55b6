//! What each host's CPU and ports did lately.

use super::reports::{PortNews, Report};
use std::collections::VecDeque;
use std::ops::RangeInclusive;

/// Of a host's rounds in which anything happened.
const REMEMBERED: usize = 1024;
/// Ports are read less often than rounds end.
const PORT_DELAY: u64 = 4;

pub struct HostNews {
    /// By host: the round, the seconds that it lost, and its ports.
    notable: Vec<VecDeque<(u64, f32, PortNews)>>,
    /// By host, the rounds that it has reported.
    pub heard: Vec<u64>,
    /// By host, all that its ports have counted.
    pub totals: Vec<PortNews>,
}

#[derive(Default)]
pub struct Meanwhile {
    pub lost_s: f64,
    pub ports: PortNews,
    /// Those that this covers. Of a very long event, only the last are remembered.
    pub rounds: u64,
}

impl HostNews {
    pub fn new(hosts: usize) -> Self {
        Self {
            notable: vec![VecDeque::new(); hosts],
            heard: vec![0; hosts],
            totals: vec![PortNews::default(); hosts],
        }
    }

    pub fn add(&mut self, Report { host, round, lost_in_round_s, ports, .. }: &Report) {
        self.heard[*host] = round + 1;
        self.totals[*host].add(ports);
        let (notable, lost_s) = (&mut self.notable[*host], *lost_in_round_s);
        if lost_s > 0.0 || *ports != PortNews::default() {
            notable.push_back((*round, lost_s, ports.clone()));
            notable.drain(..notable.len().saturating_sub(REMEMBERED));
        }
    }

    pub fn has_heard(&self, host: usize, round: u64) -> bool {
        self.heard[host] > round + PORT_DELAY
    }

    pub fn during(&self, host: usize, rounds: RangeInclusive<u64>) -> Meanwhile {
        let notable = &self.notable[host];
        let forgotten = notable.front().filter(|_| notable.len() == REMEMBERED).map(|own| own.0);
        let (first, last) =
            (forgotten.unwrap_or(0).clamp(*rounds.start(), *rounds.end()), *rounds.end());
        let mut found = Meanwhile { rounds: last + 1 - first, ..Meanwhile::default() };
        for (round, lost_s, ports) in notable {
            if rounds.contains(round) {
                found.lost_s += f64::from(*lost_s);
            }
            if (first..=last + PORT_DELAY).contains(round) {
                found.ports.add(ports);
            }
        }
        found
    }
}
