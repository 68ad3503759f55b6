//! Which part a low reading belongs to, by the rounds just before and after it.

use super::Layout;
use super::grading::{Grade, Sample};
use super::noise::Noise;
use itertools::Itertools;
use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, VecDeque};

/// The rounds that are looked at on each side.
pub const REACH: usize = 5;
/// The low readings in a row that it takes to blame a part: in each of two directions, in one, and
/// where other hosts are low too, so that one dip could join two of their rows.
const ROW_BOTH_WAYS: usize = 3;
const ROW: usize = 4;
const ROW_AMONG_OTHERS: usize = 6;
/// Of the readings through a switch. One of several uplinks carries only some.
const LEAST_SHARE_OF_A_SWITCH: f64 = 0.15;
/// Of all readings, for a drop that fits no part.
const LEAST_SHARE_OF_ALL: f64 = 0.1;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suspect {
    Host(usize),
    /// One of these.
    Switch(Vec<usize>),
    Pair([usize; 2]),
    Cpu(usize),
    Unknown,
}

pub struct Blamed {
    pub sample: Sample,
    /// None for a brief dip.
    pub suspect: Option<Suspect>,
    /// The round in which its drop began, as far as this reading shows.
    pub since: u64,
    /// It, and those before it that only now have a suspect.
    pub low_readings: u64,
}

pub struct Window<'a> {
    layout: &'a Layout,
    /// Each by receiver.
    rounds: VecDeque<Vec<Option<Sample>>>,
    /// By link, the rounds in a row in which it was low and nothing wider explained it.
    streaks: Vec<Option<(u64, usize)>>,
    /// By link, whether its last reading was low, whatever explained that.
    was_low: Vec<bool>,
    counts: OnceCell<Counts>,
    pub noise: Noise,
}

/// The judged readings of a window, and the low ones. With switches, only those that cross any.
#[derive(Default)]
struct Counts {
    by_host: HashMap<usize, [usize; 2]>,
    /// Without switches there is one entry.
    by_leaf: HashMap<Option<usize>, [usize; 2]>,
}

impl<'a> Window<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let rounds = vec![Vec::new(); 2 * REACH + 1].into();
        Self {
            layout,
            rounds,
            streaks: vec![None; layout.cycle.link_count()],
            was_low: vec![false; layout.cycle.link_count()],
            counts: OnceCell::new(),
            noise: Noise::new(layout.hosts.len()),
        }
    }

    /// Takes the next round, and gives what was not sound in the one that is now in the middle.
    pub fn push(&mut self, round: Vec<Option<Sample>>) -> Vec<Blamed> {
        self.rounds.pop_front();
        self.rounds.push_back(round);
        self.counts.take();
        self.measure_noise();
        let (mut blamed, mut wider) = (Vec::new(), None);
        for sample in self.rounds[REACH].iter().flatten().copied() {
            let link = self.layout.cycle.link(sample.round, sample.to);
            self.was_low[link] = sample.grade == Grade::Low;
            let (mut since, mut streak) = (sample.round, None);
            let suspect = match sample.grade {
                Grade::Unknown => continue,
                Grade::Sound => {
                    self.streaks[link] = None;
                    continue;
                }
                Grade::Stalled(host) => {
                    streak = self.streaks[link];
                    Some(Suspect::Cpu(host))
                }
                Grade::Low => self.host_behind(REACH, &sample).map(Suspect::Host).or_else(|| {
                    let (switches, is_widespread) =
                        wider.get_or_insert_with(|| self.beyond_hosts());
                    if let Some(switches) = switches.get(&(sample.round, sample.to)) {
                        return Some(Suspect::Switch(switches.clone()));
                    }
                    let (first, count) = self.streaks[link].unwrap_or((sample.round, 0));
                    streak = Some((first, count + 1));
                    if count + 1 < ROW {
                        return is_widespread.then_some(Suspect::Unknown);
                    }
                    since = first;
                    Some(Suspect::Pair([sample.from.min(sample.to), sample.from.max(sample.to)]))
                }),
            };
            self.streaks[link] = streak;
            let ends_row = streak.is_some_and(|own| own.1 == ROW) && sample.grade == Grade::Low;
            let low_readings = if ends_row { ROW as u64 } else { 1 };
            blamed.push(Blamed { sample, suspect, since, low_readings });
        }
        blamed
    }

    fn measure_noise(&mut self) {
        let mut is_calm = vec![true; self.layout.hosts.len()];
        let beside = [REACH - 1, REACH + 1].into_iter().flat_map(|place| &self.rounds[place]);
        for sample in beside.flatten().filter(|own| own.grade != Grade::Sound) {
            (is_calm[sample.from], is_calm[sample.to]) = (false, false);
        }
        let is_apart = |&&Sample { round, from, to, grade, .. }: &&Sample| {
            let link = self.layout.cycle.link(round, to);
            let was_sound = self.streaks[link].is_none() && !self.was_low[link];
            grade.is_judged() && was_sound && is_calm[from] && is_calm[to]
        };
        self.noise.add_round(&Vec::from_iter(self.rounds[REACH].iter().flatten().filter(is_apart)));
    }

    /// The end of a reading that is low with partner after partner.
    fn host_behind(&self, place: usize, sample: &Sample) -> Option<usize> {
        let suspect = |(host, sends): (usize, bool)| {
            let row = self.low_in_a_row(place, host, sends);
            let is_enough = match row {
                ROW_AMONG_OTHERS.. => true,
                ROW.. => !self.are_others_low(host),
                ROW_BOTH_WAYS => {
                    self.low_in_a_row(place, host, !sends) >= row && !self.are_others_low(host)
                }
                _ => false,
            };
            is_enough.then_some((row, host))
        };
        let ends = [(sample.to, false), (sample.from, true)];
        ends.into_iter().filter_map(suspect).max_by_key(|own| own.0).map(|own| own.1)
    }

    /// Those of its leaf, on their way out of it.
    fn are_others_low(&self, host: usize) -> bool {
        let topology = &self.layout.topology;
        let counts = self.counts.get_or_init(|| {
            let mut counts = Counts::default();
            for &Sample { from, to, grade, .. } in self.rounds.iter().flatten().flatten() {
                if grade.is_judged() && (topology.depth() == 0 || topology.distance(from, to) > 0) {
                    let add = |own: &mut [usize; 2]| {
                        *own = [own[0] + 1, own[1] + usize::from(grade == Grade::Low)]
                    };
                    [from, to]
                        .into_iter()
                        .for_each(|end| add(counts.by_host.entry(end).or_default()));
                    let leaves = [from, to].into_iter().map(|end| topology.above(end, 0)).dedup();
                    leaves.for_each(|leaf| add(counts.by_leaf.entry(leaf).or_default()));
                }
            }
            counts
        });
        let all = counts.by_leaf.get(&topology.above(host, 0)).copied().unwrap_or_default();
        let own = counts.by_host.get(&host).copied().unwrap_or_default();
        let [judged, low] = [0, 1].map(|index| all[index] - own[index]);
        low >= ROW && low as f64 >= LEAST_SHARE_OF_A_SWITCH * judged as f64
    }

    /// Zero if they could also be the fault of one partner, or of an uplink.
    fn low_in_a_row(&self, place: usize, host: usize, sends: bool) -> usize {
        let judged = |round: &Vec<Option<Sample>>| {
            let received = round.get(host).copied().flatten();
            let number = round.iter().flatten().next()?.round;
            let partner = self.layout.cycle.partner(number, host)?;
            let sample = if sends { round[partner]? } else { received? };
            sample.grade.is_judged().then_some((partner, sample.grade))
        };
        let is_low = |own: &(usize, Grade)| own.1 == Grade::Low;
        let before = self.rounds.range(..place).rev().filter_map(judged).take_while(is_low);
        let after = self.rounds.range(place..).filter_map(judged).take_while(is_low);
        let partners = before.chain(after).map(|own| own.0).collect_vec();
        let topology = &self.layout.topology;
        let is_alone_on_leaf =
            topology.above(host, 0).is_some_and(|leaf| topology.switches[leaf].hosts.len() == 1);
        let has_near = partners.iter().any(|&partner| topology.distance(host, partner) == 0);
        if (has_near || is_alone_on_leaf) && !partners.iter().all_equal() {
            partners.len()
        } else {
            0
        }
    }

    /// For the low readings that no host explains: by round and receiver the switches that do, and
    /// whether the rest are many.
    fn beyond_hosts(&self) -> (BTreeMap<(u64, usize), Vec<usize>>, bool) {
        let placed = self.rounds.iter().enumerate();
        let all =
            placed.flat_map(|(place, round)| round.iter().flatten().map(move |own| (place, own)));
        let judged = all.filter(|own| own.1.grade.is_judged()).collect_vec();
        // Near the window's edge a host's row is cut short, and must not count against a switch.
        let may_be_a_hosts = |place: usize, own: &Sample| match self.layout.topology.depth() {
            0 => self.host_behind(place, own).is_some(),
            _ => [(own.to, false), (own.from, true)]
                .into_iter()
                .any(|(host, sends)| self.low_in_a_row(place, host, sends) >= ROW_BOTH_WAYS),
        };
        let is_open = |(place, own): &&(usize, &Sample)| {
            own.grade == Grade::Low && !may_be_a_hosts(*place, own)
        };
        let mut low = judged.iter().filter(is_open).map(|own| own.1).collect_vec();
        let crossed = |own: &Sample| self.layout.topology.crossed(own.from, own.to).flatten();
        let through =
            judged.iter().flat_map(|own| crossed(own.1).map(|switch| (switch, own.1.round)));
        let through = through.into_group_map();
        let mut switches = BTreeMap::new();
        loop {
            let by_switch =
                low.iter().flat_map(|&own| crossed(own).map(move |switch| (switch, own)));
            let mut by_switch = by_switch.into_group_map();
            by_switch.retain(|switch, low| self.fits_switch(*switch, low, &through[switch]));
            let best = by_switch.iter().max_set_by_key(|(switch, low)| {
                (low.len(), Reverse(self.layout.topology.switches[**switch].level))
            });
            let Some(&(_, covered)) = best.iter().min_by_key(|own| own.0) else { break };
            let keys = |low: &[&Sample]| low.iter().map(|own| (own.round, own.to)).collect_vec();
            let alike = best.iter().filter(|own| keys(own.1) == keys(covered));
            let alike = alike.map(|own| *own.0).sorted().collect_vec();
            switches.extend(keys(covered).into_iter().map(|key| (key, alike.clone())));
            low.retain(|own| !switches.contains_key(&(own.round, own.to)));
        }
        let least = (LEAST_SHARE_OF_ALL * judged.len() as f64).max(ROW_BOTH_WAYS as f64);
        (switches, low.len() as f64 > least)
    }

    /// `rounds` has the round of every reading through it.
    fn fits_switch(&self, switch: usize, low: &[&Sample], rounds: &[u64]) -> bool {
        let below = &self.layout.topology.switches[switch].hosts;
        let ends = low.iter().flat_map(|own| [own.from, own.to]).unique();
        let (inside, outside): (Vec<_>, Vec<_>) = ends.partition(|host| below.contains(host));
        let span = low[0].round..=low[low.len() - 1].round;
        let meanwhile = rounds.iter().filter(|round| span.contains(round)).count();
        let middle = self.rounds[REACH].iter().flatten().next().map(|own| own.round);
        inside.len() > 1
            && low.iter().filter(|own| Some(own.round) == middle).count() > 1
            && outside.len() > 1
            && low.iter().map(|own| own.round).dedup().count() >= ROW_BOTH_WAYS
            && low.len() as f64 >= LEAST_SHARE_OF_A_SWITCH * meanwhile as f64
    }
}
