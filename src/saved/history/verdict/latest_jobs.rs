//! A job that hangs, corrupts data or finds a dead pair leaves no low figure.

use super::changes::Found;
use crate::experiments::Work;
use crate::losses::listing;
use itertools::Itertools;
use jiff::civil::Date;
use record::units::some_of;
use record::{Ends, Record, Saved, Verdict, verdict};

/// Results of one kind take each other's place. None for a job that measured nothing.
fn kind(record: &Record) -> Option<String> {
    let tables = || record.runs.first().map(|run| run.name());
    let via = if record.environment.nccl_library.is_some() { " via nccl" } else { "" };
    let command = || Some(record.verdict.and(record.environment.subcommand())?.to_owned() + via);
    record.scan.as_ref().map(|scan| scan.name()).or_else(command).or_else(tables)
}

pub fn judge(results: &[Saved], since: Option<Date>, latest: Date, found: &mut Found) {
    let dated = results
        .iter()
        .filter_map(|saved| Some((saved.dating_of(&saved.record.environment)?.day(), saved)));
    let dated = dated
        .filter(|own| Some(own.0) >= since)
        .map(|own| (kind(&own.1.record), own))
        .collect_vec();
    let last_of_kind = dated.iter().map(|(kind, own)| (kind, own.0)).into_grouping_map().max();
    let (mut wrong, mut bad_parts, mut failed, mut ended) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (kind, (date, Saved { path, record, .. })) in &dated {
        if *date < if kind.is_some() { last_of_kind[kind] } else { latest } {
            continue;
        }
        let path = path.display().to_string();
        if !record.wrong_data().is_empty() {
            wrong.push(path);
        } else if let Some(scan) = record.scan.as_ref().filter(|scan| !scan.is_healthy()) {
            let broken = scan.dead_links.iter().chain(&scan.corrupt_links).map(Ends::as_pair);
            let parts = scan.suspect_hosts.iter().cloned().chain(broken).collect_vec();
            bad_parts.push(if parts.is_empty() {
                path
            } else {
                format!("{path} ({})", some_of(&parts))
            });
        } else if record.incomplete || record.failure.is_some() {
            ended.push(path);
        } else if verdict::of(record) == Verdict::Fail {
            failed.push(path);
        }
    }
    let all = dated.iter().map(|(_, (date, saved))| (*date, *saved, Work::of(&saved.record)));
    found.faults.extend(lasting_failures(&all.collect_vec()));
    found.faults.extend(listing("data arrived wrong in the latest results:", wrong));
    found.faults.extend(listing("the latest scan has failed:", bad_parts));
    found.doubts.extend(listing("the latest verdict is a failure in", failed));
    found.doubts.extend(listing("a job failed or ended early on the last date:", ended));
}

/// What used to come to its end, and has only failed since. As with a level, two dates prove it.
fn lasting_failures(jobs: &[(Date, &Saved, Work)]) -> Vec<String> {
    let finished =
        jobs.iter().flat_map(|(date, _, work)| work.finished.iter().map(move |own| (own, *date)));
    let since = |(name, last): (&String, Date)| {
        let later = jobs.iter().filter(|job| job.0 > last).collect_vec();
        let failed = later
            .iter()
            .filter(|job| job.2.may_have_failed_in(name))
            .sorted_by_key(|job| job.0)
            .collect_vec();
        let dates = failed.iter().map(|job| job.0).dedup().count();
        // A job that left nothing may have been of any kind, unless it takes this one's place on every date.
        let is_this_kind = failed.iter().any(|job| job.2.failed_in.is_some())
            || dates == later.iter().map(|job| job.0).unique().count();
        let paths = failed.iter().rev().map(|job| job.1.path.display()).collect_vec();
        (dates > 1 && is_this_kind)
            .then(|| format!("every launch of {name} after {last} has failed: {}", some_of(&paths)))
    };
    finished.into_grouping_map().max().into_iter().sorted().filter_map(since).collect()
}
