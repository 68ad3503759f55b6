//! Rank 0's part in a scan: the network, as the analysis sees it.

use super::answers::Answers;
use super::evidence::Evidence;
use super::giving_up::{SCAN_THE_REST, advice_for_rank_0};
use super::orders::{Ending, Fan, Order, PairResult, Pairing, Report};
use super::{GRACE, LATE_REPORTS, Worker};
use crate::scan::plan::ScanPlan;
use crate::topology::switches::Switches;
use bench::events::{Event, Sink, Step};
use comm::{Rank, Tag, activity};
use diagnosis::Pair;
use diagnosis::Topology;
use diagnosis::scan::{Network, Options, Reading, Schedule, Traffic};
use itertools::Itertools;
use record::failure::{FailureCode, Result};
use record::units::some_of;
use record::{Endpoint, Ends, Placement, Scan, USUAL_SCAN_SIZE};
use std::time::{Duration, Instant};

/// Above the tags of control traffic, and within those that every MPI takes.
const PAIR_TAGS: std::ops::Range<Tag> = 16..30_000;
/// The longest that rank 0 keeps its own peer waiting, for the others to say that they have begun.
const LATE_BEGINNINGS: Duration = Duration::from_millis(300);

pub struct Coordinator<'a> {
    worker: Worker<'a>,
    /// In the order of the scan's hosts.
    participants: Vec<&'a Placement>,
    /// By rank: those that stopped answering, and get no more orders.
    silent: Vec<bool>,
    had_dead_pair: Vec<bool>,
    tag: Tag,
    evidence: Evidence<'a>,
    /// In some dead pair, small messages passed and no large one did.
    pub only_pings_passed: bool,
    /// The first that a dead pair has met.
    pub nccl_error: Option<String>,
    plan: &'a ScanPlan,
    sink: &'a mut dyn Sink,
    began: Instant,
}

impl<'a> Coordinator<'a> {
    pub fn new(
        worker: Worker<'a>,
        participants: Vec<&'a Placement>,
        plan: &'a ScanPlan,
        sink: &'a mut dyn Sink,
    ) -> Self {
        let by_rank = vec![false; worker.job.group.size()];
        Self {
            evidence: Evidence::new(
                worker.job.facts_via(plan.memory.via),
                &participants,
                plan.serial,
            ),
            worker,
            participants,
            silent: by_rank.clone(),
            had_dead_pair: by_rank,
            tag: PAIR_TAGS.start,
            only_pings_passed: false,
            nccl_error: None,
            plan,
            sink,
            began: Instant::now(),
        }
    }

    /// `seed` draws the rounds, where the plan takes only some. `rails` has each rank's NICs. The
    /// pairs that are `known_dead` or were `unreached` at the start are not tried.
    pub fn run(
        &mut self,
        seed: Option<u64>,
        switches: Option<Switches>,
        rails: &[Vec<String>],
        known_dead: Vec<Ends>,
        unreached: Vec<Ends>,
    ) -> Result<Scan> {
        let plan = self.plan;
        activity::begin("scanning");
        self.sink.findings(Vec::from_iter(self.evidence.shared_core.take()))?;
        let names = self.participants.iter().map(|place| self.name(place.rank)).collect();
        let mut scan = Scan {
            seed,
            fast: plan.fast,
            size_follows_link: plan.size.is_none(),
            rail: plan.rail.clone(),
            via: plan.memory.via,
            dead_links: known_dead.iter().cloned().chain(unreached).unique().collect(),
            dead_before: known_dead,
            ..Scan::new(names, plan.size.unwrap_or(USUAL_SCAN_SIZE))
        };
        let mut topology = Topology::default();
        if let Some(known) = switches {
            (topology, scan.switches, scan.topology_source) =
                (known.topology, known.leaves, Some(known.source));
        }
        let schedule = match plan.rounds.zip(seed) {
            Some((rounds, seed)) => Schedule::Drawn { rounds, seed },
            None if plan.fast => Schedule::Fast,
            None => Schedule::Full,
        };
        self.sink.emit(Event::Steps(schedule.round_count(scan.hosts.len(), plan.serial)))?;
        let rate_of = |(index, place): (usize, &&Placement)| Some((index, plan.host_rate(place)?));
        let options = Options {
            schedule,
            serial: plan.serial,
            host_rates_mb_s: self.participants.iter().enumerate().filter_map(rate_of).collect(),
            topology,
            marks: plan.marks,
            link_rate_mb_s: self.worker.job.options.link_rate.map(|rate| rate.mb_s),
            min_bisection: plan.min_bisection,
            largest_size: self.worker.largest_size,
            // The same draw each time makes two scans comparable.
            seed: plan.seed.unwrap_or(0),
        };
        let findings = diagnosis::scan::run(self, &mut scan, &options)?;
        let of_ports = self.evidence.of_ports(&mut scan, &self.participants, rails, plan);
        self.sink.findings([of_ports, findings].concat())?;
        Ok(scan)
    }

    /// Gives the last order, and says whether every rank was still answering.
    pub fn dismiss(&self, ending: Ending) -> bool {
        for rank in (1..self.silent.len()).filter(|&rank| !self.silent[rank]) {
            let channel = self.worker.channel(rank, Some(Instant::now() + GRACE));
            // A rank that misses this ends with the job.
            let _ = channel.send(&Order::Finish(ending));
        }
        !self.silent.contains(&true)
    }

    fn name(&self, rank: Rank) -> String {
        let host = &self.worker.job.environment.ranks[rank].host;
        Endpoint { host, rank: self.plan.every_rank.then_some(rank) }.to_string()
    }

    fn named(&self, paths: Vec<[Rank; 2]>) -> Vec<Ends> {
        paths.into_iter().map(|[a, b]| Ends { from: self.name(a), to: self.name(b) }).collect()
    }

    /// A new tag keeps a late pair's leftovers out of later rounds.
    fn next_tag(&mut self) {
        self.tag = if self.tag < PAIR_TAGS.end { self.tag + 1 } else { PAIR_TAGS.start };
    }

    /// Gives this rank's own part of the round, if it has one.
    fn hand_out(
        &mut self,
        pairs: &[[Rank; 2]],
        size: u64,
        traffic: Option<Traffic>,
    ) -> Option<Pairing> {
        self.next_tag();
        let mut own = None;
        for &[first, second] in pairs {
            for (rank, peer) in [(first, second), (second, first)] {
                let pairing = Pairing {
                    peer,
                    peer_host: self.worker.job.environment.ranks[peer].host.clone(),
                    tag: self.tag,
                    sends_first: rank == first,
                    size,
                    traffic,
                };
                if rank == 0 {
                    own = Some(pairing);
                } else {
                    // An order that is late still goes on, and one that is lost gets no answer.
                    let channel = self.worker.channel(rank, Some(Instant::now() + LATE_BEGINNINGS));
                    let _ = channel.send(&Order::Measure(pairing));
                }
            }
        }
        own
    }

    /// Takes answers up to `end`, or until there are enough.
    fn listen(&self, answers: &mut Answers, end: Instant, enough: fn(&Answers) -> bool) {
        loop {
            let (is_last, mut has_news) = (Instant::now() >= end, false);
            for rank in answers.awaited().into_iter().filter(|&rank| rank != 0) {
                let channel = self.worker.channel(rank, Some(Instant::now() + GRACE));
                if let Some(report) = channel.poll() {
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
        pairs: Vec<[Rank; 2]>,
        size: u64,
        traffic: Option<Traffic>,
    ) -> Result<Answers> {
        let all_reported = |answers: &Answers| answers.awaited().is_empty();
        let own = self.hand_out(&pairs, size, traffic);
        let (mut answers, start) = (Answers::new(pairs), Instant::now());
        let (deadline, suspects) = (start + self.worker.deadline, self.worker.suspects.clone());
        let suspect = |this: &Self, answers: &Answers| {
            let paths = answers.own_broken_paths(&this.had_dead_pair);
            suspects.wait_for(this.named(paths), start, None);
        };
        self.listen(&mut answers, start + LATE_BEGINNINGS, Answers::have_all_begun);
        suspect(self, &answers);
        if let Some(pairing) = own {
            answers.add(0, self.worker.measure(&pairing));
            self.listen(&mut answers, Instant::now(), all_reported);
            suspect(self, &answers);
        }
        self.listen(&mut answers, deadline + LATE_REPORTS, all_reported);
        // A rank whose library has given up is about to end the job.
        let broken = self.named(answers.broken_paths(&self.had_dead_pair));
        if !broken.is_empty() {
            self.sink.emit(Event::DeadPairs(&broken))?;
        }
        self.listen(&mut answers, deadline + GRACE, all_reported);
        suspect(self, &answers);
        suspects.end_wait(true);
        let silent = answers.awaited();
        silent.iter().for_each(|&rank| self.silent[rank] = true);
        if !silent.is_empty() && self.evidence.is_over_rdma() {
            fail!(
                NoProgress,
                "{} stopped answering, as a rank on RDMA does when one of its links has died; \
                 {SCAN_THE_REST}",
                some_of(&silent.iter().map(|&rank| self.name(rank)).collect_vec())
            );
        }
        let is_cut_off = silent.len() > 1 && 2 * silent.len() >= self.participants.len();
        if is_cut_off || silent.iter().any(|&rank| self.answers_another(rank)) {
            fail!(
                NoProgress,
                "rank 0 on {} has lost its way to {}, and must reach every rank; {}",
                self.worker.job.host,
                some_of(&silent.iter().map(|&rank| self.name(rank)).collect_vec()),
                advice_for_rank_0(is_cut_off)
            );
        }
        Ok(answers)
    }

    /// None for a dead pair, of which it notes what is known.
    fn results(&mut self, pair: [Rank; 2], answers: &mut Answers) -> Option<[PairResult; 2]> {
        let reports = match pair.map(|rank| answers.take(rank)) {
            [Some(Report::Measured(first)), Some(Report::Measured(second))] => {
                return Some([*first, *second]);
            }
            reports => reports,
        };
        for (rank, report) in pair.into_iter().zip(reports) {
            if let Some(Report::Dead { only_pings_passed, ports, nccl_error }) = report {
                self.had_dead_pair[rank] = true;
                self.only_pings_passed |= only_pings_passed && rank == pair[0];
                self.nccl_error = self.nccl_error.take().or(nccl_error);
                self.evidence.add_dead_pairs_ports(rank, ports);
            }
        }
        None
    }

    /// If a silent rank does, only its path to rank 0 is dead.
    fn answers_another(&self, rank: Rank) -> bool {
        let mut others = self.participants.iter().map(|place| place.rank).skip(1);
        others.find(|&other| !self.silent[other]).is_some_and(|witness| {
            let channel = self.worker.channel(witness, Some(Instant::now() + GRACE));
            channel.send(&Order::Ping(rank)).is_ok() && channel.receive().unwrap_or(true)
        })
    }
}

impl Network for Coordinator<'_> {
    fn measure(
        &mut self,
        scan: &Scan,
        pairs: &[Pair],
        traffic: Traffic,
    ) -> Result<Vec<Option<[Reading; 2]>>> {
        self.sink.emit(Event::Step(Step::Alike("rounds")))?;
        self.sink.emit(Event::ScanRound { scan, pairs })?;
        let ranks = pairs.iter().map(|&(a, b)| [a, b].map(|host| self.participants[host].rank));
        let ranks = ranks.collect_vec();
        let answering = ranks.iter().filter(|pair| pair.iter().all(|&rank| !self.silent[rank]));
        let mut ready = answering.copied().collect_vec();
        // Connecting takes each pair another time, and the pairs of a round must measure together.
        if self.plan.memory.uses_nccl() {
            let mut answers = self.exchange(ready.clone(), scan.size, None)?;
            ready.retain(|&pair| self.results(pair, &mut answers).is_some());
        }
        let mut answers = self.exchange(ready, scan.size, Some(traffic))?;
        let mut readings = Vec::new();
        for pair in ranks {
            let Some(results) = self.results(pair, &mut answers) else {
                readings.push(None);
                continue;
            };
            let (both, found) = self.evidence.weigh(results, scan.size, pairs.len() == 1);
            self.sink.findings(found)?;
            readings.push(Some(both));
        }
        Ok(readings)
    }

    fn fan_in(&mut self, scan: &Scan, hosts: &[usize]) -> Result<Option<f64>> {
        let members = hosts.iter().map(|&host| self.participants[host]);
        let members = members.map(|place| (place.rank, place.host.clone())).collect_vec();
        if members[0].0 != 0 || self.plan.memory.uses_nccl() {
            return Ok(None);
        }
        self.next_tag();
        let fan = Fan { members, tag: self.tag, size: scan.size };
        for &(rank, _) in &fan.members[1..] {
            // A lost order shows as a missed deadline.
            let _ = self
                .worker
                .channel(rank, Some(Instant::now() + GRACE))
                .send(&Order::FanIn(fan.clone()));
        }
        match self.worker.fan_in(&fan) {
            Err(failure) if failure.code != FailureCode::NoProgress => Ok(None),
            measured => measured.map(Some),
        }
    }

    fn seconds(&self) -> f64 {
        self.began.elapsed().as_secs_f64()
    }

    fn nics_of_a_host(&self) -> usize {
        self.evidence.ports.nics_of_a_typical_host()
    }

    fn stated_mb_s(&self, host: usize) -> Option<f64> {
        self.evidence.ports.stated_mb_s(&self.participants[host].host)
    }

    fn slow_port(&self, host: usize) -> Option<String> {
        match &self.plan.rail {
            Some(rail) => self.evidence.ports.wrong_rail(rail).is_none().then(|| rail.clone()),
            None => self.evidence.slow_port(self.participants[host].rank),
        }
    }

    fn silent_hosts(&self) -> Vec<usize> {
        self.participants.iter().positions(|place| self.silent[place.rank]).collect()
    }
}
