//! One launch of `linkgauge tune`: short tables, and what each rank's library says of its settings.

use super::flags::TrialPlan;
use super::trial_report::{RankSettings, TrialReport};
use crate::break_search;
use bench::flags::job::OutputOptions;
use bench::job::Job;
use bench::output::Output;
use bench::plan::{DataCheck, Plan, Sampling};
use bench::runner::Runner;
use bench::task::Task;
use bench::tunables::{self, Route};
use comm::mpi::settings;
use host::probe::network;
use memory::MemoryPlan;
use record::failure::Result;
use record::{catalog, files};
use std::path::Path;

const SECONDS_FOR_EACH_SIZE: f64 = 0.012;
const NANOSECONDS_FOR_BREAKS: u64 = 4_000_000_000;
const SHORTEST_WINDOW: usize = 2;

fn plan(name: &str, trial: &TrialPlan) -> Plan {
    let mut plan = Plan::new(catalog::find(name).expect("a core benchmark"), trial.sizes.clone());
    plan.memory = trial.memory;
    plan.sampling =
        Sampling { only_timed_counts: true, ..Sampling::for_seconds(SECONDS_FOR_EACH_SIZE) };
    if trial.checks_data {
        plan.data_check = DataCheck::EveryMessage { extra: None };
        plan.sampling.iterations = Some(4);
    }
    // A whole window of large messages takes seconds on a slow link.
    plan.sampling.shortest_window = (name == "bw").then_some(SHORTEST_WINDOW);
    plan
}

impl Task for TrialPlan {
    const NAME: &str = "trial";

    fn memories(&mut self) -> Vec<&mut MemoryPlan> {
        vec![&mut self.memory]
    }

    fn run(&self, job: &Job, _: &OutputOptions, output: &mut Output) -> Result<()> {
        let plans = ["bw", "latency"].map(|name| plan(name, self));
        let runs = Runner::new(job, &plans, output)?.run_all(output)?;
        let route = Route::of(job.facts().library, &runs[0], job.environment.hosts().len() > 1);
        let (route, mut names, mut found) =
            (job.group.broadcast(0, &route)?, self.read.clone(), Vec::new());
        let start_ns = job.clock.now();
        if self.is_first {
            let tunables = tunables::built_in().into_iter().filter(|own| own.applies_to(&route));
            names.extend(tunables.map(|own| own.variable));
            let end_ns = start_ns + NANOSECONDS_FOR_BREAKS;
            found = break_search::probe(job, self.memory, &runs[0], &self.sizes, end_ns)?;
        }
        let probing_s = (job.clock.now() - start_ns) as f64 / 1e9;
        let in_environment = |name: &String| Some((name.clone(), std::env::var(name).ok()?));
        let ranks = job.group.gather_in_pieces(&RankSettings {
            of_library: settings::read(&names),
            of_environment: names.iter().filter_map(in_environment).collect(),
            nics: network::rails(Path::new("/")),
        })?;
        let mut printed = Ok(());
        output.update(|record| {
            printed = files::print(
                &TrialReport { record: record.clone(), route, breaks: found, probing_s, ranks }
                    .lines(),
            );
        });
        job.group.agree(printed)
    }
}
