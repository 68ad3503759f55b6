//! Ranks that share a GPU, or cannot register their buffers with a NIC.

use super::facts::JobFacts;
use itertools::Itertools;
use record::units::{MIB, amount};
use record::{Code, Finding, Placement, Port, Via};
use std::collections::HashMap;

/// Below this, registering a window of large messages can fail.
pub const LOW_MEMLOCK: u64 = 256 * MIB;

pub fn low_memlock(job: JobFacts) -> Option<Finding> {
    let needs_it = |host| job.rdma_ports(host).any(Port::is_meant_for_rdma);
    let is_low = |rank: &&Placement| rank.memlock_bytes.is_some_and(|limit| limit < LOW_MEMLOCK);
    let mut low = job.ranks.iter().filter(is_low).unique_by(|rank| &rank.host);
    let rank = low.find(|rank| job.spans_hosts() && needs_it(&rank.host))?;
    Some(Code::LowMemlock.warning(format!(
        "{} has RDMA devices, and rank {} may lock only {} of memory, too little to register its \
         buffers; set `ulimit -l unlimited` where the launcher's daemon starts",
        rank.host,
        rank.rank,
        amount(rank.memlock_bytes?)
    )))
}

/// `ranks` are those whose buffers are on a GPU.
pub fn shared_gpu<'a>(
    via: Option<Via>,
    mut ranks: impl Iterator<Item = &'a Placement>,
) -> Option<Finding> {
    let mut users = HashMap::new();
    let (first, second, gpu) = ranks.find_map(|rank| {
        let gpu = rank.gpu.as_ref()?;
        Some((users.insert(gpu.key(&rank.host), rank.rank)?, rank.rank, gpu))
    })?;
    let name = if gpu.uuid.is_empty() { &gpu.pci_address } else { &gpu.uuid };
    let harm = match via {
        Some(Via::Nccl) => {
            "NCCL's kernels take turns on it, which adds milliseconds to each window"
        }
        _ => "their data never leaves it",
    };
    Some(Code::SharedGpu.warning(format!(
        "ranks {first} and {second} have the same GPU ({name}), so {harm}; give each rank a GPU of \
         its own, or pass `--ignore shared-gpu` if this is meant"
    )))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::examples::Example;
    use record::Fabric;

    #[test]
    fn a_low_limit_matters_only_between_hosts_that_mean_to_use_rdma() {
        let is_raised = |peer: &str, fabric| {
            let mut example = Example::rdma_stream();
            example.ranks[0].memlock_bytes = Some(65536);
            (example.ranks[1].host, example.hardware[0].ports[0].fabric) = (peer.into(), fabric);
            low_memlock(example.facts().job).is_some()
        };
        assert!(is_raised("h2", Fabric::InfiniBand));
        assert!(!is_raised("h1", Fabric::InfiniBand) && !is_raised("h2", Fabric::Iwarp));
    }
}
