//! Reports come late and out of order, since they take the links that are being watched.

use super::events::Events;
use super::grading::Grader;
use super::intervals::Intervals;
use super::meanwhile::HostNews;
use super::recurrence::Tallies;
use super::reports::Report;
use super::schedule::Layout;
use record::{Interval, Watch, WatchEvent};
use std::collections::{BTreeMap, VecDeque};

/// The rounds for which a host keeps reports that it cannot deliver.
pub const LONGEST_BACKLOG: u64 = 3000;
/// The rounds that a slow link may take to deliver one.
const PATIENCE: u64 = 10;
/// So many cycles show the usual rates, by which they are then judged themselves.
pub(super) const LEARNING_CYCLES: u64 = 5;
const MOST_EVENTS: usize = 2000;

#[derive(Default)]
pub struct News {
    pub intervals: Vec<Interval>,
    pub events: Vec<WatchEvent>,
}

pub struct Watcher<'a> {
    pub(super) layout: &'a Layout,
    /// By round and host, until the round is graded.
    waiting: BTreeMap<u64, BTreeMap<usize, Report>>,
    /// The next to grade, and the one that is running.
    pub(super) next: u64,
    now: u64,
    pub(super) grader: Grader<'a>,
    pub(super) open: Events<'a>,
    pub(super) hosts: HostNews,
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
            open: Events::new(layout),
            hosts: HostNews::new(layout.hosts.len()),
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
        self.hosts.add(&report);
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
        events.extend(self.open.finish(rounds, &self.hosts));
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
        self.open.take(self.next, self.grader.grade(self.next, &reports, self.open.is_empty()));
        self.next += 1;
        events.extend(self.open.close(self.next, &self.hosts));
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
        let mut events = self.open.so_far(self.next, &self.hosts);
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
    pub(super) fn unheard(&self) -> Option<(Vec<usize>, u64)> {
        let is_overdue = |host: &usize| self.hosts.heard[*host] + PATIENCE < self.now;
        let hosts = Vec::from_iter((0..self.layout.hosts.len()).filter(is_overdue));
        let since = hosts.iter().map(|&host| self.hosts.heard[host]).min()?;
        Some((hosts, since))
    }

    pub fn write_into(&self, watch: &mut Watch) {
        let (ongoing, mut tallies) = (self.ongoing(), self.tallies.clone());
        ongoing.iter().for_each(|event| tallies.add(event));
        watch.events = self.ended.iter().cloned().chain(ongoing).collect();
        watch.events.sort_by(|a, b| a.start_s.total_cmp(&b.start_s));
        watch.recurrences = tallies.recurrences();
        watch.brief_dips = self.open.recent.brief_dips;
        watch.series = self.intervals.overview();
    }
}
