//! A watch whose streams go via NCCL.

use bench::counters::Baseline;
use bench::engine::Usage;
use bench::findings::cores::{self, Demand};
use bench::findings::{RunFacts, devices, path};
use bench::job::Job;
use bench::traffic::Volume;
use comm::Rank;
use comm::mpi::Streams;
use comm::nccl::Link;
use diagnosis::watch::Cycle;
use itertools::Itertools;
use record::failure::Result;
use record::{Finding, Run, Settings, Unit, Via};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Collective. For each partner, a link to send on and one to receive on.
pub fn connect(job: &Job, cycle: &Cycle) -> Result<BTreeMap<Rank, [Arc<Link>; 2]>> {
    job.members()?;
    let (rank, mut links) = (job.group.rank(), BTreeMap::new());
    for round in 0..cycle.length() {
        let new_partner = cycle.partner(round, rank).filter(|peer| !links.contains_key(peer));
        let connect = |peer: Rank| {
            let reserve = || job.nccl.links.borrow_mut().reserve(&job.nccl_peer(peer)?);
            let (upwards, downwards) = (reserve()?, reserve()?);
            Ok((peer, if rank < peer { [upwards, downwards] } else { [downwards, upwards] }))
        };
        links.extend(job.group.agree(new_partner.map(connect).transpose())?);
    }
    Ok(links)
}

/// Collective. What the first streams show of NCCL's path, and of what it shares.
pub fn findings(job: &Job, baseline: Baseline, streams: &Streams) -> Result<Vec<Finding>> {
    let usage = Usage { volume: Volume { bytes: streams.moved, messages: 0 }, ..Usage::default() };
    let peers = streams.nccl.keys().copied().collect();
    let counters = job.group.gather(&baseline.finish(job.group.rank(), peers, usage))?;
    if !job.group.is_root() {
        return Ok(Vec::new());
    }
    let job = job.facts_via(Some(Via::Nccl));
    let threads = 1 + cores::helper_threads(job);
    let demands = (0..counters.len()).map(|rank| Demand { rank, threads }).collect_vec();
    let run = Run::new("watch", Unit::MegabytesPerSecond, Settings::default());
    let found = [
        path::rdma_idle(RunFacts {
            job,
            run: &run,
            counters: &counters,
            crowded: &Default::default(),
        }),
        cores::shared_core(job, &cores::crowds(job.ranks, &demands, usize::MAX)),
        devices::shared_gpu(Some(Via::Nccl), job.ranks.iter()),
    ];
    Ok(found.into_iter().flatten().collect())
}
