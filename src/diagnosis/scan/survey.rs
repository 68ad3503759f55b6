//! All that is known of one scope: every reading, what it says, and the parts that explain the low ones.

use super::meter::{Kept, Round};
use super::scope::Scope;
use super::standard::{Calibration, Standard};
use super::tally::{CRAWL, Symptom, Tally};
use crate::evidence::Low;
use crate::explain::explain;
use crate::likelihood::{Model, Rules, Source, Suspect};
use crate::parts::{Grain, Pair, Place};
use itertools::Itertools;
use record::pass_marks::PassMarks;

/// About one sound scan in a thousand blames a part of each kind.
const PRESUMPTION: f64 = 7.0;
/// On sound RDMA fabrics, nearly so many readings are low and do not recur.
const LEAST_NOISE: f64 = 0.001;

pub struct Survey {
    pub scope: Scope,
    pub marks: PassMarks,
    pub log: Vec<Round>,
    pub standard: Standard,
    pub tally: Tally,
    pub suspects: Vec<(Symptom, Suspect)>,
    /// Slow, and in no blamed part.
    pub unexplained: Vec<Low>,
    /// The pairs that read low only beside others, and for which no time was left.
    pub unsettled: usize,
}

impl Survey {
    pub fn new(scope: Scope, marks: PassMarks, log: Vec<Round>, calibration: Calibration) -> Self {
        let (standard, mut tally) = (Standard::fit(&scope, &log, calibration), Tally::new(&scope));
        log.iter().for_each(|round| _ = tally.add(round, &scope, &standard, marks));
        let (suspects, unexplained, unsettled) = Default::default();
        let mut survey =
            Self { scope, marks, log, standard, tally, suspects, unexplained, unsettled };
        survey.diagnose();
        survey
    }

    /// Gives the shares of the low readings that no blamed part accounts for.
    pub fn add(&mut self, round: Round) -> Vec<f64> {
        let news = self.tally.add(&round, &self.scope, &self.standard, self.marks);
        self.log.push(round);
        news.into_iter().filter(|own| !self.is_accounted(own.0)).map(|own| own.1).collect()
    }

    pub fn diagnose(&mut self) {
        use Symptom::*;
        let topology = &self.scope.topology;
        let mut found: Vec<(Symptom, Suspect)> = Vec::new();
        for symptom in [Slow, SlowHost, Late, LateHost, Lossy] {
            // A path that is slow for a known cause is no evidence of another.
            let has_cause = |low: &Low| {
                let causes = found.iter().filter(|own| own.0 == Slow && own.1.is_blamed());
                let mut causes = causes.map(|own| &own.1);
                causes.any(|own| {
                    let may_be_finer = own.grain != Grain::Whole || symptom == Lossy;
                    !(own.place.host().is_some() && may_be_finer)
                        && own.chance(topology, low.pair) == 1.0
                })
            };
            let lows = self.tally.lows(symptom).filter(|low| !has_cause(low)).collect_vec();
            let same_depth = if symptom == Slow { self.standard.baseline.path_share } else { 0.0 };
            let noise = self
                .standard
                .near_misses
                .get(symptom as usize)
                .map_or(0.0, |&own| own)
                .max(LEAST_NOISE);
            let source = if self.scope.is_saved { Source::Jobs } else { Source::Scan };
            let rules = Rules { presumption: PRESUMPTION, noise, same_depth, source };
            let model = Model::new(topology, &lows, &self.tally.sound[symptom as usize], rules);
            let explanation = explain(&model, std::iter::empty());
            // Sound paths differ in rate and latency by more than a host may, and full uplinks drop packets.
            let counts = |own: &Suspect| match symptom {
                Slow => true,
                _ if !own.is_blamed() && own.low_readings < 2 && own.sound_readings > 0 => false,
                Late => true,
                Lossy => own.place.host().is_some(),
                _ => own.place.host().is_some() && own.grain == Grain::Whole,
            };
            found.extend(explanation.suspects.into_iter().filter(counts).map(|own| (symptom, own)));
            if symptom == Slow {
                self.unexplained = explanation.unexplained;
            }
        }
        self.suspects = found;
    }

    pub fn blamed(&self) -> impl Iterator<Item = (Symptom, &Suspect)> + Clone {
        self.suspects.iter().filter(|own| own.1.is_blamed()).map(|own| (own.0, &own.1))
    }

    /// A blamed part explains why the pair reads low, so that it needs no more readings.
    pub fn is_accounted(&self, pair: Pair) -> bool {
        let (topology, limit) = (&self.scope.topology, self.standard.baseline.path_share);
        self.blamed().any(|(symptom, own)| {
            let chance = own.chance(topology, pair);
            let ratio = || self.tally.best_share(pair).max(0.01) / own.share.max(0.01);
            match (own.place, own.grain) {
                _ if chance == 0.0 => false,
                _ if symptom != Symptom::Slow => self.tally.was_sound(Symptom::Slow, pair),
                (_, Grain::Reading) => true,
                // Behind a whole tier there may be worse, and a hash does not say whom it hits.
                (Place::Spines { .. }, Grain::Whole) | (_, Grain::Pair) => {
                    (limit..=1.0 / limit).contains(&ratio())
                }
                _ => {
                    (own.surely_hits(topology, pair)
                        || (chance == 1.0 && self.tally.counts(symptom, pair)[0] > 0))
                        && ratio() <= 1.0 / limit
                }
            }
        })
    }

    pub fn has_rate_of_a_bad_uplink(&self, pair: Pair) -> bool {
        let mut uplinks = self.blamed().filter(|own| {
            matches!(own, (Symptom::Slow, Suspect { place: Place::Uplinks(..), .. }))
        });
        let topology = &self.scope.topology;
        let has_sound_route = self.tally.sound[Symptom::Slow as usize].on_route(topology, pair) > 0;
        uplinks.any(|(_, own)| {
            own.place.holds(topology, pair)
                && (own.grain == Grain::Pair || !has_sound_route)
                && self.standard.baseline.path_share * self.tally.best_share(pair) <= own.share
        })
    }

    /// For a host that only those of other leaves have found dead, and so may be behind a dead uplink:
    /// its pairs on its own leaf.
    pub fn near_pairs_of_dead(&self, suspect: &Suspect) -> Vec<Pair> {
        let topology = &self.scope.topology;
        let Some(host) = suspect.place.host().filter(|_| suspect.share == 0.0) else {
            return Vec::new();
        };
        let leaf = topology.above(host, 0).filter(|_| !self.scope.is_inferred);
        let mates = leaf.into_iter().flat_map(|own| &topology.switches[own].hosts);
        let near = mates.map(|&own| (own, host)).filter(|&own| self.scope.holds(own)).collect_vec();
        let is_low = |&pair: &Pair| self.tally.counts(Symptom::Slow, pair)[0] > 0;
        if near.iter().any(is_low) { Vec::new() } else { near }
    }

    /// Since those found it dead, a host of its own leaf has reached it.
    pub fn is_behind_a_dead_uplink(&self, suspect: &Suspect) -> bool {
        let near = self.near_pairs_of_dead(suspect);
        let all = self.log.iter().filter(|_| !near.is_empty()).flat_map(|round| &round.readings);
        let mut since =
            all.skip_while(|own| own.mb_s > 0.0 || !suspect.pairs.contains(&own.pair()));
        since.any(|own| near.contains(&own.pair()))
    }

    /// It would only wait for a part that is known to be dead or to crawl.
    pub fn is_set_aside(&self, (a, b): Pair) -> bool {
        let topology = &self.scope.topology;
        self.blamed().any(|(symptom, own)| {
            let is_sure = || {
                own.rivals.iter().all(|rival| rival.place == own.place)
                    && (own.pairs.len() > 2 || !own.place.is_shared())
            };
            let hits = |pair| match own.place {
                Place::Host(..) => own.place.holds(topology, pair),
                _ => own.chance(topology, pair) == 1.0,
            };
            symptom == Symptom::Slow
                && own.share < CRAWL
                && is_sure()
                && (hits((a, b)) || hits((b, a)))
                && (topology.distance(a, b) > 0 || self.near_pairs_of_dead(own).is_empty())
        })
    }

    pub fn readings(&self) -> impl Iterator<Item = &Kept> {
        self.log.iter().flat_map(|round| &round.readings).filter(|own| own.mb_s > 0.0)
    }
}
