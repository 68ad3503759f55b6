//! Opens an event when the model blames a part for a spell, and follows it to its end.

use super::description::{Episode, Source};
use super::grading::{Grade, Sample};
use super::meanwhile::HostNews;
use super::schedule::Layout;
use super::spells::{self, CHANCES, NOTABLE, PRESUMPTION, Recent, Spell};
use crate::likelihood::Suspect;
use crate::parts::{Grain, Place};
use itertools::Itertools;
use record::WatchEvent;
use std::collections::HashMap;
use std::ops::RangeInclusive;

/// The rounds without a stall that end an event of the CPUs, and those between two looks at a spell that goes on.
const GAP: u64 = 5;
/// Drops that begin within so many rounds have one cause.
const SAME_ONSET: u64 = 3;
/// A spell that falls short of blame by less is a doubt.
const NEAR_MISS: f64 = 2.0;
/// TCP waits up to two minutes before it tries a connection again.
const LONGEST_SILENCE_S: f64 = 130.0;

struct Open {
    episode: Episode,
    /// The weight of the readings since its last low one, against its going on.
    recovery: f64,
}

pub struct Events<'a> {
    layout: &'a Layout,
    pub recent: Recent<'a>,
    open: Vec<Open>,
    /// By place, the last round of its last spell, and what that left of the presumption against a fault.
    history: HashMap<Place, (u64, f64)>,
    /// By host, the last round of an event that left requests unanswered.
    was_cut_until: Vec<Option<u64>>,
    pub last_late_answer: Option<u64>,
}

impl Open {
    fn is_over(&self) -> bool {
        self.recovery >= NOTABLE
    }

    /// Takes the readings of one round that its parts account for.
    fn claim(
        &mut self,
        layout: &Layout,
        round: u64,
        noise: f64,
        samples: &mut Vec<Sample>,
    ) -> Vec<Sample> {
        if self.is_over() || self.episode.suspects().is_empty() {
            return Vec::new();
        }
        let suspects = self.episode.suspects();
        let chance = |sample: &Sample| {
            let of = |own: &Suspect| match own.chance(&layout.topology, sample.pair()) {
                chance if chance == 1.0 || own.grain == Grain::Reading => chance.min(CHANCES[0]),
                _ => 0.0,
            };
            suspects.iter().map(of).fold(0.0, f64::max)
        };
        let claimed = samples.extract_if(.., |own| chance(own) > 0.0).collect_vec();
        let weight = claimed.iter().map(|own| spells::weight(own, chance(own), noise)).sum::<f64>();
        // It takes three sound rounds to end it, and more than one low round to undo one of those.
        self.recovery = (self.recovery - weight.clamp(-0.35 * NOTABLE, 0.3 * NOTABLE)).max(0.0);
        if self.recovery == 0.0 || round <= self.episode.last {
            self.recovery = 0.0;
            self.episode.weight += if round > self.episode.last { weight } else { 0.0 };
            claimed
                .iter()
                .filter(|own| own.grade == Grade::Low)
                .for_each(|own| self.episode.add(layout, own));
        }
        claimed
    }
}

impl<'a> Events<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let (open, history, last_late_answer) = Default::default();
        let was_cut_until = vec![None; layout.hosts.len()];
        Self { layout, recent: Recent::new(layout), open, history, was_cut_until, last_late_answer }
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty() && self.recent.spells.values().all(|own| own.peak < NOTABLE)
    }

    fn longest_silence(&self) -> u64 {
        (LONGEST_SILENCE_S / self.layout.round_s) as u64
    }

    /// After a cut, each connection comes back in its own time.
    fn is_late_answer(&self, sample: &Sample) -> bool {
        let was_cut = |until: u64| {
            sample.waiting_since.is_some_and(|since| since <= until)
                && sample.round < until + self.longest_silence()
        };
        [sample.from, sample.to].iter().any(|&end| self.was_cut_until[end].is_some_and(was_cut))
    }

    pub fn take(&mut self, round: u64, mut samples: Vec<Sample>) {
        if samples.extract_if(.., |own| self.is_late_answer(own)).count() > 0 {
            self.last_late_answer = Some(round);
        }
        self.take_stalls(round, &samples);
        samples.retain(|own| own.grade.is_judged());
        for event in &mut self.open {
            event.claim(self.layout, round, self.recent.noise(), &mut samples);
        }
        let ended = self.recent.push(round, samples);
        self.judge(ended, true);
        if round.is_multiple_of(GAP) {
            let oldest = round.saturating_sub(2 * self.layout.cycle.length().max(GAP));
            let lasting = self
                .recent
                .spells
                .iter()
                .filter(|own| own.1.peak >= NOTABLE && own.1.first <= oldest);
            self.judge(lasting.map(|(place, spell)| (*place, *spell)).collect(), false);
        }
        for event in self.open.iter().filter(|own| own.episode.had_silence && own.is_over()) {
            let hosts = event.episode.hosts(&self.layout.topology).into_iter();
            hosts.for_each(|host| self.was_cut_until[host] = Some(event.episode.last));
        }
    }

    fn take_stalls(&mut self, round: u64, samples: &[Sample]) {
        let is_of_cpus = |own: &Open| matches!(own.episode.source, Source::Cpus) && !own.is_over();
        let mut stalled =
            samples.iter().filter(|own| matches!(own.grade, Grade::Stalled(_))).peekable();
        if stalled.peek().is_some() && !self.open.iter().any(is_of_cpus) {
            self.open
                .push(Open { episode: Episode::new(Source::Cpus, round, round), recovery: 0.0 });
        }
        if let Some(event) = self.open.iter_mut().find(|own| is_of_cpus(own)) {
            stalled.for_each(|own| event.episode.add(self.layout, own));
            event.recovery = NOTABLE * (round - event.episode.last) as f64 / GAP as f64;
        }
    }

    /// The weightiest first, whose event may claim the readings of the others.
    fn judge(&mut self, spells: Vec<(Option<Place>, Spell)>, have_ended: bool) {
        let order = |a: &(_, Spell), b: &(_, Spell)| b.1.peak.total_cmp(&a.1.peak);
        let windows =
            spells.iter().sorted_by(|a, b| order(a, b)).map(|own| own.1.first..=own.1.last);
        windows.unique().for_each(|rounds| self.open_for(rounds, have_ended));
        // What no part explains may still be far more than noise.
        if let Some((_, spell)) = spells.iter().find(|own| own.0.is_none() && have_ended) {
            let drop = self.unplaced(spell);
            if let Some(drop) = drop {
                self.open.push(Open { episode: drop, recovery: NOTABLE });
            }
        }
    }

    fn unplaced(&self, spell: &Spell) -> Option<Episode> {
        let rounds =
            self.recent.rounds.iter().filter(|own| (spell.first..=spell.last).contains(&own.0));
        let readings =
            rounds.flat_map(|(_, noise, samples)| samples.iter().map(move |own| (own, *noise)));
        let weight: f64 =
            readings.clone().map(|(own, noise)| spells::weight(own, CHANCES[1], noise)).sum();
        let mut drop = Episode::new(Source::Unknown, spell.first, spell.last);
        readings
            .filter(|own| own.0.grade == Grade::Low)
            .for_each(|own| drop.add(self.layout, own.0));
        let is_older = self.recent.rounds.front().is_some_and(|own| spell.first < own.0);
        if is_older {
            drop.start_s = self.layout.start_s(spell.first, 1, 0);
        }
        (drop.readings > 0 && (weight > PRESUMPTION || is_older)).then_some(drop)
    }

    fn open_for(&mut self, rounds: RangeInclusive<u64>, has_ended: bool) {
        let Layout { topology, cycle, .. } = self.layout;
        let known = self.open.iter().flat_map(|own| own.episode.suspects()).map(|own| own.place);
        let mut suspects = self.recent.explain(&rounds, known).suspects;
        for own in &mut suspects {
            // A place that drops again needs less to be believed, the sooner it does.
            let prior = own.evidence - own.weight;
            if let Some(&(last, weight)) =
                self.history.get(&own.place).filter(|old| old.0 < *rounds.start())
            {
                own.weight +=
                    (prior + weight - 2.0 - ((rounds.start() - last) as f64).ln()).max(0.0);
            }
            if has_ended {
                self.history.insert(own.place, (*rounds.end(), own.weight.min(0.0)));
            }
        }
        let can_wait =
            !has_ended && self.recent.rounds.front().is_some_and(|own| own.0 < *rounds.start());
        let is_blamed = suspects.iter().any(Suspect::is_blamed);
        suspects.retain(|own| own.weight > if is_blamed || !has_ended { 0.0 } else { -NEAR_MISS });
        let has_rival = |own: &Suspect| own.rivals.iter().any(|rival| rival.place != own.place);
        if can_wait
            && suspects.iter().any(has_rival)
            && rounds.end() - rounds.start() < 4 * cycle.length()
        {
            return;
        }
        let lows = self
            .recent
            .during(&rounds)
            .filter(|own| own.grade == Grade::Low)
            .copied()
            .collect_vec();
        let span = |own: &Suspect| {
            let own = lows.iter().filter(|low| own.pairs.contains(&low.pair()));
            let own = own.map(|low| low.round).dedup().collect_vec();
            // A first one that stands apart is noise.
            let is_apart = matches!(own[..], [a, b, c, d, ..] if b - a > (c - b).max(d - c));
            (own[usize::from(is_apart)], own[own.len() - 1])
        };
        let spans = suspects.iter().map(span).collect_vec();
        let by_chance =
            self.recent.noise_before(&rounds) * self.recent.during(&rounds).count() as f64;
        for (suspect, (first, last)) in suspects.into_iter().zip(spans).sorted_by_key(|own| own.1) {
            // Without switches, the hosts behind one uplink stand out one by one.
            let is_its_own = |low: &Sample| {
                [suspect.place, suspect.place.opposite()]
                    .iter()
                    .any(|own| own.holds(topology, low.pair()))
            };
            let others = lows.iter().filter(|low| !is_its_own(low)).count() as f64;
            let has_company = topology.depth() == 0
                && is_blamed
                && others > f64::from(suspect.low_readings) / 2.0 + 2.0 * by_chance;
            let is_seldom =
                |own: &Suspect| own.grain != Grain::Whole || matches!(own.place, Place::Pair(..));
            let belongs = |event: &Open| {
                let others = event.episode.suspects();
                let reach =
                    if others.iter().chain([&suspect]).any(is_seldom) { cycle.length() } else { 0 };
                let is_same_part =
                    others.iter().any(|own| own.place.either_way() == suspect.place.either_way());
                let began_with_it = event.episode.first.abs_diff(first) <= reach.max(SAME_ONSET);
                let is_spreading = topology.depth() == 0 && event.episode.is_shared(topology);
                ((is_same_part || is_spreading) && first <= event.episode.last + reach.max(GAP))
                    || (began_with_it && !others.is_empty())
            };
            let index = self.open.iter().position(belongs).unwrap_or_else(|| {
                self.open.push(Open {
                    episode: Episode::new(Source::Parts(Vec::new()), first, last),
                    recovery: 0.0,
                });
                self.open.len() - 1
            });
            let event = &mut self.open[index];
            event.episode.join(suspect, first, last, has_company);
            event.recovery = 0.0;
            self.recent.hand_over(first, |round, noise, samples| {
                event.claim(self.layout, round, noise, samples)
            });
        }
    }

    /// The rounds before `next` have been taken. An event waits for its hosts' own reports, which
    /// may say that a rank was stopped, and for what else may belong to it.
    pub fn close(&mut self, next: u64, news: &HostNews) -> Vec<WatchEvent> {
        let (layout, longest_silence) = (self.layout, self.longest_silence());
        let is_over = |own: &mut Open| {
            let is_known = || {
                own.episode
                    .hosts(&layout.topology)
                    .iter()
                    .all(|&host| news.has_heard(host, own.episode.last))
            };
            own.is_over()
                && next > own.episode.last + if is_known() { GAP } else { longest_silence }
        };
        self.open
            .extract_if(.., is_over)
            .filter_map(|own| own.episode.described(layout, news))
            .collect()
    }

    pub fn so_far(&self, next: u64, news: &HostNews) -> Vec<WatchEvent> {
        let unplaced = self.recent.spells.get(&None).filter(|own| own.first + 4 * GAP < next);
        let unplaced = unplaced.and_then(|own| self.unplaced(own));
        let all = self
            .open
            .iter()
            .map(|own| (&own.episode, own.recovery))
            .chain(unplaced.iter().map(|own| (own, 0.0)));
        let described = all.filter_map(|(drop, recovery)| {
            Some(WatchEvent {
                ongoing: recovery < NOTABLE / 2.0,
                ..drop.described(self.layout, news)?
            })
        });
        described.collect()
    }

    /// Gives all that are left.
    pub fn finish(&mut self, next: u64, news: &HostNews) -> Vec<WatchEvent> {
        let notable = self.recent.spells.iter().filter(|own| own.1.peak >= NOTABLE);
        self.judge(notable.map(|(place, spell)| (*place, *spell)).collect(), true);
        self.recent.spells.clear();
        let events = self.so_far(next, news);
        self.open.clear();
        events
    }
}
