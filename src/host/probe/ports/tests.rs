//! Trees made after each driver's source.

use super::*;
use record::{Fabric, PcieRate, Port, PortState, TrafficUnit};
use std::os::unix::fs::symlink;
use tempfile::TempDir;

/// Each line is a path below `sys`, and after `=` its contents or after `->` its target.
fn tree(listing: &str) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for line in listing.lines().map(str::trim) {
        let link = line.split_once(" -> ");
        let (path, rest) = link.or(line.split_once('=')).unwrap();
        let path = root.path().join("sys").join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        match link {
            Some(_) => symlink(root.path().join("sys").join(rest), path).unwrap(),
            None => std::fs::write(path, rest.replace("\\n", "\n") + "\n").unwrap(),
        }
    }
    root
}

fn ports_of(listing: &str) -> Vec<Port> {
    hardware(tree(listing).path(), String::new()).ports
}

fn verbs_port(device: &str, files: &str) -> Port {
    let line = |file: &str| format!("class/infiniband/{device}/ports/1/{}\n", file.trim());
    ports_of(&files.split(';').chain(["state=4: ACTIVE"]).map(line).collect::<String>()).remove(0)
}

#[test]
fn a_rate_loses_what_its_encoding_takes() {
    for (layer, rate, mb_s, lanes) in [
        ("InfiniBand", "40 Gb/sec (4X QDR)", 4000, Some(4)),
        ("InfiniBand", "40 Gb/sec (4X FDR10)", 5000, Some(4)),
        ("InfiniBand", "56 Gb/sec (4X FDR)", 6818, Some(4)),
        ("InfiniBand", "2.5 Gb/sec (1X)", 250, Some(1)),
        ("InfiniBand", "400 Gb/sec (4X NDR)", 50_000, Some(4)),
        ("Ethernet", "40 Gb/sec (4X QDR)", 5000, None),
    ] {
        let port = verbs_port("mlx5_0", &format!("link_layer={layer}; rate={rate}"));
        assert_eq!((port.rate_mb_s.unwrap() as u32, port.lanes), (mb_s, lanes), "{rate}");
    }
}

#[test]
fn each_fabric_counts_in_its_own_unit() {
    use {Fabric::*, TrafficUnit::*};
    let words = "counters/port_xmit_data=10; counters/port_rcv_data=1";
    let efa = "link_layer=Unknown; hw_counters/tx_bytes=10; hw_counters/rx_bytes=1";
    let rxe = "link_layer=Ethernet; hw_counters/sent_pkts=10; hw_counters/rcvd_pkts=1";
    for (device, files, expected) in [
        ("mlx5_0", words, (InfiniBand, Some((Bytes, 40)))),
        ("hfi1_0", words, (OmniPath, Some((Bytes, 80)))),
        ("rdmap0s31", efa, (Efa, Some((Bytes, 10)))),
        ("rxe0", rxe, (Roce, Some((Packets, 10)))),
        ("i40iw0", "link_layer=InfiniBand; counters/port_xmit_data=N/A (no PMA)", (Iwarp, None)),
    ] {
        let port = verbs_port(device, files);
        assert_eq!((port.fabric, port.traffic.map(|own| (own.unit, own.sent))), expected);
    }
    assert_eq!(verbs_port("rxe0", "rate=2.5 Gb/sec (1X SDR)").rate_gbit_s, None);
}

#[test]
fn a_counter_stops_at_its_own_width() {
    let files = "counters/link_downed=255; counters/symbol_error=255; \
        counters/local_link_integrity_errors=15; hw_counters/packet_seq_err=65535";
    let port = verbs_port("mlx5_0", files);
    assert_eq!(port.saturated, ["link_downed", "local_link_integrity_errors"]);
    assert_eq!(port.error_counts.len(), 4);
    assert_eq!(verbs_port("hfi1_0", files).saturated, ["link_downed"]);
}

#[test]
fn slingshot_has_its_telemetry_and_its_interfaces_rate() {
    let ports = ports_of(
        "class/cxi/cxi0/device/properties/link=1
        class/cxi/cxi0/device/telemetry/hni_sts_tx_ok_octets=77@1700000000.000000001
        class/cxi/cxi0/device/telemetry/hni_sts_rx_ok_octets=5@1700000000.000000002
        class/cxi/cxi0/device/telemetry/hni_pcs_uncorrected_cw=2@1700000000.000000003
        class/cxi/cxi0/device/net/hsn0/speed=200000
        class/net/hsn0 -> class/cxi/cxi0/device/net/hsn0",
    );
    let [port] = &ports[..] else { panic!("{ports:?}") };
    assert!(port.is_active() && port.is_called("hsn0") && port.is_meant_for_rdma());
    assert_eq!((port.rate_mb_s, port.traffic.unwrap().sent), (Some(25_000.0), 77));
    assert_eq!(port.error_counts["hni_pcs_uncorrected_cw"], 2);
}

#[test]
fn a_bond_carries_as_much_as_its_members_that_are_in_use() {
    let card = "class/infiniband/mlx5_bond_0/ports/1/state=4: ACTIVE
        class/infiniband/mlx5_bond_0/ports/1/link_layer=Ethernet
        class/infiniband/mlx5_bond_0/ports/1/rate=200 Gb/sec (2X NDR)";
    let bond = |mode, second| {
        ports_of(&format!(
            "{card}
            class/infiniband/mlx5_bond_0/ports/1/gid_attrs/ndevs/0=bond0
            class/net/bond0/bonding/slaves=eth0 eth1
            class/net/bond0/bonding/mode={mode}
            class/net/eth0/operstate=up
            class/net/eth1/operstate={second}"
        ))
    };
    let rates = [bond("802.3ad 4", "up"), bond("802.3ad 4", "down"), bond("active-backup 1", "up")];
    assert_eq!(
        rates.each_ref().map(|ports| ports[0].rate_mb_s),
        [50_000.0, 25_000.0, 25_000.0].map(Some)
    );
    let member = &rates[1][2];
    assert_eq!((member.bond.as_deref(), member.state), (Some("bond0"), PortState::Down));
    assert_eq!(bond("802.3ad 4", "up\nclass/net/eth1/speed=25000")[0].rate_mb_s, Some(28_125.0));
    assert_eq!(ports_of(card)[0].rate_mb_s, None);
}

#[test]
fn a_card_has_its_links_and_the_nodes_of_its_socket() {
    let mut listing = "class/net/eth0/device -> devices/pci0000:00/0000:00:01.0/0000:01:00.0
        class/net/eth0/speed=25000
        devices/pci0000:00/0000:00:01.0/0000:01:00.0/driver -> bus/pci/drivers/ice
        devices/system/node/online=0-2,5
        devices/system/node/node2/distance=32 32 10 12"
        .to_owned();
    for (function, files) in [
        ("0000:00:01.0", "max_link_speed=16.0 GT/s PCIe; max_link_width=16"),
        (
            "0000:00:01.0/0000:01:00.0",
            "max_link_speed=32.0 GT/s PCIe; max_link_width=16; numa_node=2",
        ),
        ("0000:00:01.0/0000:01:00.0", "current_link_speed=8 GT/s; current_link_width=8"),
    ] {
        listing.extend(
            files.split("; ").map(|file| format!("\ndevices/pci0000:00/{function}/{file}")),
        );
    }
    let port = ports_of(&listing).remove(0);
    let (pci, rate) = (port.pci.unwrap(), |gt_s, lanes| PcieRate { gt_s, lanes });
    assert_eq!((&*pci.address, pci.near_numa_nodes), ("0000:01:00.0", vec![2, 5]));
    let link = pci.link.unwrap();
    assert_eq!((link.current, link.possible()), (rate(8.0, 8), Some(rate(16.0, 16))));
    assert_eq!((port.rate_mb_s, port.driver.as_deref()), (Some(3125.0), Some("ice")));
}

#[test]
fn only_a_gpu_makers_display_devices_are_gpus() {
    let root = tree(
        "bus/pci/devices/0000:01:00.0/class=0x030200
        bus/pci/devices/0000:01:00.0/vendor=0x10de
        bus/pci/devices/0000:01:00.0/numa_node=-1
        bus/pci/devices/0000:02:00.0/class=0x068000
        bus/pci/devices/0000:02:00.0/vendor=0x10de
        bus/pci/devices/0000:03:00.0/class=0x030000
        bus/pci/devices/0000:03:00.0/vendor=0x1a03
        ../proc/driver/nvidia/gpus/0000:01:00.0/information=Model: \t\t NVIDIA H100\\nIRQ: 16",
    );
    let gpus = hardware(root.path(), String::new()).gpus;
    let found = Vec::from_iter(gpus.iter().map(|gpu| (gpu.model.as_deref(), gpu.pci.numa_node)));
    assert_eq!(found, [(Some("NVIDIA H100"), None)]);
}

#[test]
fn a_sosreport_has_its_ports_in_the_output_of_ibstatus() {
    let port = |device, state| {
        format!(
            "Infiniband device '{device}' port 1 status:\\n\tstate:\t\t {state}\\n\
             \tphys state:\t 5: LinkUp\\n\trate:\t\t 25 Gb/sec (1X EDR)\\n\tlink_layer:\t InfiniBand\\n\\n"
        )
    };
    let output = port("mlx5_0", "4: ACTIVE") + &port("mlx5_1", "1: DOWN");
    let ports = ports_of(&format!("../sos_commands/infiniband/ibstatus={output}"));
    let found = Vec::from_iter(ports.iter().map(|port| (&*port.name, port.state, port.lanes)));
    assert_eq!(
        found,
        [("mlx5_0:1", PortState::Active, Some(1)), ("mlx5_1:1", PortState::Down, None)]
    );
}
