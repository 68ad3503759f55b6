//! Rank 0's part in a scan: it hands out each round's pairs, and finds out who no longer answers.

use super::answers::Answers;
use super::giving_up::{SCAN_THE_REST, advice_for_rank_0};
use super::orders::{Ending, Fan, Order, Pairing, Report, Work};
use super::{LATE_REPORTS, Worker};
use crate::dead_links::world_rank;
use crate::scan::plan::ScanPlan;
use bench::events::{Event, Sink, Step};
use bench::job::Job;
use bench::output::Output;
use comm::mpi::Wait;
use comm::{Rank, Tag, activity};
use diagnosis::scan::Traffic;
use itertools::Itertools;
use record::failure::{FailureCode, Result};
use record::units::some_of;
use record::{Endpoint, Ends, Placement};
use std::time::{Duration, Instant};

/// Above the tags of control traffic, and within those that every MPI takes.
const PAIR_TAGS: std::ops::Range<Tag> = 16..30_000;
/// The longest that rank 0 keeps its own peer waiting, for the others to say that they have begun.
const LATE_BEGINNINGS: Duration = Duration::from_millis(300);

pub struct Coordinator<'a> {
    worker: Worker<'a>,
    pub(super) job: &'a Job<'a>,
    pub(super) plan: &'a ScanPlan,
    pub(super) output: Output,
    /// By rank: those that stopped answering, and get no more orders.
    pub(super) silent: Vec<bool>,
    had_dead_pair: Vec<bool>,
    tag: Tag,
    /// Until a pair has shown it, the hosts' ports must tell.
    pub(super) is_over_rdma: bool,
    /// In some dead pair, small messages passed and no large one did.
    pub only_pings_passed: bool,
    /// The first that a dead pair has met.
    pub nccl_error: Option<String>,
    pub(super) began: Instant,
    pub(super) time_per_link: f64,
    /// It was rank 0 that nobody answered.
    pub is_cut_off: bool,
}

impl<'a> Coordinator<'a> {
    pub fn new(worker: Worker<'a>, plan: &'a ScanPlan, output: Output) -> Self {
        let (job, by_rank) = (worker.job, vec![false; worker.job.group.size()]);
        let hosts = &job.environment.hardware;
        let mut ports = hosts.iter().flat_map(|host| &host.ports);
        Self {
            is_over_rdma: hosts.len() > 1
                && ports.any(|own| own.is_active() && own.is_meant_for_rdma()),
            worker,
            job,
            plan,
            output,
            silent: by_rank.clone(),
            had_dead_pair: by_rank,
            tag: PAIR_TAGS.start,
            only_pings_passed: false,
            nccl_error: None,
            began: Instant::now(),
            time_per_link: plan.time_per_link,
            is_cut_off: false,
        }
    }

    pub(super) fn work(&self, size: u64, traffic: Traffic) -> Work {
        Work {
            size,
            seconds: self.time_per_link,
            window: None,
            traffic: Some(traffic),
            on_host: false,
        }
    }

    /// In seconds since the scan began: the end of the next of so many equal parts of the budget.
    pub(super) fn end_of_turn(&self, turns_left: usize) -> Option<f64> {
        let seconds = self.plan.budget?.seconds_left() / turns_left as f64;
        Some(self.began.elapsed().as_secs_f64() + seconds)
    }

    pub(super) fn largest_size(&self) -> Option<u64> {
        self.worker.largest_size
    }

    /// Gives the last order, and says whether every rank was still answering.
    pub fn dismiss(&self, ending: Ending) -> bool {
        // Relays come last, and a rank that misses this ends with the job.
        for rank in (1..self.silent.len()).rev().filter(|&rank| !self.silent[rank]) {
            self.worker.send(rank, &Order::Finish(ending));
        }
        !self.silent.contains(&true)
    }

    pub(super) fn name(&self, rank: Rank) -> String {
        let host = &self.job.environment.ranks[rank].host;
        Endpoint { host, rank: self.plan.every_rank.then_some(rank) }.to_string()
    }

    /// For each pair, the last words of its ranks. `lane` has all that could be asked about them.
    pub(super) fn round(
        &mut self,
        lane: &[&Placement],
        pairs: &[[Rank; 2]],
        work: Work,
    ) -> Result<Vec<[Option<Report>; 2]>> {
        self.output.emit(Event::Step(Step::Alike("rounds")))?;
        let answering = pairs.iter().filter(|pair| pair.iter().all(|&rank| !self.silent[rank]));
        let mut ready = answering.copied().collect_vec();
        // Connecting takes each pair another time, and the pairs of a round must measure together.
        if self.plan.memory.uses_nccl() && !work.on_host {
            let mut answers = self.exchange(lane, ready.clone(), Work { traffic: None, ..work })?;
            ready.retain(|&pair| {
                matches!(
                    self.reports(pair, &mut answers),
                    [Some(Report::Measured(_)), Some(Report::Measured(_))]
                )
            });
        }
        let mut answers = self.exchange(lane, ready, work)?;
        Ok(pairs.iter().map(|&pair| self.reports(pair, &mut answers)).collect())
    }

    fn named(&self, paths: Vec<[Rank; 2]>) -> Vec<Ends> {
        paths.into_iter().map(|[a, b]| Ends { from: self.name(a), to: self.name(b) }).collect()
    }

    /// A new tag keeps a late pair's leftovers out of later rounds.
    fn next_tag(&mut self) {
        self.tag = if self.tag < PAIR_TAGS.end { self.tag + 1 } else { PAIR_TAGS.start };
    }

    /// Gives this rank's own part of the round, if it has one.
    fn hand_out(&mut self, pairs: &[[Rank; 2]], work: Work) -> Option<Pairing> {
        self.next_tag();
        let sides = pairs
            .iter()
            .flat_map(|&[first, second]| [(first, second, true), (second, first, false)]);
        // A relay passes nothing on while it measures, so it gets its own order last.
        for (rank, peer, sends_first) in sides.sorted().rev() {
            let peer_host = self.job.environment.ranks[peer].host.clone();
            let pairing = Pairing { peer, peer_host, tag: self.tag, sends_first, work };
            if rank == 0 {
                return Some(pairing);
            }
            self.worker.send(rank, &Order::Measure(pairing));
        }
        None
    }

    /// Takes answers up to `end`, or until there are enough.
    fn listen(&self, answers: &mut Answers, end: Instant, enough: fn(&Answers) -> bool) {
        loop {
            let (is_last, mut has_news) = (Instant::now() >= end, false);
            for rank in answers.awaited().into_iter().filter(|&rank| rank != 0) {
                if let Some(report) = self.worker.poll(rank) {
                    answers.add(rank, report);
                    has_news = true;
                }
            }
            if enough(answers) || (is_last && !has_news) {
                return;
            }
            activity::beat();
            if !has_news {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
    }

    /// One round, up to its last report.
    fn exchange(
        &mut self,
        lane: &[&Placement],
        pairs: Vec<[Rank; 2]>,
        work: Work,
    ) -> Result<Answers> {
        let all_reported = |answers: &Answers| answers.awaited().is_empty();
        let (own, grace) = (self.hand_out(&pairs, work), self.plan.grace());
        let (mut answers, start) = (Answers::new(pairs), Instant::now());
        let (deadline, suspects) = (start + self.worker.deadline, self.worker.suspects.clone());
        let suspect = |this: &Self, answers: &Answers| {
            let paths = answers.own_broken_paths(&this.had_dead_pair);
            suspects.wait_for(this.named(paths), start, None);
        };
        // A relay that measures passes on no word, and the rails must begin together.
        let relayed = answers
            .awaited()
            .into_iter()
            .filter(|&rank| self.job.post.is_relayed(world_rank(self.job, rank)));
        relayed.for_each(|rank| answers.add(rank, Report::Begun));
        self.listen(&mut answers, start + LATE_BEGINNINGS, Answers::have_all_begun);
        suspect(self, &answers);
        if let Some(pairing) = own {
            answers.add(0, self.worker.measure(&pairing));
            self.listen(&mut answers, Instant::now(), all_reported);
            suspect(self, &answers);
        }
        self.listen(&mut answers, deadline + grace.mul_f64(LATE_REPORTS), all_reported);
        // A rank whose library has given up is about to end the job.
        let broken = self.named(answers.broken_paths(&self.had_dead_pair));
        if !broken.is_empty() {
            self.output.emit(Event::DeadPairs(&broken))?;
        }
        self.listen(&mut answers, deadline + grace, all_reported);
        suspect(self, &answers);
        suspects.end_wait(true);
        let late = answers.awaited();
        let are_most = |ranks: &[Rank]| ranks.len() > 1 && 2 * ranks.len() >= lane.len();
        late.iter().for_each(|&rank| self.silent[rank] = true);
        let is_heard = !self.is_over_rdma
            && !are_most(&late)
            && late.iter().any(|&rank| self.answers_another(lane, rank));
        // A link that crawls delivers the report at last, just before that answer.
        self.listen(&mut answers, Instant::now(), all_reported);
        let silent = answers.awaited();
        late.iter().for_each(|&rank| self.silent[rank] = silent.contains(&rank));
        self.is_cut_off = are_most(&silent) && !answers.has_heard_others();
        if !silent.is_empty() && self.is_over_rdma {
            fail!(
                NoProgress,
                "{} stopped answering, as a rank on RDMA does when one of its links has died; \
                 {SCAN_THE_REST}",
                some_of(&silent.iter().map(|&rank| self.name(rank)).collect_vec())
            );
        }
        if are_most(&silent) || (is_heard && !silent.is_empty()) {
            fail!(
                NoProgress,
                "rank 0 on {} has lost its way to {}, and must reach every rank; {}",
                self.job.host,
                some_of(&silent.iter().map(|&rank| self.name(rank)).collect_vec()),
                advice_for_rank_0(are_most(&silent))
            );
        }
        // Its next order would wait behind what rank 0 has sent it, and its next pair would look dead.
        if let Some(peer) = answers.peer_of_dead_pair(0).filter(|&own| !self.silent[own]) {
            let left =
                self.plan.budget.map(|own| Duration::from_secs_f64(own.seconds_left().max(0.0)));
            self.ask(&[peer], peer, left.unwrap_or(Duration::MAX).min(3 * grace));
        }
        Ok(answers)
    }

    /// Notes what is known of a dead pair.
    fn reports(&mut self, pair: [Rank; 2], answers: &mut Answers) -> [Option<Report>; 2] {
        pair.map(|rank| {
            let report = answers.take(rank);
            if let Some(Report::Dead { only_pings_passed, nccl_error, .. }) = &report {
                self.had_dead_pair[rank] = true;
                self.only_pings_passed |= *only_pings_passed && rank == pair[0];
                self.nccl_error = self.nccl_error.take().or(nccl_error.clone());
            }
            report
        })
    }

    /// If a silent rank does, only its path to rank 0's host is dead. The ranks on either side are asked, since
    /// one of them is likely on its leaf.
    fn answers_another(&self, lane: &[&Placement], rank: Rank) -> bool {
        let ends = [&self.job.host, &self.job.environment.ranks[rank].host];
        let others = lane.iter().filter(|place| {
            !ends.contains(&&place.host) || (self.plan.every_rank && place.rank > 0)
        });
        let others = others.map(|place| place.rank).filter(|&own| !self.silent[own]);
        let witnesses = [
            others.clone().filter(|&own| own < rank).max(),
            others.filter(|&own| own > rank).min(),
        ];
        self.ask(&witnesses.into_iter().flatten().collect_vec(), rank, self.plan.grace())
    }

    /// False if each witness says in time that it does not hear that rank.
    fn ask(&self, witnesses: &[Rank], rank: Rank, patience: Duration) -> bool {
        witnesses.iter().for_each(|&own| self.worker.send(own, &Order::Ping(rank)));
        let may_hear = |&witness: &Rank| {
            let answer = || match self.worker.poll(witness)? {
                Report::Heard(is_heard) => Some(is_heard),
                _ => None,
            };
            Wait::at_most(patience).for_some(answer).unwrap_or(true)
        };
        // Every answer is taken, or the next question would get it.
        witnesses.iter().map(may_hear).collect_vec().contains(&true)
    }

    /// The rate into the first of these, which must be rank 0, while the others send to it.
    pub(super) fn fan_in(&mut self, members: &[&Placement], size: u64) -> Result<Option<f64>> {
        if members[0].rank != 0 || self.plan.memory.uses_nccl() {
            return Ok(None);
        }
        self.next_tag();
        let members = members.iter().map(|place| (place.rank, place.host.clone())).collect();
        let fan = Fan { members, tag: self.tag, size };
        // A lost order shows as a missed deadline.
        fan.members[1..].iter().for_each(|own| self.worker.send(own.0, &Order::FanIn(fan.clone())));
        match self.worker.fan_in(&fan) {
            Err(failure) if failure.code != FailureCode::NoProgress => Ok(None),
            measured => measured.map(Some),
        }
    }
}
