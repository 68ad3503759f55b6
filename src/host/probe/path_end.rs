//! The settings that can slow the way from a rank's memory to the wire.

use super::kernel_files::{read, read_text};
use record::{Fabric, GpuIdentity, Hardware, PathEnd, PciDevice, PciePath, Port, device_of};
use std::path::Path;

const PEER_MEMORY: [&str; 3] = [
    "sys/module/nvidia_peermem/version",
    "sys/kernel/mm/memory_peers/nv_mem/version",
    "sys/kernel/mm/memory_peers/nv_mem_nc/version",
];
const GID_VARIABLES: [&str; 3] = ["UCX_IB_GID_INDEX", "NCCL_IB_GID_INDEX", "FI_VERBS_GID_IDX"];

/// `nic` has taken the messages, and `gpu` has the buffers.
pub fn read_end(root: &Path, host: &Hardware, nic: &str, gpu: Option<&GpuIdentity>) -> PathEnd {
    let port = host.port(nic);
    let is_rdma = port.is_some_and(|own| own.is_rdma() && own.name == nic);
    let roce = port.filter(|own| is_rdma && own.fabric == Fabric::Roce);
    let cards = port
        .and_then(|own| own.pci.as_ref())
        .zip(gpu.and_then(|own| Some(&host.gpu(&own.pci_address)?.pci)));
    let translates = |card: &PciDevice| {
        let kind =
            read(root.join("sys/bus/pci/devices").join(&card.address).join("iommu_group/type"));
        kind.is_some_and(|own| own.starts_with("DMA"))
    };
    // AMD's driver has what it needs built in.
    let has_peer_memory = |gpu: &GpuIdentity| {
        Some(gpu.dma_buf? || PEER_MEMORY.iter().any(|own| root.join(own).exists()))
    };
    PathEnd {
        host: host.host.clone(),
        nic: nic.into(),
        is_rdma,
        mtu: roce.map_or(port.and_then(|own| own.mtu), Port::roce_mtu),
        gid: roce.and_then(|port| gid(root, port)),
        to_gpu: cards.map(|(nic, gpu)| nic.path_to(gpu)),
        peer_memory: gpu.and_then(has_peer_memory),
        translated: cards.map(|(nic, gpu)| translates(nic) || translates(gpu)),
        acs: cards.and_then(|(nic, gpu)| redirects(root, nic, gpu)),
    }
}

/// The one that a variable asks for, or else the one that the libraries prefer.
fn gid(root: &Path, port: &Port) -> Option<String> {
    let number = port.name.rsplit(':').next()?;
    let directory =
        root.join("sys/class/infiniband").join(device_of(&port.name)).join("ports").join(number);
    let asked = GID_VARIABLES.iter().find_map(|name| std::env::var(name).ok()?.parse().ok());
    let kind = |index: u8| {
        let is_v2 = read_text(directory.join(format!("gid_attrs/types/{index}")))?.ends_with("v2");
        Some((
            is_v2,
            read(directory.join(format!("gids/{index}")))?
                .starts_with("0000:0000:0000:0000:0000:ffff:"),
        ))
    };
    let (is_v2, is_v4) = asked.map_or(0..=u8::MAX, |own| own..=own).filter_map(kind).max()?;
    Some(format!("RoCE v{} over IPv{}", 1 + u8::from(is_v2), if is_v4 { 4 } else { 6 }))
}

/// Whether a switch between the two has Access Control Services on. None if that cannot be read.
fn redirects(root: &Path, nic: &PciDevice, gpu: &PciDevice) -> Option<bool> {
    if nic.path_to(gpu) > PciePath::Pxb {
        return Some(false);
    }
    let apart = |own: &'_ PciDevice, other: &PciDevice| {
        Vec::from_iter(own.bridges.iter().filter(|bridge| !other.bridges.contains(bridge)).cloned())
    };
    let is_on = |bridge: &String| {
        has_acs(&std::fs::read(root.join("sys/bus/pci/devices").join(bridge).join("config")).ok()?)
    };
    let all: Option<Vec<_>> =
        [apart(nic, gpu), apart(gpu, nic)].concat().iter().map(is_on).collect();
    Some(all?.contains(&true))
}

/// By a device's configuration space, of which others than root get only the start.
fn has_acs(config: &[u8]) -> Option<bool> {
    const ACS: u16 = 0x0d;
    /// Source validation, and the redirection of requests and of completions.
    const REDIRECTING: u16 = 0b1101;
    const FIRST_CAPABILITY: usize = 0x100;
    let word = |at: usize| Some(u16::from_le_bytes(*config.get(at..)?.first_chunk()?));
    word(FIRST_CAPABILITY)?;
    let next =
        |&at: &usize| Some(usize::from(word(at + 2)? >> 4)).filter(|&own| own >= FIRST_CAPABILITY);
    let mut places = std::iter::successors(Some(FIRST_CAPABILITY), next).take(config.len() / 4);
    Some(
        places
            .find(|&at| word(at) == Some(ACS))
            .and_then(|at| word(at + 6))
            .is_some_and(|own| own & REDIRECTING != 0),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probe::kernel_files::tree;
    use helpers::ports::host;
    use record::InstalledGpu;

    /// ACS comes second in the list of capabilities.
    fn config(control: u8) -> Vec<u8> {
        let mut bytes = vec![0; 4096];
        bytes[0x100..0x104].copy_from_slice(&[0x01, 0, 0x81, 0x14]);
        bytes[0x148..0x14f].copy_from_slice(&[0x0d, 0, 0x01, 0, 0x5f, 0, control]);
        bytes
    }

    #[test]
    fn each_setting_is_read_or_reported_as_unread() {
        let gids = "sys/class/infiniband/mlx5_0/ports/1";
        let root = tree(&[
            ("sys/bus/pci/devices/gpu/iommu_group/type", "DMA-FQ"),
            ("sys/bus/pci/devices/a/config", ""),
            ("sys/bus/pci/devices/b/config", ""),
            (&format!("{gids}/gid_attrs/types/0"), "IB/RoCE v1"),
            (&format!("{gids}/gids/0"), "fe80:0000:0000:0000:0000:0000:0000:0001"),
            (&format!("{gids}/gid_attrs/types/3"), "RoCE v2"),
            (&format!("{gids}/gids/3"), "0000:0000:0000:0000:0000:ffff:0a00:0001"),
        ]);
        let mut host = host("h1", 1);
        let card = |address: &str, slot| PciDevice {
            address: address.into(),
            bridges: ["host", "root", "up", slot].map(String::from).into(),
            ..Default::default()
        };
        host.ports[0] = Port {
            fabric: Fabric::Roce,
            mtu: Some(1500),
            pci: Some(card("nic", "a")),
            ..host.ports[0].clone()
        };
        host.gpus.push(InstalledGpu { pci: card("gpu", "b"), ..Default::default() });
        let gpu =
            GpuIdentity { pci_address: "GPU".into(), dma_buf: Some(false), ..Default::default() };
        let with = |configs: [Vec<u8>; 2]| {
            for (slot, bytes) in ["a", "b"].iter().zip(configs) {
                std::fs::write(
                    root.path().join(format!("sys/bus/pci/devices/{slot}/config")),
                    bytes,
                )
                .unwrap();
            }
            read_end(root.path(), &host, "mlx5_0:1", Some(&gpu))
        };
        let end = with([config(0), config(0x1d)]);
        assert_eq!(
            (end.mtu, end.gid.as_deref(), end.to_gpu),
            (Some(1024), Some("RoCE v2 over IPv4"), Some(PciePath::Pix))
        );
        assert_eq!([end.peer_memory, end.translated, end.acs], [false, true, true].map(Some));
        assert_eq!(
            [with([config(0), config(0)]).acs, with([vec![0; 64], vec![0; 64]]).acs],
            [Some(false), None]
        );
    }
}
