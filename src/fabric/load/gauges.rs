//! The gauges of `linkgauge load`.

use super::text::name;
use itertools::Itertools;
use record::formats::exposition::{Gauge, Labels, Samples};
use record::formats::gauges::in_base_unit;
use record::{Record, Unit};

const LOADED_LATENCY: Gauge = Gauge("load_latency_seconds", "A pair's one-way time under a load.");
const LOADED_BANDWIDTH: Gauge =
    Gauge("load_bandwidth_bytes_per_second", "A pair's bandwidth under a load.");
const IMPACT: Gauge = Gauge("load_impact_ratio", "How many times worse a load makes a figure.");
const ACHIEVED: Gauge =
    Gauge("load_achieved_bytes_per_second", "What all loaders received together.");

pub fn add(samples: &mut Samples, subject: &Labels, record: &Record) {
    let Some(load) = &record.load else { return };
    for phase in load.phases.iter().unique_by(|phase| phase.load) {
        let labels = subject.with("load", name(phase));
        samples.add(ACHIEVED, &labels, in_base_unit(phase.achieved_mb_s, Unit::MegabytesPerSecond));
        for (gauge, unit, figure, own, impact) in [
            (LOADED_LATENCY, Unit::Microseconds, "latency", phase.latency_us, phase.latency_impact),
            (
                LOADED_BANDWIDTH,
                Unit::MegabytesPerSecond,
                "bandwidth",
                phase.bandwidth_mb_s,
                phase.bandwidth_impact,
            ),
        ] {
            let tail = impact.map(|own| own.p99);
            for (statistic, value, impact) in
                [("mean", own.mean, impact.map(|own| own.mean)), ("p99", own.p99, tail)]
            {
                let labels = labels.with("statistic", statistic);
                samples.add(gauge, &labels, in_base_unit(value, unit));
                samples.add(IMPACT, &labels.with("figure", figure), impact);
            }
        }
    }
}
