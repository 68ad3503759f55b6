//! `linkgauge load`.

use crate::hosts;
use crate::load::measure::Roles;
use crate::load::plan::LoadPlan;
use crate::load::verdict;
use bench::events::Sink;
use bench::flags::job::OutputOptions;
use bench::job::Job;
use bench::job::Start;
use bench::job::roll_call::USUAL_PATIENCE;
use bench::output::Output;
use bench::task::Task;
use diagnosis::Topology;
use itertools::Itertools;
use memory::MemoryPlan;
use record::failure::Result;
use record::files;
use record::host_list::is_same_host;
use record::units::some_of;
use record::{Ends, Load};

impl Task for LoadPlan {
    const NAME: &str = "load";

    fn memories(&mut self) -> Vec<&mut MemoryPlan> {
        vec![&mut self.memory]
    }

    fn prepare(&self, start: &mut Start) {
        start.dead_after = Some(USUAL_PATIENCE);
        start.rail.clone_from(&self.fabric.rail);
    }

    fn check_files(&self, options: &OutputOptions) -> Result<()> {
        files::check_apart(&options.file, &self.fabric.topology)
    }

    fn run(&self, job: &Job, _: &OutputOptions, output: &mut Output) -> Result<()> {
        run(job, self, output)
    }
}

fn run(job: &Job, plan: &LoadPlan, output: &mut Output) -> Result<()> {
    let (names, topology) = hosts::of_all_ranks(job, &plan.fabric, "load", verdict::FEWEST_HOSTS)?;
    let own =
        if job.group.is_root() { roles(plan, &names, &topology) } else { Ok(Roles::default()) };
    let own = job.group.agree(own)?;
    let mut outcome = Load {
        pairs: own
            .pairs
            .iter()
            .map(|&(a, b)| Ends { from: names[a].clone(), to: names[b].clone() })
            .collect(),
        loaders: own.loaders.iter().map(|&rank| names[rank].clone()).collect(),
        memory: plan.memory.operands,
        ..Load::default()
    };
    super::measure::run(job, plan, &job.group.broadcast(0, &own)?, &mut output.clone(), |phase| {
        verdict::add(&mut outcome, phase);
        output.keep(|record| record.load = Some(outcome.clone()))
    })?;
    output.findings(verdict::judge(&mut outcome, &plan.marks, plan.max_impact))?;
    let mut doubt = None;
    output.update(|record| {
        doubt = record::verdict::doubt_misses(&mut outcome.missed, &record.findings);
        record.load = Some(outcome);
    });
    output.findings(Vec::from_iter(doubt))
}

fn roles(plan: &LoadPlan, names: &[String], topology: &Topology) -> Result<Roles> {
    let mut loaders = verdict::by_switch(names.len(), topology);
    let rank = |name: &String| {
        let found = names.iter().position(|own| own == name);
        found.or(names.iter().position(|own| is_same_host(own, name))).ok_or_else(|| {
            failure!("{name} of --pairs is not in this job; name some of {}", some_of(names))
        })
    };
    let named =
        plan.pairs.iter().map(|[a, b]| Ok((rank(a)?, rank(b)?))).collect::<Result<Vec<_>>>()?;
    let pairs = if named.is_empty() { verdict::measuring_pairs(&loaders) } else { named };
    let measuring = pairs.iter().flat_map(|&pair| <[usize; 2]>::from(pair)).collect_vec();
    if let Some(&twice) = measuring.iter().duplicates().next() {
        fail!("{} is in --pairs twice; name each host once", names[twice]);
    }
    loaders.retain(|rank| !measuring.contains(rank));
    if loaders.len() < 2 {
        fail!(
            "--pairs leaves fewer than two hosts to load the network; name fewer pairs, or add hosts"
        );
    }
    Ok(Roles { pairs, loaders })
}
