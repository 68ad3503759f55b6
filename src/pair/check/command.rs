//! `linkgauge check`: short runs and a verdict.

use super::plan::CheckPlan;
use super::{layers, measure};
use bench::events::Sink;
use bench::findings::untested;
use bench::flags::job::OutputOptions;
use bench::job::{Job, Start};
use bench::output::Output;
use bench::task::Task;
use host::probe::launcher;
use itertools::Itertools;
use memory::MemoryPlan;
use record::failure::Result;
use record::pass_marks::FULL_LINK;
use record::{Finding, Side, verdict};

impl Task for CheckPlan {
    const NAME: &str = "check";

    fn memories(&mut self) -> Vec<&mut MemoryPlan> {
        vec![&mut self.memory]
    }

    fn prepare(&self, start: &mut Start) {
        start.rail.clone_from(&self.rail);
        start.judges_nics = true;
        start.tries_nccl = layers::are_wanted(&self.memory) && launcher::local_size() != Some(2);
    }

    fn run(&self, job: &Job, _: &OutputOptions, output: &mut Output) -> Result<()> {
        let Self { memory, ref marks, .. } = *self;
        let mut check = measure::run(job, memory, marks, output)?;
        let [first, second] = &job.environment.ranks[..] else { return Ok(()) };
        let unit_of_link = job.options.link_rate.map(|rate| rate.unit);
        check.rate_unit = marks.min_bandwidth.map(|rate| rate.unit).or(unit_of_link);
        let alike = first.host != second.host
            && memory.kind(Side::Source) == memory.kind(Side::Destination);
        let hosts = [&*first.host, &*second.host];
        let mut found = Vec::new();
        output.update(|record| {
            found = super::verdict::findings(&check, marks, hosts, alike, &record.findings);
            let counters = record.runs.iter().flat_map(|run| &run.counters);
            let used = |host: &str| {
                let own = counters
                    .clone()
                    .filter(|own| hosts[own.rank] == host)
                    .flat_map(|own| &own.ports);
                own.filter(|port| port.carried).map(|port| &*port.name).unique().collect()
            };
            let (ports, doubt) = untested::ports(job.facts(), used, &job.environment.command);
            check.untested_ports = ports;
            found.splice(0..0, doubt);
            found.extend(verdict::doubt_misses(&mut check.missed, &record.findings).map(|doubt| {
                let message = format!("between {} and {}, {}", hosts[0], hosts[1], doubt.message);
                Finding { message, ..doubt }
            }));
        });
        output.findings(found)?;
        let fills = |(ways, ceiling): ([f64; 2], f64)| ways[0].min(ways[1]) >= FULL_LINK * ceiling;
        let is_met =
            marks.any() || check.sustained_mb_s.zip(check.ceiling_mb_s()).is_some_and(fills);
        output.update(|record| {
            if is_met && check.missed.is_empty() {
                verdict::excuse_disturbances(&mut record.findings);
            }
            record.check = Some(check);
        });
        Ok(())
    }
}
