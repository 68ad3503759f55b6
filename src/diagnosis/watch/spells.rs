//! When to ask the model: the latest readings that no event has claimed, and the spells in which
//! some place's readings were low.

use super::grading::{Grade, LOW, Sample};
use super::schedule::Layout;
use crate::evidence::{Low, Sound};
use crate::explain::{Explanation, explain};
use crate::likelihood::{Model, Rules, Source};
use crate::parts::Place;
use itertools::Itertools;
use record::statistics::median;
use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;

/// A watch tries each place in every round, so this is one false blame in some hundred hours.
pub const PRESUMPTION: f64 = 15.0;
/// The weight at which a spell is worth the model's time, and that its sound readings need to end it.
pub const NOTABLE: f64 = 8.0;
/// Enough for one pair, which meets once in a cycle, to be blamed.
const KEPT_CYCLES: u64 = 10;
/// Until the readings show the noise, one in a hundred is taken to be low.
const NOISE_UNSEEN: [f64; 2] = [1.5, 150.0];
const LEAST_NOISE: f64 = 0.005;
const READINGS_OF_THE_NOISE: f64 = 8000.0;
/// Of the readings during a fault, those that are low: of a host or a pair, and of anything wider.
pub const CHANCES: [f64; 2] = [0.95, 0.3];

/// Page's cumulative sum for one place.
#[derive(Clone, Copy, Default)]
pub struct Spell {
    sum: f64,
    pub peak: f64,
    pub first: u64,
    pub last: u64,
}

pub struct Recent<'a> {
    layout: &'a Layout,
    /// Each with its number, and the noise before it.
    pub rounds: VecDeque<(u64, f64, Vec<Sample>)>,
    /// None stands for the whole fabric.
    pub spells: BTreeMap<Option<Place>, Spell>,
    /// Low readings and all, of which the older count less.
    scattered: [f64; 2],
    /// The same for each host.
    by_host: Vec<[f64; 2]>,
    noise: f64,
    /// Low readings that no event claimed, in all and for each end.
    pub brief_dips: u64,
    pub dips_by_host: Vec<u64>,
}

/// Of one reading, for a fault that makes it low with this `chance`.
pub fn weight(sample: &Sample, chance: f64, noise: f64) -> f64 {
    let chance = chance.max(noise);
    let odds =
        if sample.grade == Grade::Low { chance / noise } else { (1.0 - chance) / (1.0 - noise) };
    odds.ln()
}

impl<'a> Recent<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let (rounds, spells, brief_dips) = Default::default();
        let (by_host, noise) =
            (vec![NOISE_UNSEEN; layout.hosts.len()], NOISE_UNSEEN[0] / NOISE_UNSEEN[1]);
        let dips_by_host = vec![0; layout.hosts.len()];
        Self {
            layout,
            rounds,
            spells,
            scattered: NOISE_UNSEEN,
            by_host,
            noise,
            brief_dips,
            dips_by_host,
        }
    }

    pub fn noise(&self) -> f64 {
        self.noise
    }

    /// Without switches, several hosts that are noisier than the rest may have a lossy uplink in common.
    fn measure_noise(&mut self) {
        let hosts = self.by_host.iter().filter(|_| self.layout.topology.depth() == 0);
        let surely = hosts.map(|&[low, all]| (low - 2.0 * low.max(0.0).sqrt()) / all);
        let of_several = surely.k_largest_by(3, f64::total_cmp).last().unwrap_or(0.0);
        self.noise =
            (self.scattered[0] / self.scattered[1]).max(of_several).clamp(LEAST_NOISE, 0.5);
    }

    /// Gives the notable spells that it ends.
    pub fn push(&mut self, round: u64, samples: Vec<Sample>) -> Vec<(Option<Place>, Spell)> {
        self.measure_noise();
        let noise = self.noise;
        let count = |counts: &mut [f64; 2], more: usize, most: f64| {
            let kept = (most / counts[1]).min(1.0);
            *counts = [kept * counts[0], kept * counts[1] + more as f64];
        };
        count(&mut self.scattered, samples.len(), READINGS_OF_THE_NOISE);
        let ends = samples.iter().flat_map(|own| [own.from, own.to]);
        ends.for_each(|end| count(&mut self.by_host[end], 1, READINGS_OF_THE_NOISE / 4.0));
        samples.iter().for_each(|own| self.count_dip(own, 1));
        self.rounds.push_back((round, noise, samples));
        if self.rounds.len() as u64 > KEPT_CYCLES * self.layout.cycle.length().max(3) {
            self.rounds.pop_front();
        }
        self.add_to_spells(self.rounds.len() - 1)
    }

    fn count_dip(&mut self, sample: &Sample, change: i64) {
        if sample.grade == Grade::Low {
            self.scattered[0] += change as f64;
            self.brief_dips = self.brief_dips.saturating_add_signed(change);
            for end in [sample.from, sample.to] {
                self.by_host[end][0] += change as f64;
                self.dips_by_host[end] = self.dips_by_host[end].saturating_add_signed(change);
            }
        }
    }

    fn add_to_spells(&mut self, index: usize) -> Vec<(Option<Place>, Spell)> {
        let (round, noise, samples) = &self.rounds[index];
        for sample in samples.iter().sorted_by_key(|own| own.grade != Grade::Low) {
            if self.spells.is_empty() && sample.grade != Grade::Low {
                break;
            }
            let weights = CHANCES.map(|chance| weight(sample, chance, *noise));
            for place in Place::all_on(&self.layout.topology, sample.pair())
                .into_iter()
                .map(Some)
                .chain([None])
            {
                if sample.grade == Grade::Low {
                    self.spells.entry(place).or_insert(Spell { first: *round, ..Spell::default() });
                }
                if let Some(spell) = self.spells.get_mut(&place) {
                    spell.sum += weights[usize::from(place.is_none_or(Place::is_shared))];
                }
            }
        }
        let mut ended = Vec::new();
        self.spells.retain(|&place, spell| {
            if spell.sum > spell.peak {
                (spell.peak, spell.last) = (spell.sum, *round);
            }
            let goes_on = spell.sum > (spell.peak - NOTABLE).max(0.0);
            ended.extend((!goes_on && spell.peak >= NOTABLE).then_some((place, *spell)));
            goes_on
        });
        ended
    }

    /// Takes readings out of the rounds since `first`, round by round, and begins the spells anew without them.
    pub fn hand_over(
        &mut self,
        first: u64,
        mut claim: impl FnMut(u64, f64, &mut Vec<Sample>) -> Vec<Sample>,
    ) {
        let rounds = self.rounds.iter_mut().filter(|own| own.0 >= first);
        let claimed =
            rounds.flat_map(|(round, noise, samples)| claim(*round, *noise, samples)).collect_vec();
        claimed.iter().for_each(|own| self.count_dip(own, -1));
        self.spells.clear();
        (0..self.rounds.len()).for_each(|index| _ = self.add_to_spells(index));
    }

    pub fn noise_before(&self, rounds: &RangeInclusive<u64>) -> f64 {
        self.rounds.iter().find(|own| rounds.contains(&own.0)).map_or(LEAST_NOISE, |own| own.1)
    }

    pub fn during(&self, rounds: &RangeInclusive<u64>) -> impl Iterator<Item = &Sample> {
        self.rounds.iter().filter(|own| rounds.contains(&own.0)).flat_map(|own| &own.2)
    }

    pub fn explain(
        &self,
        rounds: &RangeInclusive<u64>,
        known: impl Iterator<Item = Place>,
    ) -> Explanation {
        let topology = &self.layout.topology;
        let (mut sound, mut lows) = (Sound::new(topology, self.layout.hosts.len()), Vec::new());
        let samples = self.during(rounds).sorted_unstable_by_key(|own| own.pair()).collect_vec();
        for all in samples.chunk_by(|a, b| a.pair() == b.pair()) {
            let shares =
                all.iter().filter(|own| own.grade == Grade::Low).map(|own| own.share).collect_vec();
            let (pair, readings, sound_readings) =
                (all[0].pair(), shares.len() as u32, (all.len() - shares.len()) as u32);
            (0..sound_readings).for_each(|count| sound.add(topology, pair, count == 0));
            lows.extend((readings > 0).then(|| Low {
                pair,
                readings,
                share: median(&shares),
                sound_readings,
            }));
        }
        // Pairs that share an uplink have other usual rates, and lose other shares of them.
        let rules = Rules {
            presumption: PRESUMPTION,
            noise: self.noise_before(rounds),
            same_depth: LOW * LOW,
            source: Source::Spell,
        };
        explain(&Model::new(topology, &lows, &sound, rules), known)
    }
}
