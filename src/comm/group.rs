//! The ranks that measure together, and their control traffic.

use crate::mpi::direct::Direct;
use crate::nccl::link::Link;
use crate::rma::{RmaSetup, RmaWindow};
use crate::transport::{Messages, Packer, PersistentRequests, PersistentSetup, Staging, Transport};
use crate::{Rank, abort};
use memory::Buffer;
use memory::message::Datatype;
use record::failure::{Failure, Result};
use serde::{Serialize, de::DeserializeOwned};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub enum Reduction {
    Sum,
    Min,
    Max,
}

impl Reduction {
    pub fn combine(self, totals: &mut [u64], values: &[u64]) {
        for (total, &value) in totals.iter_mut().zip(values) {
            *total = match self {
                Self::Sum => *total + value,
                Self::Min => value.min(*total),
                Self::Max => value.max(*total),
            };
        }
    }
}

/// Plain MPI stands apart, so that its calls are compiled into the timed loop.
pub enum AnyTransport<'a> {
    Direct(Box<Direct<'a>>),
    Other(Box<dyn Transport + 'a>),
}

impl<'a> AnyTransport<'a> {
    pub fn boxed(self) -> Box<dyn Transport + 'a> {
        match self {
            Self::Direct(direct) => direct,
            Self::Other(other) => other,
        }
    }
}

pub struct TransportSetup {
    pub sends: Messages,
    pub receives: Messages,
    pub staging: Option<Staging>,
    /// It carries the messages in MPI's place.
    pub nccl: Option<Arc<Link>>,
}

/// Every rank of a group must make the same control calls in the same order.
///
/// A group may have a deadline. Once that has passed, its barriers and transports return at once,
/// so that a timed loop has nothing to test, and the next call with a result fails.
pub trait Group: Sync {
    fn rank(&self) -> Rank;
    fn size(&self) -> usize;
    fn barrier(&self);

    /// Values must be below 2^63: some libraries compare unsigned integers as signed.
    fn all_reduce(&self, values: &mut [u64], reduction: Reduction) -> Result<()>;

    fn broadcast_bytes(&self, from: Rank, own: Vec<u8>) -> Result<Vec<u8>>;

    /// Every rank's bytes on rank 0, and nothing elsewhere.
    fn gather_bytes(&self, own: Vec<u8>) -> Result<Vec<Vec<u8>>>;

    fn transport(&self, setup: TransportSetup) -> Result<AnyTransport<'_>>;

    fn persistent(&self, _setup: PersistentSetup) -> Result<Box<dyn PersistentRequests + '_>> {
        Err(needs_communicator("persistent requests"))
    }

    fn check_partitioned(&self) -> Result<()> {
        Err(needs_communicator("partitioned messages"))
    }

    /// Collective.
    fn rma_window(&self, _setup: RmaSetup) -> Result<Box<dyn RmaWindow + '_>> {
        Err(needs_communicator("one-sided operations"))
    }

    /// The library's own packing, between `scattered` and `packed`.
    fn packer(
        &self,
        _scattered: Buffer,
        _datatype: &Datatype,
        _packed: Buffer,
    ) -> Result<Packer<'_>> {
        Err(needs_communicator("packed messages"))
    }
}

fn needs_communicator(feature: &str) -> Failure {
    failure!(InternalFault, "{feature} need a group with a communicator; please report it")
}

impl dyn Group + '_ {
    pub fn is_root(&self) -> bool {
        self.rank() == 0
    }

    pub fn min(&self, value: u64) -> Result<u64> {
        let mut values = [value];
        self.all_reduce(&mut values, Reduction::Min)?;
        Ok(values[0])
    }

    pub fn max(&self, value: u64) -> Result<u64> {
        let mut values = [value];
        self.all_reduce(&mut values, Reduction::Max)?;
        Ok(values[0])
    }

    /// `from`'s value, on every rank.
    pub fn broadcast<T: Serialize + DeserializeOwned>(&self, from: Rank, value: &T) -> Result<T> {
        Ok(decode(&self.broadcast_bytes(from, encode(value))?))
    }

    /// Every rank's value on rank 0, and nothing elsewhere.
    pub fn gather<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<Vec<T>> {
        Ok(self.gather_bytes(encode(value))?.iter().map(|bytes| decode(bytes)).collect())
    }

    /// The same for a larger value, in packets that pass even a link with the wrong MTU. That fault
    /// then shows in the measurement, which can name it.
    pub fn gather_in_pieces<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<Vec<T>> {
        const PIECE_BYTES: usize = 1000;
        let own = encode(value);
        let mut pieces = own.chunks(PIECE_BYTES);
        let mut all = vec![Vec::new(); if self.is_root() { self.size() } else { 0 }];
        // Each answer keeps TCP from joining two pieces.
        while self.max(pieces.len() as u64)? > 0 {
            let piece = pieces.next().unwrap_or_default().to_vec();
            all.iter_mut()
                .zip(self.gather_bytes(piece)?)
                .for_each(|(whole, piece)| whole.extend(piece));
        }
        Ok(all.iter().map(|bytes| decode(bytes)).collect())
    }

    pub fn all_gather<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<Vec<T>> {
        self.broadcast(0, &self.gather(value)?)
    }

    /// The lowest rank on which `holds` is true.
    pub fn first_where(&self, holds: bool) -> Result<Option<Rank>> {
        let first = self.min(if holds { self.rank() } else { self.size() } as u64)? as Rank;
        Ok((first < self.size()).then_some(first))
    }

    /// The failure of the lowest rank that has one, on every rank.
    pub fn first_failure(&self, own: Option<Failure>) -> Result<Option<Failure>> {
        let Some(first) = self.first_where(own.is_some())? else { return Ok(None) };
        let failure = self.broadcast(first, &own)?;
        Ok(failure.map(|failure| Failure { shared: true, ..failure }))
    }

    /// Turns a failure on any rank into the same failure on all.
    pub fn agree<T>(&self, result: Result<T>) -> Result<T> {
        match self.first_failure(result.as_ref().err().cloned())? {
            Some(failure) => Err(failure),
            None => result,
        }
    }
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("control messages are plain data")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> T {
    serde_json::from_slice(bytes).unwrap_or_else(|error| {
        abort::job(&failure!(
            "a control message reached {} damaged ({error}); run the same linkgauge build on every \
             host, and if you do, suspect the network or the MPI library",
            abort::who()
        ))
    })
}
