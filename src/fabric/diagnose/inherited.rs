//! What jobs found that their readings do not show. It stands until a newer job has tried the same.

use super::jobs::Job;
use super::names::Names;
use itertools::Itertools;
use record::{Code, Ends, Finding, GroupKind, Record, Saved, Scan};

/// The diagnosis raises these anew, or has weighed them with each reading.
const JUDGED_ANEW: [Code; 10] = [
    Code::SlowTier,
    Code::TooNoisy,
    Code::Disturbed,
    Code::Unexplained,
    Code::Drops,
    Code::BelowLinkRate,
    Code::StaleRoutes,
    Code::CutShort,
    Code::Stalls,
    Code::DamagedLog,
];

pub struct Succession<'a, 'b> {
    /// Each with its moment.
    pub jobs: &'b [(&'b Job<'a>, usize)],
    pub names: &'b Names,
}

impl Succession<'_, '_> {
    /// The jobs after that moment that measured this host.
    fn later_with(&self, moment: usize, host: &str) -> impl Iterator<Item = &Job<'_>> {
        let has_host = move |job: &&Job| {
            let place = job.hosts.iter().position(|own| self.names.of(own) == self.names.of(host));
            place
                .is_some_and(|place| job.readings().any(|own| own.0.0 == place || own.0.1 == place))
        };
        let later =
            self.jobs.iter().filter(move |own| own.1 > moment && !own.0.kind.name.is_empty());
        later.map(|own| own.0).filter(has_host)
    }

    /// The jobs after that moment that measured this pair.
    fn later_with_pair(&self, moment: usize, ends: &Ends) -> Vec<&Job<'_>> {
        let is = |job: &Job, place: usize, host: &str| {
            self.names.of(job.hosts[place]) == self.names.of(host)
        };
        let has_pair = |job: &&Job| {
            job.readings().any(|((a, b), _)| is(job, *a, &ends.from) && is(job, *b, &ends.to))
        };
        self.later_with(moment, &ends.from).filter(has_pair).collect()
    }

    /// One later scan had most of these hosts send at once.
    fn has_later_bisection(&self, moment: usize, hosts: &[impl AsRef<str>]) -> bool {
        let later = hosts.iter().flat_map(|host| self.later_with(moment, host.as_ref()));
        let scans = later.filter_map(|own| own.scan.filter(|own| own.bisection.is_some()));
        scans.counts_by(std::ptr::from_ref).values().any(|&count| 2 * count > hosts.len())
    }

    /// Whether the diagnosis has a mark of that kind itself, or later jobs have met it on all the job's hosts.
    fn is_settled(&self, missed: &str, (job, moment): (&Job, usize), all: &Scan) -> bool {
        if missed.starts_with("the bisection") {
            return self.has_later_bisection(moment, &job.hosts);
        }
        // A check saves its marks only in these words.
        let mark = missed.rsplit("pass mark of ").next().and_then(|own| own.split(' ').next());
        let Some(mark) = mark.and_then(|own| own.parse::<f32>().ok()) else { return false };
        let is_of_latency = missed.contains("latency is");
        let meets = |later: &Job| {
            later.readings().all(|(_, own)| match is_of_latency {
                true => own.latency > 0.0 && own.latency <= mark,
                false => own.bandwidth >= mark,
            }) || later.scan.is_some_and(|own| own.is_healthy() && has_mark(own, is_of_latency))
        };
        has_mark(all, is_of_latency)
            || job.hosts.iter().all(|host| self.later_with(moment, host).any(meets))
    }

    pub fn add_faults(&self, all: &mut Scan) {
        for &(job, moment) in self.jobs {
            let is_current = |host: &str| self.later_with(moment, host).next().is_none();
            let is_checked =
                |own: &Ends| self.later_with_pair(moment, own).into_iter().any(checks_data);
            let wrong = wrong_data(job).into_iter().filter(|own| !is_checked(own));
            all.corrupt_links.extend(wrong.map(|own| Ends {
                from: self.names.of(&own.from).into(),
                to: self.names.of(&own.to).into(),
            }));
            let of_check = job.saved.record.check.iter().flat_map(|own| &own.missed);
            let of_scan =
                job.scan.iter().filter(|own| own.rails.is_empty() && own.suspect_hosts.is_empty());
            let missed = of_check.chain(of_scan.flat_map(|own| &own.missed));
            let missed =
                missed.filter(|own| !self.is_settled(own, (job, moment), all)).collect_vec();
            all.missed
                .extend(missed.iter().map(|own| format!("in {}, {own}", job.saved.path.display())));
            let Some(scan) = job.scan.filter(|own| own.rails.is_empty()) else { continue };
            let has_figures = |host: &String| {
                scan.hosts.iter().zip(&scan.links).any(|own| own.0 == host && !own.1.is_empty())
            };
            let is_dead = |host: &String| {
                !has_figures(host) || scan.evidence.iter().all(|own| own.part.host() != Some(host))
            };
            let dead = scan.suspect_hosts.iter().filter(|&own| is_dead(own) && is_current(own));
            all.suspect_hosts.extend(dead.map(|own| self.names.of(own).to_owned()));
            let is_suspect =
                |host: &str| all.suspect_hosts.iter().any(|own| own == self.names.of(host));
            all.down_ports
                .extend(scan.down_ports.iter().filter(|own| is_current(&own.host)).cloned());
            all.suspect_ports
                .extend(scan.suspect_ports.iter().filter(|own| is_suspect(&own.host)).cloned());
            all.suspect_gpus
                .extend(scan.suspect_gpus.iter().filter(|own| is_suspect(&own.host)).cloned());
            // The scan of a single pair has joined with one reading, which cannot show that it was slow at times.
            if scan.hosts.len() == 2 && !scan.hosts.iter().any(|own| is_suspect(own)) {
                let links = scan
                    .suspect_links
                    .iter()
                    .filter(|own| self.later_with_pair(moment, own).is_empty());
                for ends in links.filter(|own| !all.suspect_links.contains(own)).collect_vec() {
                    all.suspect_links.push(ends.clone());
                    all.evidence.extend(
                        scan.evidence.iter().filter(|own| own.what == ends.to_string()).cloned(),
                    );
                }
            }
            let weak = scan.groups().iter().filter(|own| {
                own.kind == GroupKind::Capacity && !self.has_later_bisection(moment, &own.hosts)
            });
            all.suspect_groups.get_or_insert_default().extend(weak.cloned());
        }
        all.suspect_hosts = all.suspect_hosts.drain(..).unique().collect();
        all.corrupt_links = all.corrupt_links.drain(..).unique().collect();
        all.missed = all.missed.drain(..).unique().collect();
        all.down_ports = all.down_ports.drain(..).unique().collect();
        all.suspect_ports = all.suspect_ports.drain(..).unique().collect();
        all.suspect_gpus = all.suspect_gpus.drain(..).unique().collect();
        all.suspect_groups.iter_mut().for_each(Vec::dedup);
        all.list_to_exclude();
    }

    /// Those of a job that is the newest on one of its hosts.
    pub fn warnings(&self) -> Vec<Finding> {
        let of_job = |&(job, moment): &(&Job, usize)| {
            let Saved { path, record: Record { findings, .. }, .. } = job.saved;
            let own = findings.iter().filter(|own| own.is_warning() && !own.is_disturbance());
            let is_of_one_pair = job.scan.is_some_and(|own| own.hosts.len() == 2);
            let own =
                own.filter(|own| is_of_one_pair || !JUDGED_ANEW.iter().any(|&code| own.is(code)));
            let is_current = |own: &&Finding| {
                let hosts = if own.hosts.is_empty() {
                    job.hosts.clone()
                } else {
                    own.hosts.iter().map(String::as_str).collect()
                };
                hosts.iter().any(|host| self.later_with(moment, host).next().is_none())
            };
            let placed = |own: &Finding| Finding {
                message: format!("in {}, {}", path.display(), own.message),
                ..own.clone()
            };
            own.filter(is_current).map(placed).collect_vec()
        };
        self.jobs.iter().rev().flat_map(of_job).collect()
    }
}

fn has_mark(scan: &Scan, is_of_latency: bool) -> bool {
    if is_of_latency { scan.max_latency_us } else { scan.min_bandwidth_mb_s }.is_some()
}

fn checks_data(job: &Job) -> bool {
    let Record { check, runs, .. } = &job.saved.record;
    job.scan.is_some() || check.is_some() || runs.iter().any(|own| own.settings.validation)
}

fn wrong_data(job: &Job) -> Vec<Ends> {
    match job.scan {
        Some(scan) => scan.corrupt_links.clone(),
        None if job.saved.record.wrong_data().is_empty() => Vec::new(),
        None => vec![Ends { from: job.hosts[0].into(), to: job.hosts[1].into() }],
    }
}
