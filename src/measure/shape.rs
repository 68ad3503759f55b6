//! The memory that one size needs, and the stage built on it.

use super::supply::{Needs, Store, Supply};
use crate::bench::{Flow, Stage};
use crate::comm::{Payload, World};
use crate::failure::Result;
use crate::memory::{Layout, Slots, whole_pages};
use crate::plan::Plan;
use crate::results::{Buffers, MemoryKind};

/// The most that `-c` takes for each direction on each rank, unless one message is larger.
const CHECK_BYTES: usize = 256 << 20;

#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub plan: &'a Plan,
    pub flow: &'a Flow,
    pub size: u64,
    pub window: usize,
    /// For the pass that checks every message.
    pub checking: bool,
}

impl<'a> Shape<'a> {
    pub fn new(plan: &'a Plan, flow: &'a Flow, size: u64) -> Self {
        Self { plan, flow, size, window: plan.window(), checking: false }
    }

    /// A slot for every message, in as long a window as fits.
    pub fn checked(self) -> Self {
        let fitting = CHECK_BYTES / whole_pages(self.size.max(1) as usize) / self.flow.most_peers;
        Self { window: fitting.clamp(1, self.window), checking: true, ..self }
    }

    pub fn add_needs(self, needs: &mut Needs) {
        let kind = self.plan.settings.memory_of(self.flow.side);
        needs.cuda_aware |= kind == MemoryKind::Device;
        needs.at_once(&self.blocks());
        if self.plan.settings.validation {
            needs.at_once(&self.checked().blocks());
        }
    }

    /// For sending and for receiving. A direction without data still carries acknowledgements.
    fn layouts(self) -> [Layout; 2] {
        let Self { plan, flow, size, window, checking } = self;
        let separate = checking || plan.settings.buffers == Some(Buffers::Multiple);
        [flow.sends, flow.receives].map(|used| {
            let length = if used { (size as usize).max(1) } else { 1 };
            let per_turn = if used && separate { window * flow.peers.len() } else { 1 };
            Layout { length, stride: whole_pages(length), per_turn, turns: 1 }
        })
    }

    fn blocks(self) -> [(Store, usize); 2] {
        let store = Store::new(self.plan.settings.memory_of(self.flow.side), &self.plan.settings);
        self.layouts().map(|layout| (store, layout.bytes()))
    }

    pub fn with_stage<T>(
        self,
        world: World,
        supply: &Supply,
        work: impl FnOnce(&Stage) -> Result<T>,
    ) -> Result<T> {
        let (blocks, [send, receive]) = (supply.take(&self.blocks())?, self.layouts());
        work(&Stage {
            world,
            flow: self.flow,
            settings: &self.plan.settings,
            window: self.window,
            payload: Payload::bytes(self.size as usize),
            send: Slots::new(blocks[0].span(), send),
            receive: Slots::new(blocks[1].span(), receive),
        })
    }
}
