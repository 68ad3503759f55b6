//! The memory that one size needs, and the stage built on it.

use super::supply::{Needs, Store, Supply};
use crate::bench::{Flow, Operation, RESULT, Stage};
use crate::comm::{Payload, Window, World};
use crate::failure::Result;
use crate::memory::{Layout, Slots, whole_pages};
use crate::plan::Plan;
use crate::results::{Buffers, Element, MemoryKind, WindowKind};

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

    /// The bytes of a slot that a message spans: whole elements, and whole partitions.
    pub fn length(self) -> usize {
        (self.size - self.size % self.plan.settings.granule()) as usize
    }

    pub fn add_needs(self, needs: &mut Needs) {
        needs.cuda_aware |= self.store().kind == MemoryKind::Device;
        let checks = self.plan.settings.validation || self.flow.atomic().is_some();
        for shape in [Some(self), checks.then(|| self.checked())].into_iter().flatten() {
            needs.at_once(&shape.blocks());
            if shape.mpi_allocates() {
                needs.held_by_mpi = needs.held_by_mpi.max(shape.layouts()[shape.exposed()].bytes());
            }
        }
    }

    fn store(self) -> Store {
        Store::new(self.plan.settings.memory_of(self.flow.side), &self.plan.settings)
    }

    /// For sending and for receiving. A direction without data still carries acknowledgements.
    fn layouts(self) -> [Layout; 2] {
        let Self { plan, flow, window, checking, .. } = self;
        let one_sided = flow.one_sided.is_some();
        let separate = checking || one_sided || plan.settings.buffers == Some(Buffers::Multiple);
        let mut layouts = [flow.sends, flow.receives].map(|used| {
            let length = if used { self.length().max(1) } else { 1 };
            let per_turn = if used && separate { window * flow.peers.len() } else { 1 };
            // One-sided operations follow each other without a gap, as in OSU.
            let stride = if one_sided && window > 1 { length } else { whole_pages(length) };
            Layout { length, stride, per_turn, turns: self.turns() }
        });
        if flow.atomic().is_some() {
            layouts[0].per_turn = RESULT + 1;
        }
        layouts
    }

    /// Each thread has a turn. In a check both ranks have as many, so that slots correspond.
    fn turns(self) -> usize {
        let threads = self.plan.settings.threads.unwrap_or([1; 2]);
        if self.checking { threads[0].max(threads[1]) } else { threads[self.flow.side as usize] }
    }

    /// Which of the two layouts a one-sided window covers.
    fn exposed(self) -> usize {
        usize::from(self.flow.one_sided != Some(Operation::Get))
    }

    /// MPI can allocate only plain host memory, so any other kind goes into a created window.
    fn mpi_allocates(self) -> bool {
        let settings = &self.plan.settings;
        settings.window_kind == Some(WindowKind::Allocate) && !settings.needs_gpu()
    }

    fn blocks(self) -> [(Store, usize); 2] {
        let mut blocks = self.layouts().map(|layout| (self.store(), layout.bytes()));
        if self.mpi_allocates() {
            blocks[self.exposed()].1 = 0;
        }
        blocks
    }

    fn payload(self) -> Payload {
        let element = match self.plan.settings.element() {
            // MPI compares only integers. These have the same bits.
            Element::Float if self.flow.one_sided == Some(Operation::CompareAndSwap) => {
                Element::Int
            }
            element => element,
        };
        Payload::elements(element, self.length() / element.bytes())
    }

    /// Collective.
    pub fn with_stage<T>(
        self,
        world: World,
        supply: &Supply,
        work: impl FnOnce(&Stage) -> Result<T>,
    ) -> Result<T> {
        let (blocks, layouts) = (supply.take(&self.blocks())?, self.layouts());
        let mut spans = [0, 1].map(|direction| blocks[direction].span());
        let exposed = self.plan.settings.window_kind.map(|kind| {
            let (peer, bytes) = (self.flow.peers[0], layouts[self.exposed()].bytes());
            let window = match self.mpi_allocates() {
                true => Window::allocate(world, peer, bytes),
                false => Window::over(world, peer, spans[self.exposed()].part(0, bytes), kind),
            };
            spans[self.exposed()] = window.span;
            window
        });
        let [send, receive] =
            [0, 1].map(|direction| Slots::new(spans[direction], layouts[direction]));
        let Self { flow, window, checking, .. } = self;
        let (settings, payload) = (&self.plan.settings, self.payload());
        let stage =
            Stage { world, flow, settings, window, checking, payload, send, receive, exposed };
        // Freeing a window waits for the peer, which does not know of a failure here.
        Ok(work(&stage).unwrap_or_else(|failure| crate::comm::abort::job(&failure)))
    }
}
