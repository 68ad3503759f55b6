//! What the hosts tell rank 0.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What one host saw in one round. A round has two halves, and the lower rank receives first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub host: usize,
    pub round: u64,
    /// Of what it received. None if it had no partner, or did not get to run.
    pub reading: Option<Reading>,
    /// The seconds in which the rank did not run: during the stream of each half, and in the whole round.
    pub lost_s: [f32; 2],
    pub lost_in_round_s: f32,
    pub ports: PortNews,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Reading {
    pub mb_s: f32,
    pub seconds: f32,
    pub ping_us: Option<f32>,
    /// The round since which a request has had no answer.
    pub waiting_since: Option<u64>,
}

/// Since the host's last report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PortNews {
    /// Beyond the watch's own.
    pub other_bytes: u64,
    /// By `PORT COUNTER`.
    pub errors: BTreeMap<String, u64>,
}

impl PortNews {
    pub fn add(&mut self, more: &Self) {
        self.other_bytes += more.other_bytes;
        for (name, rise) in &more.errors {
            *self.errors.entry(name.clone()).or_default() += rise;
        }
    }
}
