//! A benchmark's flags, checked and turned into plans.

use super::benchmark::{Flags, Graph, SamplingFlags, TypeChoice};
use super::help;
use super::identity::OsuMode;
use super::index_file;
use super::job::Options;
use super::sizes::Sizes;
use crate::plan::{DataCheck, Parameters, Plan, Sampling, Stop, Tables};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use itertools::Itertools;
use memory::MemoryPlan;
use memory::message::Message;
use record::catalog::{Benchmark, Parameter};
use record::failure::Result;
use record::formats::Format;
use record::{Derived, Element, Unit, keyword};

const QUICK_PRECISION: f64 = 0.01;
const QUICK_SECONDS: f64 = 0.2;
const QUICK_WINDOW: usize = 4;
const PRECISE_SECONDS: f64 = 2.0;

/// The flags that this benchmark has no use for.
fn foreign_flags(benchmark: &Benchmark) -> impl Iterator<Item = &'static str> {
    let has = |parameter| benchmark.has(parameter);
    let optional: [(bool, &[&str]); _] = [
        (has(Parameter::Window), &["window_size"]),
        (has(Parameter::BufferCount), &["buffer_num"]),
        (has(Parameter::ElementType), &["types"]),
        (has(Parameter::DerivedType), &["ddt"]),
        (has(Parameter::Threads) || has(Parameter::Forks), &["num_test_calls"]),
        (has(Parameter::Pairs), &["num_pairs", "print_rate", "vary_window"]),
        (benchmark.is_one_sided(), &["win_options", "sync_option"]),
        (has(Parameter::Partitions), &["partitions"]),
        (has(Parameter::Tests), &["tests"]),
        (benchmark.unit != Unit::Percent, &["quick", "precision", "tail_lat"]),
        (has(Parameter::Reverse), &["reverse"]),
        (has(Parameter::SendsFirst), &["sends_first", "split"]),
    ];
    optional.into_iter().filter(|(taken, _)| !taken).flat_map(|(_, ids)| ids).copied()
}

/// `program` is what a user types for it.
pub fn command(benchmark: &'static Benchmark, program: &str) -> Command {
    let (name, launcher) = (benchmark.name, benchmark.launcher);
    let unstaged: &[_] =
        if benchmark.has(Parameter::Staging) { &[] } else { &["staged", "chunk_size"] };
    let only_mpi = if benchmark.runs_over_nccl() { &[] } else { help::NCCL };
    Flags::augment_args(Command::new(name))
        .about(benchmark.summary)
        .mut_args(|arg| {
            let takes_value = arg.get_action().takes_values();
            arg.allow_negative_numbers(takes_value)
        })
        .mut_args(help::without(&[&foreign_flags(benchmark).collect_vec(), unstaged, only_mpi]))
        .after_help(format!(
            "Examples:\n  {launcher} {program}\n  \
             {launcher} {program} -m 1K:1M --output new.json\n  \
             {launcher} {program} -c D D"
        ))
}

pub fn tables(
    benchmark: &'static Benchmark,
    mode: OsuMode,
    matches: &ArgMatches,
) -> Result<(Tables, Options)> {
    // OSU's bandwidth programs take -t and do nothing with it.
    let tolerated =
        |id: &&str| mode.osu && *id == "num_test_calls" && benchmark.has(Parameter::Window);
    let given = |id: &&str| matches.value_source(id) == Some(ValueSource::CommandLine);
    if let Some(id) = foreign_flags(benchmark).filter(given).find(|id| !tolerated(id)) {
        let command = command(benchmark, benchmark.name);
        let flag =
            command.get_arguments().find(|flag| flag.get_id() == id).expect("a listed flag exists");
        let name = flag
            .get_short()
            .map_or(format!("--{}", id.replace('_', "-")), |letter| format!("-{letter}"));
        fail!("{name} does not apply to {}; leave it out", benchmark.name);
    }
    let flags = Flags::from_arg_matches(matches).expect("the command was built from these flags");
    if flags.papi.is_some() {
        fail!("-P (PAPI counters) is not offered; run the benchmark under `perf stat` instead");
    }
    if flags.graph.contains(&Graph::Pdf) {
        fail!("-G pdf is not offered; use -G png, or `linkgauge report` for an SVG");
    }
    let mut plan = Plan {
        parameters: parameters(benchmark, &flags),
        memory: flags.memory.plan()?,
        sampling: sampling(&flags),
        data_check: data_check(&flags),
        session: flags.session,
        ..Plan::new(benchmark, Vec::new())
    };
    plan.check()?;
    if flags.split && plan.memory.uses_nccl() {
        fail!(
            "NCCL tells only when both directions have ended; leave out --split, and run bw each way"
        );
    }
    let device_ignored = mode.host_only && leave_on_host(&mut plan.memory, &flags)?;
    // With a slot for each message, the window decides what fits in the caches.
    if flags.sampling.quick && !plan.has_slot_for_each_message() && !benchmark.is_one_sided() {
        plan.sampling.shortest_window = Some(QUICK_WINDOW);
    }
    let plans = variations(&plan, &flags, mode)?;
    let mut options = options(benchmark, flags, mode);
    options.output.device_ignored = device_ignored;
    Ok((Tables(plans), options))
}

fn parameters(benchmark: &Benchmark, flags: &Flags) -> Parameters {
    let defaults = Parameters::defaults(benchmark);
    let mut parameters = Parameters {
        derived: flags.ddt.clone(),
        reverse: flags.reverse,
        sends_first: flags.sends_first || flags.split,
        pairs: flags.num_pairs,
        tests: flags.tests,
        rma_creation: flags.win_options.unwrap_or(defaults.rma_creation),
        synchronization: flags.sync_option.unwrap_or(defaults.synchronization),
        ..defaults
    };
    if benchmark.has(Parameter::Window) {
        parameters.window = flags.window_size;
    }
    if benchmark.has(Parameter::BufferCount) {
        parameters.buffers = Some(flags.buffer_num);
    }
    if benchmark.has(Parameter::Partitions) {
        parameters.partitions = flags.partitions;
    }
    if let Some((senders, receivers)) = flags.num_test_calls {
        if benchmark.has(Parameter::Threads) {
            parameters.threads = [senders.unwrap_or(1), receivers];
        }
        if benchmark.has(Parameter::Forks) {
            parameters.forks = [senders.unwrap_or(0), receivers];
        }
    }
    parameters
}

fn sampling(flags: &Flags) -> Sampling {
    let SamplingFlags { quick, precision, time_per_size, ref tail_lat, .. } = flags.sampling;
    let within = |usual_seconds, precision| {
        let seconds = time_per_size.unwrap_or(usual_seconds);
        Stop::AfterTime { seconds, precision: Some(precision), fewest: 1 }
    };
    let stop = match precision {
        Some(precision) => within(PRECISE_SECONDS, precision),
        None if quick => within(QUICK_SECONDS, QUICK_PRECISION),
        None => time_per_size.map_or(Stop::AfterCount, Stop::after),
    };
    Sampling {
        iterations: flags.iterations.as_ref().map(|own| own.rest),
        warmup: flags.warmup.as_ref().map(|own| own.rest),
        iterations_up_to: flags.iterations.iter().flat_map(|own| own.up_to.clone()).collect(),
        warmup_up_to: flags.warmup.iter().flat_map(|own| own.up_to.clone()).collect(),
        stop,
        percentiles: tail_lat.clone().map(|list| list.0).unwrap_or_default(),
        quick,
        ..Sampling::default()
    }
}

fn data_check(flags: &Flags) -> DataCheck {
    if flags.validation.is_some() {
        DataCheck::EveryMessage { extra: flags.validation_warmup }
    } else if flags.skip_data_check {
        DataCheck::Skip
    } else {
        DataCheck::LastMessage
    }
}

/// Does as OSU's build without GPU support, and says whether that overrules the operands.
fn leave_on_host(memory: &mut MemoryPlan, flags: &Flags) -> Result<bool> {
    if flags.memory.names_accelerator() || memory.uses_nccl() {
        fail!(
            "this tree was made with `install-osu --host-only` and takes no -d or --via; make one without that flag"
        );
    }
    let overruled = memory.needs_gpu();
    *memory = MemoryPlan { operands: None, accelerator: None, staged: false, ..*memory };
    Ok(overruled)
}

/// A plan for each element type, and under `-V` for each window.
fn variations(base: &Plan, flags: &Flags, mode: OsuMode) -> Result<Vec<Plan>> {
    let elements = flags.types.iter().flat_map(|choice| match choice {
        TypeChoice::Char => &[Element::Char][..],
        TypeChoice::Int => &[Element::Int],
        TypeChoice::Float => &[Element::Float],
        TypeChoice::All => &[Element::Char, Element::Int, Element::Float],
    });
    let mut windows = vec![base.parameters.window];
    if flags.vary_window {
        windows = (0..8).map(|power| 1 << power).collect();
    }
    let mut sizes = flags.message_size.clone();
    if flags.sampling.neighbours {
        sizes = sizes.with_neighbours();
    }
    let mut plans = Vec::new();
    for element in elements.copied().map(Some).dedup().pad_using(1, |_| None) {
        for &window in &windows {
            let mut plan = base.clone();
            plan.parameters.element = element;
            plan.parameters.window = window;
            plans.push(with_sizes(plan, &sizes, mode)?);
        }
    }
    Ok(plans)
}

/// Those that hold a whole message.
fn with_sizes(mut plan: Plan, Sizes(sizes): &Sizes, mode: OsuMode) -> Result<Plan> {
    let element = plan.parameters.element();
    let mut smallest = plan.parameters.granule();
    if let Some(Derived::Indexed { file, .. }) = &plan.parameters.derived {
        let list = index_file::read(file, sizes[sizes.len() - 1] / smallest)?;
        smallest = Message::derived(&list, element, 0).sent.extent() as u64;
        plan.parameters.derived = Some(list);
    }
    let takes_zero = !mode.osu
        && !plan.benchmark.has(Parameter::Partitions)
        && plan.parameters.derived.is_none();
    plan.sizes = sizes.clone();
    plan.sizes.retain(|&size| size >= smallest || size == 0 && takes_zero);
    if plan.benchmark.one_element {
        plan.sizes = vec![smallest];
    }
    let name = keyword(element);
    if plan.sizes.is_empty() {
        fail!("no size holds a whole message of {name}; raise -m to {smallest} or more");
    }
    plan.check()?;
    if !plan.memory.offset.unwrap_or(0).is_multiple_of(element.bytes()) {
        fail!("--offset would split the elements of {name}; use a multiple of 4");
    }
    Ok(plan)
}

fn options(benchmark: &Benchmark, flags: Flags, mode: OsuMode) -> Options {
    let mut options = flags.job.options(if mode.osu { Format::Osu7 } else { Format::Classic });
    let output = &mut options.output;
    output.style.split = flags.split;
    output.style.hide_rate = flags.print_rate == 0;
    output.style.window_grid = flags.vary_window;
    output.plot |= flags.graph.contains(&Graph::Tty);
    if flags.graph.contains(&Graph::Png) {
        let prefix = if mode.osu { "osu_" } else { "" };
        output.picture = Some(format!("{prefix}{}.png", benchmark.name).into());
    }
    output.validation_log = flags.validation.flatten();
    options
}
