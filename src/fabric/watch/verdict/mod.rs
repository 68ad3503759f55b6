//! From the reports of a watch to its events. docs/watch.md has the method.
//!
//! Reports come late and out of order, since they take the links that are being watched.

mod blame;
mod chance;
mod cuts;
mod description;
mod events;
mod evidence;
mod grading;
mod intervals;
mod noise;
mod recurrence;
mod schedule;
#[cfg(test)]
mod tests;
mod warnings;

pub use schedule::Cycle;

use crate::topology::Topology;
use blame::Window;
use cuts::Cuts;
use events::Events;
use evidence::Evidence;
use grading::Grader;
use intervals::Intervals;
use record::{Interval, Watch, WatchEvent};
use recurrence::Tallies;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, VecDeque};

/// The rounds for which a host keeps reports that it cannot deliver.
pub const LONGEST_BACKLOG: u64 = 3000;
/// The rounds that a slow link may take to deliver one.
const PATIENCE: u64 = 10;
/// So many cycles show the usual rates, by which they are then judged themselves.
const LEARNING_CYCLES: u64 = 5;
const MOST_EVENTS: usize = 2000;

/// What one host saw in one round. A round has two halves, and the lower rank receives first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub host: usize,
    pub round: u64,
    /// Of what it received. None if it had no partner, or did not get to run.
    pub reading: Option<Reading>,
    /// The seconds in which the rank did not run: during the stream of each half, and in the whole round.
    pub lost_s: [f32; 2],
    pub lost_in_round_s: f32,
    pub ports: PortNews,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Reading {
    pub mb_s: f32,
    pub seconds: f32,
    pub ping_us: Option<f32>,
    /// The round since which a request has had no answer.
    pub waiting_since: Option<u64>,
}

/// Since the host's last report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PortNews {
    /// Beyond the watch's own.
    pub other_bytes: u64,
    /// By `PORT COUNTER`.
    pub errors: BTreeMap<String, u64>,
}

/// What holds for a whole watch.
pub struct Layout {
    pub hosts: Vec<String>,
    pub topology: Topology,
    pub cycle: Cycle,
    pub round_s: f64,
}

impl Layout {
    /// When this host's turn to receive begins.
    pub fn start_s(&self, round: u64, from: usize, to: usize) -> f64 {
        self.round_s * (round as f64 + if to < from { 0.0 } else { 0.5 })
    }
}

#[derive(Default)]
pub struct News {
    pub intervals: Vec<Interval>,
    pub events: Vec<WatchEvent>,
}

pub struct Watcher<'a> {
    layout: &'a Layout,
    /// By round and host, until the round is graded.
    waiting: BTreeMap<u64, BTreeMap<usize, Report>>,
    /// The next to grade, and the one that is running.
    next: u64,
    now: u64,
    grader: Grader<'a>,
    window: Window<'a>,
    open: Events<'a>,
    cuts: Cuts,
    evidence: Evidence,
    intervals: Intervals,
    ended: VecDeque<WatchEvent>,
    tallies: Tallies,
}

impl<'a> Watcher<'a> {
    pub fn new(layout: &'a Layout, interval_s: f64) -> Self {
        Self {
            layout,
            waiting: BTreeMap::new(),
            next: 0,
            now: 0,
            grader: Grader::new(layout),
            window: Window::new(layout),
            open: Events::new(layout),
            cuts: Cuts::default(),
            evidence: Evidence::new(layout.hosts.len()),
            intervals: Intervals::new(interval_s, layout.round_s),
            ended: VecDeque::new(),
            tallies: Tallies::default(),
        }
    }

    pub fn add(&mut self, report: Report) {
        let Report { host, round, .. } = report;
        if let Some((reading, from)) = report.reading.zip(self.layout.cycle.partner(round, host)) {
            self.intervals.add(self.layout.start_s(round, from, host), [from, host], reading);
        }
        self.evidence.add(&report);
        if round >= self.next {
            self.waiting.entry(round).or_default().insert(host, report);
        }
    }

    /// `now` is the round that has just begun.
    pub fn advance(&mut self, now: u64) -> News {
        self.now = now;
        let mut events = Vec::new();
        while self.can_grade() {
            self.grade_next(&mut events);
        }
        let settled_s = now.saturating_sub(2) as f64 * self.layout.round_s;
        News { intervals: self.intervals.ended_by(settled_s), events: self.keep(events) }
    }

    /// `rounds` have ended.
    pub fn finish(&mut self, rounds: u64) -> News {
        let mut events = Vec::new();
        while self.next < rounds {
            self.grade_next(&mut events);
        }
        for _ in 0..blame::REACH {
            self.open.take(self.window.push(Vec::new()), &self.window.noise);
        }
        events.extend(self.open.so_far(rounds, &self.evidence));
        let cuts = std::mem::take(&mut self.cuts).ongoing(self.layout);
        events.extend(cuts::unaccounted(cuts, self.ended.iter().chain(&events), self.layout));
        self.open.clear();
        News { intervals: self.intervals.ended_by(f64::MAX), events: self.keep(events) }
    }

    fn can_grade(&self) -> bool {
        let age = self.now.saturating_sub(self.next);
        let heard = self.waiting.get(&self.next).map_or(0, BTreeMap::len);
        let hosts = self.layout.hosts.len();
        if self.next == 0 && self.now <= LEARNING_CYCLES * self.layout.cycle.length() {
            return false;
        }
        // If most are silent, it is rank 0 that is cut off, and their reports will tell why.
        heard == hosts || age > if 2 * heard > hosts { PATIENCE } else { LONGEST_BACKLOG }
    }

    /// Adds the events that end with it.
    fn grade_next(&mut self, events: &mut Vec<WatchEvent>) {
        if self.next == 0 {
            let first = self.waiting.range(..LEARNING_CYCLES * self.layout.cycle.length());
            first.for_each(|(_, reports)| self.grader.learn(reports));
        }
        let reports = self.waiting.remove(&self.next).unwrap_or_default();
        let mut samples = self.grader.grade(self.next, &reports, self.open.is_empty());
        self.open.excuse_late_answers(&mut samples);
        self.open.take(self.window.push(samples), &self.window.noise);
        self.next += 1;
        let settled = self.next.saturating_sub(blame::REACH as u64);
        events.extend(self.open.close(settled, &self.evidence));
        let cuts = self.cuts.take(self.layout, &reports);
        if !cuts.is_empty() {
            let open = self.open.so_far(settled, &self.evidence);
            let known = self.ended.iter().chain(&*events).chain(&open);
            events.extend(cuts::unaccounted(cuts, known, self.layout));
        }
    }

    fn keep(&mut self, events: Vec<WatchEvent>) -> Vec<WatchEvent> {
        for event in &events {
            self.tallies.add(event);
            self.ended.push_back(event.clone());
            if self.ended.len() > MOST_EVENTS {
                let harmless = self.ended.iter().position(|own| !own.cause.is_a_part());
                self.ended.remove(harmless.unwrap_or(0));
            }
        }
        events
    }

    /// Those that have not ended.
    pub fn ongoing(&self) -> Vec<WatchEvent> {
        let mut events =
            self.open.so_far(self.next.saturating_sub(blame::REACH as u64), &self.evidence);
        let known = self.ended.iter().chain(&events);
        events.extend(cuts::unaccounted(self.cuts.ongoing(self.layout), known, self.layout));
        // While most are unheard nothing is graded, and that is itself an event.
        if let Some((hosts, since)) = self.unheard().filter(|_| self.next + 2 * PATIENCE < self.now)
        {
            events.push(WatchEvent {
                start_s: since as f64 * self.layout.round_s,
                seconds: (self.now - since) as f64 * self.layout.round_s,
                ongoing: true,
                affected: hosts.into_iter().map(|host| self.layout.hosts[host].clone()).collect(),
                ..WatchEvent::default()
            });
        }
        events
    }

    /// The hosts whose reports are overdue, and the first round that is missing.
    fn unheard(&self) -> Option<(Vec<usize>, u64)> {
        let is_overdue = |host: &usize| self.evidence.heard[*host] + PATIENCE < self.now;
        let hosts = Vec::from_iter((0..self.layout.hosts.len()).filter(is_overdue));
        let since = hosts.iter().map(|&host| self.evidence.heard[host]).min()?;
        Some((hosts, since))
    }

    pub fn write_into(&self, watch: &mut Watch) {
        let (ongoing, mut tallies) = (self.ongoing(), self.tallies.clone());
        ongoing.iter().for_each(|event| tallies.add(event));
        watch.events = self.ended.iter().cloned().chain(ongoing).collect();
        watch.events.sort_by(|a, b| a.start_s.total_cmp(&b.start_s));
        watch.recurrences = tallies.recurrences();
        watch.brief_dips = self.open.brief_dips;
        watch.series = self.intervals.overview();
    }
}
