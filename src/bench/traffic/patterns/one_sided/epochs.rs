//! The synchronisation around one-sided operations.

use super::OneSided;
use crate::traffic::{Batch, Buffers, Measurement, Tallied, TimedLoop, Traffic};
use comm::{Group, RmaWindow, SyncCall, activity};
use record::catalog::{RmaOperation, RmaTest};
use record::failure::Result;
use record::{Side, Synchronization};
use std::rc::Rc;

#[derive(Clone, Copy)]
enum Call {
    Operate,
    Sync(SyncCall),
    Barrier,
}

pub struct Epochs<'a, 'b> {
    pub benchmark: OneSided,
    pub measurement: &'a Measurement<'a>,
    pub buffers: &'b Buffers,
    pub window: Rc<dyn RmaWindow + 'a>,
}

impl<'a> Epochs<'a, '_> {
    /// `operate` makes one iteration's operations on a set of slots.
    pub fn around(
        self,
        operate: impl Fn(&dyn RmaWindow, usize) + 'a,
    ) -> Result<Box<dyn Traffic + 'a>> {
        let group = self.measurement.group;
        let mut traffic = self.iterations(operate)?;
        if !self.synchronization().involves_target() {
            let is_origin = self.measurement.role.is_source();
            let holds_lock = is_origin
                && matches!(
                    self.synchronization(),
                    Synchronization::Flush | Synchronization::FlushLocal
                );
            let (lock, is_idle) = (holds_lock.then(|| self.lock()), self.calls().is_empty());
            traffic =
                Box::new(PassiveTarget { traffic, group, window: self.window, is_origin, lock });
            // It runs no timed loop, but its ports and its CPU serve the origin.
            if is_idle {
                traffic = Box::new(Tallied { windows: 1, measurement: self.measurement, traffic });
            }
        }
        if self.measurement.validating {
            traffic = Box::new(BetweenBarriers { traffic, group });
        }
        Ok(traffic)
    }

    fn iterations(
        &self,
        operate: impl Fn(&dyn RmaWindow, usize) + 'a,
    ) -> Result<Box<dyn Traffic + 'a>> {
        let calls = self.calls();
        if calls.is_empty() {
            return Ok(Box::new(Idle));
        }
        let (group, window) = (self.measurement.group, self.window.clone());
        TimedLoop::new(self.measurement, self.buffers).repeat(move |set| {
            for &call in &calls {
                match call {
                    Call::Operate => operate(&*window, set),
                    Call::Sync(call) => window.synchronize(call),
                    Call::Barrier => group.barrier(),
                }
            }
        })
    }

    /// One iteration on this rank.
    fn calls(&self) -> Vec<Call> {
        use {Call::*, RmaTest::*, SyncCall::*};
        let is_origin = self.measurement.role.is_source();
        let fence = Sync(Fence);
        let access = [Sync(Start), Operate, Sync(Complete)];
        let exposure = [Sync(Post), Sync(Wait)];
        let mut calls = match (self.synchronization(), self.benchmark.test, is_origin) {
            (Synchronization::Fence, Latency, true) => vec![fence, Operate, fence, fence],
            (Synchronization::Fence, Latency, false) => vec![fence, fence, Operate, fence],
            (Synchronization::Fence, Bandwidth, false) => vec![fence, fence],
            (Synchronization::Fence, ..) => vec![fence, Operate, fence],
            (Synchronization::Pscw, Latency, true) => [&access[..], &exposure].concat(),
            (Synchronization::Pscw, Latency, false) => [&exposure[..], &access].concat(),
            (Synchronization::Pscw, Bandwidth, true) => access.to_vec(),
            (Synchronization::Pscw, Bandwidth, false) => exposure.to_vec(),
            (Synchronization::Pscw, TwoWayBandwidth, _) => {
                vec![Sync(Post), Sync(Start), Operate, Sync(Complete), Sync(Wait)]
            }
            (.., false) => Vec::new(),
            (Synchronization::Lock, ..) => vec![Sync(self.lock()), Operate, Sync(Unlock)],
            (Synchronization::LockAll, ..) => vec![Sync(LockAll), Operate, Sync(UnlockAll)],
            (Synchronization::Flush, ..) => vec![Operate, Sync(Flush)],
            (Synchronization::FlushLocal, ..) => vec![Operate, Sync(FlushLocal)],
        };
        // A passive target that uses its buffers must be told when they are its own again.
        let target_touches = self.measurement.plan.memory.touches(Side::Destination);
        if target_touches && !self.synchronization().involves_target() {
            calls.insert(0, Barrier);
            calls.push(Barrier);
        }
        calls
    }

    fn synchronization(&self) -> Synchronization {
        self.measurement.plan.parameters.synchronization
    }

    /// The kind that OSU takes.
    fn lock(&self) -> SyncCall {
        let exclusive = match self.benchmark.operation {
            RmaOperation::GetAccumulate => true,
            RmaOperation::FetchAndOp | RmaOperation::CompareAndSwap => {
                self.synchronization() == Synchronization::Lock
            }
            _ => false,
        };
        if exclusive { SyncCall::LockExclusive } else { SyncCall::LockShared }
    }
}

/// A passive target with nothing to do.
struct Idle;

impl Traffic for Idle {
    fn run(&mut self, _: &mut [Batch]) {}
}

/// The target learns from a barrier that the origin is done.
struct PassiveTarget<'a> {
    traffic: Box<dyn Traffic + 'a>,
    group: &'a dyn Group,
    window: Rc<dyn RmaWindow + 'a>,
    is_origin: bool,
    /// Where one lock covers all the origin's iterations.
    lock: Option<SyncCall>,
}

impl Traffic for PassiveTarget<'_> {
    fn run(&mut self, batches: &mut [Batch]) {
        if let Some(lock) = self.lock {
            self.window.synchronize(lock);
        }
        self.traffic.run(batches);
        if self.lock.is_some() {
            self.window.synchronize(SyncCall::Unlock);
        }
        if self.is_origin {
            self.group.barrier();
        } else {
            activity::wait_for_others(|| self.group.barrier());
        }
    }
}

/// Keeps the peer out of memory that this rank is filling or checking.
struct BetweenBarriers<'a> {
    traffic: Box<dyn Traffic + 'a>,
    group: &'a dyn Group,
}

impl Traffic for BetweenBarriers<'_> {
    fn run(&mut self, batches: &mut [Batch]) {
        self.group.barrier();
        self.traffic.run(batches);
        self.group.barrier();
    }
}
