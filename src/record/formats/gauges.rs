//! The gauges of a result record.

use super::csv::optional;
use super::exposition::{Gauge, Labels, Metrics, Samples};
use crate::{Dating, Environment, Level, Record, Run, Unit, Verdict, host_list, verdict};
use itertools::Itertools;

pub const VERDICT: Gauge = Gauge("verdict", "0 is a pass, 1 is doubtful, and 2 is a failure.");
pub const STATUS: Gauge =
    Gauge("exit_status", "2 is an unproved loss or a gap, and 3 is a failure.");
pub const MEASURED: Gauge = Gauge("measured_timestamp_seconds", "When the result was measured.");
const JOB_FAILED: Gauge = Gauge("job_failed", "1 if the job failed or did not come to its end.");
const WRONG_DATA: Gauge = Gauge("wrong_data", "1 if data arrived wrong.");
const WARNING: Gauge = Gauge("warning", "1 for each code of which the job warned.");
const BANDWIDTH: Gauge =
    Gauge("bandwidth_bytes_per_second", "A benchmark's bandwidth at one size.");
const LATENCY: Gauge = Gauge("latency_seconds", "A benchmark's time at one size.");
const OVERLAP: Gauge =
    Gauge("overlap_ratio", "The share of a transfer that computation on both ranks hid.");
const MESSAGE_RATE: Gauge = Gauge("messages_per_second", "A benchmark's message rate at one size.");
/// Adds the gauges of a command's own outcome, with the labels of its job.
pub type OfCommand = fn(&mut Samples, &Labels, &Record);

pub fn of_job(record: &Record, of_command: OfCommand) -> String {
    let mut metrics = Metrics::default();
    metrics.add_record(record, None, of_command);
    metrics.text()
}

pub fn level(verdict: Verdict) -> f64 {
    match verdict {
        Verdict::Pass => 0.0,
        Verdict::Doubtful => 1.0,
        Verdict::Fail => 2.0,
    }
}

impl Metrics {
    /// `of_file` stands in for a date that the record lacks.
    pub fn add_record(&mut self, record: &Record, of_file: Option<Dating>, of_command: OfCommand) {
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
                of_command(samples, subject, record);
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
pub fn via(job: &Environment) -> &'static str {
    if job.nccl_library.is_some() { "nccl" } else { "" }
}

pub fn user_labels(job: &Environment) -> Labels {
    job.labels
        .iter()
        .fold(Labels::default(), |labels, (key, value)| labels.with(&format!("label_{key}"), value))
}

fn where_and_why(job: &Environment) -> Labels {
    user_labels(job).with("hosts", host_list::compress_as_they_are(job.hosts().into_iter()))
}

pub fn in_base_unit(value: f64, unit: Unit) -> f64 {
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
