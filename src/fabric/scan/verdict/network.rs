//! What a scan asks of a network: MPI's, or a simulated one.

use record::Scan;
use record::failure::Result;
use serde::{Deserialize, Serialize};

/// Two of a scan's hosts. Where the order counts, the sender is first.
pub type Pair = (usize, usize);

/// What one rank of a pair sent, and whether what it received was right.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub bandwidth: f32,
    pub latency: f32,
    pub received_intact: bool,
    /// How much of the rate may have been lost to what is not the network's fault, from 0 to 1: other
    /// work on a rank's CPU or port, or a library that left NICs idle.
    pub outside_share: f32,
    /// Other work may have delayed the pings, which says nothing of the stream after them.
    pub pings_disturbed: bool,
}

impl Reading {
    pub fn is_undisturbed(&self) -> bool {
        self.outside_share == 0.0 && !self.pings_disturbed
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Traffic {
    /// Latency and a stream from the first host, and then from the second.
    InTurn,
    /// The same in a fraction of the time, to sort pairs into slow and fast ones.
    Brief,
    /// Both hosts stream at once, for longer, and so overlap with all other pairs.
    AtOnce { window: usize },
}

/// What took the messages of a typical host.
pub struct HostLinks {
    pub count: usize,
    /// Of all together, where the ports state it.
    pub stated_mb_s: Option<f64>,
}

pub trait Network {
    /// Measures disjoint pairs at once, with messages of the scan's size. None stands for a pair
    /// that did not finish.
    fn measure(
        &mut self,
        scan: &Scan,
        pairs: &[Pair],
        traffic: Traffic,
    ) -> Result<Vec<Option<[Reading; 2]>>>;

    /// The rate into one of these hosts while all the others send to it, if that can be measured.
    fn fan_in(&mut self, _scan: &Scan, _hosts: &[usize]) -> Result<Option<f64>> {
        Ok(None)
    }

    fn links_of_a_host(&self) -> HostLinks {
        HostLinks { count: 1, stated_mb_s: None }
    }

    /// The hosts that have stopped answering altogether.
    fn silent_hosts(&self) -> Vec<usize> {
        Vec::new()
    }

    /// The NIC that held this host's messages back, if that is known.
    fn slow_port(&self, _host: usize) -> Option<String> {
        None
    }
}

pub fn unordered((a, b): Pair) -> Pair {
    (a.min(b), a.max(b))
}
