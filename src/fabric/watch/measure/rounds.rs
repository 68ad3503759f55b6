//! One rank's part in the rounds of a watch.

use super::lost_time::LostTime;
use super::ports::PortReader;
use super::timeline::Timeline;
use super::turn::Turn;
use crate::streaming::{self, Pacer, SHORT_SLEEP};
use crate::watch::plan::WatchPlan;
use bench::job::Job;
use comm::abort::{self, OrAbort};
use comm::mpi::Streams;
use comm::{Rank, activity};
use diagnosis::watch::{Cycle, Reading, Report};
use std::collections::HashMap;
use std::time::Duration;

/// While nothing is due.
const LONG_SLEEP: Duration = Duration::from_millis(2);

pub struct Rounds<'a> {
    job: &'a Job<'a>,
    plan: &'a WatchPlan,
    cycle: &'a Cycle,
    pub streams: Streams<'a>,
    pub size: u64,
    pub timeline: Timeline,
    lost: LostTime<'a>,
    ports: PortReader,
    /// The peers from which nothing has come, each with the round since which that holds.
    silent: HashMap<Rank, u64>,
}

/// Runs between polls, and says whether to stop.
pub type Meanwhile<'a> = &'a mut dyn FnMut(&Timeline) -> bool;

impl<'a> Rounds<'a> {
    pub fn new(job: &'a Job, plan: &'a WatchPlan, cycle: &'a Cycle, streams: Streams<'a>) -> Self {
        let (timeline, lost, ports) = (
            Timeline::start(),
            LostTime::new(job.clock, plan.fabric.every_rank),
            PortReader::start(plan.fabric.rail.clone()),
        );
        Self { job, plan, cycle, streams, size: 0, timeline, lost, ports, silent: HashMap::new() }
    }

    /// Collective. Round 0 begins now.
    pub fn start(&mut self) {
        self.job.group.barrier();
        self.timeline = Timeline::start();
        self.lost = LostTime::new(self.job.clock, self.plan.fabric.every_rank);
        self.silent.clear();
        self.ports.take();
    }

    /// None if it was stopped.
    pub fn run(&mut self, round: u64, meanwhile: Meanwhile) -> Option<Report> {
        let host = self.job.group.rank();
        let partner = self.cycle.partner(round, host);
        let mut report = Report { host, round, ..Report::default() };
        for half in 0..2 {
            let start_s = (round as f64 + half as f64 / 2.0) * self.plan.round_s;
            let sender = partner.filter(|&partner| usize::from(host > partner) == half);
            let turn = self.half(start_s, sender, meanwhile)?;
            if let Some((turn, peer)) = turn.zip(sender) {
                report.reading = Some(self.conclude(&turn, peer, round));
            }
            let [busy, whole] =
                self.lost.within(start_s..start_s + self.plan.round_s / 2.0, self.busy_s());
            report.lost_s[half] = busy;
            report.lost_in_round_s += whole;
        }
        Some(Report { ports: self.ports.take(), ..report })
    }

    /// From the start of a half, with room for a stream's last messages.
    fn busy_s(&self) -> f64 {
        (1.25 * self.plan.stream_s()).min(self.plan.round_s / 2.0)
    }

    /// Gives this rank's turn, if it had one and was there in time.
    fn half(
        &mut self,
        start_s: f64,
        sender: Option<Rank>,
        meanwhile: Meanwhile,
    ) -> Option<Option<Turn>> {
        let (stream_s, end_s) = (self.plan.stream_s(), start_s + self.plan.round_s / 2.0);
        let mut now_s = self.timeline.now_s();
        let sender = sender.filter(|_| now_s < start_s + stream_s / 2.0);
        let mut turn = sender.map(|peer| Turn::new(peer, self.size, now_s, start_s + stream_s));
        let mut pacer = Pacer::new();
        self.lost.polled(now_s, Duration::ZERO);
        while now_s < end_s {
            let timeline = &self.timeline;
            let has_news = self.streams.progress(|from, bytes| {
                self.silent.remove(&from);
                turn.iter_mut().for_each(|turn| turn.arrived(from, bytes, timeline.now_s()));
            });
            turn.iter_mut().for_each(|turn| turn.go_on(&mut self.streams, timeline.now_s()));
            if meanwhile(timeline) {
                return None;
            }
            if has_news {
                self.ports.note_own(self.streams.moved);
            }
            activity::beat();
            let left = Duration::from_secs_f64(end_s - now_s);
            // A library that copies through the host advances only inside its calls.
            let may_stage = self.plan.memory.has_buffer_on_gpu() && !self.plan.memory.uses_nccl();
            let in_stream = if may_stage { Duration::ZERO } else { SHORT_SLEEP };
            let sleep = if now_s < start_s + self.busy_s() { in_stream } else { LONG_SLEEP };
            let slept = pacer.pause(has_news, sleep.min(left));
            now_s = timeline.now_s();
            self.lost.polled(now_s, slept);
        }
        Some(turn)
    }

    fn conclude(&mut self, turn: &Turn, peer: Rank, round: u64) -> Reading {
        let reading = turn.reading(&self.streams, self.timeline.now_s());
        if !turn.has_received() {
            return Reading {
                waiting_since: Some(*self.silent.entry(peer).or_insert(round)),
                ..reading
            };
        }
        if !self.streams.awaits_any()
            && let Some(at) = streaming::first_wrong_byte(&self.streams, self.size).or_abort()
        {
            abort::now(&failure!(
                WrongData,
                "data from rank {peer} arrived wrong on {}, at byte {at} of {}; trust no figure from \
                 there, and run `bw -c` on that pair",
                abort::who(),
                self.size
            ));
        }
        reading
    }
}
