//! The ports in /sys/class/cxi.

use super::ethernet;
use super::found::{Found, read_counts, traffic_in_bytes};
use crate::probe::kernel_files::{entries, read, read_number, read_text};
use record::{Fabric, Port, PortState, SLINGSHOT_COUNTERS};
use std::path::Path;

pub fn ports(root: &Path) -> Vec<Found> {
    let class = root.join("sys/class/cxi");
    let found = |name: String| {
        let device = class.join(&name).join("device");
        Found { port: port(root, name, &device), device }
    };
    entries(&class).into_iter().map(found).collect()
}

fn port(root: &Path, name: String, device: &Path) -> Port {
    // Each is `COUNT@TIME`.
    let count =
        |name: &str| read(device.join("telemetry").join(name))?.split('@').next()?.parse().ok();
    let interface = entries(device.join("net")).into_iter().next();
    let places = interface
        .iter()
        .flat_map(|name| [device.join("net").join(name), root.join("sys/class/net").join(name)]);
    let places = Vec::from_iter(places);
    let of_interface = places.iter().map(|place| ethernet::state(place));
    let state = match read_number(device.join("properties/link")) {
        Some(0) => PortState::Down,
        Some(_) => PortState::Active,
        None => {
            of_interface.into_iter().find(|&state| state != PortState::Unknown).unwrap_or_default()
        }
    };
    // The card's own `speed` is the one that was asked for, not the one that it got.
    let megabits = places.iter().find_map(|place| ethernet::megabits(place));
    Port {
        name,
        fabric: Fabric::Slingshot,
        state,
        rate_gbit_s: megabits.map(|megabits| megabits / 1e3),
        rate_mb_s: megabits.map(|megabits| megabits / 8.0),
        interface,
        firmware: read_text(device.join("uc/qspi_blob_version")),
        traffic: traffic_in_bytes(count("hni_sts_tx_ok_octets"), count("hni_sts_rx_ok_octets")),
        error_counts: read_counts(SLINGSHOT_COUNTERS.map(|known| known.0), count),
        ..Port::default()
    }
}
