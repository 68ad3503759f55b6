//! From saved results to one record, which is that of a scan.

use super::flags::Criteria;
use super::inherited::Succession;
use super::jobs::{self, Job};
use super::likeness::{self, Set};
use crate::scan::rails;
use crate::topology::files::{self, SiteFiles};
use crate::topology::switches::{self, Switches};
use diagnosis::Topology;
use diagnosis::scan::{MOST_HOSTS, Options, saved};
use itertools::Itertools;
use record::failure::Result;
use record::host_list::{is_same_host, without_domain};
use record::pass_marks::PassMarks;
use record::units::{counted, some_of};
use record::{
    Code, DatedBy, Endpoint, Environment, Finding, Hardware, Placement, Rate, RateUnit, Record,
    Saved, Scan, SuspectPort, TopologySource,
};
use std::collections::HashMap;
use std::time::SystemTime;

/// Files that were written within this time of each other may only have been copied then.
const SECONDS_OF_A_COPY: i64 = 60;

/// One name for each host, whatever case and domain a tool gave it.
pub struct Names(HashMap<String, String>);

impl Names {
    fn new<'a>(all: impl Iterator<Item = &'a str>) -> Self {
        let short = |name: &&str| {
            if name.contains('/') { name.to_string() } else { without_domain(name).to_lowercase() }
        };
        let mut names = HashMap::new();
        for forms in all.unique().sorted().into_group_map_by(short).into_values() {
            // Hosts may differ only in their domain.
            let are_one = forms
                .iter()
                .filter(|own| own.contains('.'))
                .map(|own| own.to_lowercase())
                .all_equal();
            let shortest = forms.iter().min_by_key(|own| own.len()).expect("there is one");
            names.extend(
                forms
                    .iter()
                    .map(|own| (own.to_string(), if are_one { shortest } else { own }.to_string())),
            );
        }
        Self(names)
    }

    pub fn of<'a>(&'a self, name: &'a str) -> &'a str {
        self.0.get(name).map_or(name, String::as_str)
    }
}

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
    let known = site.iter().flat_map(|own| own.wiring.adapters()).map(|own| &own.host).unique();
    let measured = scan
        .hosts
        .iter()
        .map(|own| without_domain(Endpoint::parse(own).host).to_lowercase())
        .collect::<std::collections::HashSet<_>>();
    scan.unmeasured_hosts = known
        .filter(|own| !measured.contains(&without_domain(own).to_lowercase()))
        .cloned()
        .collect();
    let (partners, unmeasured) = (
        scan.hosts.iter().filter(|own| !scan.suspect_hosts.contains(own)).cycle(),
        scan.unmeasured_hosts.iter(),
    );
    scan.next_pairs.extend(
        unmeasured
            .zip(partners)
            .map(|(from, to)| record::Ends { from: from.clone(), to: to.clone() })
            .collect_vec(),
    );
    scan.jobs = Some(count);
    let is_first_of_its_code =
        |own: &Finding| (own.code.clone(), own.is(Code::Unsettled).then(|| own.message.clone()));
    record.findings =
        left_out.into_iter().chain(findings).unique_by(is_first_of_its_code).collect();
    record.scan = Some(scan);
    record.verdict = Some(record::verdict::of(&record));
    Ok(record)
}

/// They may hold a fault, so they are a doubt.
fn left_out(results: &[Saved], jobs: &[Job]) -> Option<Finding> {
    let used: std::collections::HashSet<_> =
        jobs.iter().map(|own| std::ptr::from_ref(own.saved)).collect();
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
            words.into_iter().flatten().filter(|own| !own.is_empty()).join(", ")
        }
    }
}

fn side_by_side(scans: Vec<Scan>) -> Scan {
    let hosts = scans.iter().flat_map(|own| own.hosts.clone()).unique().collect();
    let next_pairs = scans.iter().flat_map(|own| own.next_pairs.clone()).unique().collect();
    rails::joined(Scan { next_pairs, rails: scans, ..Scan::new(hosts, 0) })
}

/// For each job in the order of time, a number that is higher only if it is surely later.
fn moments(jobs: &[&Job]) -> Vec<usize> {
    let is_later = |(a, b): (&&Job, &&Job)| match a.dating.zip(b.dating) {
        Some((a, b)) if [a.by, b.by].contains(&DatedBy::FileTime) => {
            b.time.as_second() - a.time.as_second() >= SECONDS_OF_A_COPY
        }
        Some((a, b)) => b.time > a.time,
        None => false,
    };
    let steps = [false].into_iter().chain(jobs.iter().tuple_windows().map(is_later));
    steps
        .scan(0, |moment, is_later| {
            *moment += usize::from(is_later);
            Some(*moment)
        })
        .collect()
}

struct Judge<'a> {
    criteria: &'a Criteria,
    site: Option<&'a SiteFiles>,
    names: &'a Names,
    hardware: &'a [Hardware],
}

impl Judge<'_> {
    fn scan(&self, set: &Set) -> Result<(Scan, Vec<Finding>)> {
        let jobs =
            set.jobs.iter().sorted_by_key(|own| own.dating.map(|own| own.time)).collect_vec();
        let jobs = jobs.iter().copied().zip(moments(&jobs)).collect_vec();
        let hosts = jobs.iter().flat_map(|own| &own.0.hosts).map(|own| self.names.of(own)).unique();
        let hosts = hosts.sorted_by_key(|own| (own.len(), *own)).map(str::to_owned).collect_vec();
        if hosts.len() > MOST_HOSTS {
            fail!(
                "the results have more than the limit of {MOST_HOSTS} hosts; diagnose the cluster in parts"
            );
        }
        let places: HashMap<_, _> = hosts.iter().map(String::as_str).zip(0..).collect();
        let place = |name: &str| places[self.names.of(name)];
        let past = jobs.iter().map(|&(job, moment)| {
            let own = job.hosts.iter().map(|own| place(own)).collect_vec();
            let round =
                |all: &Vec<_>| {
                    Vec::from_iter(all.iter().map(|&((a, b), reading): &(diagnosis::Pair, _)| {
                        ((own[a], own[b]), reading)
                    }))
                };
            saved::Job {
                name: job.name(),
                moment,
                rounds: job.rounds.iter().map(round).collect(),
                is_apart: job.is_apart,
                had_deadline: job.had_deadline(),
                noise: job.scan.and_then(|own| Some(own.baseline?.noise)),
            }
        });
        let scans = jobs.iter().filter_map(|own| own.0.scan).collect_vec();
        let mut scan = Scan::new(hosts.clone(), set.jobs[0].size);
        let mut findings = Vec::new();
        let mut options =
            if set.has_rates() { self.options(&scans, &hosts) } else { Options::default() };
        if let Some(Switches { topology, leaves, source, stale }) =
            self.switches(set, &scans, &hosts)?
        {
            (options.topology, scan.switches, scan.topology_source) =
                (topology, leaves, Some(source));
            findings.extend(stale);
        }
        let mut stated = vec![None; hosts.len()];
        for (host, mb_s) in scans.iter().flat_map(|own| stated_rates(own)) {
            let own: &mut Option<f64> =
                &mut stated[places.get(self.names.of(host)).copied().unwrap_or(0)];
            *own = Some(own.unwrap_or(0.0).max(mb_s));
        }
        findings.extend(saved::judge(&past.collect_vec(), &stated, &mut scan, &options)?);
        if !set.has_rates() {
            let size = set.jobs[0].size.max(1) as f32;
            scan.links
                .iter_mut()
                .chain(&mut scan.lone_links)
                .flatten()
                .for_each(|own| own.bandwidth = size / own.latency);
            scan.baseline = None;
        }
        scan.jobs =
            Some(jobs.iter().map(|own| std::ptr::from_ref(own.0.environment)).unique().count());
        scan.rail.clone_from(&set.rail.clone().filter(|own| !own.contains(' ')));
        let succession = Succession { jobs: &jobs, names: self.names };
        succession.add_faults(&mut scan);
        Ok((scan, [succession.warnings(), findings].concat()))
    }

    fn options(&self, scans: &[&Scan], hosts: &[String]) -> Options {
        let Criteria { marks, link_rate, host_rate, .. } = self.criteria;
        let of_all = |of: fn(&Scan) -> Option<f64>| {
            scans.iter().map(|own| of(own)).all_equal_value().ok().flatten()
        };
        let mark = of_all(|own| own.min_bandwidth_mb_s)
            .map(|mb_s| Rate { mb_s, unit: RateUnit::Megabytes });
        let given = of_all(|own| {
            own.link_rate_mb_s.filter(|_| own.limit.is_none() && own.slower_classes.is_empty())
        });
        let rate_of = |host: &String| {
            host_rate.iter().rfind(|own| own.hosts.iter().any(|own| is_same_host(own, host)))
        };
        Options {
            marks: PassMarks {
                min_bandwidth: marks.min_bandwidth.or(mark),
                max_latency: marks.max_latency.or(of_all(|own| own.max_latency_us)),
            },
            link_rate_mb_s: link_rate.map(|own| own.mb_s).or(given),
            host_rates_mb_s: hosts
                .iter()
                .enumerate()
                .filter_map(|(index, host)| Some((index, rate_of(host)?.mb_s)))
                .collect(),
            ..Options::default()
        }
    }

    /// From the file, or else the leaves that the scans were told.
    fn switches(&self, set: &Set, scans: &[&Scan], hosts: &[String]) -> Result<Option<Switches>> {
        if self.site.is_some() {
            let place = |(rank, name): (usize, &String)| Placement {
                rank,
                host: Endpoint::parse(name).host.into(),
                nic: set.rail.clone().filter(|own| !own.contains([' ', '+'])),
                ..Placement::default()
            };
            let places = hosts.iter().enumerate().map(place).collect_vec();
            return switches::find(self.site, &places.iter().collect_vec(), &[], self.hardware);
        }
        let told = scans.iter().filter_map(|own| {
            Some((own, own.topology_source.filter(|&own| own != TopologySource::Inferred)?))
        });
        let leaves: HashMap<_, _> = told
            .clone()
            .flat_map(|own| own.0.hosts.iter().map(|own| self.names.of(own)).zip(&own.0.switches))
            .collect();
        let leaves = hosts
            .iter()
            .map(|host| Some((*leaves.get(&**host)?).clone()))
            .collect::<Option<Vec<_>>>();
        Ok(leaves.zip(told.map(|own| own.1).next_back()).map(|(leaves, source)| Switches {
            topology: Topology::new(hosts.len(), std::slice::from_ref(&leaves)),
            leaves,
            source,
            stale: None,
        }))
    }
}

/// Of each host, as its ports or the user gave it.
fn stated_rates(scan: &Scan) -> impl Iterator<Item = (&str, f64)> {
    scan.hosts.iter().zip(&scan.links).filter(|own| !own.1.is_empty()).filter_map(|(host, _)| {
        let class =
            scan.slower_classes.iter().find(|own| own.hosts.contains(host) && own.is_stated);
        let share =
            class.map_or(Some(1.0), |own| Some(own.good_mb_s / scan.baseline?.good_mb_s))?;
        Some((&**host, share * scan.link_rate_mb_s?))
    })
}
