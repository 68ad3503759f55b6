//! The diagnosis of one set of like jobs, with the marks and the switches that hold for it.

use super::flags::Criteria;
use super::inherited::Succession;
use super::jobs::Job;
use super::likeness::Set;
use super::names::Names;
use crate::topology::files::SiteFiles;
use crate::topology::switches::{self, Switches};
use diagnosis::Topology;
use diagnosis::scan::{MOST_HOSTS, Options, saved};
use itertools::Itertools;
use record::failure::Result;
use record::host_list::is_same_host;
use record::pass_marks::PassMarks;
use record::{
    DatedBy, Endpoint, Finding, Hardware, Placement, Rate, RateUnit, Scan, TopologySource,
};
use std::collections::HashMap;

/// Files that were written within this time of each other may only have been copied then.
const SECONDS_OF_A_COPY: i64 = 60;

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

pub struct Judge<'a> {
    pub criteria: &'a Criteria,
    pub site: Option<&'a SiteFiles>,
    pub names: &'a Names,
    pub hardware: &'a [Hardware],
}

impl Judge<'_> {
    pub fn scan(&self, set: &Set) -> Result<(Scan, Vec<Finding>)> {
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
