//! Ranks and GPUs on another socket than the NIC that takes their messages.

use super::facts::JobFacts;
use itertools::Itertools;
use record::{Code, Finding, Hardware, PciDevice, Placement, cpu_set};

/// `carriers` are the names of a host's ports that took the messages. `on_gpu` says whose buffers
/// are on a GPU.
pub fn far_from_nic<'a>(
    job: JobFacts,
    carriers: impl Fn(&str) -> Vec<&'a str>,
    on_gpu: impl Fn(usize) -> bool,
) -> Vec<Finding> {
    let by_host = job.ranks.iter().into_group_map_by(|rank| &rank.host);
    let (mut of_gpu, mut of_rank) = (None, None);
    for host in job.hardware {
        let names = carriers(&host.host);
        let Some(nics) = placed(host, &names) else { continue };
        let is_near = |node: &u16| nics.iter().any(|nic| nic.near_numa_nodes.contains(node));
        let nic = format!("{} on node {}", names[0], nics[0].numa_node.unwrap_or_default());
        let ranks = by_host.get(&host.host).map_or(&[][..], Vec::as_slice);
        let far_gpu = |rank: &&Placement| {
            let address = &rank.gpu.as_ref().filter(|_| on_gpu(rank.rank))?.pci_address;
            let gpu = host.gpu(address)?;
            let node = gpu.pci.numa_node.filter(|node| !is_near(node))?;
            Some(Code::FarNuma.warning(format!(
                "the GPU of rank {} on {} is on NUMA node {node}, and its messages took {nic}, on \
                 another socket; choose a GPU beside that NIC with `--gpu nearest`, or a NIC beside that GPU",
                rank.rank, host.host
            )))
        };
        of_gpu = of_gpu.or_else(|| ranks.iter().find_map(far_gpu));
        // Ranks that fill a host cannot all be near.
        let is_far = |rank: &&Placement| {
            rank.numa_nodes.as_ref().is_some_and(|nodes| !cpu_set(nodes).iter().any(is_near))
        };
        if let Some(first) = ranks.first().filter(|_| of_rank.is_none() && ranks.iter().all(is_far))
        {
            of_rank = Some(Code::FarNuma.note(format!(
                "rank {} on {} runs on NUMA node {}, and its messages took {nic}, on another socket; \
                 for the best figures, start it with `numactl --cpunodebind {}`",
                first.rank,
                host.host,
                first.numa_nodes.as_deref().unwrap_or_default(),
                nics[0].numa_node.unwrap_or_default()
            )));
        }
    }
    of_gpu.into_iter().chain(of_rank).collect()
}

/// None unless there are some, and the node of each is known.
fn placed<'a>(host: &'a Hardware, names: &[&str]) -> Option<Vec<&'a PciDevice>> {
    let place = |name: &&str| host.port(name)?.pci.as_ref().filter(|pci| pci.numa_node.is_some());
    names.iter().map(place).collect::<Option<Vec<_>>>().filter(|nics| !nics.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::examples::{open_mpi, ranks};
    use helpers::assert_warning;
    use helpers::ports::host;
    use record::{GpuIdentity, InstalledGpu, Level};

    /// The NIC's socket has the nodes 0 and 1.
    fn found(rank_nodes: &str, gpu_node: u16, on_gpu: bool) -> Vec<Finding> {
        let address = "0000:c1:00.0";
        let mut ranks = ranks(&[("h1", "0")]);
        ranks[0].numa_nodes = Some(rank_nodes.into());
        ranks[0].gpu =
            Some(GpuIdentity { pci_address: address.to_uppercase(), ..Default::default() });
        let pci =
            PciDevice { address: address.into(), numa_node: Some(gpu_node), ..Default::default() };
        let gpus = vec![InstalledGpu { pci, ..Default::default() }];
        let job = JobFacts { hardware: &[Hardware { gpus, ..host("h1", 1) }], ..open_mpi(&ranks) };
        far_from_nic(job, |_| vec!["mlx5_0:1"], |_| on_gpu)
    }

    #[test]
    fn another_socket_is_a_note_for_a_rank_and_a_warning_for_a_gpu_in_use() {
        assert_eq!([found("1", 1, true), found("0,2", 2, false)], [[], []]);
        let note = found("2", 0, true).remove(0);
        assert!(note.level == Level::Note && note.message.contains("--cpunodebind 0"), "{note}");
        assert_warning(
            found("0", 2, true).pop(),
            "far-numa",
            &["NUMA node 2", "mlx5_0:1 on node 0"],
        );
    }
}
