//! The gauges of `linkgauge check`.

use record::formats::exposition::{Gauge, Labels, Samples};
use record::formats::gauges::in_base_unit;
use record::{Record, Unit};

const CHECK_BANDWIDTH: Gauge =
    Gauge("check_bandwidth_bytes_per_second", "A pair's bandwidth at its plateau.");
const CHECK_LATENCY: Gauge = Gauge("check_latency_seconds", "A pair's one-way time at 8 bytes.");

pub fn add(samples: &mut Samples, subject: &Labels, record: &Record) {
    let Some(check) = &record.check else { return };
    samples.add(CHECK_LATENCY, subject, in_base_unit(check.latency_us, Unit::Microseconds));
    let [there, back] = check.each_way_mb_s;
    for (way, mb_s) in [("0-to-1", there), ("1-to-0", back), ("both", check.bidirectional_mb_s)] {
        samples.add(
            CHECK_BANDWIDTH,
            &subject.with("direction", way),
            in_base_unit(mb_s, Unit::MegabytesPerSecond),
        );
    }
}
