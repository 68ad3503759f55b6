//! From saved results to one record, which is that of a scan.

use super::flags::Criteria;
use super::jobs::{self, Job};
use super::judge::Judge;
use super::likeness::{self, Set};
use super::names::Names;
use crate::scan::rails;
use crate::topology::files::{self, SiteFiles};
use itertools::Itertools;
use record::failure::Result;
use record::units::{counted, some_of};
use record::{
    Code, Endpoint, Ends, Environment, Finding, Hardware, Record, Saved, Scan, SuspectPort,
};
use std::collections::HashSet;
use std::time::SystemTime;

pub fn is_diagnosis(record: &Record) -> bool {
    record.scan.as_ref().is_some_and(|own| own.jobs.is_some())
}

/// Whether most results name their hosts, and so many that together they can show more than each.
pub fn is_worth_joining(results: &[Saved]) -> bool {
    let jobs =
        jobs::of(results).into_iter().filter(|own| !own.scan.is_some_and(Scan::has_every_rank));
    let jobs = jobs.unique_by(|own| std::ptr::from_ref(own.environment)).collect_vec();
    2 * jobs.len() > results.len().max(2)
        && jobs.iter().flat_map(|own| &own.hosts).unique().count() > 2
}

pub fn of(results: &[Saved], criteria: &Criteria) -> Result<Record> {
    let site = criteria
        .site
        .topology
        .as_deref()
        .map(|own| files::load(own, criteria.site.routes.as_deref()))
        .transpose()?;
    let mut jobs = jobs::of(results);
    jobs.sort_by_cached_key(|own| {
        (own.dating.map(|own| own.time), own.hosts.clone(), own.saved.path.clone())
    });
    let (left_out, names) =
        (left_out(results, &jobs), Names::new(jobs.iter().flat_map(|own| own.hosts.clone())));
    let hardware = jobs
        .iter()
        .rev()
        .flat_map(|own| &own.environment.hardware)
        .unique_by(|own| names.of(&own.host));
    let hardware =
        hardware.map(|own| Hardware { host: names.of(&own.host).into(), ..own.clone() }).collect();
    let mut record =
        Record::new(Environment { hardware, ..Environment::of_this_process(SystemTime::now()) });
    let count = jobs.iter().map(|own| std::ptr::from_ref(own.environment)).unique().count();
    let has_marks = criteria.marks.any()
        || jobs.iter().filter_map(|own| own.scan).any(|own| own.min_bandwidth_mb_s.is_some());
    let sets = likeness::sets(jobs, has_marks);
    if sets.is_empty() {
        fail!(
            "no result has a pair of hosts with their names; give saved scans or checks, or logs that are named for their two hosts, as in n01_n02.log"
        );
    }
    let judge = Judge {
        criteria,
        site: site.as_ref(),
        names: &names,
        hardware: &record.environment.hardware,
    };
    let (mut scans, mut findings) = (Vec::new(), Vec::new());
    for (index, set) in sets.iter().enumerate() {
        let (mut scan, found) = judge.scan(set)?;
        let name = name(set, &sets);
        findings.extend(found.into_iter().map(|own| {
            if sets.len() > 1 { rails::placed(own, &format!("over {name}")) } else { own }
        }));
        if index > 0 && scan.is_healthy() && scan.unjudged {
            findings.extend(without_like(set, &sets[0]));
        }
        if sets.len() > 1 {
            let port = set
                .rail
                .as_ref()
                .filter(|_| !sets.iter().filter_map(|own| own.rail.as_ref()).all_equal());
            let ports = scan
                .suspect_hosts
                .iter()
                .filter_map(|host| Some(SuspectPort { host: host.clone(), port: port?.clone() }));
            scan.suspect_ports.extend(ports.filter(|own| !own.port.contains(' ')).collect_vec());
            scan.rail = Some(name);
        }
        scans.push(scan);
    }
    let mut scan = if scans.len() == 1 { scans.remove(0) } else { side_by_side(scans) };
    site.iter().for_each(|own| add_unmeasured_hosts(&mut scan, own));
    scan.jobs = Some(count);
    let is_first_of_its_code =
        |own: &Finding| (own.code.clone(), own.is(Code::Unsettled).then(|| own.message.clone()));
    record.findings =
        left_out.into_iter().chain(findings).unique_by(is_first_of_its_code).collect();
    record.scan = Some(scan);
    record.verdict = Some(record::verdict::of(&record));
    Ok(record)
}

fn add_unmeasured_hosts(scan: &mut Scan, site: &SiteFiles) {
    let measured: HashSet<_> = scan.hosts.iter().map(|own| Endpoint::host_key(own)).collect();
    let known = site.wiring.adapters().iter().map(|own| &own.host).unique();
    scan.unmeasured_hosts =
        known.filter(|own| !measured.contains(&Endpoint::host_key(own))).cloned().collect();
    let partners = scan.hosts.iter().filter(|own| !scan.suspect_hosts.contains(own)).cycle();
    let pairs = scan.unmeasured_hosts.iter().zip(partners);
    scan.next_pairs.extend(pairs.map(|(from, to)| Ends { from: from.clone(), to: to.clone() }));
}

/// They may hold a fault, so they are a doubt.
fn left_out(results: &[Saved], jobs: &[Job]) -> Option<Finding> {
    let used: HashSet<_> = jobs.iter().map(|own| std::ptr::from_ref(own.saved)).collect();
    let is_unread = |own: &&Saved| {
        let Record { runs, incomplete, environment, .. } = &own.record;
        let is_log = runs.iter().any(|run| run.source.is_some());
        let hosts = environment.hosts().len();
        (!runs.is_empty() || *incomplete)
            && ([0, 2].contains(&hosts) || is_log && hosts > 2)
            && !used.contains(&std::ptr::from_ref(*own))
    };
    let files = results
        .iter()
        .filter(is_unread)
        .map(|own| own.path.display().to_string())
        .sorted()
        .dedup()
        .collect_vec();
    files.first().map(|_| Code::Unsettled.warning(format!(
        "{} gave no figure of two named hosts ({}); name each for its two hosts alone, as in n01_n02.log, or remove it",
        counted(files.len(), "file"),
        some_of(&files)
    )))
}

/// Nothing says whether its figures are good: they are of one pair or host, or of hosts that the first set lacks.
fn without_like(set: &Set, first: &Set) -> Option<Finding> {
    let (known, is_other_rail) =
        (first.hosts(), set.rail.is_some() && first.rail.is_some() && set.rail != first.rail);
    let has_stranger =
        |job: &&Job| !is_other_rail && job.hosts.iter().any(|own| !known.contains(own));
    let jobs =
        set.jobs.iter().filter(|job| (set.has_rates() && !set.has_standard) || has_stranger(job));
    let jobs = jobs.map(Job::name).unique().collect_vec();
    jobs.first().map(|_| Code::Unsettled.warning(format!(
        "{} cannot be held against the other jobs, whose test or rate differs; run {} on those hosts too",
        some_of(&jobs),
        first.jobs[0].kind.name
    )))
}

/// What tells it from the other sets.
fn name(set: &Set, all: &[Set]) -> String {
    let kind = &set.jobs[0].kind;
    match &set.rail {
        Some(rail) if all.iter().filter(|own| own.rail == set.rail).count() == 1 => rail.clone(),
        rail => {
            let words = [Some(&*kind.name), rail.as_deref(), kind.on_gpu.then_some("GPU")];
            let mut words = words.into_iter().flatten().filter(|own| !own.is_empty());
            let is_namesake = |own: &&Set| {
                let other = &own.jobs[0].kind;
                (&own.rail, &other.name, other.on_gpu) == (rail, &kind.name, kind.on_gpu)
            };
            let number = all.iter().filter(is_namesake).position(|own| std::ptr::eq(own, set));
            let number = number.filter(|&own| own > 0).map(|own| format!(" ({})", own + 1));
            words.join(", ") + &number.unwrap_or_default()
        }
    }
}

fn side_by_side(scans: Vec<Scan>) -> Scan {
    let hosts = scans.iter().flat_map(|own| own.hosts.clone()).unique().collect();
    let next_pairs = scans.iter().flat_map(|own| own.next_pairs.clone()).unique().collect();
    rails::joined(Scan { next_pairs, rails: scans, ..Scan::new(hosts, 0) })
}
