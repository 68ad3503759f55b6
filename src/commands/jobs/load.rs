//! `linkgauge load`.

use super::fabric;
use crate::analysis::host_list::is_same_host;
use crate::analysis::scan::Topology;
use crate::analysis::{load, verdict};
use crate::commands::output::Output;
use crate::failure::Result;
use crate::measure::job::Job;
use crate::measure::load::Roles;
use crate::measure::{self, Sink};
use crate::plan::LoadPlan;
use crate::results::{Ends, Load};
use crate::units::some_of;
use itertools::Itertools;

pub fn run(job: &Job, plan: &LoadPlan, output: &mut Output) -> Result<()> {
    let (names, topology) = fabric::of_all_ranks(job, &plan.fabric, "load", load::FEWEST_HOSTS)?;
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
    measure::load::run(job, plan, &job.group.broadcast(0, &own)?, &mut output.clone(), |phase| {
        load::add(&mut outcome, phase);
        output.keep(|record| record.load = Some(outcome.clone()))
    })?;
    output.findings(load::judge(&mut outcome, &plan.marks, plan.max_impact))?;
    let mut doubt = None;
    output.update(|record| {
        doubt = verdict::doubt_misses(&mut outcome.missed, &record.findings);
        record.load = Some(outcome);
    });
    output.findings(Vec::from_iter(doubt))
}

fn roles(plan: &LoadPlan, names: &[String], topology: &Topology) -> Result<Roles> {
    let mut loaders = load::by_switch(names.len(), topology);
    let rank = |name: &String| {
        let found = names.iter().position(|own| own == name);
        found.or(names.iter().position(|own| is_same_host(own, name))).ok_or_else(|| {
            failure!("{name} of --pairs is not in this job; name some of {}", some_of(names))
        })
    };
    let named =
        plan.pairs.iter().map(|[a, b]| Ok((rank(a)?, rank(b)?))).collect::<Result<Vec<_>>>()?;
    let pairs = if named.is_empty() { load::measuring_pairs(&loaders) } else { named };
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
