//! The gauges of a result record.

use super::exposition::{Gauge, Labels, Metrics, Samples};
use super::{MEASURED, VERDICT, congestion, level};
use crate::analysis::compare::host_figures;
use crate::analysis::{host_list, verdict};
use crate::render::csv::optional;
use crate::results::{Check, Dating, Environment, Level, Node, Record, Run, Scan, Unit};
use itertools::Itertools;

const JOB_FAILED: Gauge = Gauge("job_failed", "1 if the job failed or did not come to its end.");
const WRONG_DATA: Gauge = Gauge("wrong_data", "1 if data arrived wrong.");
const WARNING: Gauge = Gauge("warning", "1 for each code of which the job warned.");
const BANDWIDTH: Gauge =
    Gauge("bandwidth_bytes_per_second", "A benchmark's bandwidth at one size.");
const LATENCY: Gauge = Gauge("latency_seconds", "A benchmark's time at one size.");
const OVERLAP: Gauge =
    Gauge("overlap_ratio", "The share of a transfer that computation on both ranks hid.");
const MESSAGE_RATE: Gauge = Gauge("messages_per_second", "A benchmark's message rate at one size.");
const CHECK_BANDWIDTH: Gauge =
    Gauge("check_bandwidth_bytes_per_second", "A pair's bandwidth at its plateau.");
const CHECK_LATENCY: Gauge = Gauge("check_latency_seconds", "A pair's one-way time at 8 bytes.");
const HOST_BANDWIDTH: Gauge =
    Gauge("scan_bandwidth_bytes_per_second", "A host's median bandwidth with its peers.");
const HOST_LATENCY: Gauge =
    Gauge("scan_latency_seconds", "A host's median latency with its peers.");
const BAD_HOST: Gauge = Gauge("scan_bad_host", "1 if the scan blames this host.");
const BAD_LINKS: Gauge = Gauge("scan_bad_links", "The links that the scan names.");
const SLOW_SWITCH: Gauge =
    Gauge("scan_slow_switch_ratio", "What a suspect switch gives, over what it should.");
const BISECTION: Gauge =
    Gauge("scan_bisection_ratio", "What all hosts get at once, over the sum of their rates.");
const PORT_ACTIVE: Gauge = Gauge("port_active", "1 if the port is active.");
const PORT_RATE: Gauge =
    Gauge("port_rate_bytes_per_second", "What the port carries in each direction.");

impl Metrics {
    /// `of_file` stands in for a date that the record lacks.
    pub fn add_record(&mut self, record: &Record, of_file: Option<Dating>) {
        let time_of = |job: &Environment| job.dating().or(of_file).map(|dating| dating.time);
        let common = |samples: &mut Samples, subject: &Labels, job: &Environment| {
            samples.add(MEASURED, subject, time_of(job).map(|time| time.as_second() as f64));
            of_outcome(samples, subject, record);
        };
        let (job, command) = (&record.environment, judging_command(record));
        if command.is_some() || record.runs.is_empty() {
            let subject = where_and_why(job).with("command", command.unwrap_or("benchmark"));
            let subject = subject.with("via", command.map_or("", |_| via(job)));
            let subject =
                subject.with("hosts", record.node.as_ref().map_or("", |node| &node.hardware.host));
            let subject = subject.with(
                "rail",
                record.scan.iter().find_map(|scan| scan.rail.as_deref()).unwrap_or(""),
            );
            // A scheduler gives each of these other hosts.
            let is_of_many = matches!(command, Some("scan" | "watch" | "load"));
            let key = if is_of_many { subject.without("hosts") } else { subject.clone() };
            self.report(&key, time_of(job), |samples| {
                let subject = &subject;
                common(samples, subject, job);
                let judged = record.verdict.or(command.map(|_| verdict::of(record)));
                samples.add(VERDICT, subject, judged.map(level));
                record.check.iter().for_each(|check| of_check(samples, subject, check));
                record.scan.iter().for_each(|scan| of_scan(samples, subject, scan, job));
                record.node.iter().for_each(|node| of_node(samples, node));
                record.watch.iter().for_each(|watch| congestion::of_watch(samples, subject, watch));
                record.load.iter().for_each(|load| congestion::of_load(samples, subject, load));
            });
        }
        // The runs of a check are steps of its search.
        let is_table = |run: &&Run| record.environment_of(run).subcommand() != Some("check");
        for run in record.runs.iter().filter(is_table) {
            let job = record.environment_of(run);
            let any_benchmark = where_and_why(job).with("command", "benchmark");
            // It takes the place of an earlier job that failed before it had a table.
            self.report(&any_benchmark, time_of(job), |_| {});
            let ranks = Some(job.ranks.len()).filter(|&count| count > 2);
            let subject =
                any_benchmark.with("benchmark", run.name()).with("ranks", optional(ranks));
            self.report(&subject, time_of(job), |samples| {
                common(samples, &subject, job);
                of_run(samples, &subject, &run.unpacked());
            });
        }
    }
}

/// A job that failed early has only its command line to tell by.
fn judging_command(record: &Record) -> Option<&'static str> {
    let commands = [
        ("check", record.check.is_some()),
        ("scan", record.scan.is_some()),
        ("node", record.node.is_some()),
        ("watch", record.watch.is_some()),
        ("load", record.load.is_some()),
        ("verify", record.verify.is_some()),
    ];
    let is_it = |(name, has_outcome): &(&str, bool)| {
        *has_outcome || record.environment.subcommand() == Some(name)
    };
    commands.into_iter().find(is_it).map(|command| command.0)
}

/// A benchmark has it in its name.
fn via(job: &Environment) -> &'static str {
    if job.nccl_library.is_some() { "nccl" } else { "" }
}

fn user_labels(job: &Environment) -> Labels {
    job.labels
        .iter()
        .fold(Labels::default(), |labels, (key, value)| labels.with(&format!("label_{key}"), value))
}

fn where_and_why(job: &Environment) -> Labels {
    user_labels(job).with("hosts", host_list::compress_as_they_are(job.hosts().into_iter()))
}

pub(super) fn in_base_unit(value: f64, unit: Unit) -> f64 {
    let millionths = (value * 1e6).round();
    match unit {
        Unit::MegabytesPerSecond => millionths,
        Unit::Microseconds => millionths / 1e12,
        Unit::Percent => millionths / 1e8,
    }
}

fn of_outcome(samples: &mut Samples, subject: &Labels, record: &Record) {
    let has_corrupt_link = record.scan.iter().any(|scan| !scan.corrupt_links.is_empty());
    samples.add(JOB_FAILED, subject, f64::from(record.incomplete || record.failure.is_some()));
    samples.add(
        WRONG_DATA,
        subject,
        f64::from(has_corrupt_link || !record.wrong_data().is_empty()),
    );
    let warnings = record.findings.iter().filter(|finding| finding.level == Level::Warning);
    for code in warnings.map(|finding| &finding.code).unique() {
        samples.add(WARNING, &subject.with("code", code), 1.0);
    }
}

fn of_run(samples: &mut Samples, subject: &Labels, run: &Run) {
    let gauge = match run.unit {
        Unit::MegabytesPerSecond => BANDWIDTH,
        Unit::Microseconds => LATENCY,
        Unit::Percent => OVERLAP,
    };
    for row in run.rows.iter().filter(|row| row.valid != Some(false)) {
        let labels = subject.with("size", row.size);
        samples.add(gauge, &labels, in_base_unit(row.value, run.unit));
        samples.add(MESSAGE_RATE, &labels, row.message_rate);
    }
}

fn of_check(samples: &mut Samples, subject: &Labels, check: &Check) {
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

fn of_scan(samples: &mut Samples, subject: &Labels, scan: &Scan, job: &Environment) {
    // A host's series must go on when the scheduler gives it other peers.
    let of_host = |host| {
        user_labels(job)
            .with("rail", scan.rail.as_deref().unwrap_or(""))
            .with("via", via(job))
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
    samples.add(BISECTION, subject, scan.bisection_share);
}

fn of_node(samples: &mut Samples, node: &Node) {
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
