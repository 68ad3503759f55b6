//! Sound ports for the rules' tests to spoil.

use record::*;

pub fn infiniband(index: usize) -> Port {
    let full = PcieRate { gt_s: 32.0, lanes: 16 };
    Port {
        name: format!("mlx5_{index}:1"),
        fabric: Fabric::InfiniBand,
        state: PortState::Active,
        rate_gbit_s: Some(400.0),
        rate_mb_s: Some(50_000.0),
        lanes: Some(4),
        lane_speed: Some("NDR".into()),
        model: Some("MT4129".into()),
        pci: Some(PciDevice {
            address: format!("0000:{index:02}:00.0"),
            numa_node: Some(0),
            near_numa_nodes: vec![0, 1],
            link: Some(PcieLink { current: full, card: Some(full), slot: Some(full) }),
            ..PciDevice::default()
        }),
        ..Port::default()
    }
}

pub fn ethernet(index: usize) -> Port {
    Port {
        name: format!("eth{index}"),
        state: PortState::Active,
        rate_gbit_s: Some(25.0),
        configured: true,
        ..Port::default()
    }
}

pub fn host(name: &str, ports: usize) -> Hardware {
    Hardware {
        host: name.into(),
        ports: (0..ports).map(infiniband).collect(),
        ..Hardware::default()
    }
}

pub fn take_down(port: &mut Port) {
    (port.state, port.rate_gbit_s, port.rate_mb_s, port.lanes) =
        (PortState::Down, None, None, None);
}

pub fn narrow(port: &mut Port, lanes: u32) {
    (port.lanes, port.rate_gbit_s) = (Some(lanes), Some(100.0 * f64::from(lanes)));
    port.rate_mb_s = Some(12_500.0 * f64::from(lanes));
}

pub fn mark_as_used(port: &mut Port) {
    port.traffic = Some(PortTraffic { unit: TrafficUnit::Bytes, sent: 1 << 30, received: 0 });
}
