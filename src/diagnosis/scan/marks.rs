//! Holding a scan's figures against what the user asked for.

use super::doubts;
use super::meter::Meter;
use super::options::Options;
use super::survey::Survey;
use super::tally::Symptom;
use itertools::Itertools;
use record::failure::Result;
use record::units::percent;
use record::{Code, Finding, Link, Scan, verdict};

/// Into one host, to see whether they fill its link.
const MOST_SENDERS: usize = 8;

/// The pairs that miss a pass mark, each with its sender.
#[derive(Default)]
pub struct Misses {
    proved: Vec<(usize, Link)>,
    /// They were never measured without other work or other low pairs beside them.
    excused: Vec<(usize, Link)>,
}

impl Misses {
    pub fn add(&mut self, survey: &Survey, scan: &Scan) {
        let misses =
            |link: &Link| survey.marks.is_missed(link.bandwidth.into(), link.latency.into());
        let judged = scan.judged().filter(|_| survey.marks.any());
        for (from, link) in
            judged.filter(|own| survey.scope.holds((own.0, own.1.to())) && misses(&own.1))
        {
            let pair = (from, link.to());
            let is_proved = survey.tally.counts(Symptom::MissesMark, pair)[0] > 0
                || (survey.is_accounted(pair) && !survey.tally.excused.contains_key(&pair));
            if is_proved { &mut self.proved } else { &mut self.excused }.push((from, link));
        }
    }

    pub fn judge(&self, meter: &mut Meter, options: &Options) -> Option<Finding> {
        let at_worst = |all: &[(usize, Link)]| {
            let mb_s = all.iter().map(|own| own.1.bandwidth).fold(f32::MAX, f32::min);
            let us = all.iter().map(|own| own.1.latency).fold(0.0, f32::max);
            options.marks.missed(mb_s.into(), us.into())
        };
        let (count, all) = (self.proved.len(), meter.scan.all().count());
        let on_pairs =
            |missed| format!("{count} of {all} pairs miss a mark, and at worst {missed}");
        meter.scan.missed.extend(at_worst(&self.proved).into_iter().map(on_pairs));
        let (hosts, cause) =
            doubts::most_disturbed(self.excused.iter().map(|own| (own.0, own.1.to())), meter)?;
        let missed = at_worst(&self.excused).join(", and ");
        Some(verdict::disturbed(&format!("at {hosts}, {missed}, but only while"), cause))
    }
}

/// Adds a miss to the scan, or gives a finding where the figure cannot settle it.
pub fn of_bisection(scan: &mut Scan, options: &Options, had_contention: bool) -> Option<Finding> {
    /// Below this some pairs have met on a link, and other halves could make more of them meet.
    const UNCONTENDED: f64 = 0.97;
    let least = options.min_bisection?;
    let Some((share, bisection)) = scan.bisection_share.zip(scan.bisection.as_ref()) else {
        let fix =
            if options.until_s.is_some() { "raise --budget" } else { "run on two hosts or more" };
        let message = format!("no bisection was measured to hold against --min-bisection; {fix}");
        return Some(Code::Unexplained.warning(message));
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
    meter: &mut Meter,
    survey: &Survey,
    options: &Options,
) -> Result<Option<Finding>> {
    let nics = meter.network.nics_of_a_host() as f64;
    let rate_of = |host: usize| {
        let given = options.host_rates_mb_s.get(&host).copied().or(options.link_rate_mb_s);
        // A mark says what the user expects, whatever the ports could do.
        let stated =
            meter.network.stated_mb_s(host).filter(|_| options.marks.min_bandwidth.is_none());
        given.map(|rate| rate * nics).or(stated)
    };
    let rated = survey.standard.calibration.classes.iter().filter_map(|class| {
        let rates = class.hosts.iter().filter_map(|&host| rate_of(host)).collect_vec();
        (!rates.is_empty()).then(|| (class, record::statistics::median(&rates)))
    });
    let rated = rated.collect_vec();
    let Some(&(_, highest)) = rated.first() else { return Ok(None) };
    (meter.scan.link_rate_mb_s, meter.scan.unjudged) = (Some(highest), false);
    let Some(&(class, rate)) =
        rated.iter().find(|own| own.0.mb_s < options.marks.least_on_link(own.1))
    else {
        return Ok(None);
    };
    let (good, least) = (class.mb_s, options.marks.least_on_link(rate));
    let is_sound = |&host: &usize| survey.blamed().all(|own| own.1.place.host() != Some(host));
    let sound = class.hosts.iter().copied().filter(is_sound);
    let hosts =
        sound.unique_by(|&host| survey.scope.machine[host]).take(1 + MOST_SENDERS).collect_vec();
    let can_tell =
        hosts.len() > 2 && meter.scan.dead_links.is_empty() && meter.seconds_left() > 0.0;
    let together = if can_tell { meter.network.fan_in(meter.scan, &hosts)? } else { None };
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
