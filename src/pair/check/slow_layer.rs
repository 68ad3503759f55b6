//! At which layer a pair loses its rate, and which settings can do that. None is blamed beside a good figure.

use itertools::Itertools;
use record::pass_marks::FULL_LINK;
use record::units::percent;
use record::{Check, Code, Finding, LayerKind, PathEnd, PciePath};

/// What slows every kind of memory.
pub fn of_network(ends: &[PathEnd]) -> Vec<String> {
    let [a, b] = ends else { return Vec::new() };
    let differ = |what: &str, own: Option<String>, other: Option<String>| {
        let (own, other) = own.zip(other).filter(|both| both.0 != both.1)?;
        Some(format!("{} has {what}{own} and {} {other}, so set them alike", a.host, b.host))
    };
    let [own, other] = [a, b].map(|end| end.mtu.map(|own| own.to_string()));
    differ("an MTU of ", own, other)
        .into_iter()
        .chain(differ("a GID of ", a.gid.clone(), b.gid.clone()))
        .collect()
}

fn of_gpu(end: &PathEnd) -> Vec<String> {
    let PathEnd { host, nic, .. } = end;
    let causes = [
        (
            !end.is_rdma,
            format!(
                "on {host} the messages take TCP, for which they are copied through the host's memory"
            ),
        ),
        (
            end.is_rdma && end.peer_memory == Some(false),
            format!("{host} has neither peer memory nor dma-buf, so load nvidia_peermem"),
        ),
        (
            end.to_gpu == Some(PciePath::Sys),
            format!("on {host} the GPU and {nic} are on different sockets, so use --gpu nearest"),
        ),
        (
            matches!(end.to_gpu, Some(PciePath::Phb | PciePath::Node)),
            format!(
                "on {host} the GPU and {nic} meet only in the CPU, so take a pair that shares a PCIe switch if there is one"
            ),
        ),
        (
            end.is_rdma && end.translated == Some(true),
            format!("on {host} an IOMMU translates addresses, so boot with iommu=pt"),
        ),
        (
            end.is_rdma && end.acs == Some(true),
            format!(
                "on {host} ACS sends the traffic through the CPU, so turn it off on the PCIe switches unless this is a virtual machine"
            ),
        ),
    ];
    causes.into_iter().filter(|own| own.0).map(|own| own.1).collect()
}

/// Between two hosts. The network's own layer has the finding `below-link-rate`.
pub fn finding(check: &Check) -> Option<Finding> {
    let rates = |kind| check.layers.iter().find(|own| own.kind == kind)?.mb_s;
    let [host, from_gpu, gpu] =
        [LayerKind::HostToHost, LayerKind::GpuToHost, LayerKind::GpuToGpu].map(rates);
    let (host, gpu) = (host?, gpu?);
    // The GPU's own link may be narrower than the NIC's.
    let share = |rates: [f64; 2], way: usize| {
        rates[way] / host[way].min(check.ceiling_mb_s().unwrap_or(f64::MAX))
    };
    let low = (0..2).filter(|&way| share(gpu, way) < FULL_LINK).collect_vec();
    let lowest = low.iter().map(|&way| share(gpu, way)).reduce(f64::min)?;
    // A stream that is low into the host's memory too is held back where it is read.
    let place = |&way: &usize| match from_gpu.is_some_and(|own| share(own, way) < FULL_LINK) {
        true => (way, "out of"),
        false => (1 - way, "into"),
    };
    let places = low.iter().map(place).collect_vec();
    let ends = places
        .iter()
        .filter_map(|own| check.ends.get(own.0).filter(|_| check.ends.len() == 2))
        .unique_by(|own| &own.host)
        .collect_vec();
    let mut fixes = ends.iter().flat_map(|end| of_gpu(end)).collect_vec();
    if fixes.is_empty() {
        fixes.push(
            "no usual cause was found, so check that the MPI library was built for GPUDirect RDMA"
                .into(),
        );
    }
    let unread = ends
        .iter()
        .filter(|own| own.is_rdma && own.acs.is_none())
        .map(|own| &own.host)
        .join(" and ");
    fixes.extend(
        (!unread.is_empty())
            .then(|| format!("ACS was not read on {unread}, since that needs root")),
    );
    Some(Code::GpuPath.warning(format!(
            "between the GPUs only {} of the hosts' own rate is left, and it is lost {}; {}",
            percent(lowest),
            places
                .iter()
                .map(|(rank, way)| format!("on the way {way} rank {rank}'s GPU"))
                .join(" and "),
            fixes.join(", and ")
        )))
}

#[cfg(test)]
mod tests {
    use super::*;
    use helpers::assert_warning;
    use record::Layer;

    fn end(host: &str) -> PathEnd {
        let (peer_memory, translated, acs) = (Some(true), Some(false), Some(false));
        let sound = PathEnd {
            to_gpu: Some(PciePath::Pix),
            peer_memory,
            translated,
            acs,
            ..PathEnd::default()
        };
        PathEnd { host: host.into(), nic: "mlx5_0:1".into(), is_rdma: true, ..sound }
    }

    fn found(from_gpu: [f64; 2], gpu: [f64; 2], second: PathEnd) -> Option<Finding> {
        let kinds = [LayerKind::HostToHost, LayerKind::GpuToHost, LayerKind::GpuToGpu];
        let layers = kinds.into_iter().zip([[100.0; 2], from_gpu, gpu]);
        let layers =
            layers.map(|(kind, own)| Layer { kind, mb_s: Some(own), failure: None }).collect();
        finding(&Check { layers, ends: vec![end("h1"), second], ..Check::default() })
    }

    #[test]
    fn a_setting_is_blamed_only_at_the_end_where_the_rate_is_lost() {
        for (second, cause) in [
            (PathEnd { peer_memory: Some(false), ..end("h2") }, "load nvidia_peermem"),
            (PathEnd { to_gpu: Some(PciePath::Sys), ..end("h2") }, "different sockets"),
            (PathEnd { translated: Some(true), ..end("h2") }, "iommu=pt"),
            (PathEnd { acs: Some(true), ..end("h2") }, "ACS sends"),
            (PathEnd { acs: None, ..end("h2") }, "not read on h2"),
        ] {
            assert_eq!(found([95.0; 2], [90.0; 2], second.clone()), None);
            assert_warning(
                found([95.0, 30.0], [95.0, 30.0], second.clone()),
                "gpu-path",
                &["30%", "out of rank 1's", cause],
            );
            assert_warning(
                found([95.0; 2], [40.0, 95.0], second.clone()),
                "gpu-path",
                &["into rank 1's", cause],
            );
            assert_warning(
                found([30.0, 95.0], [30.0, 95.0], second),
                "gpu-path",
                &["out of rank 0's", "no usual cause"],
            );
        }
    }

    #[test]
    fn ends_that_differ_are_named() {
        let with =
            |host, mtu, gid: &str| PathEnd { mtu: Some(mtu), gid: Some(gid.into()), ..end(host) };
        assert_eq!(of_network(&[with("h1", 4096, "v2"), with("h2", 4096, "v2")]), [""; 0]);
        let found = of_network(&[with("h1", 4096, "v2"), with("h2", 1024, "v1")]).join(". ");
        assert!(
            found.contains("MTU of 4096 and h2 1024") && found.contains("GID of v2 and h2 v1"),
            "{found}"
        );
    }
}
