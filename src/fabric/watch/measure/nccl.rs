//! A watch whose streams go via NCCL.

use bench::job::Job;
use comm::Rank;
use comm::nccl::Link;
use diagnosis::watch::Cycle;
use record::failure::Result;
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
