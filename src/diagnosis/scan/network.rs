//! What a scan asks of a network: MPI's, or one that is played to it.

use crate::parts::Pair;
use record::failure::Result;
use record::{Code, Scan};
use serde::{Deserialize, Serialize};

/// Of the time for a stream.
const LATENCY_SHARE: f64 = 0.2;

/// What one rank of a pair sent, and whether what it received was right.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub bandwidth: f32,
    pub latency: f32,
    pub received_intact: bool,
    /// The share of its packets that had to be sent again, where that is counted.
    pub loss: Option<f32>,
    /// How much of the rate may have been lost to what is not the network's fault, from 0 to 1: other
    /// work on a rank's CPU or port, or a library that left NICs idle.
    pub outside_share: f32,
    /// Other work may have delayed the pings, which says nothing of the stream after them.
    pub pings_disturbed: bool,
    /// The pair stood still for a while, which its figures leave out.
    pub has_stalled: bool,
}

impl Reading {
    pub const fn undisturbed(bandwidth: f32, latency: f32) -> Self {
        Self {
            bandwidth,
            latency,
            received_intact: true,
            loss: None,
            outside_share: 0.0,
            pings_disturbed: false,
            has_stalled: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Traffic {
    /// Latency and a stream from the first host, and then from the second.
    InTurn,
    /// From the first host only.
    OneWay,
    /// The same in a fraction of the time, to sort pairs into slow and fast ones.
    Brief,
    /// Both hosts stream at once, for longer, and so overlap with all other pairs.
    AtOnce { window: usize },
}

impl Traffic {
    pub fn directions(self) -> usize {
        if matches!(self, Self::OneWay | Self::Brief) { 1 } else { 2 }
    }

    /// Of the pings and of a stream, where a scheduled stream takes `usual_s`.
    pub fn seconds(self, usual_s: f64) -> [f64; 2] {
        match self {
            Self::InTurn | Self::OneWay => [LATENCY_SHARE * usual_s, usual_s],
            Self::Brief => Self::OneWay.seconds(usual_s / 4.0),
            // Pairs start and end a window or two apart, which must be a small part of their time together.
            Self::AtOnce { .. } => [0.0, 6.0 * usual_s],
        }
    }
}

pub trait Network {
    /// Measures disjoint pairs at once, with messages of the scan's size. None stands for a pair
    /// that did not finish. A host that sent nothing has no figures in its reading.
    fn measure(
        &mut self,
        scan: &Scan,
        pairs: &[Pair],
        traffic: Traffic,
    ) -> Result<Vec<Option<[Reading; 2]>>>;

    /// Since the scan began.
    fn seconds(&self) -> f64;

    /// The rate into one of these hosts while all the others send to it, if that can be measured.
    fn fan_in(&mut self, _scan: &Scan, _hosts: &[usize]) -> Result<Option<f64>> {
        Ok(None)
    }

    /// The NICs that took the messages of a typical host.
    fn nics_of_a_host(&self) -> usize {
        1
    }

    /// The ceiling of all those of this host together, where the ports state their rates.
    fn stated_mb_s(&self, _host: usize) -> Option<f64> {
        None
    }

    /// The hosts that have stopped answering altogether.
    fn silent_hosts(&self) -> Vec<usize> {
        Vec::new()
    }

    /// What has last kept one of this host's readings from counting.
    fn disturbance(&self, _host: usize) -> Option<Code> {
        None
    }

    /// The NIC that held this host's messages back, if that is known.
    fn slow_port(&self, _host: usize) -> Option<String> {
        None
    }
}
