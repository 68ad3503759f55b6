//! Holding a scan's figures against what the user asked for.

use super::Options;
use super::diagnosis::Diagnosis;
use super::survey::{Known, Survey};
use crate::results::{Code, Finding};
use crate::units::{counted, percent};
use itertools::Itertools;

/// Each link counts with its best reading. One that was never alone or undisturbed cannot fail.
pub fn of_links(
    survey: &mut Survey,
    diagnoses: &[Diagnosis],
    options: &Options,
) -> Option<Finding> {
    let (mut slowest, mut latest, mut missing, mut excused, mut all) = (f64::MAX, 0.0f64, 0, 0, 0);
    for Diagnosis { scope, model, .. } in diagnoses {
        let misses = |link: &Known| options.marks.is_missed(link.mb_s, link.latency_us);
        for link in survey.all(scope).inspect(|_| all += 1).filter(misses) {
            let is_unknown = model.expected(scope, link.from, link.to) == 0.0;
            if is_unknown
                || (model.may_meet_mark(scope, &link) && (link.is_disturbed || !link.was_alone))
            {
                excused += 1;
            } else {
                (slowest, latest, missing) =
                    (slowest.min(link.mb_s), latest.max(link.latency_us), missing + 1);
            }
        }
    }
    let on_links = |missed| format!("at worst {missed}; {missing} of {all} links miss a mark");
    survey.scan.missed.extend(options.marks.missed(slowest, latest).into_iter().map(on_links));
    (excused > 0).then(|| {
        Code::Disturbed.warning(format!(
            "{} missed a pass mark only beside other work or other pairs; scan again when the hosts \
             are idle, or with --serial",
            counted(excused, "link")
        ))
    })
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

pub fn of_link_rate(between_hosts: &Diagnosis, options: &Options) -> Option<Finding> {
    let share = between_hosts.model.baseline.good_mb_s / options.link_rate_mb_s?;
    (share < 0.5).then(|| {
        Code::BelowLinkRate.warning(format!(
            "even a good pair reaches only {} of the link rate; run `linkgauge check` on one, to learn why",
            percent(share)
        ))
    })
}
