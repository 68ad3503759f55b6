//! Holding a scan's figures against what the user asked for.

use super::Options;
use super::diagnosis::Diagnosis;
use super::survey::{Known, Survey};
use itertools::Itertools;
use record::failure::Result;
use record::units::{counted, percent, some_of};
use record::{Code, Finding};
use std::collections::BTreeMap;

/// Into one host, to see whether they fill its link.
const MOST_SENDERS: usize = 8;

/// Each link counts with its best reading. One that was never alone or undisturbed cannot fail.
pub fn of_links(
    survey: &mut Survey,
    diagnoses: &[Diagnosis],
    options: &Options,
) -> Option<Finding> {
    let (mut missing, mut excused, mut all) = (Misses::default(), Misses::default(), 0);
    for Diagnosis { scope, model, .. } in diagnoses {
        let misses = |link: &Known| options.marks.is_missed(link.mb_s, link.latency_us);
        for link in survey.all(scope).inspect(|_| all += 1).filter(misses) {
            let is_excused = model.expected(scope, link.from, link.to) == 0.0
                || link.is_disturbed
                || (model.may_meet_mark(scope, &link) && !link.was_alone);
            if is_excused { &mut excused } else { &mut missing }.add(&link);
        }
    }
    let on_links =
        |missed| format!("at worst {missed}; {} of {all} links miss a mark", missing.count);
    survey.scan.missed.extend(missing.at_worst(options).into_iter().map(on_links));
    (excused.count > 0).then(|| {
        let hosts = excused.by_host.iter().max_set_by_key(|own| own.1);
        Code::Disturbed.warning(format!(
            "on {}, most of them at {}, {}, but only beside other work or other pairs; scan again \
             when the hosts are idle, or with --serial",
            counted(excused.count, "link"),
            some_of(&hosts.iter().map(|own| &survey.scan.hosts[*own.0]).collect_vec()),
            excused.at_worst(options).join(", and ")
        ))
    })
}

#[derive(Default)]
struct Misses {
    count: usize,
    by_host: BTreeMap<usize, usize>,
    /// The lowest rate and the highest latency.
    worst: Option<(f64, f64)>,
}

impl Misses {
    fn add(&mut self, link: &Known) {
        self.count += 1;
        [link.from, link.to].into_iter().for_each(|end| *self.by_host.entry(end).or_default() += 1);
        let (mb_s, us) = self.worst.unwrap_or((f64::MAX, 0.0));
        self.worst = Some((mb_s.min(link.mb_s), us.max(link.latency_us)));
    }

    fn at_worst(&self, options: &Options) -> Vec<String> {
        self.worst.map_or(Vec::new(), |(mb_s, us)| options.marks.missed(mb_s, us))
    }
}

/// Adds a miss to the scan, or gives a finding where the figure cannot settle it.
pub fn of_bisection(survey: &mut Survey, options: &Options) -> Option<Finding> {
    /// Below this some pairs have met on a link, and other halves could make more of them meet.
    const UNCONTENDED: f64 = 0.97;
    let least = options.min_bisection?;
    let had_contention = super::bisection::load_has_slowed_links(survey);
    let scan = &mut *survey.scan;
    let Some((share, bisection)) = scan.bisection_share.zip(scan.bisection.as_ref()) else {
        let message =
            "no bisection was measured to hold against --min-bisection; run on two hosts or more";
        return Some(Code::Unexplained.warning(message.into()));
    };
    let missed = format!(
        "the bisection is {:.1}% of the hosts' rates, below the pass mark of {}",
        100.0 * share,
        percent(least)
    );
    if share < least && bisection.disturbed {
        return Some(Code::Disturbed.warning(format!(
            "{missed}, but other work disturbed every round; scan again when it has stopped"
        )));
    }
    let is_sorted = bisection.sorted && (had_contention || share >= UNCONTENDED);
    let is_drawn = !bisection.along_topology && !is_sorted && scan.topology_source.is_none();
    if share >= least && is_drawn && scan.machines().iter().unique().count() > 2 {
        let full =
            if bisection.sorted { "" } else { ", or scan without --fast, --rounds and --serial" };
        return Some(Code::Unexplained.warning(format!(
            "the bisection meets its pass mark, but between halves that were drawn at random, where \
             many pairs may share a switch; give --topology{full}"
        )));
    }
    scan.missed.extend((share < least).then_some(missed));
    None
}

/// Writes the link's rate into the scan, and gives a finding if a good pair is far from it.
pub fn of_link_rate(
    survey: &mut Survey,
    Diagnosis { scope, model, .. }: &Diagnosis,
    options: &Options,
) -> Result<Option<Finding>> {
    let links = survey.network.links_of_a_host();
    let given = options.link_rate_mb_s.map(|rate| rate * links.count as f64);
    // A mark says what the user expects, whatever the ports could do.
    let stated = links.stated_mb_s.filter(|_| options.marks.min_bandwidth.is_none());
    let Some(rate) = given.or(stated) else { return Ok(None) };
    (survey.scan.link_rate_mb_s, survey.scan.unjudged) = (Some(rate), false);
    let (good, least) = (model.baseline.good_mb_s, options.marks.least_on_link(rate));
    if good >= least {
        return Ok(None);
    }
    let sound = (0..scope.size()).filter(|&host| model.is_sound(host));
    let hosts = sound.unique_by(|&host| scope.machine[host]).take(1 + MOST_SENDERS).collect_vec();
    let can_tell = hosts.len() > 2 && survey.scan.dead_links.is_empty();
    let together = if can_tell { survey.network.fan_in(survey.scan, &hosts)? } else { None };
    let senders = hosts.len().saturating_sub(1);
    let (finding, fix) = match together {
        Some(mb_s) if mb_s >= least => (
            format!(
                ", though {senders} pairs together fill one host's link to {}",
                percent(mb_s / rate)
            ),
            "if that limit on a single pair is the design, give --min-bandwidth",
        ),
        Some(mb_s) => (
            format!(
                ", and {senders} pairs together do not fill one host's link either, with {}",
                percent(mb_s / rate)
            ),
            "run `linkgauge check` on one pair, to learn why",
        ),
        None => (
            String::new(),
            "run `linkgauge check` on one to learn why, and `linkgauge mbw_mr` to learn whether \
             several pairs together fill the link",
        ),
    };
    Ok(Some(Code::BelowLinkRate.warning(format!(
        "even a good pair reaches only {} of the link rate{finding}; {fix}",
        percent(good / rate)
    ))))
}
