//! What shapes a benchmark's traffic.

use record::catalog::{Benchmark, Parameter};
use record::{
    Buffers, DEFAULT_PARTITIONS, DEFAULT_TESTS, DEFAULT_WINDOW, DataLayout, Derived, Element,
    Packing, Synchronization, WindowKind,
};

/// A benchmark reads those that the catalog gives it. The others have values without effect.
#[derive(Clone)]
pub struct Parameters {
    /// Messages in flight to each peer.
    pub window: usize,
    pub buffers: Option<Buffers>,
    pub element: Option<Element>,
    pub derived: Option<Derived>,
    pub layout: Option<DataLayout>,
    pub packing: Option<Packing>,
    /// Rank 1 is the source side.
    pub reverse: bool,
    pub sends_first: bool,
    /// Half the ranks, unless given.
    pub pairs: Option<usize>,
    /// By side, like `forks`.
    pub threads: [usize; 2],
    pub forks: [usize; 2],
    pub partitions: usize,
    /// The calls of MPI_Test in one computation.
    pub tests: usize,
    /// How memory is opened to one-sided operations.
    pub rma_creation: WindowKind,
    pub synchronization: Synchronization,
}

impl Parameters {
    /// OSU's.
    pub fn defaults(benchmark: &Benchmark) -> Self {
        let (rma_creation, synchronization) =
            benchmark.rma_defaults().unwrap_or((WindowKind::Create, Synchronization::Flush));
        Self {
            window: if benchmark.has(Parameter::Window) { DEFAULT_WINDOW } else { 1 },
            buffers: benchmark.has(Parameter::BufferCount).then_some(Buffers::Single),
            element: None,
            derived: None,
            layout: None,
            packing: None,
            reverse: false,
            sends_first: false,
            pairs: None,
            threads: if benchmark.has(Parameter::Threads) { [1, 2] } else { [1, 1] },
            forks: if benchmark.has(Parameter::Forks) { [2, 2] } else { [0, 0] },
            partitions: if benchmark.has(Parameter::Partitions) { DEFAULT_PARTITIONS } else { 1 },
            tests: DEFAULT_TESTS,
            rma_creation,
            synchronization,
        }
    }

    pub fn element(&self) -> Element {
        self.element.unwrap_or(Element::Char)
    }

    /// A message has whole elements in whole partitions, and so a multiple of these bytes.
    pub fn granule(&self) -> u64 {
        (self.element().bytes() * self.partitions) as u64
    }
}
