//! Where a card sits: its PCIe links and its NUMA node.

use super::kernel_files::{entries, field, link_name, read, read_number, read_text};
use record::{InstalledGpu, PciDevice, PcieLink, PcieRate, cpu_set};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// ACPI gives a node 10 to itself, and the nodes of other sockets at least twice that.
const OWN_DISTANCE: u64 = 10;
const OTHER_SOCKET_DISTANCE: u64 = 2 * OWN_DISTANCE;

/// Every GPU on the bus, whether or not its driver works.
pub fn gpus(root: &Path) -> Vec<InstalledGpu> {
    let bus = root.join("sys/bus/pci/devices");
    let gpu = |address: String| {
        let directory = bus.join(&address);
        let class = read(directory.join("class"))?;
        // A server's own VGA chip is of another maker.
        let is_gpu = matches!(
            (class.get(..6)?, &*read(directory.join("vendor"))?),
            ("0x0300" | "0x0302", "0x10de")
                | ("0x0300" | "0x0380" | "0x1200", "0x1002")
                | ("0x0380", "0x8086")
        );
        let pci = is_gpu.then(|| device(root, &directory))?.unwrap_or_default();
        let about = read(root.join("proc/driver/nvidia/gpus").join(&address).join("information"));
        let model = about.and_then(|about| Some(field(&about, "Model")?.to_owned()));
        Some(InstalledGpu {
            model: model
                .or_else(|| read_text(directory.join("product_name")))
                .or_else(|| identifier(&directory)),
            driver: link_name(directory.join("driver")),
            pci: PciDevice { address, ..pci },
        })
    };
    entries(&bus).into_iter().filter_map(gpu).collect()
}

/// `15b3:1021`.
pub fn identifier(directory: &Path) -> Option<String> {
    let number = |name| Some(read_text(directory.join(name))?.trim_start_matches("0x").to_owned());
    Some(format!("{}:{}", number("vendor")?, number("device")?))
}

pub fn device(root: &Path, directory: &Path) -> Option<PciDevice> {
    let found = directory.canonicalize().ok()?;
    let is_function = |path: &&Path| address_of(path).is_some();
    // A virtio NIC is a child of its card.
    let place = found.ancestors().find(is_function).unwrap_or(&found);
    let names = place.parent()?.iter().map(|name| name.to_string_lossy().into_owned());
    // A link joins a card to the bridge above it, and a switch adds two more bridges.
    let above = place.ancestors().skip(1).take_while(is_function);
    let chain = Vec::from_iter([place].into_iter().chain(above));
    let mut links = chain.chunks(2).map(|ends| link(ends[0], ends.get(1).copied()));
    let numa_node = read(place.join("numa_node")).and_then(|node| node.parse().ok());
    let found = PciDevice {
        address: address_of(place).unwrap_or_default().into(),
        numa_node,
        near_numa_nodes: numa_node.map(|node| near_nodes(root, node)).unwrap_or_default(),
        link: links.next().flatten(),
        links_above: links.flatten().collect(),
        bridges: names
            .skip_while(|name| !(name.starts_with("pci") && name.contains(':')))
            .collect(),
    };
    (found != PciDevice::default()).then_some(found)
}

/// A field of a card's Vital Product Data, which only root can read.
pub fn product_data(directory: &Path, keyword: [u8; 2]) -> Option<String> {
    /// The card answers four bytes at a time, and has its read-only fields first.
    const MOST_BYTES: u64 = 512;
    let mut data = Vec::new();
    File::open(directory.join("vpd")).ok()?.take(MOST_BYTES).read_to_end(&mut data).ok()?;
    // After the product's name, and the tag and length of the fields.
    let name_length = usize::from(u16::from_le_bytes(*data.get(1..)?.first_chunk()?));
    let mut rest = data.get(3 + name_length + 3..)?;
    while let [a, b, length, tail @ ..] = rest {
        let (value, others) = tail.split_at_checked(usize::from(*length))?;
        if [*a, *b] == keyword {
            return Some(String::from_utf8_lossy(value.trim_ascii()).into());
        }
        rest = others;
    }
    None
}

/// `0000:41:00.0`.
fn address_of(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    (name.matches(':').count() == 2 && name.contains('.')).then_some(name)
}

fn link(card: &Path, slot: Option<&Path>) -> Option<PcieLink> {
    let current = rate(card, "current")?;
    // A hypervisor passes a real card through a slot that it has made up.
    let can_be = |best: &PcieRate| best.gt_s >= current.gt_s && best.lanes >= current.lanes;
    let best = |end| rate(end, "max").filter(can_be);
    Some(PcieLink { current, card: best(card), slot: slot.and_then(best) })
}

/// A virtual function has neither speed nor width.
fn rate(directory: &Path, which: &str) -> Option<PcieRate> {
    let speed = read(directory.join(format!("{which}_link_speed")))?;
    let gt_s = speed.split(' ').next()?.parse().ok().filter(|speed| (2.5..1e3).contains(speed))?;
    let lanes = read_number(directory.join(format!("{which}_link_width")))?;
    (1..=32).contains(&lanes).then_some(PcieRate { gt_s, lanes: lanes as u32 })
}

fn near_nodes(root: &Path, node: u16) -> Vec<u16> {
    let near = numa_distances(root, node).into_iter().filter(|own| own.1 < OTHER_SOCKET_DISTANCE);
    near.map(|own| own.0).collect()
}

/// From this node to each.
pub fn numa_distances(root: &Path, node: u16) -> BTreeMap<u16, u64> {
    let nodes = root.join("sys/devices/system/node");
    let Some(distances) = read(nodes.join(format!("node{node}/distance"))) else {
        return [(node, OWN_DISTANCE)].into();
    };
    let online = read(nodes.join("online")).map(|list| cpu_set(&list));
    let online = online.unwrap_or_else(|| (0..distances.split(' ').count() as u16).collect());
    let all = online.into_iter().zip(distances.split(' '));
    all.filter_map(|(node, distance)| Some((node, distance.parse().ok()?))).collect()
}
