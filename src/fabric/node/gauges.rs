//! The gauges of `linkgauge node`.

use record::formats::exposition::{Gauge, Labels, Samples};
use record::formats::gauges::in_base_unit;
use record::{Record, Unit};

const PORT_ACTIVE: Gauge = Gauge("port_active", "1 if the port is active.");
const PORT_RATE: Gauge =
    Gauge("port_rate_bytes_per_second", "What the port carries in each direction.");

pub fn add(samples: &mut Samples, _: &Labels, record: &Record) {
    let Some(node) = &record.node else { return };
    for port in &node.hardware.ports {
        let labels = Labels::default().with("host", &node.hardware.host).with("port", &port.name);
        samples.add(PORT_ACTIVE, &labels, f64::from(port.is_active()));
        samples.add(
            PORT_RATE,
            &labels,
            port.rate_mb_s.map(|rate| in_base_unit(rate, Unit::MegabytesPerSecond)),
        );
    }
}
