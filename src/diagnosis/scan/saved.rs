//! The same diagnosis for the readings of jobs that are over.

use super::calibration::calibrate;
use super::changes::{self, Changes};
use super::meter::{Kept, Meter, Round};
use super::network::{Network, Reading, Traffic};
use super::options::Options;
use super::scope::Scope;
use super::survey::Survey;
use super::tally::Symptom;
use super::{conclusion, doubts, figures, grouping, marks, probes};
use crate::parts::{Pair, Place, unordered};
use itertools::Itertools;
use record::failure::Result;
use record::statistics::{median, quantile};
use record::units::some_of;
use record::{Code, Finding, Scan};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A launch that is less slow needs no excuse.
const FULL_LEVEL: f64 = 0.97;

pub struct Job {
    /// The same for all parts of one launch, and for no others.
    pub name: String,
    /// Higher for a later job, and equal where the order is unknown.
    pub moment: usize,
    /// A rate of zero stands for a pair that did not finish.
    pub rounds: Vec<Vec<(Pair, Reading)>>,
    /// The readings of a round were not in each other's way.
    pub is_apart: bool,
    /// A pair that did not finish missed a deadline, and was not merely ended.
    pub had_deadline: bool,
    /// Of a good pair's repeated readings.
    pub noise: Option<f64>,
}

/// It has only what the hosts' ports stated.
struct Past<'a>(&'a [Option<f64>]);

impl Network for Past<'_> {
    fn measure(&mut self, _: &Scan, _: &[Pair], _: Traffic) -> Result<Vec<Option<[Reading; 2]>>> {
        unreachable!("the meter has no time left")
    }

    fn seconds(&self) -> f64 {
        0.0
    }

    fn stated_mb_s(&self, host: usize) -> Option<f64> {
        self.0[host]
    }
}

/// Fills in a scan that has only its hosts, and gives what is in doubt.
pub fn judge(
    jobs: &[Job],
    stated_mb_s: &[Option<f64>],
    scan: &mut Scan,
    options: &Options,
) -> Result<Vec<Finding>> {
    options.note_in(scan);
    let (scopes, mut past) = (Scope::all(&options.topology, scan.machines()), Past(stated_mb_s));
    let mut meter = Meter::new(&mut past, scan);
    meter.until_s = f64::NEG_INFINITY;
    let (mut blames, mut findings, mut misses) = (Vec::new(), Vec::new(), marks::Misses::default());
    for mut scope in scopes {
        scope.is_saved = true;
        let Some(mut case) = Case::open(&mut meter, scope, jobs, options)? else {
            let all = jobs
                .iter()
                .flat_map(|job| job.rounds.iter().flatten().map(move |own| (own.0, job)));
            findings.extend(unfinished_pairs(all, |_| false, meter.scan));
            continue;
        };
        let levels = case.levels();
        let is_spoilt = |level: f64| level < case.survey.standard.baseline.path_share;
        let spoilt = levels
            .iter()
            .filter(|own| is_spoilt(*own.1))
            .map(|own| own.0.to_string())
            .collect_vec();
        findings.extend(spoilt.first().map(|_| Code::Unsettled.warning(format!(
            "every pair of {} read low, which no one host explains; run such a job again when its hosts are idle, and remove its file",
            some_of(&spoilt)
        ))));
        if !levels.is_empty() {
            case = case.edited(|_, job, own| {
                levels.get(&*job.name).inspect(|&level| own.excuse(1.0 - level));
                !spoilt.contains(&job.name)
            });
        }
        let changes =
            changes::find(&case.survey, &case.sources.iter().map(|own| own.moment).collect_vec());
        findings.extend(repairs(&case.survey, meter.scan, &changes));
        if !changes.is_empty() {
            case = case.edited(|survey, job, own| !changes.outdate(survey, job.moment, own.pair()));
        }
        case.survey.log.iter().for_each(|round| meter.keep_first_readings(round));
        if only(jobs).is_some() && meter.scan.coverage > Some(grouping::LEAST_COVERAGE) {
            case.infer_groups(&meter);
        }
        let is_explained = |pair| {
            case.survey.blamed().any(|own| own.1.share == 0.0 && own.1.pairs.contains(&pair))
        };
        findings.extend(unfinished_pairs(case.without_figures(), is_explained, meter.scan));
        let survey = case.survey;
        if !survey.scope.is_inside {
            findings.extend(marks::of_link_rate(&mut meter, &survey, options)?);
        }
        figures::write(&survey, meter.scan);
        misses.add(&survey, meter.scan);
        let open = doubts::open_parts(&survey, meter.scan, 1);
        findings.extend(open.first().map(|_| Code::Unsettled.warning(format!(
            "the readings of {} are too few to blame or clear them; measure the pairs that are listed, and diagnose again",
            some_of(&open)
        ))));
        let next =
            next_pairs(&survey).into_iter().map(|(a, b)| meter.scan.ends(a, b)).collect_vec();
        meter.scan.next_pairs.extend(next);
        blames.push(conclusion::of(&survey, &meter, options, &[]));
    }
    conclusion::publish(&mut meter, blames.iter());
    meter.scan.rounds.clear();
    meter.note_coverage();
    findings.extend(misses.judge(&mut meter, options));
    Ok(findings.into_iter().chain(blames.into_iter().flat_map(|own| own.findings)).collect())
}

/// Its dead pairs may come apart from its readings.
fn only(jobs: &[Job]) -> Option<&Job> {
    jobs.iter()
        .filter(|job| job.rounds.iter().flatten().any(|own| own.1.bandwidth > 0.0))
        .exactly_one()
        .ok()
}

struct Case<'a> {
    survey: Survey,
    /// Of each round of its log.
    sources: Vec<&'a Job>,
}

impl<'a> Case<'a> {
    /// The newest readings come first, so that the map has those. None if no pair has a figure.
    fn open(
        meter: &mut Meter,
        scope: Scope,
        jobs: &'a [Job],
        options: &Options,
    ) -> Result<Option<Self>> {
        let mut log = vec![Round { start_s: 0.0, readings: Vec::new(), is_apart: true }];
        let mut sources = vec![&jobs[0]];
        for job in jobs.iter().sorted_by_key(|own| Reverse(own.moment)) {
            for round in &job.rounds {
                let readings = round.iter().filter(|own| scope.holds(own.0));
                let readings = readings.map(|&(pair, reading)| Kept::new(pair, reading)).collect();
                log.push(Round { start_s: 0.0, readings, is_apart: job.is_apart });
                sources.push(job);
            }
        }
        let calibration = calibrate(meter, &scope, options, &mut log)?;
        log.truncate(sources.len());
        Ok(calibration.map(|mut own| {
            // The pairs of several launches differ by more than those of one.
            if let Some(Job { noise: Some(noise), .. }) = only(jobs) {
                own.noise = *noise;
            }
            Self { survey: Survey::new(scope, options.marks, log, own), sources }
        }))
    }

    /// Judges anew with those readings that are kept.
    fn edited(mut self, keeps: impl Fn(&Survey, &Job, &mut Kept) -> bool) -> Self {
        let mut log = std::mem::take(&mut self.survey.log);
        for (round, job) in log.iter_mut().zip(&self.sources) {
            round.readings.retain_mut(|own| keeps(&self.survey, job, own));
        }
        let Survey { scope, marks, standard, .. } = self.survey;
        Self { survey: Survey::new(scope, marks, log, standard.calibration), ..self }
    }

    /// A launch can be slow as a whole, by luck or a wrong binding, and that is no host's fault. This gives
    /// what the good pairs of each such launch get, where no host is in all of its pairs.
    fn levels(&self) -> BTreeMap<&'a str, f64> {
        let Survey { log, standard, tally, .. } = &self.survey;
        let all = log
            .iter()
            .zip(&self.sources)
            .flat_map(|(round, job)| round.readings.iter().map(|own| (&*job.name, own)));
        let launches = all.filter(|own| own.1.mb_s > 0.0).into_group_map();
        let hosts = |all: &Vec<&Kept>| all.iter().map(|own| own.pair().0).unique().collect_vec();
        let runs = launches.values().flat_map(hosts).counts();
        let is_bad = |host| {
            tally.sound[Symptom::Slow as usize].ways(host) == [false; 2]
                && runs.get(&host) > Some(&1)
        };
        let level = |(&name, all): (&&'a str, &Vec<&Kept>)| {
            let all = all.iter().filter(|own| !is_bad(own.pair().0) && !is_bad(own.pair().1));
            let (a, b) = all.clone().next()?.pair();
            let is_in_all =
                |host| all.clone().all(|own| own.pair().0 == host || own.pair().1 == host);
            let mut shares = all
                .clone()
                .map(|own| f64::from(own.mb_s) / standard.expected_mb_s(own.pair()))
                .collect_vec();
            let top = quantile(&shares, 0.95);
            shares.retain(|&own| own >= standard.baseline.path_share * top);
            let level = median(&shares);
            (launches.len() > 1 && level < FULL_LEVEL && !is_in_all(a) && !is_in_all(b))
                .then_some((name, level))
        };
        launches.iter().filter_map(level).collect()
    }

    fn infer_groups(&mut self, meter: &Meter) {
        let may_infer = self.survey.scope.topology.depth() == 0
            && self.survey.scope.is_inside == self.survey.scope.machine.iter().all_equal();
        let groups = may_infer.then(|| {
            grouping::by_first_readings(meter.scan, &self.survey)
                .or_else(|| grouping::by_slow_pairs(&self.survey, meter))
        });
        if let Some(groups) = groups.flatten() {
            let survey = &mut self.survey;
            let scope = Scope::new(
                Default::default(),
                survey.scope.machine.clone(),
                survey.scope.is_inside,
            );
            let scope = std::mem::replace(&mut survey.scope, scope).with_groups(groups);
            *survey = Survey::new(
                scope,
                survey.marks,
                std::mem::take(&mut survey.log),
                survey.standard.calibration.clone(),
            );
        }
    }

    fn without_figures(&self) -> impl Iterator<Item = (Pair, &Job)> {
        let rounds = self.survey.log.iter().zip(&self.sources);
        let all = rounds.flat_map(|(round, &job)| round.readings.iter().map(move |own| (own, job)));
        all.filter(|own| own.0.mb_s == 0.0).map(|(own, job)| (own.pair(), job))
    }
}

/// They are dead if they missed a deadline, or a blamed part explains them. Jobs also crash for other causes.
fn unfinished_pairs<'a>(
    all: impl Iterator<Item = (Pair, &'a Job)>,
    is_explained: impl Fn(Pair) -> bool,
    scan: &mut Scan,
) -> Option<Finding> {
    let (dead, ended): (Vec<_>, Vec<_>) =
        all.partition(|&(pair, job)| job.had_deadline || is_explained(pair));
    let dead = dead.into_iter().map(|own| unordered(own.0)).sorted().dedup().collect_vec();
    scan.dead_links.extend(dead.iter().map(|&(a, b)| scan.ends(a, b)).collect_vec());
    let ended = ended.iter().filter(|own| !dead.contains(&unordered(own.0)));
    let ended = ended.map(|own| &own.1.name).sorted().dedup().collect_vec();
    ended.first().map(|_| Code::Unsettled.warning(format!(
        "the job of {} did not finish, and no bad part explains that; see there why, and run it again",
        some_of(&ended)
    )))
}

fn repairs(survey: &Survey, scan: &Scan, changes: &Changes) -> Option<Finding> {
    let name = |place: Place| match place {
        Place::Host(host, _) => Some(scan.hosts[host].clone()),
        Place::Pair(..) if !survey.blamed().any(|own| own.1.place == place) => None,
        _ => Some(doubts::name_of(survey, scan, place)),
    };
    let names = changes.repaired().filter_map(name).unique().collect_vec();
    names.first().map(|_| Code::Repaired.note(format!(
        "{} read low in older jobs and well in newer ones, so only those count; if nothing was repaired, run `linkgauge watch`",
        some_of(&names)
    )))
}

/// Those that tell each suspect from noise and from its rivals, and then those that a host still lacks.
fn next_pairs(survey: &Survey) -> Vec<Pair> {
    let (sound, rng) =
        (&survey.tally.sound[Symptom::Slow as usize], &mut fastrand::Rng::with_seed(0));
    let is_named = |host| survey.blamed().any(|own| own.1.place.host() == Some(host));
    let hosts = (0..survey.scope.size()).filter(|&host| !is_named(host));
    let (good, lacking): (Vec<_>, Vec<_>) = hosts.partition(|&host| sound.ways(host) == [true; 2]);
    let open = survey
        .suspects
        .iter()
        .filter(|own| own.1.is_blamed() || own.1.low_readings >= own.1.sound_readings)
        .filter(|(_, own)| {
            let mut places = own.rivals.iter().chain([own]).map(|own| own.place.host());
            !(own.is_blamed() && places.all_equal_value().is_ok_and(|host| host.is_some()))
        });
    let probes =
        open.filter_map(|(symptom, own)| probes::best(survey, *symptom, own, |_| true, rng));
    let mut pairs = probes.collect_vec();
    let unseen = lacking.iter().sorted_by_key(|&&host| sound.ways(host) != [false; 2]);
    let partners = if good.is_empty() { &lacking } else { &good };
    let mut partners = partners.iter().filter(|&&own| sound.ways(own) != [false; 2]).cycle();
    for &host in unseen {
        let partner = partners
            .by_ref()
            .take(survey.scope.size())
            .find(|&&own| survey.scope.holds((host, own)));
        pairs.extend(
            partner.map(|&own| if sound.ways(host)[0] { (own, host) } else { (host, own) }),
        );
    }
    pairs.into_iter().unique().collect()
}
