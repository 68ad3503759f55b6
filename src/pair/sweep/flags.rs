//! The flags of `linkgauge sweep`.

use bench::flags::benchmark::count_parser;
use bench::flags::help;
use bench::flags::job::{JobFlags, Options};
use bench::flags::sizes::Sizes;
use bench::plan::{DataCheck, Plan, Sampling};
use clap::{Args, ValueEnum};
use itertools::{Itertools, iproduct};
use memory::MemoryPlan;
use record::catalog::{self, Benchmark, Parameter};
use record::failure::Result;
use record::units::parse_bytes;
use record::{Accelerator, Cache, MemoryKind, Pages, Via, flag_values, keyword};

const MOST_MEASUREMENTS: usize = 20_000;

#[derive(Args)]
#[command(after_help = "Lists are separated by commas.

Examples:
  mpirun -np 2 linkgauge sweep
  mpirun -np 2 linkgauge sweep D D
  mpirun -np 2 linkgauge sweep --benchmarks bw --placements DH,DP,DD --output sweep.json
  mpirun -np 2 linkgauge sweep --cache hot,cold,touched -m 64K:16M --format csv")]
#[command(mut_args = help::without(&[help::TABLES]))]
pub struct SweepFlags {
    /// Names from `linkgauge list`
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "bw,bibw,latency", value_parser = benchmark)]
    benchmarks: Vec<&'static Benchmark>,

    /// Pairs of operands, such as HH,DH,DD,PP or MD:MD
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "HH", value_parser = placement)]
    placements: Vec<[MemoryKind; 2]>,

    /// One placement as a benchmark takes it, such as D D [default: H H]
    #[arg(value_names = ["SRC", "DST"], num_args = 2, action = clap::ArgAction::Set, ignore_case = true, hide_possible_values = true, conflicts_with = "placements")]
    operands: Option<Vec<MemoryKind>>,

    /// How data leaves or enters a GPU; nccl is for D D
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        default_value = "direct,staged,nccl",
        ignore_case = true
    )]
    paths: Vec<Path>,

    /// Page sizes of host buffers
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        default_value = "default,huge",
        ignore_case = true
    )]
    pages: Vec<Pages>,

    /// States of the caches
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        default_value = "hot",
        ignore_case = true
    )]
    cache: Vec<Cache>,

    /// Messages in flight
    #[arg(short = 'W', long, value_name = "LIST", value_delimiter = ',', default_value = "64,8", value_parser = count_parser())]
    windows: Vec<usize>,

    /// Sizes, as for a benchmark
    #[arg(short, long, value_name = "SIZES", default_value = "64:4M:4", value_parser = Sizes::parse)]
    message_size: Sizes,

    /// The time for each measurement
    #[arg(long, value_name = "TIME", default_value = "50ms", value_parser = flag_values::seconds)]
    time_per_size: f64,

    /// Check every byte of every message, not only the last of each measurement
    #[arg(short = 'c', long)]
    validation: bool,

    /// Repeat an earlier sweep's order
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// The source of GPU memory [default: the GPU that is there]
    #[arg(short = 'd', long, value_name = "KIND", ignore_case = true)]
    accelerator: Option<Accelerator>,

    /// Skip what would take a rank's buffers beyond this size
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    memory_limit: Option<u64>,

    #[command(flatten)]
    job: JobFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Path {
    Direct,
    Staged,
    Nccl,
}

fn benchmark(name: &str) -> std::result::Result<&'static Benchmark, String> {
    catalog::find(name).ok_or_else(|| "no such benchmark; `linkgauge list` shows them".into())
}

fn placement(text: &str) -> std::result::Result<[MemoryKind; 2], String> {
    let letters = text.to_uppercase().replace([':', ' ', '-'], "");
    let kinds = MemoryKind::value_variants().iter().copied();
    let spells = |pair: &[MemoryKind; 2]| pair.map(keyword).concat() == letters;
    let found = iproduct!(kinds.clone(), kinds).map(Into::into).find(spells);
    found.ok_or_else(|| "not a placement; join two of H, D, P, MH and MD, as in DH".into())
}

#[derive(serde::Serialize)]
pub struct SweepPlan {
    pub plans: Vec<Plan>,
    pub seed: Option<u64>,
}

impl SweepFlags {
    pub fn request(mut self) -> Result<(SweepPlan, Options)> {
        if let Some(&[source, destination, ..]) = self.operands.as_deref() {
            self.placements = vec![[source, destination]];
        }
        let combinations = iproduct!(
            &self.benchmarks,
            &self.placements,
            &self.cache,
            &self.paths,
            &self.pages,
            &self.windows
        );
        let plans = combinations.map(|(&benchmark, &operands, &cache, &path, &pages, &window)| {
            self.plan(benchmark, self.memory(operands, cache, path, pages), window)
        });
        // NCCL joins the race only where it can run, unless it is all that was asked for.
        let can_race = |plan: &Plan| {
            !plan.memory.uses_nccl() || self.paths == [Path::Nccl] || plan.check().is_ok()
        };
        let plans = plans.filter(can_race);
        // A setting that does not apply was dropped, which leaves repeats.
        let plans = plans.unique_by(|plan| plan.empty_run().name());
        let mut plans =
            plans.filter(|plan| !plan.sizes.is_empty()).take(MOST_MEASUREMENTS + 1).collect_vec();
        // MPI is started once for all of them.
        if plans.iter().any(|plan| plan.thread_multiple) {
            plans.iter_mut().for_each(|plan| plan.thread_multiple = true);
        }
        match plans.iter().map(|plan| plan.sizes.len()).sum() {
            0 => fail!("no size holds a message; raise -m"),
            1..=MOST_MEASUREMENTS => {
                Ok((SweepPlan { plans, seed: self.seed }, self.job.summary_options()))
            }
            _ => fail!(
                "this sweep has more than {MOST_MEASUREMENTS} measurements; shorten its lists"
            ),
        }
    }

    fn memory(
        &self,
        operands: [MemoryKind; 2],
        cache: Cache,
        path: Path,
        pages: Pages,
    ) -> MemoryPlan {
        let mut memory =
            MemoryPlan { cache: Some(cache), limit: self.memory_limit, ..MemoryPlan::default() };
        if operands != [MemoryKind::Host; 2] {
            memory.operands = Some(operands);
            memory.accelerator = self.accelerator.or(Some(Accelerator::Cuda));
            memory.takes_any_gpu = self.accelerator.is_none();
        }
        memory.staged = path == Path::Staged && memory.has_buffer_on_gpu();
        memory.via = (path == Path::Nccl).then_some(Via::Nccl);
        memory.pages = memory.has_host_ram().then_some(pages);
        memory
    }

    fn plan(&self, benchmark: &'static Benchmark, memory: MemoryPlan, window: usize) -> Plan {
        let mut plan = Plan::new(benchmark, self.message_size.0.clone());
        let granule = plan.parameters.granule();
        plan.sizes.retain(|&size| size >= granule);
        if benchmark.one_element {
            plan.sizes = vec![granule];
        }
        if benchmark.has(Parameter::Window) {
            plan.parameters.window = window;
        }
        plan.memory = memory;
        plan.sampling = Sampling::for_seconds(self.time_per_size);
        plan.data_check = DataCheck::new(self.validation);
        plan
    }
}
