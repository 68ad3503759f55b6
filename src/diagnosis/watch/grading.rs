//! Each reading against what its link usually gives.

use super::reports::{Reading, Report};
use super::schedule::Layout;
use itertools::Itertools;
use record::statistics::quantile;
use std::collections::{BTreeMap, VecDeque};

/// Below this share of the usual rate a reading is low.
pub const LOW: f64 = 0.7;
const REMEMBERED: usize = 15;
/// Keeps the usual rate from following a slow decline.
const SHARE_OF_BEST: f64 = 0.9;
/// One high reading lifts the usual rate only so far, which leaves the other readings sound.
const MOST_ABOVE_SECOND: f64 = 1.2;
/// A reading that lost more of its time says nothing of the usual rate.
const MOST_LOST: f32 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grade {
    Sound,
    Low,
    /// It is low or missing because this host's rank did not run.
    Stalled(usize),
    Unknown,
}

impl Grade {
    pub fn is_judged(self) -> bool {
        matches!(self, Self::Sound | Self::Low)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub round: u64,
    pub from: usize,
    pub to: usize,
    pub grade: Grade,
    pub share: f64,
    pub usual_mb_s: f64,
    pub waiting_since: Option<u64>,
}

impl Sample {
    pub fn pair(&self) -> crate::parts::Pair {
        (self.from, self.to)
    }
}

#[derive(Clone, Default)]
struct Usual {
    recent: VecDeque<f64>,
    best: f64,
    rate: f64,
    /// What it was after the first cycles.
    first: f64,
}

impl Usual {
    fn add(&mut self, mb_s: f64) {
        self.recent.push_back(mb_s);
        let is_full = self.recent.len() > REMEMBERED;
        if is_full {
            self.recent.pop_front();
        }
        // The first readings may fall into a drop.
        let typical = quantile(self.recent.make_contiguous(), if is_full { 0.5 } else { 0.75 });
        if is_full {
            self.best = self.best.max(typical);
        }
        // Buffers that drain after a stall read far too high, and low readings never correct that.
        let second_highest = self.recent.iter().copied().k_largest_by(2, f64::total_cmp).last();
        let ceiling = MOST_ABOVE_SECOND * second_highest.unwrap_or(mb_s);
        self.rate = typical.min(ceiling).max(SHARE_OF_BEST * self.best);
    }
}

pub struct Grader<'a> {
    layout: &'a Layout,
    links: Vec<Usual>,
    /// The rounds before it are graded after they were learned from, and must not count twice.
    first_unlearned: u64,
    /// By host, the last round in which it took its turn.
    last_ran: Vec<u64>,
    /// By host, the readings that were due, and those of them that say nothing of the network.
    pub due: Vec<u64>,
    pub unjudged: Vec<u64>,
}

/// A reading that was due, with the seconds that each of its ends lost meanwhile.
struct Turn {
    link: usize,
    from: usize,
    to: usize,
    reading: Option<Reading>,
    lost_s: [f32; 2],
    /// A lack of CPU time delays an answer and does not withhold it: the sender has run in
    /// some round between the request and this one.
    is_ignored: bool,
}

impl Turn {
    fn undisturbed_mb_s(&self) -> Option<f64> {
        let is_fit = |own: &Reading| self.lost_s.iter().sum::<f32>() < MOST_LOST * own.seconds;
        self.reading.filter(is_fit).map(|own| own.mb_s.into()).filter(|&mb_s| mb_s > 0.0)
    }

    fn grade(&self, usual_mb_s: f64) -> (Grade, f64) {
        let [sender, receiver] = self.lost_s;
        let stalled = Grade::Stalled(if sender > receiver { self.from } else { self.to });
        let Some(Reading { mb_s, seconds, .. }) = self.reading else { return (stalled, 0.0) };
        let share = if mb_s > 0.0 { f64::from(mb_s) / usual_mb_s } else { 0.0 };
        let running = 1.0 - f64::from((sender + receiver) / seconds);
        match share {
            f64::INFINITY => (Grade::Unknown, 1.0),
            LOW.. => (Grade::Sound, share),
            _ if self.is_ignored => (Grade::Low, share),
            _ if running < 0.5 || share >= LOW * running => (stalled, share),
            _ => (Grade::Low, share),
        }
    }
}

impl<'a> Grader<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let counts = vec![0; layout.hosts.len()];
        let links = vec![Usual::default(); layout.cycle.link_count()];
        Self {
            layout,
            links,
            first_unlearned: 0,
            last_ran: counts.clone(),
            due: counts.clone(),
            unjudged: counts,
        }
    }

    fn turns(&self, reports: &BTreeMap<usize, Report>) -> Vec<Turn> {
        let turn = |report: &Report| {
            let Report { host: to, round, reading, .. } = *report;
            let from = self.layout.cycle.partner(round, to)?;
            let lost =
                |host| reports.get(&host).map_or(0.0, |own| own.lost_s[usize::from(to > from)]);
            let link = self.layout.cycle.link(round, to);
            let is_ignored = reading
                .and_then(|own| own.waiting_since)
                .is_some_and(|since| self.last_ran[from] > since);
            Some(Turn { link, from, to, reading, lost_s: [from, to].map(lost), is_ignored })
        };
        reports.values().filter_map(turn).collect()
    }

    pub fn learn(&mut self, reports: &BTreeMap<usize, Report>) {
        for turn in self.turns(reports) {
            let usual = &mut self.links[turn.link];
            turn.undisturbed_mb_s().inspect(|&mb_s| usual.add(mb_s));
            usual.first = usual.rate;
        }
        self.first_unlearned =
            reports.values().map(|own| own.round + 1).fold(self.first_unlearned, u64::max);
    }

    /// Unless all `is_calm`, a pair may have more than its usual share of an uplink.
    pub fn grade(
        &mut self,
        round: u64,
        reports: &BTreeMap<usize, Report>,
        is_calm: bool,
    ) -> Vec<Sample> {
        let is_new = round >= self.first_unlearned;
        let mut samples = Vec::new();
        for turn in self.turns(reports) {
            let (Turn { from, to, .. }, usual) = (&turn, &mut self.links[turn.link]);
            let (usual_mb_s, (grade, share)) = (usual.rate, turn.grade(usual.rate));
            let may_learn =
                usual.recent.len() < 2 || (grade != Grade::Low && (is_calm || usual.best == 0.0));
            turn.undisturbed_mb_s()
                .filter(|_| may_learn && is_new)
                .inspect(|&mb_s| usual.add(mb_s));
            self.due[*to] += 1;
            self.unjudged[*to] += u64::from(!grade.is_judged());
            let waiting_since = turn.reading.and_then(|own| own.waiting_since);
            samples.push(Sample {
                round,
                from: *from,
                to: *to,
                grade,
                share,
                usual_mb_s,
                waiting_since,
            });
        }
        reports
            .values()
            .filter(|own| own.reading.is_some())
            .for_each(|own| self.last_ran[own.host] = round);
        samples
    }

    /// The links whose first readings would be low now, as sender and receiver.
    pub fn risen_links(&self) -> Vec<[usize; 2]> {
        let cycle = &self.layout.cycle;
        let risen = |(round, to)| {
            let Usual { first, rate, .. } = self.links[cycle.link(round, to)];
            Some([cycle.partner(round, to)?, to]).filter(|_| first > 0.0 && first < LOW * rate)
        };
        itertools::iproduct!(0..cycle.length(), 0..self.layout.hosts.len())
            .filter_map(risen)
            .collect()
    }

    /// For each host, the usual rate of its best link: sending, and receiving.
    pub fn best_rates(&self) -> Vec<[f64; 2]> {
        let (cycle, hosts) = (&self.layout.cycle, self.layout.hosts.len());
        let mut rates = vec![[0.0_f64; 2]; hosts];
        for (round, to) in itertools::iproduct!(0..cycle.length(), 0..hosts) {
            let Some(from) = cycle.partner(round, to) else { continue };
            let rate = self.links[cycle.link(round, to)].rate;
            rates[from][0] = rates[from][0].max(rate);
            rates[to][1] = rates[to][1].max(rate);
        }
        rates
    }
}
