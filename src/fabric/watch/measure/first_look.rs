//! What a watch's first streams show of their path, and of what its ranks share.

use bench::counters::Baseline;
use bench::engine::Usage;
use bench::findings::cores::{self, Demand};
use bench::findings::{RunFacts, devices, path};
use bench::job::Job;
use bench::traffic::Volume;
use comm::mpi::Streams;
use diagnosis::watch::Cycle;
use itertools::Itertools;
use record::failure::Result;
use record::{Finding, Run, Settings, Unit, Via};

/// Collective.
pub fn findings(
    job: &Job,
    via: Option<Via>,
    cycle: &Cycle,
    baseline: Baseline,
    streams: &Streams,
) -> Result<Vec<Finding>> {
    let usage = Usage { volume: Volume { bytes: streams.moved, messages: 0 }, ..Usage::default() };
    // One stands for all, which keeps the report small.
    let peer = (0..cycle.length()).find_map(|round| cycle.partner(round, job.group.rank()));
    let counters =
        job.group.gather(&baseline.finish(job.group.rank(), Vec::from_iter(peer), usage))?;
    if !job.group.is_root() {
        return Ok(Vec::new());
    }
    let (job, run) =
        (job.facts_via(via), Run::new("watch", Unit::MegabytesPerSecond, Settings::default()));
    let facts = RunFacts { job, run: &run, counters: &counters, crowded: &Default::default() };
    let mut found = vec![path::rdma_idle(facts)];
    // NCCL's threads do not sleep between the streams, as the ranks do.
    if via == Some(Via::Nccl) {
        let threads = 1 + cores::helper_threads(job);
        let demands = (0..counters.len()).map(|rank| Demand { rank, threads }).collect_vec();
        found.push(cores::shared_core(job, &cores::crowds(job.ranks, &demands, usize::MAX)));
        found.push(devices::shared_gpu(via, job.ranks.iter()));
    }
    Ok(found.into_iter().flatten().collect())
}
