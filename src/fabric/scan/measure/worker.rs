//! Any rank's part in a scan: measuring the pair that it is told to.

use super::SAVED_AS_DEAD;
use super::giving_up::Suspects;
use super::orders::{Ending, Fan, Order, Pairing, Report};
use super::pair::{self, PairMeter};
use crate::dead_links::world_rank;
use crate::scan::plan::ScanPlan;
use bench::events::Sink;
use bench::findings::devices;
use bench::job::Job;
use bench::job::admission::{self, Needs};
use comm::mpi::{Channel, Kind, Wait};
use comm::{Rank, Tag, activity};
use record::failure::Result;
use record::{Ends, Side, USUAL_SCAN_SIZE};
use serde::{Serialize, de::DeserializeOwned};
use std::time::{Duration, Instant};

const PING_TAG: Tag = 5;
const ANSWER_TAG: Tag = 6;
const LARGEST_SIZE: u64 = 64 << 20;

pub struct Worker<'a> {
    pub(super) job: &'a Job<'a>,
    meter: PairMeter<'a>,
    /// The time that a pair may take.
    pub(super) deadline: Duration,
    /// The largest messages that every rank has room for, where the size follows the link.
    pub(super) largest_size: Option<u64>,
    pub(super) suspects: Suspects,
}

impl<'a> Worker<'a> {
    /// Collective. A rank that takes no part gets no memory, and only waits for the end.
    pub fn new(
        job: &'a Job,
        plan: &'a ScanPlan,
        takes_part: bool,
        suspects: Suspects,
        sink: &mut dyn Sink,
    ) -> Result<Self> {
        let size = plan.size.unwrap_or(USUAL_SCAN_SIZE);
        let needs_for = |size| {
            if takes_part {
                pair::needs(job, plan, plan.memory, size)
            } else {
                Ok(Needs::default())
            }
        };
        let needs = needs_for(size)?;
        admission::check(job, &needs)?;
        let mut largest_size = plan.size.is_none().then_some(size);
        while let Some(larger) =
            largest_size.map(|size| 4 * size).filter(|&larger| larger <= LARGEST_SIZE)
        {
            if admission::check(job, &needs_for(larger)?).is_err() {
                break;
            }
            largest_size = Some(larger);
        }
        let pool = admission::allocate(job, &needs, sink)?;
        if plan.memory.needs_gpu() {
            let on_gpu = |side| plan.memory.kind(side).is_on_gpu();
            let stays_on_gpu = on_gpu(Side::Source) && on_gpu(Side::Destination);
            let users = job.group.gather(&(takes_part && stays_on_gpu))?;
            let users = job.environment.ranks.iter().filter(|place| users[place.rank]);
            sink.findings(Vec::from_iter(devices::shared_gpu(plan.memory.via, users)))?;
        }
        let meter = PairMeter { job, plan, memory: plan.memory, size, pool, dead_pairs: 0 };
        Ok(Self {
            job,
            meter,
            largest_size,
            suspects,
            deadline: Duration::from_secs_f64(plan.deadline),
        })
    }

    /// Follows rank 0's orders up to the last.
    pub fn serve(&mut self) -> Ending {
        activity::begin("scanning");
        loop {
            match self.next_order() {
                Order::Ping(rank) => {
                    let is_heard = rank == self.job.group.rank() || self.gets_answer(rank);
                    self.send(0, &Report::Heard(is_heard))
                }
                Order::Measure(pairing) => {
                    let (start, to) = (Instant::now(), pairing.peer_host.clone());
                    let pair = vec![Ends { from: self.job.host.clone(), to }];
                    self.suspects.wait_for(
                        pair,
                        start,
                        Some(
                            start + self.deadline + self.meter.plan.grace().mul_f64(SAVED_AS_DEAD),
                        ),
                    );
                    self.send(0, &Report::Begun);
                    let report = self.measure(&pairing);
                    self.suspects.end_wait(matches!(report, Report::Dead { .. }));
                    self.send(0, &report)
                }
                // Rank 0 misses the same deadline, and says so.
                Order::FanIn(fan) => _ = self.fan_in(&fan),
                Order::Finish(ending) => return ending,
            }
        }
    }

    fn next_order(&self) -> Order {
        let order = || {
            if let Some((peer, ())) = self.job.world.poll_any(PING_TAG) {
                // If this is lost, the asker takes it for silence.
                self.channel(peer, ANSWER_TAG).offer(comm::encode(&()));
            }
            self.poll(0)
        };
        Wait { deadline: None, idle: true }.for_some(order).expect("there is no deadline")
    }

    fn gets_answer(&self, rank: Rank) -> bool {
        let peer = world_rank(self.job, rank);
        self.channel(peer, PING_TAG).offer(comm::encode(&()));
        self.channel(peer, ANSWER_TAG).receive::<()>().is_ok()
    }

    fn channel(&self, peer: Rank, tag: Tag) -> Channel<'a> {
        let wait = Wait::at_most(self.meter.plan.grace() / 3);
        Channel { communicator: self.job.world, peer, tag, wait }
    }

    /// One that is late still goes on, and one that is lost gets no answer.
    pub(super) fn send(&self, rank: Rank, letter: &impl Serialize) {
        self.job.post.send(world_rank(self.job, rank), Kind::Order, letter);
    }

    pub(super) fn poll<T: DeserializeOwned>(&self, rank: Rank) -> Option<T> {
        self.job.post.poll(world_rank(self.job, rank), Kind::Order)
    }

    pub(super) fn fan_in(&mut self, fan: &Fan) -> Result<f64> {
        let mb_s = self.meter.fan_in(fan, self.deadline);
        activity::begin("scanning");
        mb_s
    }

    pub(super) fn measure(&mut self, pairing: &Pairing) -> Report {
        let report = self.meter.measure(pairing, self.deadline);
        activity::begin("scanning");
        report
    }
}
