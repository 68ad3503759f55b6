//! Reports to rank 0, and its answers: the time, and when to stop and to leave.

use super::timeline::Timeline;
use bench::job::Job;
use comm::mpi::{Communicator, Outbox};
use comm::{Group, Tag, interrupt};
use diagnosis::watch::{LONGEST_BACKLOG, Report};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::sync::mpsc::SyncSender;
use std::time::SystemTime;

/// What rank 0 passes on.
pub enum Feed {
    Began {
        size: u64,
        at: SystemTime,
    },
    Report(Report),
    /// This round has begun.
    Round(u64),
    Ended {
        rounds: u64,
    },
}

const TAG: Tag = 9;
/// A message this small arrives whole or not at all, so that a cut cannot hold up its receiver.
const MOST_IN_A_MESSAGE: usize = 4;
/// Between a rank's questions whether it may leave.
const PAUSE_S: f64 = 0.02;

pub trait Reporting {
    fn add(&mut self, report: Report);
    /// Never waits. Says whether to stop.
    fn exchange(&mut self, timeline: &Timeline) -> bool;
    /// No further round will run.
    fn stop(&mut self, rounds: u64);
    fn may_leave(&mut self, is_drained: bool) -> bool;
    /// No further report will count.
    fn end(&mut self, _rounds: u64) {}
    fn flush(&mut self);
}

#[derive(Serialize, Deserialize)]
struct Message {
    sent_s: f64,
    reports: Vec<Report>,
    is_interrupted: bool,
    /// It has stopped, awaits no message, and has no further report.
    is_done: bool,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    sent_s: f64,
    root_s: f64,
    stop: bool,
    leave: bool,
}

/// Any rank but 0. It has one message under way at most.
pub struct Reporter<'a> {
    world: &'a Communicator,
    outbox: Outbox<'a>,
    backlog: VecDeque<Report>,
    /// When it may next send without a report. None while an answer is due.
    next_s: Option<f64>,
    has_stopped: bool,
    is_drained: bool,
    may_leave: bool,
}

impl<'a> Reporter<'a> {
    pub fn new(job: &Job<'a>) -> Self {
        let (backlog, has_stopped, is_drained, may_leave) = Default::default();
        let outbox = Outbox::new(job.world, TAG);
        Self {
            world: job.world,
            outbox,
            backlog,
            next_s: Some(0.0),
            has_stopped,
            is_drained,
            may_leave,
        }
    }
}

impl Reporting for Reporter<'_> {
    fn add(&mut self, report: Report) {
        self.backlog.push_back(report);
        self.backlog.drain(..self.backlog.len().saturating_sub(LONGEST_BACKLOG as usize));
    }

    fn exchange(&mut self, timeline: &Timeline) -> bool {
        let sent_s = timeline.own_s();
        match self.next_s {
            None => {
                if let Some((_, answer)) = self.world.poll_any::<Answer>(TAG) {
                    timeline.correct(answer.sent_s, answer.root_s);
                    self.has_stopped |= answer.stop;
                    self.may_leave = answer.leave;
                    self.next_s = Some(sent_s + PAUSE_S);
                    self.outbox.tidy();
                }
            }
            Some(next_s) if !self.backlog.is_empty() || (self.has_stopped && sent_s > next_s) => {
                let reports =
                    self.backlog.drain(..self.backlog.len().min(MOST_IN_A_MESSAGE)).collect();
                let is_done = self.is_drained && self.backlog.is_empty();
                self.outbox.send(
                    0,
                    &Message { sent_s, reports, is_interrupted: interrupt::has_come(), is_done },
                );
                self.next_s = None;
            }
            Some(_) => {}
        }
        self.has_stopped || interrupt::has_come()
    }

    fn stop(&mut self, _: u64) {
        self.has_stopped = true;
    }

    fn may_leave(&mut self, is_drained: bool) -> bool {
        self.is_drained = is_drained;
        self.may_leave
    }

    fn flush(&mut self) {
        self.outbox.flush();
    }
}

/// Rank 0.
pub struct Collector<'a> {
    world: &'a Communicator,
    outbox: Outbox<'a>,
    feed: Option<SyncSender<Feed>>,
    is_interrupted: bool,
    /// By rank.
    is_done: Vec<bool>,
    dismissed: usize,
}

impl<'a> Collector<'a> {
    pub fn new(job: &Job<'a>, feed: SyncSender<Feed>, size: u64) -> Self {
        let collector = Self {
            world: job.world,
            outbox: Outbox::new(job.world, TAG),
            feed: Some(feed),
            is_interrupted: false,
            is_done: vec![false; job.world.size()],
            dismissed: 0,
        };
        collector.pass_on(Feed::Began { size, at: SystemTime::now() });
        collector
    }

    fn pass_on(&self, item: Feed) {
        // A listener that has failed is ending the job.
        let _ = self.feed.as_ref().map(|feed| feed.send(item));
    }
}

impl Reporting for Collector<'_> {
    fn add(&mut self, report: Report) {
        let next = report.round + 1;
        self.pass_on(Feed::Report(report));
        self.pass_on(Feed::Round(next));
    }

    fn exchange(&mut self, timeline: &Timeline) -> bool {
        self.is_interrupted |= interrupt::has_come();
        // One at a time, so that this rank's own stream goes on between them.
        if let Some((rank, message)) = self.world.poll_any::<Message>(TAG) {
            message.reports.into_iter().for_each(|report| self.pass_on(Feed::Report(report)));
            self.is_interrupted |= message.is_interrupted;
            self.is_done[rank] = message.is_done;
            let leave = self.is_done.iter().all(|&is_done| is_done);
            self.dismissed += usize::from(leave);
            let (sent_s, stop) = (message.sent_s, self.is_interrupted);
            self.outbox.send(rank, &Answer { sent_s, root_s: timeline.now_s(), stop, leave });
            self.outbox.tidy();
        }
        self.is_interrupted
    }

    /// After its signal, a launcher may leave the job only a second.
    fn stop(&mut self, rounds: u64) {
        if self.is_interrupted {
            self.end(rounds);
        }
    }

    fn may_leave(&mut self, is_drained: bool) -> bool {
        self.is_done[0] = is_drained;
        self.dismissed + 1 == self.is_done.len()
    }

    fn end(&mut self, rounds: u64) {
        self.pass_on(Feed::Ended { rounds });
        self.feed = None;
    }

    fn flush(&mut self) {
        self.outbox.flush();
    }
}
