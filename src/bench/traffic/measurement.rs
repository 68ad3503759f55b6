//! What a benchmark gets to work with: its group, its role, and one size.

use super::tally::Tally;
use crate::analysis::samples::Formula;
use crate::plan::Plan;
use comm::nccl::Link;
use comm::{Group, Rank};
use host::clock::Clock;
use itertools::Itertools;
use memory::message::Message;
use record::failure::Result;
use record::{Side, Unit};
use std::sync::Arc;

/// A rank of a group, as people know it.
#[derive(Clone)]
pub struct Member {
    /// Its number in the whole job.
    pub job_rank: usize,
    pub host: String,
}

/// A rank and the group around it.
#[derive(Clone, Copy)]
pub struct RankContext<'a> {
    pub rank: Rank,
    pub group: &'a dyn Group,
    /// By rank.
    pub members: &'a [Member],
    pub plan: &'a Plan,
}

/// What one rank moves in one iteration. A window is one message where there is no `-W`.
#[derive(Clone)]
pub struct Role {
    /// Which operand places this rank's buffers. The times of the source side make the figure.
    pub side: Side,
    /// A window leaves this rank for each of these. Post them in this order, which is that of the slots.
    pub sends_to: Vec<Rank>,
    /// A window reaches this rank from each of these, likewise.
    pub receives_from: Vec<Rank>,
}

impl Role {
    /// This rank both sends to and receives from its peers. With none it sits the benchmark out.
    pub fn between(side: Side, peers: Vec<Rank>) -> Self {
        Self { side, sends_to: peers.clone(), receives_from: peers }
    }

    /// Two ranks that both send and receive.
    pub fn exchange(context: &RankContext) -> Result<Self> {
        let ranks = context.members.len();
        if ranks != 2 {
            fail!(
                "This test requires exactly two processes, and was started with {ranks}; launch \
                 it with `mpirun -np 2` or `srun -n 2`"
            );
        }
        let source = usize::from(context.plan.parameters.reverse);
        let side = if context.rank == source { Side::Source } else { Side::Destination };
        Ok(Self::between(side, vec![1 - context.rank]))
    }

    /// The same ranks, with data going from the source side only.
    pub fn one_way(self) -> Self {
        match self.side {
            Side::Source => Self { receives_from: Vec::new(), ..self },
            Side::Destination => Self { sends_to: Vec::new(), ..self },
        }
    }

    pub fn sends(&self) -> bool {
        !self.sends_to.is_empty()
    }

    pub fn receives(&self) -> bool {
        !self.receives_from.is_empty()
    }

    /// Those of both directions, each once.
    pub fn peers(&self) -> Vec<Rank> {
        self.sends_to.iter().chain(&self.receives_from).copied().unique().collect()
    }

    /// For a role with one.
    #[inline]
    pub fn peer(&self) -> Rank {
        *self.sends_to.first().or(self.receives_from.first()).expect("the role has a peer")
    }

    /// In either direction.
    pub fn most_peers(&self) -> usize {
        self.sends_to.len().max(self.receives_from.len())
    }

    pub fn is_source(&self) -> bool {
        self.side == Side::Source
    }
}

/// The largest on any rank, so that all ranks lay out their buffers alike.
#[derive(Clone, Copy)]
pub struct GroupLimits {
    /// In one direction.
    pub peers: usize,
    pub cache_bytes: usize,
}

/// One size of one plan, on one rank.
#[derive(Clone, Copy)]
pub struct Measurement<'a> {
    pub group: &'a dyn Group,
    /// To the peer, where NCCL carries the messages.
    pub nccl: Option<&'a Arc<Link>>,
    pub members: &'a [Member],
    pub clock: &'a dyn Clock,
    pub tally: &'a Tally,
    pub plan: &'a Plan,
    pub role: &'a Role,
    pub limits: GroupLimits,
    pub size: u64,
    pub message: &'a Message,
    /// Messages in flight to each peer, which may be fewer than the plan's.
    pub window: usize,
    /// This is the untimed pass that checks every message.
    pub validating: bool,
}

impl Measurement<'_> {
    /// Whether all its peers are on this rank's host.
    pub fn is_local(&self) -> bool {
        let own_host = &self.members[self.group.rank()].host;
        self.role.peers().iter().all(|&peer| self.members[peer].host == *own_host)
    }

    /// The bytes of a message that travel.
    pub fn bytes(&self) -> u64 {
        self.message.sent.bytes() as u64
    }

    /// The one-way time, where an iteration is `messages` of them one after the other.
    pub fn latency(&self, messages: usize) -> Formula {
        Formula { unit: Unit::Microseconds, bytes: self.bytes(), messages }
    }

    /// Where an iteration moves `windows` windows over all ranks.
    pub fn bandwidth(&self, windows: usize) -> Formula {
        let messages = windows * self.window;
        Formula { unit: Unit::MegabytesPerSecond, bytes: self.bytes(), messages }
    }
}
