//! A checked command line: what to measure.

mod job;
mod parameters;
mod sampling;

pub use job::{Choice, JobOptions, Locality};
pub use parameters::Parameters;
pub use sampling::{Sampling, Stop};

use memory::MemoryPlan;
use record::catalog::{Benchmark, Parameter};
use record::failure::Result;
use record::{Buffers, Run, Settings, ThreadLevel};
use serde::{Serialize, Serializer};

/// All that a benchmark measures.
#[derive(Serialize)]
pub struct Tables(pub Vec<Plan>);

/// One table to measure. Every rank of a group must hold the same plan.
#[derive(Clone)]
pub struct Plan {
    pub benchmark: &'static Benchmark,
    pub sizes: Vec<u64>,
    pub parameters: Parameters,
    pub memory: MemoryPlan,
    pub sampling: Sampling,
    pub data_check: DataCheck,
    /// MPI is started through a session.
    pub session: bool,
    /// MPI is started for several threads, for this plan or for another of the job.
    pub thread_multiple: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum DataCheck {
    Skip,
    /// What the timed traffic leaves in the buffers.
    LastMessage,
    /// An untimed pass with contents of its own for every message, and `extra` more iterations.
    EveryMessage {
        extra: Option<u64>,
    },
}

impl DataCheck {
    pub fn new(every_message: bool) -> Self {
        if every_message { Self::EveryMessage { extra: None } } else { Self::LastMessage }
    }

    pub fn covers_every_message(self) -> bool {
        matches!(self, Self::EveryMessage { .. })
    }
}

impl Plan {
    /// The benchmark as OSU runs it.
    pub fn new(benchmark: &'static Benchmark, sizes: Vec<u64>) -> Self {
        Self {
            benchmark,
            sizes,
            parameters: Parameters::defaults(benchmark),
            memory: MemoryPlan::default(),
            sampling: Sampling::default(),
            data_check: DataCheck::LastMessage,
            session: false,
            thread_multiple: benchmark.has(Parameter::Threads),
        }
    }

    /// Refuses a plan that no job could run.
    pub fn check(&self) -> Result<()> {
        let Self { benchmark, parameters, memory, .. } = self;
        let name = benchmark.name;
        memory.check()?;
        if memory.staged && !benchmark.has(Parameter::Staging) {
            fail!(
                "{name} cannot be staged, as it hands MPI its buffers in advance or from several \
                 threads; leave out --staged"
            );
        }
        if memory.uses_nccl() && !benchmark.runs_over_nccl() {
            fail!(
                "{name} times a feature of MPI; leave out --via, or use bw, bibw, latency, mbw_mr or multi_lat"
            );
        }
        if memory.uses_nccl() && parameters.derived.is_some() {
            fail!("--via nccl moves plain bytes and takes no -D; leave out one of them");
        }
        if memory.staged && parameters.derived.is_some() {
            fail!("--staged moves plain bytes and takes no -D; leave out one of them");
        }
        if memory.is_cold() && benchmark.has(Parameter::Tests) {
            fail!(
                "{name} compares several transfers of one buffer, which cannot all be cold; leave out --cache cold"
            );
        }
        // Only a benchmark in which both ranks act has such a default.
        let needs_target = Parameters::defaults(benchmark).synchronization.involves_target();
        if needs_target && !parameters.synchronization.involves_target() {
            fail!("{name} needs both ranks to take part; use -s pscw or -s fence");
        }
        let in_one_count = benchmark.has(Parameter::Partitions)
            || benchmark.is_atomic()
            || parameters.derived.is_some();
        let elements = self.sizes.last().unwrap_or(&0) / parameters.element().bytes() as u64;
        if in_one_count && elements > i32::MAX as u64 {
            fail!("{name} with these flags takes fewer than 2^31 elements; lower -m");
        }
        Ok(())
    }

    pub fn iterations(&self, size: u64) -> u64 {
        up_to(&self.sampling.iterations_up_to, size)
            .or(self.sampling.iterations)
            .unwrap_or(self.benchmark.counts_for(size).timed)
    }

    pub fn warmup(&self, size: u64) -> u64 {
        up_to(&self.sampling.warmup_up_to, size)
            .or(self.sampling.warmup)
            .unwrap_or(self.benchmark.counts_for(size).warmup)
    }

    /// Whether the flags give each message of a window a slot of its own.
    pub fn has_slot_for_each_message(&self) -> bool {
        self.parameters.buffers == Some(Buffers::Multiple)
            || !self.memory.is_hot()
            || self.memory.has_managed()
    }

    pub fn empty_run(&self) -> Run {
        Run::new(self.benchmark.name, self.benchmark.unit, self.settings())
    }

    /// The plan as a result file holds it.
    pub fn settings(&self) -> Settings {
        let Self { benchmark, parameters, sampling, .. } = self;
        let one_sided = benchmark.is_one_sided();
        let above_its_level = self.thread_multiple && !benchmark.has(Parameter::Threads);
        let mut settings = Settings {
            iterations: sampling.iterations,
            warmup: sampling.warmup,
            iterations_up_to: sampling.iterations_up_to.clone(),
            warmup_up_to: sampling.warmup_up_to.clone(),
            quick: sampling.quick,
            percentiles: sampling.percentiles.clone(),
            window: benchmark.has(Parameter::Window).then_some(parameters.window),
            buffers: parameters.buffers,
            datatype: parameters.element,
            derived: parameters.derived.clone(),
            layout: parameters.layout,
            packing: parameters.packing,
            pairs: parameters.pairs,
            threads: benchmark.has(Parameter::Threads).then_some(parameters.threads),
            forks: benchmark.has(Parameter::Forks).then_some(parameters.forks),
            partitions: benchmark.has(Parameter::Partitions).then_some(parameters.partitions),
            tests: benchmark.has(Parameter::Tests).then_some(parameters.tests),
            window_kind: one_sided.then_some(parameters.rma_creation),
            synchronization: one_sided.then_some(parameters.synchronization),
            reverse: parameters.reverse,
            sends_first: parameters.sends_first,
            session: self.session,
            thread_level: above_its_level.then_some(ThreadLevel::Multiple),
            ..self.memory.settings()
        };
        if let Stop::AfterTime { seconds, precision, .. } = sampling.stop {
            settings.time_per_size = Some(seconds);
            settings.precision = precision;
        }
        match self.data_check {
            DataCheck::Skip => settings.skip_data_check = true,
            DataCheck::LastMessage => {}
            DataCheck::EveryMessage { extra } => {
                settings.validation = true;
                settings.validation_warmup = extra;
            }
        }
        settings
    }
}

fn up_to(counts: &[(u64, u64)], size: u64) -> Option<u64> {
    counts.iter().find(|own| size <= own.0).map(|own| own.1)
}

/// Ranks compare their plans in this form, so a difference has the name that a result file gives it.
impl Serialize for Plan {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Named<'a> {
            benchmark: &'a str,
            sizes: &'a [u64],
            #[serde(flatten)]
            settings: Settings,
        }
        let (benchmark, sizes) = (self.benchmark.name, &self.sizes);
        Named { benchmark, sizes, settings: self.settings() }.serialize(serializer)
    }
}
