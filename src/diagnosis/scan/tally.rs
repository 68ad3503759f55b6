//! Each reading against the standard, for each way in which it can be bad.

use super::meter::{Kept, Round};
use super::scope::{Company, Scope};
use super::standard::Standard;
use crate::evidence::{Low, Sound};
use crate::parts::{Pair, place_in_table};
use itertools::Itertools;
use record::Baseline;
use record::pass_marks::PassMarks;
use record::statistics::median;
use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};

/// Below this share of its rate, a part would hold up every round that it is in.
pub const CRAWL: f64 = 0.1;
const MOST_LOSS: f64 = 0.005;
/// After so many low readings, or readings beside other work, another of the same pair says little.
const MOST_TRIES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symptom {
    Slow,
    /// By the finer limit, which holds only for a whole host.
    SlowHost,
    Late,
    LateHost,
    Lossy,
    MissesMark,
}

use Symptom::*;
const SYMPTOMS: [Symptom; 6] = [Slow, SlowHost, Late, LateHost, Lossy, MissesMark];

enum Grade {
    Sound,
    /// With the share that is left.
    Low(f64),
    /// Low by no more than other work on a CPU or a port can account for.
    Excused,
    /// Even a good pair misses the mark.
    Hopeless,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    sound: [u8; SYMPTOMS.len()],
    /// Of its rate, beside whatever traffic.
    best_percent: u8,
    wants_another: bool,
}

pub struct Tally {
    hosts: usize,
    cells: Vec<Cell>,
    pub sound: [Sound; SYMPTOMS.len()],
    /// The low readings that no other pair can have caused, each with its share.
    lows: [BTreeMap<Pair, Vec<(f64, Kept)>>; SYMPTOMS.len()],
    pub excused: HashMap<Pair, usize>,
    /// Some of the scan's own pairs may have been in each other's way.
    pub had_contention: bool,
}

fn grade(
    own: &Kept,
    symptom: Symptom,
    scope: &Scope,
    standard: &Standard,
    marks: PassMarks,
) -> Option<Grade> {
    let (pair, mb_s, latency_us) = (own.pair(), f64::from(own.mb_s), f64::from(own.latency_us));
    let (rate, left) = (mb_s / standard.expected_mb_s(pair), 1.0 - own.outside_share());
    let against = |share: f64, limit: f64, left: f64| match share {
        _ if share >= limit => Grade::Sound,
        _ if share >= limit * left => Grade::Excused,
        _ => Grade::Low(share),
    };
    let pings_left = f64::from(!own.pings_disturbed && left > 0.0);
    match symptom {
        Slow => Some(against(rate, standard.baseline.path_share, left)),
        SlowHost => Some(against(rate, standard.baseline.host_share, left)),
        // A slow path is often late too, and needs naming only once.
        Late | LateHost => (rate >= standard.baseline.path_share && latency_us > 0.0).then(|| {
            let limit = standard.late_shares[usize::from(symptom == LateHost)];
            against(standard.usual_us(scope, pair) / latency_us, limit, pings_left)
        }),
        Lossy => own.loss().map(|loss| against(1.0 - loss, 1.0 - MOST_LOSS, f64::from(left > 0.0))),
        MissesMark if mb_s == 0.0 || !marks.any() => None,
        MissesMark if !marks.is_missed(mb_s, latency_us) => Some(Grade::Sound),
        MissesMark if !marks.is_missed(mb_s / left, latency_us * pings_left) => {
            Some(Grade::Excused)
        }
        MissesMark => {
            let least_us = standard.calibration.latency_us;
            let is_hopeless = marks.is_missed(standard.expected_mb_s(pair), least_us);
            Some(if is_hopeless { Grade::Hopeless } else { Grade::Low(rate) })
        }
    }
}

impl Tally {
    pub fn new(scope: &Scope) -> Self {
        Self {
            hosts: scope.size(),
            cells: vec![Cell::default(); scope.size().pow(2)],
            sound: SYMPTOMS.map(|_| Sound::new(&scope.topology, scope.size())),
            lows: Default::default(),
            excused: HashMap::new(),
            had_contention: false,
        }
    }

    fn cell(&self, pair: Pair) -> &Cell {
        &self.cells[place_in_table(pair, self.hosts)]
    }

    fn cell_mut(&mut self, pair: Pair) -> &mut Cell {
        &mut self.cells[place_in_table(pair, self.hosts)]
    }

    /// Gives the slow or late readings that are evidence of a fault, each with its share.
    pub fn add(
        &mut self,
        Round { readings: round, is_apart, .. }: &Round,
        scope: &Scope,
        standard: &Standard,
        marks: PassMarks,
    ) -> Vec<(Pair, f64)> {
        let (mut low, mut news) = (SYMPTOMS.map(|_| Vec::new()), Vec::new());
        for own in round {
            let (pair, mut wants_another, mut is_excused) = (own.pair(), false, false);
            for symptom in SYMPTOMS {
                let Some(grade) = grade(own, symptom, scope, standard, marks) else { continue };
                match grade {
                    Grade::Sound => {
                        let count = &mut self.cell_mut(pair).sound[symptom as usize];
                        let is_first = *count == 0;
                        *count = count.saturating_add(1);
                        self.sound[symptom as usize].add(&scope.topology, pair, is_first);
                        wants_another |= is_retested(symptom) && self.is_open(symptom, pair);
                    }
                    Grade::Low(share) => low[symptom as usize].push((share, *own)),
                    Grade::Excused => {
                        is_excused |= is_retested(symptom) && self.is_open(symptom, pair)
                    }
                    Grade::Hopeless => self.keep(symptom, 1.0, *own),
                }
            }
            if is_excused {
                let tries = self.excused.entry(pair).or_default();
                *tries += 1;
                wants_another |= *tries < MOST_TRIES;
            }
            let percent = (1e2 * f64::from(own.mb_s) / standard.expected_mb_s(pair)).round() as u8;
            let cell = self.cell_mut(pair);
            (cell.best_percent, cell.wants_another) =
                (cell.best_percent.max(percent), wants_another);
        }
        let Baseline { good_mb_s, host_share, path_share, noise } = standard.baseline;
        // Pairs that share a full cable all read about as low.
        let slow = LazyCell::new(|| {
            let rates = round.iter().map(|own| (own.pair(), f64::from(own.mb_s)));
            Company::new(scope, rates.filter(|own| own.1 > 0.0 && own.1 < host_share * good_mb_s))
        });
        for (symptom, low) in SYMPTOMS.into_iter().zip(low).filter(|own| !own.1.is_empty()) {
            let company = match symptom {
                Slow | SlowHost => &*slow,
                // A ping or its answer waits in the queue of any cable that is full.
                _ => {
                    let is_slow = |own: &&Kept| {
                        f64::from(own.mb_s) < path_share * standard.expected_mb_s(own.pair())
                    };
                    let slow = round
                        .iter()
                        .filter(is_slow)
                        .map(Kept::pair)
                        .flat_map(|(a, b)| [(a, b), (b, a)]);
                    &Company::new(
                        scope,
                        low.iter().map(|own| own.1.pair()).chain(slow).map(|own| (own, 0.0)),
                    )
                }
            };
            for (share, own) in low {
                let as_low = if symptom == Slow {
                    path_share.max(share * (1.0 + 5.0 * noise))
                } else {
                    host_share
                };
                if own.mb_s == 0.0
                    || *is_apart
                    || company.lowest_beside(scope, own.pair())
                        >= as_low * standard.expected_mb_s(own.pair())
                {
                    self.keep(symptom, share, own);
                    news.extend(matches!(symptom, Slow | Late).then_some((own.pair(), share)));
                } else {
                    self.had_contention |= symptom == Slow;
                }
                // Two hosts that are a little slow would excuse each other in every round.
                let is_unseen = symptom == SlowHost
                    && share < 1.0 - 5.0 * noise
                    && scope.are_near(own.pair())
                    && self.counts(symptom, own.pair()) == [0, 0];
                if own.mb_s > 0.0
                    && (is_unseen || (is_retested(symptom) && self.is_open(symptom, own.pair())))
                {
                    self.cell_mut(own.pair()).wants_another = true;
                }
            }
        }
        news
    }

    fn keep(&mut self, symptom: Symptom, share: f64, reading: Kept) {
        self.lows[symptom as usize].entry(reading.pair()).or_default().push((share, reading));
    }

    /// Its low readings and its sound ones.
    pub fn counts(&self, symptom: Symptom, pair: Pair) -> [usize; 2] {
        let low = self.lows[symptom as usize].get(&pair).map_or(0, Vec::len);
        [low, self.cell(pair).sound[symptom as usize].into()]
    }

    pub fn has_low(&self, symptom: Symptom, reading: &Kept) -> bool {
        let all = self.lows[symptom as usize].get(&reading.pair());
        all.is_some_and(|all| all.iter().any(|own| own.1 == *reading))
    }

    fn is_open(&self, symptom: Symptom, pair: Pair) -> bool {
        let [low, sound] = self.counts(symptom, pair);
        low >= sound && low < MOST_TRIES
    }

    pub fn wants_another(&self, pair: Pair) -> bool {
        self.cell(pair).wants_another
    }

    pub fn best_share(&self, pair: Pair) -> f64 {
        f64::from(self.cell(pair).best_percent) / 1e2
    }

    pub fn was_sound(&self, symptom: Symptom, pair: Pair) -> bool {
        self.cell(pair).sound[symptom as usize] > 0
    }

    pub fn lows(&self, symptom: Symptom) -> impl Iterator<Item = Low> {
        self.lows[symptom as usize].iter().map(move |(&pair, all)| Low {
            pair,
            readings: all.len() as u32,
            share: median(&all.iter().map(|own| own.0).collect_vec()),
            sound_readings: self.cell(pair).sound[symptom as usize].into(),
        })
    }

    /// The middle one of a pair's low readings.
    pub fn typical_low(&self, symptom: Symptom, pair: Pair) -> Option<Kept> {
        let all = self.lows[symptom as usize].get(&pair)?;
        all.iter().sorted_by(|a, b| a.0.total_cmp(&b.0)).nth((all.len() - 1) / 2).map(|own| own.1)
    }
}

/// The others gather evidence against hosts, which no single pair needs to settle.
fn is_retested(symptom: Symptom) -> bool {
    matches!(symptom, Slow | Late | MissesMark)
}
