//! What to measure next: every part, then suspects, then all pairs, and last those that read low
//! only beside others.

use super::calibration::{apparent_classes, calibrate};
use super::conclusion::{self, Blame};
use super::doubts::{self, Unrest};
use super::meter::{Kept, Meter, Round};
use super::network::Traffic;
use super::options::Options;
use super::schedule::{self, Schedule};
use super::scope::{Groups, Scope};
use super::standard::{self, PATH_SHARES};
use super::survey::Survey;
use super::tally::{CRAWL, Symptom};
use super::{grouping, probes};
use crate::likelihood::Suspect;
use crate::parts::{Pair, Place};
use fastrand::Rng;
use itertools::Itertools;
use record::Finding;
use record::failure::Result;
use record::units::some_of;
use std::collections::{HashMap, VecDeque};

/// They show which pairs are good.
const FIRST_ROUNDS: usize = 2;
/// For each host, so that one that is slow at times has some seconds to show it.
const FEWEST_ROUNDS: usize = 16;
/// While pairs are in each other's way, hosts meet near peers again after this time, or this share of all.
const HOST_CHECKS: [f64; 2] = [1.0, 0.05];
/// Of any part, and of a slow host, which may need time to be slow again.
const MOST_PROBES: [usize; 2] = [8, 64];
/// Rounds in one direction: for each scheduled round in both, and what a small scan may take besides.
const RETESTS: [usize; 2] = [16, 2500];
const PROBES: [usize; 2] = [2, 150];
/// Of the pairs that are left when the time is up, so many are still measured alone.
const SPOT_CHECKS: usize = 4;
/// If fewer pairs than this are settled by a reading, the next ones have half as many beside them.
const LEAST_YIELD: f64 = 0.3;
/// If fewer than this, those that are left may be slow by themselves.
const NO_YIELD: f64 = 0.05;
/// Of its rate. Few fabrics let their own pairs push one lower.
const BEYOND_CONTENTION: f64 = 0.03;
/// Of the time that is left after the opening, where it is limited.
const SHARE_FOR_RETESTS: f64 = 0.3;
const LAST_LOOKS: usize = 2;

pub struct Planner<'a, 'b> {
    pub meter: &'a mut Meter<'b>,
    pub survey: Survey,
    pub options: &'a Options,
    /// Of the scope that came before.
    earlier: &'a [Blame],
    rng: Rng,
    probes: HashMap<(Symptom, Place), usize>,
    /// Low readings without a cause: since the last diagnosis, and all.
    news: [usize; 2],
    hosts_checked_s: f64,
    probes_left: usize,
    /// It takes only seconds, and settles much that probes would have to.
    is_opening: bool,
    has_met_all_parts: bool,
}

/// Those of a scheduled round that belong to the scope, alone if need be.
fn rounds_of(mut pairs: Vec<Pair>, scope: &Scope, options: &Options) -> Vec<Vec<Pair>> {
    pairs.retain(|&pair| scope.holds(pair));
    pairs.chunks(if options.serial { 1 } else { scope.size() }).map(<[Pair]>::to_vec).collect()
}

impl<'a, 'b> Planner<'a, 'b> {
    /// None if the scope has no pair that answers.
    pub fn run(
        meter: &'a mut Meter<'b>,
        scope: Scope,
        options: &'a Options,
        earlier: &'a [Blame],
    ) -> Result<Option<Self>> {
        let is_full = options.schedule == Schedule::Full;
        let opening =
            options.schedule.opening(&scope).into_iter().filter(|_| !(is_full && options.serial));
        let mut opening = VecDeque::from_iter(opening);
        let mut rest = schedule::all_pairs(&scope).filter(|_| is_full);
        let mut log = vec![Round::beside(0.0, meter.dead_readings())];
        log[0].readings.retain(|own| scope.holds(own.pair()));
        let mut rounds = 0;
        while rounds < FIRST_ROUNDS || standard::sample(&log).next().is_none() {
            let Some(pairs) = opening.pop_front().or_else(|| rest.next()) else { break };
            for pairs in rounds_of(pairs, &scope, options) {
                let round = meter.measure(&pairs, Traffic::InTurn)?;
                meter.keep_first_readings(&round);
                log.push(round);
            }
            rounds += 1;
        }
        let Some(calibration) = calibrate(meter, &scope, options, &mut log)? else {
            return Ok(None);
        };
        let mut planner = Self {
            probes_left: PROBES[1] + PROBES[0] * options.schedule.round_count(scope.size(), false),
            survey: Survey::new(scope, options.marks, log, calibration),
            rng: Rng::with_seed(options.seed),
            probes: HashMap::new(),
            news: [0; 2],
            is_opening: true,
            has_met_all_parts: false,
            hosts_checked_s: 0.0,
            meter,
            options,
            earlier,
        };
        rounds += opening.len();
        opening.into_iter().try_for_each(|pairs| planner.scheduled(pairs))?;
        // With an odd count, a host may have rested in every round that was drawn.
        let (scope, (good, _)) =
            (&planner.survey.scope, planner.survey.standard.calibration.good_pair);
        let rested = (0..scope.size())
            .filter(|&own| planner.meter.scan.links[own].is_empty() && own != good);
        if matches!(options.schedule, Schedule::Drawn { .. } | Schedule::Neighbours) {
            rested
                .collect_vec()
                .into_iter()
                .try_for_each(|host| planner.scheduled(vec![(good, host)]))?;
        }
        planner = Self { is_opening: false, ..planner.refitted(None)? };
        planner.has_met_all_parts = planner.meter.seconds_left() > 0.0;
        planner.investigate()?;
        let scheduled = options.schedule.round_count(planner.survey.scope.size(), false);
        let mut budget = (RETESTS[0] * scheduled).max(RETESTS[1].min(100 + scheduled * scheduled));
        if options.until_s.is_some() {
            planner.retest(&mut budget)?;
        }
        let kept_back_s = SHARE_FOR_RETESTS * planner.meter.seconds_left();
        for mut pairs in rest {
            let meter = &planner.meter;
            if meter.seconds_left() < kept_back_s.max(0.0) {
                break;
            }
            pairs.retain(|&(a, b)| !meter.has_measured((a, b)) || !meter.has_measured((b, a)));
            rounds += usize::from(!pairs.is_empty());
            planner.scheduled(pairs)?;
            planner.check_hosts()?;
        }
        if !options.serial && matches!(options.schedule, Schedule::Full | Schedule::Fast) {
            for number in rounds..FEWEST_ROUNDS / (1 + options.other_rails) {
                planner.scheduled(schedule::near(&planner.survey.scope, number))?;
            }
        }
        if is_full {
            let groups = planner
                .may_infer()
                .then(|| grouping::by_first_readings(planner.meter.scan, &planner.survey));
            planner = planner.refitted(groups.flatten())?;
        }
        while let Some(groups) = planner.retest(&mut budget)? {
            planner = planner.refitted(Some(groups))?;
        }
        planner.investigate()?;
        Ok(Some(planner))
    }

    fn may_infer(&self) -> bool {
        let scope = &self.survey.scope;
        self.options.schedule == Schedule::Full
            && (self.options.until_s.is_none()
                || self.meter.scan.coverage > Some(grouping::LEAST_COVERAGE))
            && scope.topology.depth() == 0
            && scope.is_inside == scope.machine.iter().all_equal()
    }

    /// Judges all readings anew, by the standard that they now give, and under these switches.
    fn refitted(mut self, groups: Option<Groups>) -> Result<Self> {
        let Survey { mut scope, marks, mut log, standard, tally, .. } = self.survey;
        drop(tally);
        if let Some(groups) = groups {
            scope = scope.with_groups(groups);
        }
        let is_outdone = |both: &[_]| {
            let far_above = |own: &Kept| {
                let limit = standard.baseline.path_share.min(PATH_SHARES[1]);
                limit * f64::from(own.mb_s) > standard.expected_mb_s(own.pair())
            };
            matches!(both, [a, b] if far_above(a) && far_above(b) && a.pair().0 == b.pair().1)
        };
        let mut calibration = standard.calibration.clone();
        if apparent_classes(self.meter, &scope, self.options, &log) != calibration.tried
            || log.iter().any(|round| round.readings.chunks(2).any(is_outdone))
        {
            calibration =
                calibrate(self.meter, &scope, self.options, &mut log)?.unwrap_or(calibration);
        }
        self.survey = Survey::new(scope, marks, log, calibration);
        Ok(self)
    }

    /// Says whether it is time for a new diagnosis.
    fn measure(&mut self, pairs: &[Pair], traffic: Traffic) -> Result<bool> {
        let round = self.meter.measure(pairs, traffic)?;
        self.meter.keep_first_readings(&round);
        let shares = self.survey.add(round);
        self.news = self.news.map(|count| count + shares.len());
        Ok((!self.is_opening && 3 * self.news[0] > self.news[1].max(3))
            || shares.iter().any(|&own| own < CRAWL))
    }

    fn scheduled(&mut self, mut pairs: Vec<Pair>) -> Result<()> {
        pairs.retain(|&pair| !self.survey.is_set_aside(pair));
        for pairs in rounds_of(pairs, &self.survey.scope, self.options) {
            let mut is_due = self.measure(&pairs, Traffic::InTurn)?;
            // The worse a part is, the sooner it must be named, since every round waits for it.
            let Survey { log, standard, tally, .. } = &self.survey;
            let crawls = |own: &&Kept| {
                f64::from(own.mb_s) < BEYOND_CONTENTION * standard.expected_mb_s(own.pair())
            };
            let crawling =
                log.last().into_iter().flat_map(|own| &own.readings).filter(crawls).map(Kept::pair);
            let unproved = crawling
                .filter(|&own| tally.counts(Symptom::Slow, own)[0] == 0 && self.is_owed(own));
            for pairs in self.survey.scope.apart(unproved.take(3)) {
                is_due |= self.measure(&pairs, Traffic::Brief)?;
            }
            if is_due {
                self.investigate()?;
            }
        }
        Ok(())
    }

    fn check_hosts(&mut self) -> Result<()> {
        let now_s = self.meter.network.seconds();
        let is_due = now_s - self.hosts_checked_s > HOST_CHECKS[0].max(HOST_CHECKS[1] * now_s);
        if is_due && self.survey.tally.had_contention && !self.survey.scope.is_small() {
            self.scheduled(schedule::near(&self.survey.scope, self.survey.log.len()))?;
            self.hosts_checked_s = self.meter.network.seconds();
        }
        Ok(())
    }

    /// Probes each suspect until it is cleared, or blamed without a rival, or has had its share of the time.
    fn investigate(&mut self) -> Result<()> {
        loop {
            self.survey.diagnose();
            self.news[0] = 0;
            let blame = conclusion::of(&self.survey, self.meter, self.options, &[]);
            conclusion::publish(self.meter, self.earlier.iter().chain([&blame]));
            let Self { survey, meter, probes, rng, .. } = self;
            let mut wanted = HashMap::new();
            // Beside other jobs, no reading can convict what lies between the hosts.
            let has_others = doubts::unrest(survey) == Some(Unrest::OtherJobs);
            let is_futile = |own: &Suspect| has_others && doubts::may_be_others(survey, own);
            for (symptom, suspect) in survey.suspects.iter().filter(|own| !is_futile(&own.1)) {
                // Rivals take turns as the suspect, and share one count.
                let key = (
                    *symptom,
                    suspect.rivals.iter().map(|own| own.place).fold(suspect.place, Place::max),
                );
                if probes.get(&key).is_none_or(|&count| {
                    count
                        < MOST_PROBES[usize::from(
                            *symptom == Symptom::Slow && suspect.place.host().is_some(),
                        )]
                }) {
                    let is_alive = |pair| !meter.is_dead(pair) && !survey.is_set_aside(pair);
                    wanted.extend(
                        probes::best(survey, *symptom, suspect, is_alive, rng)
                            .map(|own| (own, key)),
                    );
                }
            }
            if wanted.is_empty() || self.probes_left == 0 || meter.seconds_left() < 0.0 {
                return Ok(());
            }
            for pairs in survey
                .scope
                .apart(wanted.keys().copied().sorted())
                .into_iter()
                .take(self.probes_left)
            {
                self.probes_left -= 1;
                pairs.iter().for_each(|pair| *self.probes.entry(wanted[pair]).or_default() += 1);
                self.measure(&pairs, Traffic::OneWay)?;
            }
        }
    }

    /// A pair beside other pairs may have shared a cable with them, so it is measured beside fewer.
    /// Stops early with the groups that the slow pairs show, if it finds any.
    fn retest(&mut self, budget: &mut usize) -> Result<Option<Groups>> {
        self.investigate()?;
        let (topology, hosts) = (&self.survey.scope.topology, self.survey.scope.size());
        let mut leaves = Vec::from_iter(
            topology.on_level(0).into_iter().map(|own| topology.switches[own].hosts.clone()),
        );
        if leaves.is_empty() || self.options.schedule != Schedule::Full {
            leaves = vec![(0..hosts).collect()];
        }
        let mut first_share = 0.5 * f64::from(!self.options.serial);
        // Each leaf talks to one other at a time, so that pairs can meet at only one of them.
        for turn in 0..leaves.len() {
            let partner = |leaf: usize| &leaves[(turn + leaves.len() - leaf) % leaves.len()];
            let of_leaf =
                |leaf: usize| leaves[leaf].iter().copied().cartesian_product(partner(leaf).clone());
            let mut waiting =
                (0..leaves.len()).flat_map(of_leaf).filter(|&own| self.is_owed(own)).collect_vec();
            self.rng.shuffle(&mut waiting);
            let (mut waiting, mut share) = (VecDeque::from(waiting), first_share);
            let mut has_yielded = false;
            let kept_back = *budget - *budget / (leaves.len() - turn).div_ceil(2).max(1) * 2 / 3;
            let kept_back = if turn + 1 == leaves.len() { 0 } else { kept_back };
            while !waiting.is_empty() && *budget > kept_back && self.meter.seconds_left() > 0.0 {
                let (mut tried, mut settled, length) = (0, 0, waiting.len());
                while tried < length.min(64 + hosts)
                    && !waiting.is_empty()
                    && *budget > kept_back
                    && self.meter.seconds_left() > 0.0
                {
                    let pairs = self.survey.scope.next_round(&mut waiting, share);
                    *budget -= 1;
                    if self.measure(&pairs, Traffic::Brief)? {
                        self.investigate()?;
                        waiting.retain(|&pair| self.is_owed(pair));
                    }
                    self.check_hosts()?;
                    let owed =
                        pairs.iter().copied().filter(|&pair| self.is_owed(pair)).collect_vec();
                    (tried, settled) = (tried + pairs.len(), settled + pairs.len() - owed.len());
                    // Among other pairs, since those that met would meet again.
                    for pair in owed {
                        waiting.push_back(pair);
                        waiting.swap(waiting.len() - 1, self.rng.usize(..waiting.len()));
                    }
                }
                if (settled as f64) < LEAST_YIELD * tried as f64 {
                    share /= 2.0;
                    // After many tries, a pair that never beat a bad uplink's rate needs no round to itself.
                    if has_yielded && 2.0 * share < first_share && !self.survey.scope.is_inferred {
                        waiting.retain(|&pair| !self.survey.has_rate_of_a_bad_uplink(pair));
                    }
                } else if !std::mem::replace(&mut has_yielded, true) {
                    // The next turn starts where this one began to pay.
                    first_share =
                        if 3 * settled > 2 * tried { (2.0 * share).min(0.5) } else { share };
                }
                if (settled as f64) < NO_YIELD * tried as f64
                    && let Some(groups) = self.groups_by_slow_pairs()
                {
                    return Ok(Some(groups));
                }
            }
            for pairs in self.survey.scope.apart(waiting.iter().copied().take(SPOT_CHECKS)) {
                if self.measure(&pairs, Traffic::Brief)? {
                    self.investigate()?;
                }
            }
            waiting.retain(|&pair| {
                self.is_owed(pair) && !self.survey.tally.was_sound(Symptom::Slow, pair)
            });
            // Pairs for which a budget had no time count as left out.
            if self.meter.seconds_left() > 0.0 {
                self.survey.unsettled += waiting.len();
            }
        }
        Ok((self.survey.unsettled == 0).then(|| self.groups_by_slow_pairs()).flatten())
    }

    fn groups_by_slow_pairs(&self) -> Option<Groups> {
        self.may_infer().then(|| grouping::by_slow_pairs(&self.survey, self.meter)).flatten()
    }

    fn is_owed(&self, pair: Pair) -> bool {
        self.survey.tally.wants_another(pair)
            && !self.survey.is_accounted(pair)
            && !self.survey.is_set_aside(pair)
    }

    /// The parts on which the time ran out.
    pub fn left_open(&self) -> Option<Finding> {
        if self.meter.seconds_left() > 0.0 {
            return None;
        }
        let open = doubts::open_parts(&self.survey, self.meter.scan, 2);
        match open.is_empty() {
            false => Some(doubts::out_of_time(&some_of(&open))),
            true => (!self.has_met_all_parts && self.survey.scope.topology.depth() > 0)
                .then(|| doubts::out_of_time("every uplink")),
        }
    }

    /// Another job's traffic ends, and a bad cable stays bad.
    pub fn look_again(&mut self) -> Result<()> {
        for _ in 0..LAST_LOOKS {
            if doubts::unrest(&self.survey).is_some() {
                break;
            }
            let between = self
                .survey
                .blamed()
                .filter(|own| own.1.place.host().is_none() && own.1.share >= CRAWL);
            let pairs = between
                .filter_map(|own| self.rng.choice(&own.1.pairs).copied())
                .unique()
                .collect_vec();
            for pairs in self.survey.scope.apart(pairs) {
                self.measure(&pairs, Traffic::OneWay)?;
            }
        }
        self.investigate()
    }
}
