//! Where a part that explains the readings need not be at fault, and what stays unexplained.

use super::meter::Meter;
use super::survey::Survey;
use super::tally::Symptom;
use crate::likelihood::Suspect;
use crate::parts::{Grain, Pair, Place, Way};
use itertools::Itertools;
use record::statistics::median;
use record::units::{counted, figure, percent, some_of};
use record::{Code, Finding, LATENCY_SHARE, Scan, host_list, verdict};

/// With more, a part at 70% can pass for a good one: of repeated readings, and of those that are low.
const MOST_NOISE: f64 = 0.08;
const MOST_SCATTERED: f64 = 0.03;
/// A host that falls short of blame by less weight is a doubt.
const NEAR_MISS: f64 = 3.0;
/// Faults between the hosts are rare. More than these, and one for so many hosts, have one cause.
const FEW_PARTS: usize = 3;
const HOSTS_FOR_A_PART: usize = 64;

/// Why the paths between the hosts cannot be judged.
#[derive(Clone, Copy, PartialEq)]
pub enum Unrest {
    OtherJobs,
    ManyParts,
}

fn slow(survey: &Survey) -> impl Iterator<Item = &Suspect> {
    survey.blamed().filter(|own| own.0 == Symptom::Slow && own.1.share > 0.0).map(|own| own.1)
}

/// Uplinks are shared. Other jobs come and go, or keep the queues full, and a bad cable does neither.
pub fn unrest(survey: &Survey) -> Option<Unrest> {
    let Survey { scope, standard, tally, .. } = survey;
    let has_queue = |own: &Suspect| {
        let lows = own.pairs.iter().filter_map(|&pair| tally.typical_low(Symptom::Slow, pair));
        let usual_us = |pair| {
            standard
                .usual_us(scope, pair)
                .min(standard.usual_us(scope, standard.calibration.good_pair) / LATENCY_SHARE)
        };
        let shares = lows.map(|low| usual_us(low.pair()) / f64::from(low.latency_us)).collect_vec();
        median(&shares) < standard.late_shares[0]
    };
    let is_late = survey.blamed().any(|own| own.0 == Symptom::Late && own.1.place.is_shared());
    let mut shared = slow(survey).filter(|own| own.place.is_shared());
    let places =
        survey.blamed().filter(|own| own.0 == Symptom::Slow && may_be_others(survey, own.1));
    let places = places.map(|own| own.1.place.either_way());
    if is_late
        || shared.any(|own| own.grain == Grain::Reading || has_queue(own))
        || scattered(survey) > MOST_SCATTERED
    {
        Some(Unrest::OtherJobs)
    } else {
        let places = places.unique().collect_vec();
        let leaves = scope.topology.on_level(0).len();
        let is_leaf = |own: &&Place| matches!(own, Place::Uplinks(switch, _) if *switch < leaves);
        let are_many = places.len() > FEW_PARTS + scope.size() / HOSTS_FOR_A_PART
            || places.iter().filter(is_leaf).count() > (leaves / 2).max(2);
        (are_many || (survey.unsettled > 0 && scope.topology.depth() == 0))
            .then_some(Unrest::ManyParts)
    }
}

/// The share of the readings that are low without a cause.
fn scattered(survey: &Survey) -> f64 {
    let low = survey.unexplained.iter().map(|own| f64::from(own.readings)).sum::<f64>();
    // In a small scan, a few mean nothing.
    (low - 3.0) / (low + survey.tally.sound[Symptom::Slow as usize].readings as f64)
}

/// Whatever lies between the hosts could make these readings.
pub fn may_be_others(survey: &Survey, suspect: &Suspect) -> bool {
    let topology = &survey.scope.topology;
    let is_near = |&(a, b): &Pair| !survey.scope.is_blind && topology.distance(a, b) == 0;
    match suspect.place {
        Place::Pair(..) if suspect.share == 0.0 => false,
        Place::Host(..)
            if suspect.grain == Grain::Whole
                && 4 * suspect.sound_readings <= suspect.low_readings =>
        {
            false
        }
        _ => !suspect.pairs.iter().any(is_near),
    }
}

pub fn name(survey: &Survey, scan: &Scan, suspect: &Suspect) -> String {
    name_of(survey, scan, suspect.place)
}

pub fn name_of(survey: &Survey, scan: &Scan, place: Place) -> String {
    match place {
        Place::Host(host, Way::Out) => format!("{} sending", scan.hosts[host]),
        Place::Host(host, Way::In) => format!("{} receiving", scan.hosts[host]),
        Place::Pair(from, to) => scan.ends(from, to).to_string(),
        Place::Uplinks(switch, _) => {
            format!("the uplinks of {}", survey.scope.topology.switches[switch].name)
        }
        Place::Cable(hop) => {
            let routes = survey.scope.topology.routes.iter();
            routes.map(|own| format!("the cable from {}", own.cables[hop as usize / 2])).collect()
        }
        Place::Spines { level, .. } => {
            let topology = &survey.scope.topology;
            let names =
                topology.on_level(level).into_iter().map(|own| &*topology.switches[own].name);
            let hosts = |own: usize| {
                host_list::compress_as_they_are(
                    topology.switches[own].hosts.iter().map(|&own| &*scan.hosts[own]),
                )
            };
            // The names of guessed groups mean nothing to the reader.
            let ends = match survey.scope.is_inferred {
                true => some_of(&topology.on_level(level).into_iter().map(hosts).collect_vec()),
                false => host_list::compress_as_they_are(names),
            };
            format!("the uplinks between {ends}")
        }
    }
}

/// The `shared` parts were spared for the `unrest`, and the others since they may be slower by design.
pub fn findings(
    survey: &Survey,
    meter: &Meter,
    unrest: Option<Unrest>,
    shared: &[&Suspect],
    by_design: &[&Suspect],
) -> Vec<Finding> {
    let scan = &*meter.scan;
    let names = |all: &[&Suspect]| {
        let (hosts, others): (Vec<_>, Vec<&&Suspect>) =
            all.iter().partition(|own| own.place.host().is_some());
        let hosts = hosts.iter().filter_map(|own| Some(&*scan.hosts[own.place.host()?]));
        let hosts = Some(host_list::compress_as_they_are(hosts)).filter(|own| !own.is_empty());
        some_of(
            &hosts
                .into_iter()
                .chain(others.iter().map(|own| name(survey, scan, own)))
                .unique()
                .collect_vec(),
        )
    };
    let lasting = survey
        .unexplained
        .iter()
        .filter(|own| own.readings > own.sound_readings.max(1) && own.share > 0.0);
    let lasting = lasting.map(|own| scan.ends(own.pair.0, own.pair.1)).collect_vec();
    let fix = match survey.scope.is_inside
        || (survey.scope.topology.depth() > 0 && !survey.scope.is_inferred)
    {
        true => "look at the map, and scan again when no other job runs",
        false => "give the switches with --topology",
    };
    let mut found = Vec::new();
    match unrest.filter(|_| !shared.is_empty()) {
        Some(Unrest::OtherJobs) => found.push(Code::Disturbed.warning(format!(
            "{} read low, but other jobs seem to use the fabric; scan again when it is idle, or run `linkgauge watch`",
            names(shared)
        ))),
        Some(Unrest::ManyParts) => found.push(Code::Unexplained.warning(format!(
            "{} read low, which is too many parts to blame; {fix}",
            names(shared)
        ))),
        None if lasting.is_empty() => {}
        None => found.push(Code::Unexplained.warning(format!(
            "no part explains {} that read low again and again ({}); {fix}",
            counted(lasting.len(), "pair"),
            some_of(&lasting)
        ))),
    }
    if let Some(lowest) = by_design.iter().map(|own| own.share).reduce(f64::min) {
        let (names, share) = (names(by_design), percent(lowest));
        found.push(Code::SlowTier.warning(match survey.scope.is_inside {
            true => format!(
                "inside a host, {names} got as little as {share} of the best pairs' rate, which its layout can \
                 explain; give --min-bandwidth to judge that"
            ),
            false => format!(
                "{names} got as little as {share} of a good pair's rate, which could be the design; give \
                 --link-rate or --min-bandwidth to judge it"
            ),
        }));
    }
    if survey.unsettled > 0 && shared.is_empty() {
        found.push(Code::Unexplained.warning(format!(
            "{} read low beside other pairs, and there was no time to measure them all with fewer; use \
             --fast with --topology, or scan fewer hosts at a time",
            counted(survey.unsettled, "pair")
        )));
    }
    let nearly =
        survey.suspects.iter().filter(|own| own.0 == Symptom::Slow && own.1.place.host().is_some());
    let nearly = nearly.map(|own| &own.1).filter(|own| !own.is_blamed() && own.weight > -NEAR_MISS);
    let is_named =
        |own: &Suspect| survey.blamed().any(|other| other.1.place.host() == own.place.host());
    let nearly = nearly.filter(|own| !is_named(own)).collect_vec();
    if !nearly.is_empty() {
        found.push(Code::Drops.warning(format!(
            "{} read low now and then, too seldom to rule out chance; run `linkgauge watch` for some minutes",
            names(&nearly)
        )));
    }
    let classes = survey.standard.calibration.classes.iter().filter(|own| own.is_inferred);
    found.extend(classes.map(|class| {
        let hosts = host_list::compress(class.hosts.iter().map(|&own| record::Endpoint::parse(&scan.hosts[own]).host));
        Code::SlowTier.warning(format!(
            "{hosts} all get {} MB/s where others get {}, which could be the design; if it is, say so \
             with --host-rate {}=RATE",
            figure(class.mb_s),
            figure(survey.standard.baseline.good_mb_s),
            shell_words::quote(&hosts)
        ))
    }));
    let is_unjudged = found.is_empty()
        && survey.blamed().next().is_none()
        && !survey.scope.is_inside
        && survey.marks.min_bandwidth.is_none();
    found.extend(trailing(survey, scan).filter(|_| is_unjudged));
    found.into_iter().chain(too_noisy(survey)).chain(disturbed(survey, meter)).collect()
}

/// The suspects that are neither blamed nor cleared, and the hosts that have not read well in so many ways.
pub fn open_parts(survey: &Survey, scan: &Scan, ways: usize) -> Vec<String> {
    let is_named = |host| {
        survey.blamed().any(|own| own.1.place.host() == Some(host))
            || scan.suspect_hosts.contains(&scan.hosts[host])
    };
    let sound = &survey.tally.sound[Symptom::Slow as usize];
    let is_unseen = |&host: &usize| {
        !is_named(host) && sound.ways(host).into_iter().filter(|&own| own).count() < ways
    };
    let unseen = (0..survey.scope.size()).filter(is_unseen).map(|host| scan.hosts[host].clone());
    let open =
        survey.suspects.iter().filter(|own| matches!(own.0, Symptom::Slow | Symptom::SlowHost));
    let open = open.map(|own| &own.1).filter(|own| match own.is_blamed() {
        true => may_be_its_uplink(survey, own),
        false => own.low_readings >= own.sound_readings && !own.place.host().is_some_and(is_named),
    });
    unseen.chain(open.map(|own| name(survey, scan, own))).unique().collect()
}

/// More readings would tell this host from the switches above it.
pub fn may_be_its_uplink(survey: &Survey, suspect: &Suspect) -> bool {
    let topology = &survey.scope.topology;
    suspect.place.host().is_some()
        && suspect.share > 0.0
        && suspect.rivals.iter().any(|own| own.place.is_shared())
        && suspect.pairs.iter().all(|&(a, b)| topology.distance(a, b) > 0)
}

pub fn out_of_time(parts: &str) -> Finding {
    Code::CutShort
        .warning(format!("the time ran out before {parts} could be judged; raise --budget"))
}

pub fn crowded_out(meter: &Meter) -> Option<Finding> {
    meter.scan.crowded_out.first()?;
    let hosts = host_list::compress_as_they_are(meter.scan.crowded_out.iter().map(String::as_str));
    Some(verdict::disturbed(
        &format!("{hosts} did not finish in time, but only while"),
        Some(Code::OtherTraffic),
    ))
}

/// A link that stops and then runs at its full rate leaves no low reading.
pub fn stalled(meter: &Meter) -> Option<Finding> {
    let pairs = meter.stalls.iter().map(|own| own[0]).sum::<u32>() / 2;
    // It is in nearly all of them, and they are not simply the pace of its link.
    let is_cause = |&[stalled, all]: &[u32; 2]| 4 * stalled > 3 * pairs && 2 * stalled < all;
    let hosts = meter.stalls.iter().positions(is_cause).map(|own| &*meter.scan.hosts[own]);
    let hosts = host_list::compress_as_they_are(hosts);
    (pairs > 1 && !hosts.is_empty() && meter.scan.is_healthy()).then(|| {
        Code::Drops.warning(format!(
            "the pairs of {hosts} stood still now and then; run `linkgauge watch` for some minutes"
        ))
    })
}

pub fn other_routes(survey: &Survey, scan: &Scan, misfit: &Suspect) -> Finding {
    Code::StaleRoutes.warning(format!(
        "the slow paths through {} fit no cable of --routes, so the routes have changed or are adaptive; \
         save both files again, and under adaptive routing compare the error counters of those uplinks",
        name(survey, scan, misfit)
    ))
}

/// Many bad hosts widen the spread, which must not make them pass.
fn trailing(survey: &Survey, scan: &Scan) -> Option<Finding> {
    let all = &survey.standard.trailing;
    let lowest = all.iter().map(|own| own.1).reduce(f64::min)?;
    Some(Code::SlowTier.warning(format!(
        "{} got as little as {} of a good pair's rate, but the hosts differ so much that none stands \
         out; give --min-bandwidth to judge that",
        host_list::compress_as_they_are(all.iter().map(|own| &*scan.hosts[own.0])),
        percent(lowest)
    )))
}

fn too_noisy(survey: &Survey) -> Option<Finding> {
    let (baseline, scattered) = (survey.standard.baseline, scattered(survey));
    let cause = match baseline.noise > MOST_NOISE {
        true => format!(
            "a good pair's readings{} vary by {}, so only a part below {} of it can be named",
            if survey.scope.is_inside { " inside a host" } else { "" },
            percent(baseline.noise),
            percent(baseline.path_share)
        ),
        false if scattered > MOST_SCATTERED => {
            format!("{} of them are low, here and there", percent(scattered))
        }
        false => return None,
    };
    Some(Code::TooNoisy.warning(format!(
        "the readings are too noisy to judge: {cause}; stop other work, bind the ranks to cores, and \
         raise --time-per-link"
    )))
}

/// The pairs that never read well, and never low without other work beside them.
fn disturbed(survey: &Survey, meter: &Meter) -> Option<Finding> {
    let is_open = |&pair: &Pair| {
        survey.tally.counts(Symptom::Slow, pair) == [0, 0] && !survey.is_accounted(pair)
    };
    let (hosts, cause) =
        most_disturbed(survey.tally.excused.keys().copied().filter(is_open), meter)?;
    Some(verdict::disturbed(&format!("{hosts} read low, but only while"), cause))
}

/// The hosts that are in most of these pairs, and what disturbed the first of them.
pub fn most_disturbed(
    pairs: impl Iterator<Item = Pair>,
    meter: &Meter,
) -> Option<(String, Option<Code>)> {
    let counts = pairs.flat_map(|(a, b)| [a, b]).counts();
    let hosts = counts
        .iter()
        .max_set_by_key(|own| own.1)
        .into_iter()
        .map(|own| *own.0)
        .sorted()
        .collect_vec();
    let names = host_list::compress_as_they_are(hosts.iter().map(|&own| &*meter.scan.hosts[own]));
    Some((names, meter.network.disturbance(*hosts.first()?)))
}
