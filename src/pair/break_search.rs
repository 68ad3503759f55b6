//! Probing a pair for the sizes at which its library changes protocol.

use bench::analysis::breaks;
use bench::events::Event;
use bench::job::Job;
use bench::plan::{DataCheck, Plan, Sampling};
use bench::runner::{Runner, settings_behind};
use itertools::Itertools;
use memory::MemoryPlan;
use record::failure::Result;
use record::{Break, Run, catalog};

const SECONDS_FOR_EACH: f64 = 0.001;
/// Enough messages in flight to show what each costs, and few enough for a slow link.
const WINDOW: usize = 16;
/// No library has a limit above this, and larger messages take too long to repeat.
const LARGEST_SIZE: u64 = 1 << 20;
/// A size whose iteration takes longer would use up the time.
const LONGEST_ITERATION_US: f64 = 2000.0;

/// Collective. Those in `latency` and in `bw` that it finds before `end_ns` on the job's clock,
/// among `sizes`. `example` is a finished run of this pair.
pub fn probe(
    job: &Job,
    memory: MemoryPlan,
    example: &Run,
    sizes: &[u64],
    end_ns: u64,
) -> Result<Vec<Break>> {
    let (tunables, present) =
        if job.group.is_root() { settings_behind(job, example) } else { Default::default() };
    let limits =
        breaks::limits(&tunables, &present).into_iter().map(|own| own.0).sorted().collect_vec();
    let (limits, mut found) = (job.group.broadcast(0, &limits)?, Vec::new());
    let mb_s =
        example.rows.iter().map(|row| row.megabytes_per_second(example.unit)).fold(0.0, f64::max);
    for name in ["latency", "bw"] {
        let mut plan =
            Plan::new(catalog::find(name).expect("a core benchmark"), vec![LARGEST_SIZE + 1]);
        plan.parameters.window = plan.parameters.window.min(WINDOW);
        (plan.memory, plan.data_check) = (memory, DataCheck::Skip);
        plan.sampling = Sampling {
            warmup: Some(2),
            only_timed_counts: true,
            ..Sampling::for_seconds(SECONDS_FOR_EACH)
        };
        let largest = (LONGEST_ITERATION_US * mb_s / plan.parameters.window.max(2) as f64) as u64;
        let sizes =
            sizes.iter().copied().filter(|&size| size <= largest.min(LARGEST_SIZE)).collect_vec();
        let plans = [plan];
        let Some(runner) = Runner::if_it_fits(job, &plans, false, &mut |_: Event| Ok(()))? else {
            break;
        };
        let mut time_of = |size| {
            if job.group.broadcast(0, &(job.clock.now() > end_ns))? {
                return Ok(None);
            }
            let row = runner.time_only(0, size)?;
            Ok(Some(breaks::time_of_message(
                plans[0].benchmark.unit,
                size,
                row.median.unwrap_or(row.value),
            )))
        };
        found.extend(breaks::to_the_byte(name, &sizes, &limits, &mut time_of)?);
    }
    found.sort_by_key(|own| own.from);
    breaks::name_settings(&mut found, &tunables, &present);
    Ok(found)
}
