//! How much likelier one bad part makes the readings than noise does. All weights are natural
//! logarithms of odds.

use crate::evidence::{Low, Sound, SoundThrough};
use crate::parts::{Grain, Pair, Place, Way, unordered};
use crate::topology::Topology;
use itertools::Itertools;
use record::statistics::median;
use std::collections::{BTreeMap, HashMap, HashSet};

/// Of a sound reading through a part that is lastingly bad: about one in fifty.
const CONTRADICTION: f64 = 3.9;
/// Until the readings show the noise, one in 200 is taken to be low.
const NOISE_UNSEEN: [f64; 2] = [0.5, 100.0];
/// Noise seldom takes more than half of a figure, and a deeper reading weighs more by its ratio to that.
const USUAL_DIP: f64 = 0.5;
const DEEPEST_DIP: f64 = 0.005;
const LOW_PAIRS_FOR_A_SOUND_READING: usize = 3;
const TIE: f64 = 4.0;

#[derive(Clone, Copy)]
pub struct Rules {
    /// What speaks against a fault before anything is measured.
    pub presumption: f64,
    /// The least share of the readings that noise makes low.
    pub noise: f64,
    /// Two shares whose ratio is below this are not the work of one lasting fault.
    pub same_depth: f64,
    pub source: Source,
}

/// Where the readings come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// It measures on until rivals are told apart.
    Scan,
    /// A short spell of a watch, with one or two readings of each pair.
    Spell,
    /// Saved results, in which a host may have met only a few others.
    Jobs,
}

#[derive(Clone, Debug)]
pub struct Suspect {
    pub place: Place,
    pub grain: Grain,
    /// Those whose low readings it explains, and the median share that is left of them.
    pub pairs: Vec<Pair>,
    pub share: f64,
    /// On the paths that it hits.
    pub low_readings: u32,
    pub sound_readings: u32,
    /// For it, by the readings alone.
    pub evidence: f64,
    /// That, less what speaks against any one such part. Above zero it is blamed.
    pub weight: f64,
    /// What it takes to state the part and the readings that it hits.
    pub cost: f64,
    /// The lots that it hits, each with its count of low pairs, and their share of all.
    lots: HashMap<usize, usize>,
    extent: f64,
    /// Other parts that explain the same readings nearly as well.
    pub rivals: Vec<Suspect>,
}

impl Suspect {
    pub fn is_blamed(&self) -> bool {
        self.weight > 0.0
    }

    /// The rivals in other places that are so close that they must be named too.
    pub fn ties(&self) -> impl Iterator<Item = &Self> {
        self.rivals.iter().filter(|own| own.place != self.place && own.weight > self.weight - TIE)
    }

    /// Other pairs have shown that it hits this one.
    pub fn surely_hits(&self, topology: &Topology, pair: Pair) -> bool {
        let low_pairs = self.lots.get(&self.place.lot(self.grain, topology, pair));
        self.place.holds(topology, pair)
            && (self.grain == Grain::Whole || low_pairs.is_some_and(|&count| count > 1))
    }

    /// That a reading of this pair is low, if the part is bad.
    pub fn chance(&self, topology: &Topology, pair: Pair) -> f64 {
        match self.place.holds(topology, pair) {
            false => 0.0,
            true if self.lots.contains_key(&self.place.lot(self.grain, topology, pair)) => 1.0,
            true => self.extent,
        }
    }
}

pub struct Model<'a> {
    pub topology: &'a Topology,
    pub rules: Rules,
    pub lows: &'a [Low],
    sound: &'a Sound,
    /// Of the low readings, those that may be noise.
    most_noise: u32,
    /// Each place with low readings: which of `lows` they are, and its sound ones.
    pub places: BTreeMap<Place, (Vec<usize>, SoundThrough)>,
}

/// What the parts that were named so far have left.
#[derive(Clone)]
pub struct Rest {
    pub is_open: Vec<bool>,
    pub low_readings: u32,
    /// Once a cable is bad one way, it is no surprise that the other way is as bad. Each has whether it
    /// is one of several, and its share if that is known.
    pub expected: HashMap<(Place, bool), Option<f64>>,
}

/// What it takes to say which of so many are hit.
fn entropy(hit: f64, spared: f64) -> f64 {
    let term = |count: f64| if count > 0.0 { count * ((hit + spared) / count).ln() } else { 0.0 };
    term(hit) + term(spared)
}

fn depth(low: &Low) -> f64 {
    (USUAL_DIP / low.share.clamp(DEEPEST_DIP, USUAL_DIP)).ln()
}

impl<'a> Model<'a> {
    pub fn new(topology: &'a Topology, lows: &'a [Low], sound: &'a Sound, rules: Rules) -> Self {
        let mut places = BTreeMap::<_, (Vec<_>, _)>::new();
        for (index, low) in lows.iter().enumerate() {
            for place in Place::all_on(topology, low.pair) {
                let through = || match place {
                    Place::Pair(..) => SoundThrough::default(),
                    _ => sound.through(topology, place),
                };
                places.entry(place).or_insert_with(|| (Vec::new(), through())).0.push(index);
            }
        }
        // Where each host has few readings, a few bad ones would pass for noise and so hide each other.
        let of_jobs = lows.iter().filter(|_| rules.source == Source::Jobs);
        let partners =
            of_jobs.map(|low| unordered(low.pair)).unique().flat_map(|(a, b)| [a, b]).counts();
        let may_be_noise = |low: &&Low| {
            partners.is_empty()
                || partners[&low.pair.0] + partners[&low.pair.1] == 2
                || low.sound_readings > 0
        };
        let most_noise = lows.iter().filter(may_be_noise).map(|low| low.readings).sum();
        Self { topology, rules, lows, sound, most_noise, places }
    }

    fn lows_on(&self, place: Place) -> impl Iterator<Item = &Low> {
        self.places.get(&place).into_iter().flat_map(|own| &own.0).map(|&index| &self.lows[index])
    }

    /// What a host's other direction says against it. The way back of a low pair may share that
    /// pair's cause, and says nothing new.
    fn support_of_other_way(&self, place: Place, lows: &[usize], noise: f64, rest: &Rest) -> f64 {
        let Some((_, through)) = self.places.get(&place.opposite()) else { return 0.0 };
        let own: HashSet<_> = lows.iter().map(|&index| self.lows[index].pair).collect();
        let others = self
            .open(place.opposite(), rest)
            .filter(|low| !own.contains(&(low.pair.1, low.pair.0)));
        others.map(|low| depth(low) - noise.ln()).sum::<f64>()
            - CONTRADICTION * f64::from(through.all.readings)
    }

    fn open<'b>(&'b self, place: Place, rest: &'b Rest) -> impl Iterator<Item = &'b Low> {
        let indices = self.places.get(&place).into_iter().flat_map(|own| &own.0);
        indices.filter(|&&index| rest.is_open[index]).map(|&index| &self.lows[index])
    }

    /// The share of low readings elsewhere, in neither direction of this place.
    fn noise_beside(&self, place: Place, rest: &Rest) -> f64 {
        let both = || [place, place.opposite()].into_iter().dedup();
        let low: u32 = both().flat_map(|own| self.open(own, rest)).map(|low| low.readings).sum();
        let sound: u32 = both().filter_map(|own| Some(self.places.get(&own)?.1.all.readings)).sum();
        self.noise(
            (rest.low_readings - low).min(self.most_noise),
            self.sound.readings - u64::from(sound),
        )
    }

    fn noise(&self, low: u32, sound: u64) -> f64 {
        let [low, all] = [f64::from(low), f64::from(low) + sound as f64];
        ((low + NOISE_UNSEEN[0]) / (all + NOISE_UNSEEN[1])).max(self.rules.noise)
    }

    fn are_as_deep(&self, a: f64, b: f64) -> bool {
        a.min(b) >= self.rules.same_depth * a.max(b)
    }

    /// Other faults have not taken all of its readings.
    fn is_visible(&self, place: Place, rest: &Rest) -> bool {
        self.places.get(&place).is_none_or(|own| own.1.all.readings > 0)
            || self.open(place, rest).next().is_some()
    }

    /// What it takes to put the rest down to noise.
    pub fn cost_of(&self, rest: &Rest) -> f64 {
        let surprise = 1.0 - self.noise(rest.low_readings, self.sound.readings).ln();
        let open = self.lows.iter().zip(&rest.is_open).filter(|own| *own.1);
        open.map(|(low, _)| f64::from(low.readings) * (surprise + depth(low))).sum()
    }

    /// One suspect for each grain that explains anything, with its places in `lows`.
    pub fn weigh(&self, place: Place, rest: &Rest) -> Vec<(Suspect, Vec<usize>)> {
        let mut shares = self.open(place, rest).map(|low| low.share).collect_vec();
        if shares.is_empty() {
            return Vec::new();
        }
        // Not between two readings, which may be of two faults.
        let middle = shares.len() / 2;
        let share = *shares.select_nth_unstable_by(middle, f64::total_cmp).1;
        let noise = self.noise_beside(place, rest);
        let grains = place.grains(self.topology).into_iter();
        grains.filter_map(|grain| self.weigh_grain(place, grain, share, noise, rest)).collect()
    }

    fn weigh_grain(
        &self,
        place: Place,
        grain: Grain,
        share: f64,
        noise: f64,
        rest: &Rest,
    ) -> Option<(Suspect, Vec<usize>)> {
        let (indices, through) = &self.places[&place];
        let by_lot = through.by_lot.iter().find(|own| own.0 == grain).map(|own| &own.1);
        // A lasting fault is a ceiling. A faster reading contradicts it, and a slower one has another cause.
        let same_depth = if grain == Grain::Reading { 0.0 } else { self.rules.same_depth };
        let contradicts = |&index: &usize| self.lows[index].share * same_depth > share;
        let supports = |index: &usize| {
            let is_as_deep = self.lows[*index].share >= same_depth * share && !contradicts(index);
            rest.is_open[*index] && is_as_deep
        };
        let lot = |index: usize| place.lot(grain, self.topology, self.lows[index].pair);
        let in_lots = indices.iter().filter(|own| supports(own) || contradicts(own));
        let in_lots = in_lots.map(|&index| (lot(index), index)).sorted_unstable().collect_vec();

        let mut spared = match by_lot {
            Some(counts) => counts.iter().filter(|&&count| count > 0).count(),
            None if grain == Grain::Pair => through.all.pairs as usize,
            None if grain == Grain::Route => through.routes,
            None => 0,
        };
        let (mut lots, mut explained) = (HashMap::new(), Vec::new());
        let (mut support, mut low_readings, mut sound_readings) = (0.0, 0, 0);
        for members in in_lots.chunk_by(|a, b| a.0 == b.0) {
            let (lot, first) = members[0];
            let sound = match by_lot {
                Some(counts) => counts[lot],
                None if grain == Grain::Pair || matches!(place, Place::Pair(..)) => {
                    self.lows[first].sound_readings
                }
                None if grain == Grain::Route => {
                    self.sound.on_route(self.topology, self.lows[first].pair)
                }
                None => through.all.readings,
            };
            let (low, faster): (Vec<_>, Vec<_>) =
                members.iter().map(|own| own.1).partition(supports);
            let count = |all: &[usize]| all.iter().map(|&own| self.lows[own].readings).sum::<u32>();
            let weight = |low: &Low| f64::from(low.readings) * (depth(low) - noise.ln());
            let pro: f64 = low.iter().map(|&index| weight(&self.lows[index])).sum();
            let contra = sound + count(&faster);
            // More readings of one pair say nothing of the others in its lot.
            let is_hit = match grain {
                Grain::Pair => pro > CONTRADICTION * f64::from(contra),
                _ => low.len() > LOW_PAIRS_FOR_A_SOUND_READING * contra as usize,
            };
            if grain.is_partial() && !is_hit {
                spared += usize::from(sound == 0);
                continue;
            }
            spared -= usize::from(grain.is_partial() && sound > 0);
            (support, low_readings) = (support + pro, low_readings + count(&low));
            sound_readings += contra;
            lots.insert(lot, low.len());
            explained.extend(low);
        }
        let (hit, spared, contradictions) = match grain {
            Grain::Reading => (f64::from(low_readings), f64::from(sound_readings), 0.0),
            _ => (lots.len() as f64, spared as f64, CONTRADICTION * f64::from(sound_readings)),
        };
        if !self.is_possible(place, grain, &explained, rest)
            || (grain == Grain::Reading && hit < noise * (hit + spared))
        {
            return None;
        }
        lots.retain(|_, _| grain != Grain::Reading);
        let pattern = self.pattern(place, grain, [hit, spared], share, &explained, rest);
        let expected = rest.expected.get(&(place, grain.is_partial()));
        let is_as_deep = |own: &Option<f64>| own.is_none_or(|own| self.are_as_deep(own, share));
        let prior = match expected.is_some_and(is_as_deep) {
            true => self.rules.presumption / 2.0,
            false => {
                self.rules.presumption
                    + (place.count_alike(self.topology, self.sound.hosts()) as f64).ln()
            }
        };
        let prior = match (self.rules.source, place, grain) {
            // A host that is alone on its leaf must not get ahead of that leaf's uplinks.
            (Source::Jobs, Place::Host(host, _), Grain::Whole) if !self.topology.is_alone(host) => {
                prior - self.support_of_other_way(place, &explained, noise, rest).clamp(0.0, prior)
            }
            _ => prior,
        };
        // Noise too would have had to spare the sound readings.
        let evidence =
            support - f64::from(sound_readings) * (1.0 - noise).ln() - pattern - contradictions;
        let suspect = Suspect {
            place,
            grain,
            pairs: explained.iter().map(|&index| self.lows[index].pair).collect(),
            share: median(&explained.iter().map(|&index| self.lows[index].share).collect_vec()),
            low_readings,
            sound_readings,
            evidence,
            weight: evidence - prior,
            cost: prior + pattern + contradictions,
            lots,
            extent: (hit + 1.0) / (hit + spared + 2.0),
            rivals: Vec::new(),
        };
        Some((suspect, explained))
    }

    fn is_possible(&self, place: Place, grain: Grain, lows: &[usize], rest: &Rest) -> bool {
        let mut lows = lows.iter().map(|&index| &self.lows[index]);
        let Some(first) = lows.clone().next() else { return false };
        // What keeps to the paths of one switch among many is that switch's.
        if let Place::Spines { level, .. } = place {
            let is_in_all = |end: usize| {
                let switch = self.topology.above(end, level);
                lows.clone().all(|low| {
                    [low.pair.0, low.pair.1]
                        .iter()
                        .any(|&own| self.topology.above(own, level) == switch)
                })
            };
            let switches = self.topology.on_level(level).into_iter();
            let switches = switches
                .filter(|&own| {
                    Way::BOTH.iter().any(|&way| self.is_visible(Place::Uplinks(own, way), rest))
                })
                .count();
            if (is_in_all(first.pair.0) || is_in_all(first.pair.1)) && switches > 2 {
                return false;
            }
        }
        // With one partner, a host cannot be told from the path to it.
        match (self.rules.source, place) {
            (Source::Spell, Place::Host(..)) => return grain != Grain::Pair && lows.count() > 1,
            (Source::Jobs, Place::Host(_, way)) => {
                let own = lows.clone().map(|low| way.opposite().end(low.pair));
                let all = own.chain(self.lows_on(place.opposite()).map(|low| way.end(low.pair)));
                let partners = all.unique().collect_vec();
                if partners.len() < 2
                    || partners.iter().all(|&own| self.sound.ways(own) == [false; 2])
                {
                    return false;
                }
            }
            _ => {}
        }
        // Only a pair that reads both low and well shows that a fault comes and goes.
        grain != Grain::Reading || lows.any(|low| low.sound_readings > 0)
    }

    /// What it takes to say which of a place's lots are hit.
    fn pattern(
        &self,
        place: Place,
        grain: Grain,
        [hit, spared]: [f64; 2],
        share: f64,
        lows: &[usize],
        rest: &Rest,
    ) -> f64 {
        let (topology, lows) = (self.topology, lows.iter().map(|&index| &self.lows[index]));
        let of_lots = match grain {
            Grain::Whole => return 0.0,
            Grain::Reading => {
                let differs = |low: &&Low| !self.are_as_deep(low.share, share);
                let others = lows.clone().filter(differs).map(|low| f64::from(low.readings)).sum();
                entropy(hit, spared) + entropy(others, hit - others) + others
            }
            _ => {
                let [least, most] = place.extents(topology);
                let extent = (hit / (hit + spared)).clamp(least, most);
                -hit * extent.ln() - spared * (1.0 - extent).ln()
            }
        };
        // A spine has a cable to every switch that it joins.
        let untouched = match place {
            Place::Spines { level, pod } => {
                let touched: HashSet<_> =
                    lows.map(|low| topology.above(low.pair.1, level)).collect();
                let joined = topology.joined(level, pod).into_iter();
                let seen =
                    joined.filter(|&own| self.is_visible(Place::Uplinks(own, Way::In), rest));
                seen.filter(|&own| !touched.contains(&Some(own))).count()
            }
            _ => 0,
        };
        1.0 + (hit + spared).sqrt().ln() + of_lots + CONTRADICTION * untouched as f64
    }
}
