//! The ports in /sys/class/infiniband: InfiniBand, RoCE, iWARP, Omni-Path and EFA.

use super::found::{Found, read_counts};
use crate::probe::kernel_files::{entries, link_name, read_number, read_text};
use record::{
    DRIVER_COUNTERS, Fabric, Port, PortState, PortTraffic, SATURATING_COUNTERS, TrafficUnit,
};
use std::path::Path;

const CLASS: &str = "sys/class/infiniband";

/// usNIC has no RDMA, and its interface shows the port.
fn devices(root: &Path) -> impl Iterator<Item = String> {
    entries(root.join(CLASS)).into_iter().filter(|name| !name.starts_with("usnic"))
}

pub fn without_ports(root: &Path) -> Vec<String> {
    devices(root)
        .filter(|name| entries(root.join(CLASS).join(name).join("ports")).is_empty())
        .collect()
}

/// The devices that a program can open, where the kernel says so. A container sees the others too.
pub fn open_to_programs(root: &Path) -> Option<Vec<String>> {
    let (class, files) = (root.join("sys/class/infiniband_verbs"), root.join("dev/infiniband"));
    let all =
        entries(&class).into_iter().filter(|name| !files.exists() || files.join(name).exists());
    let devices = Vec::from_iter(all.filter_map(|name| read_text(class.join(name).join("ibdev"))));
    (!devices.is_empty()).then_some(devices)
}

pub fn ports(root: &Path) -> Vec<Found> {
    let mut found = Vec::new();
    for name in devices(root) {
        let card = root.join(CLASS).join(&name);
        for number in entries(card.join("ports")) {
            found.push(Found { port: port(&card, &name, &number), device: card.join("device") });
        }
    }
    found
}

fn port(card: &Path, device: &str, number: &str) -> Port {
    let directory = card.join("ports").join(number);
    let fact = |name: &str| read_text(directory.join(name));
    let is_iwarp = read_text(card.join("node_type")).is_some_and(|kind| kind.ends_with("RNIC"));
    let fabric = match link_name(card.join("device/driver")).as_deref() {
        Some("efa") => Fabric::Efa,
        Some("hfi1") => Fabric::OmniPath,
        _ if is_iwarp => Fabric::Iwarp,
        _ => fabric_by_name(device, fact("link_layer").as_deref()),
    };
    let parent = read_text(card.join("parent"));
    let software = parent.is_some() || ["rxe", "siw"].iter().any(|kind| device.starts_with(kind));
    // An imitated port's rate is made up.
    let rate = fact("rate").filter(|_| !software);
    let has_lids = matches!(fabric, Fabric::InfiniBand | Fabric::OmniPath);
    let on_same_card = || {
        let interfaces = card.join("device/net");
        let is_own = |name: &String| {
            let index = read_number(interfaces.join(name).join("dev_port")).unwrap_or(0);
            (index + 1).to_string() == number
        };
        entries(&interfaces).into_iter().find(is_own)
    };
    let mut port = Port {
        interface: parent.or_else(|| fact("gid_attrs/ndevs/0")).or_else(on_same_card),
        software,
        model: read_text(card.join("hca_type")),
        board: read_text(card.join("board_id")),
        firmware: read_text(card.join("fw_ver")),
        traffic: traffic(&directory, fabric),
        // The low half of the first GID.
        guid: fact("gids/0")
            .filter(|_| has_lids)
            .and_then(|gid| Some(format!("0x{}", gid.get(20..)?.replace(':', "")))),
        lid: fact("lid")
            .filter(|_| has_lids)
            .and_then(|lid| u32::from_str_radix(lid.strip_prefix("0x")?, 16).ok()),
        ..described(device, number, fabric, fact("state").as_deref(), rate.as_deref())
    };
    add_error_counts(&directory, &mut port);
    port
}

/// For a copied tree, which may lack the link to the driver.
pub fn fabric_by_name(device: &str, link_layer: Option<&str>) -> Fabric {
    match link_layer {
        _ if device.starts_with("hfi1") => Fabric::OmniPath,
        _ if device.starts_with("i40iw") || device.starts_with("siw") => Fabric::Iwarp,
        Some("Ethernet") => Fabric::Roce,
        Some("Unknown") => Fabric::Efa,
        None if device.starts_with("efa") => Fabric::Efa,
        _ => Fabric::InfiniBand,
    }
}

/// From the kernel's words, such as `4: ACTIVE` and `400 Gb/sec (4X NDR)`.
pub fn described(
    device: &str,
    number: &str,
    fabric: Fabric,
    state: Option<&str>,
    rate: Option<&str>,
) -> Port {
    let state = match state.and_then(|state| state.rsplit(' ').next()) {
        Some("ACTIVE" | "ACTIVE_DEFER") => PortState::Active,
        Some("INIT" | "ARMED") => PortState::Initializing,
        Some("DOWN") => PortState::Down,
        _ => PortState::Unknown,
    };
    // A port without a link shows a placeholder.
    let rate = rate.filter(|_| state != PortState::Down).unwrap_or_default();
    let gigabits = rate.split(' ').next().and_then(|number| number.parse::<f64>().ok());
    let gigabits = gigabits.filter(|&rate| rate > 0.0 && rate.is_finite());
    // On the other fabrics the kernel makes up a width that fits the rate.
    let has_lanes = matches!(fabric, Fabric::InfiniBand | Fabric::OmniPath);
    let width = rate.split(['(', ')']).nth(1).filter(|_| has_lanes);
    let (lanes, speed) = width.and_then(|width| width.split_once('X')).unzip();
    let speed = speed.map(|speed| if speed.is_empty() { "SDR" } else { speed.trim() });
    let encoding = match speed {
        Some("SDR" | "DDR" | "QDR") => 8.0 / 10.0,
        Some("FDR") => 14.0625 / 14.0 * 64.0 / 66.0,
        _ => 1.0,
    };
    Port {
        name: format!("{device}:{number}"),
        fabric,
        state,
        rate_gbit_s: gigabits,
        // EFA's drivers state 100 or 400 Gbit/s for faster cards too.
        rate_mb_s: gigabits.filter(|_| fabric != Fabric::Efa).map(|own| 125.0 * own * encoding),
        lanes: lanes.and_then(|lanes| lanes.parse().ok()),
        lane_speed: speed.map(str::to_owned),
        ..Port::default()
    }
}

fn traffic(directory: &Path, fabric: Fabric) -> Option<PortTraffic> {
    use TrafficUnit::*;
    // Omni-Path counts flits where InfiniBand counts words.
    let word = if fabric == Fabric::OmniPath { 8 } else { 4 };
    let sources = [
        ("counters_ext", ["port_xmit_data_64", "port_rcv_data_64"], Bytes, word),
        ("counters", ["port_xmit_data", "port_rcv_data"], Bytes, word),
        ("hw_counters", ["tx_bytes", "rx_bytes"], Bytes, 1),
        ("hw_counters", ["sent_bytes", "rcvd_bytes"], Bytes, 1),
        ("hw_counters", ["ip4OutOctets", "ip4InOctets"], Bytes, 1),
        ("hw_counters", ["sent_pkts", "rcvd_pkts"], Packets, 1),
    ];
    sources.into_iter().find_map(|(group, [sent, received], unit, factor)| {
        let count =
            |name| Some(read_number(directory.join(group).join(name))?.wrapping_mul(factor));
        Some(PortTraffic { unit, sent: count(sent)?, received: count(received)? })
    })
}

fn add_error_counts(directory: &Path, port: &mut Port) {
    let count = |group: &str, name: &str| read_number(directory.join(group).join(name));
    let own = DRIVER_COUNTERS.map(|known| known.0);
    port.error_counts = read_counts(own, |name| count("hw_counters", name));
    for (name, _, bits) in SATURATING_COUNTERS {
        // There it counts the replays by which a sound link mends its bits.
        if port.fabric == Fabric::OmniPath && name == "local_link_integrity_errors" {
            continue;
        }
        if let Some(value) = count("counters", name) {
            port.error_counts.insert(name.into(), value);
            port.saturated.extend((value == (1 << bits) - 1).then(|| name.to_owned()));
        }
    }
}
