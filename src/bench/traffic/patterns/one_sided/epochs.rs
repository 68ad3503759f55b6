//! The synchronisation around one-sided operations.

use crate::traffic::buffers::Buffers;
use crate::traffic::measurement::Measurement;
use crate::traffic::timed_loop::{TimedLoop, Traffic};
use comm::{RmaWindow, SyncCall, activity};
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
    pub measurement: &'a Measurement<'a>,
    pub buffers: &'b Buffers,
    pub window: Rc<dyn RmaWindow + 'a>,
}

impl<'a> Epochs<'a, '_> {
    /// `operate` makes one iteration's operations on a set of slots.
    pub fn around(self, operate: impl Fn(&dyn RmaWindow, usize) + 'a) -> Result<Traffic<'a>> {
        let group = self.measurement.group;
        let mut traffic = self.iterations(operate)?;
        if !self.synchronization().involves_target() {
            traffic = self.with_passive_target(traffic);
        }
        if !self.measurement.validating {
            return Ok(traffic);
        }
        // Keeps the peer out of memory that this rank is filling or checking.
        Ok(Traffic::new(move |batches| {
            group.barrier();
            traffic.run(batches);
            group.barrier();
        }))
    }

    /// The target learns from a barrier that the origin is done.
    fn with_passive_target(&self, mut iterations: Traffic<'a>) -> Traffic<'a> {
        use Synchronization::{Flush, FlushLocal};
        let (group, is_origin) = (self.measurement.group, self.measurement.role.is_source());
        // One lock then covers all the origin's iterations.
        let holds_lock = is_origin && matches!(self.synchronization(), Flush | FlushLocal);
        let (window, lock) = (self.window.clone(), self.lock());
        let traffic = Traffic::new(move |batches| {
            if holds_lock {
                window.synchronize(lock);
            }
            iterations.run(batches);
            if holds_lock {
                window.synchronize(SyncCall::Unlock);
            }
            if is_origin {
                group.barrier();
            } else {
                activity::wait_for_others(|| group.barrier());
            }
        });
        // An idle target runs no timed loop, but its ports and its CPU serve the origin.
        if self.calls().is_empty() { traffic.tallied(self.measurement, 1) } else { traffic }
    }

    fn iterations(&self, operate: impl Fn(&dyn RmaWindow, usize) + 'a) -> Result<Traffic<'a>> {
        let calls = self.calls();
        if calls.is_empty() {
            return Ok(Traffic::new(|_| ()));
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
        let (_, test) = self.measurement.plan.benchmark.rma_kind();
        let fence = Sync(Fence);
        let access = [Sync(Start), Operate, Sync(Complete)];
        let exposure = [Sync(Post), Sync(Wait)];
        let mut calls = match (self.synchronization(), test, is_origin) {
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
        let exclusive = match self.measurement.plan.benchmark.rma_kind().0 {
            RmaOperation::GetAccumulate => true,
            RmaOperation::FetchAndOp | RmaOperation::CompareAndSwap => {
                self.synchronization() == Synchronization::Lock
            }
            _ => false,
        };
        if exclusive { SyncCall::LockExclusive } else { SyncCall::LockShared }
    }
}
