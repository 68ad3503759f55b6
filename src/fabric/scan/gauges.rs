//! The gauges of `linkgauge scan`.

use record::formats::exposition::{Gauge, Labels, Samples};
use record::formats::gauges::{in_base_unit, user_labels, via};
use record::{Record, Scan, Unit};
use saved::compare::verdict::host_figures;

const HOST_BANDWIDTH: Gauge =
    Gauge("scan_bandwidth_bytes_per_second", "A host's median bandwidth with its peers.");
const HOST_LATENCY: Gauge =
    Gauge("scan_latency_seconds", "A host's median latency with its peers.");
const BAD_HOST: Gauge = Gauge("scan_bad_host", "1 if the scan blames this host.");
const BAD_LINKS: Gauge = Gauge("scan_bad_links", "The pairs that the scan names.");
const SLOW_SWITCH: Gauge =
    Gauge("scan_slow_switch_ratio", "What a suspect switch gives, over what it should.");
const SLOW_CABLE: Gauge =
    Gauge("scan_slow_cable_ratio", "What a suspect cable gives, over what it should.");
const BISECTION: Gauge =
    Gauge("scan_bisection_ratio", "What all hosts get at once, over the sum of their rates.");

pub fn add(samples: &mut Samples, subject: &Labels, record: &Record) {
    for scan in record.scan.iter().flat_map(|own| own.rails.iter().chain([own])) {
        let of_rail = scan
            .rail
            .as_deref()
            .filter(|_| record.scan.as_ref().is_some_and(|own| own.rail.is_none()));
        add_scan(
            samples,
            &of_rail.map_or(subject.clone(), |rail| subject.with("rail", rail)),
            record,
            scan,
        );
    }
}

fn add_scan(samples: &mut Samples, subject: &Labels, record: &Record, scan: &Scan) {
    // A host's series must go on when the scheduler gives it other peers.
    let of_host = |host| {
        user_labels(&record.environment)
            .with("rail", scan.rail.as_deref().unwrap_or(""))
            .with("via", via(&record.environment))
            .with("host", host)
    };
    for (gauge, unit) in
        [(HOST_BANDWIDTH, Unit::MegabytesPerSecond), (HOST_LATENCY, Unit::Microseconds)]
    {
        for (host, figures) in host_figures(scan, unit) {
            for (way, figure) in ["sending", "receiving"].into_iter().zip(figures) {
                samples.add(
                    gauge,
                    &of_host(host).with("direction", way),
                    figure.map(|own| in_base_unit(own, unit)),
                );
            }
        }
    }
    for host in &scan.hosts {
        samples.add(BAD_HOST, &of_host(host), f64::from(scan.suspect_hosts.contains(host)));
    }
    for (fault, links) in [
        ("slow", &scan.suspect_links),
        ("dead", &scan.dead_links),
        ("wrong-data", &scan.corrupt_links),
    ] {
        samples.add(BAD_LINKS, &subject.with("fault", fault), links.len() as f64);
    }
    for group in scan.groups() {
        samples.add(SLOW_SWITCH, &subject.with("switch", &group.name), group.share);
    }
    for suspect in &scan.suspect_cables {
        samples.add(SLOW_CABLE, &subject.with("cable", suspect.cable.to_string()), suspect.share);
    }
    samples.add(BISECTION, subject, scan.bisection_share);
}
