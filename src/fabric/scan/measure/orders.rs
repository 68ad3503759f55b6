//! What rank 0 and the other ranks tell each other.

use comm::{Rank, Tag};
use diagnosis::scan::Traffic;
use record::{Carrier, RankCounters};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum Order {
    Measure(Pairing),
    /// It needs no answer, since rank 0 takes part.
    FanIn(Fan),
    /// Say whether this rank answers. It is one that rank 0 no longer hears, or the one that is asked.
    Ping(Rank),
    Finish(Ending),
}

#[derive(Serialize, Deserialize)]
pub struct Pairing {
    pub peer: Rank,
    pub peer_host: String,
    pub tag: Tag,
    pub sends_first: bool,
    pub work: Work,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Work {
    pub size: u64,
    /// Of a scheduled stream.
    pub seconds: f64,
    /// For streams that must run side by side: they spend no time on fitting one, and every window counts.
    pub window: Option<usize>,
    /// None where the pair only connects NCCL.
    pub traffic: Option<Traffic>,
    /// In the host's memory and over MPI, whatever the scan's plan says.
    pub on_host: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Fan {
    /// Each rank with its host.
    pub members: Vec<(Rank, String)>,
    pub tag: Tag,
    pub size: u64,
}

/// What each rank of a pair answers.
#[derive(Clone, Serialize, Deserialize)]
pub enum Report {
    /// It has its order.
    Begun,
    /// To `Order::Ping`.
    Heard(bool),
    Measured(Box<PairResult>),
    /// It missed its deadline.
    Dead {
        /// Small messages passed, and then no large one did.
        only_pings_passed: bool,
        had_other_traffic: bool,
        /// Those whose error counters rose.
        ports: Vec<Carrier>,
        /// What NCCL has reported, if it was more than silence.
        nccl_error: Option<String>,
    },
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PairResult {
    pub best: Figures,
    pub median: Figures,
    /// Of all batches but the slowest, so that one stall does not make a suspect.
    pub mean: Figures,
    pub has_stalled: bool,
    pub received_intact: bool,
    pub counters: RankCounters,
}

/// Of what this rank sent.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Figures {
    pub bandwidth: f32,
    pub latency: f32,
}

/// What the scan found, as far as it decides how the job ends.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Ending {
    InOrder,
    WrongData,
    /// Their requests are still pending, so MPI cannot shut down.
    DeadPairs,
}
