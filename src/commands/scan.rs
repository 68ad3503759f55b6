//! `linkgauge scan`. Rank 0 hands out each round's pairs and collects their readings; the other
//! ranks keep nothing.

use crate::analysis::scan::{self, Network, Pair, Reading, Schedule};
use crate::analysis::setup::some_of;
use crate::comm::timed::{Line, Note};
use crate::comm::{Rank, Tag, World, abort, activity};
use crate::failure::{Failure, Result, Status};
use crate::measure::job::Job;
use crate::measure::{Needs, PairProbe, Progress, Supply, reporter, shared_gpu};
use crate::memory::Store;
use crate::plan::{Locality, ScanPlan};
use crate::probe::launcher::{Launcher, SRUN};
use crate::results::{Ends, Scan, Side};
use itertools::Itertools;
use std::time::{Duration, Instant};

const ORDER_TAG: Tag = 2;
const FIRST_PAIR_TAG: Tag = 16;
/// A rank that has not reported this long after its pair's deadline is itself stuck or cut off.
const GRACE: Duration = Duration::from_secs(3);

/// The kinds of order. A measuring order also has the peer, the tag, and whether to go first. The
/// last one says whether there were dead pairs, wrong data and suspects.
const MEASURE: u64 = 1;
const FINISH: u64 = 2;

pub fn run(job: &Job, plan: &ScanPlan) -> Result<Status> {
    let world = job.world;
    let (ranks, names) =
        world.agree(if world.is_root() { members(job, plan) } else { Ok(Default::default()) })?;
    let is_member = world.broadcast(0, &ranks).contains(&world.rank);
    let stores = [Side::Source, Side::Destination]
        .map(|side| Store::new(plan.settings.memory_of(side), &plan.settings));
    let (wanted, mut needs) = (stores.map(|store| (store, plan.size as usize)), Needs::default());
    if is_member {
        needs.for_mpi(&wanted, &plan.settings);
    }
    let supply = Supply::new(job, &needs)?;
    if plan.settings.needs_gpu() {
        shared_gpu(job, is_member && stores.iter().all(|store| store.kind.is_on_gpu()));
    }
    let seed = plan.rounds.map(|_| job.seed(plan.seed));
    let blocks = supply.take(if is_member { &wanted } else { &[] })?;
    let stream_time = Duration::from_secs_f64(plan.time_per_link);
    let probe = is_member.then(|| {
        PairProbe::new([0, 1].map(|n| blocks[n].span()), stores[1], plan.size as usize, stream_time)
    });
    let mut member = Member { world, probe, deadline: Duration::from_secs_f64(plan.deadline) };
    activity::begin("scanning");
    if !world.is_root() {
        return member.obey();
    }
    let schedule = Schedule::new(ranks.len(), plan.rounds.zip(seed), plan.serial);
    reporter::update(|record| record.scan = Some(Scan { seed, ..Scan::new(names, plan.size) }));
    let progress = Progress::new(job, schedule.round_count());
    let mut root = Root {
        member,
        silent: vec![false; world.size],
        ranks,
        rounds: 0,
        progress,
        next_save: Instant::now(),
    };
    scan::run(&mut root, &schedule, &plan.marks)?;
    root.finish()
}

/// The ranks that take part, and their names.
fn members(job: &Job, plan: &ScanPlan) -> Result<(Vec<Rank>, Vec<String>)> {
    let members: Vec<_> = match plan.every_rank {
        true => job
            .ranks()
            .iter()
            .map(|rank| (rank.rank, format!("{}/{}", rank.host, rank.rank)))
            .collect(),
        false => job
            .ranks()
            .iter()
            .unique_by(|rank| &rank.host)
            .map(|rank| (rank.rank, rank.host.clone()))
            .collect(),
    };
    let hosts = job.ranks().iter().map(|rank| &rank.host).unique().count();
    match (members.len(), job.options.require) {
        (1, _) if job.world.size == 1 => {
            fail!("scan needs two ranks or more; launch it with one on each host")
        }
        (1, _) => fail!(
            "all ranks are on {}; place one on each host, or add --every-rank to map this one",
            members[0].1
        ),
        (count, Some(Locality::InterNode)) if hosts < count => {
            fail!("--require inter-node, but some ranks share a host; leave out --every-rank")
        }
        (_, Some(Locality::IntraNode)) if hosts > 1 => {
            fail!("--require intra-node, but the ranks are on {hosts} hosts; name one host")
        }
        _ => Ok(members.into_iter().unzip()),
    }
}

struct Member {
    world: World,
    probe: Option<PairProbe>,
    deadline: Duration,
}

impl Member {
    fn control(&self, peer: Rank, deadline: Option<Instant>) -> Line {
        Line { world: self.world, peer, tag: ORDER_TAG, deadline, idle: true }
    }

    fn obey(&mut self) -> Result<Status> {
        let root = self.control(0, None);
        loop {
            match root.hear().expect("there is no deadline") {
                order @ [MEASURE, ..] => {
                    root.tell(self.measure(order)).expect("there is no deadline")
                }
                [_, 0, corrupt, bad] => {
                    return verdict(self.world, corrupt != 0, bad != 0, String::new());
                }
                _ => {
                    // MPI cannot shut down with abandoned requests, and rank 0 must be first to end.
                    std::thread::sleep(GRACE);
                    abort::leave(Status::Stalled)
                }
            }
        }
    }

    fn measure(&mut self, [_, peer, tag, first]: Note) -> Note {
        let deadline = Some(Instant::now() + self.deadline);
        let line =
            Line { world: self.world, peer: peer as Rank, tag: tag as Tag, deadline, idle: false };
        let reading = self.probe.as_mut().and_then(|probe| probe.measure(line, first != 0).ok());
        reading.map_or([0; 4], |found| {
            [
                1,
                found.bandwidth.to_bits().into(),
                found.latency.to_bits().into(),
                found.received_intact.into(),
            ]
        })
    }
}

fn reading([finished, bandwidth, latency, intact]: Note) -> Option<Reading> {
    let [bandwidth, latency] = [bandwidth, latency].map(|bits| f32::from_bits(bits as u32));
    (finished != 0).then_some(Reading { bandwidth, latency, received_intact: intact != 0 })
}

/// The same on every rank. `message` matters only on rank 0.
fn verdict(world: World, corrupt: bool, bad: bool, message: String) -> Result<Status> {
    if corrupt {
        // The scan is whole, whatever it found.
        world.agree(reporter::finish())?;
        return Err(Failure { message, shared: true });
    }
    Ok(Status::bad_if(bad))
}

struct Root {
    member: Member,
    ranks: Vec<Rank>,
    /// Ranks that stopped answering, and get no more orders.
    silent: Vec<bool>,
    rounds: u64,
    progress: Progress,
    next_save: Instant,
}

impl Network for Root {
    fn measure(&mut self, pairs: &[Pair]) -> Vec<Option<[Reading; 2]>> {
        self.progress.step_with_estimate("rounds");
        self.rounds += 1;
        // A new tag keeps a late pair's leftovers out of later rounds.
        let tag = FIRST_PAIR_TAG as u64 + self.rounds % 30_000;
        let pairs = pairs.iter().map(|&(a, b)| [self.ranks[a], self.ranks[b]]).collect_vec();
        let live =
            pairs.iter().map(|pair| pair.iter().all(|&rank| !self.silent[rank])).collect_vec();
        let (mut own, deadline) = (None, Instant::now() + self.member.deadline + GRACE);
        for &[a, b] in pairs.iter().zip(&live).filter(|(_, live)| **live).map(|(pair, _)| pair) {
            for (rank, order) in
                [(a, [MEASURE, b as u64, tag, 1]), (b, [MEASURE, a as u64, tag, 0])]
            {
                match rank {
                    0 => own = Some(order),
                    _ => {
                        self.silent[rank] |=
                            self.member.control(rank, Some(deadline)).tell(order).is_err()
                    }
                }
            }
        }
        let own = own.map(|order| self.member.measure(order));
        let mut collect = |rank: Rank| {
            // Waiting for one silent rank must not use up the time of those that have answered.
            let deadline = Some(deadline.max(Instant::now() + GRACE / 10));
            let note =
                if rank == 0 { own } else { self.member.control(rank, deadline).hear().ok() };
            self.silent[rank] |= note.is_none();
            note.and_then(reading)
        };
        let both = |(pair, live): (&[Rank; 2], bool)| {
            let [a, b] = live.then(|| pair.map(&mut collect))?;
            Some([a?, b?])
        };
        pairs.iter().zip(live).map(both).collect()
    }

    fn with_scan<T>(&mut self, work: impl FnOnce(&mut Scan) -> T) -> T {
        reporter::update(|record| work(record.scan.as_mut().expect("the scan has begun")))
            .expect("rank 0 has the record")
    }

    /// A large scan's file takes seconds to write, so saving gets a twentieth of the time.
    fn round_is_over(&mut self) -> Result<()> {
        let start = Instant::now();
        if start >= self.next_save {
            reporter::save()?;
            self.next_save = start + 20 * start.elapsed();
        }
        Ok(())
    }
}

impl Root {
    fn finish(mut self) -> Result<Status> {
        self.progress.erase();
        let name = |links: &[Ends], word| {
            let names =
                links.iter().map(|ends| format!("{} {word} {}", ends.from, ends.to)).collect_vec();
            some_of(&names.iter().map(String::as_str).collect_vec())
        };
        let (dead, corrupt, bad) = self.with_scan(|scan| {
            (name(&scan.dead_links, "and"), name(&scan.corrupt_links, "to"), !scan.is_healthy())
        });
        let world = self.member.world;
        let order =
            [FINISH, u64::from(!dead.is_empty()), u64::from(!corrupt.is_empty()), bad.into()];
        if !dead.is_empty() {
            reporter::finish()?;
        }
        for rank in (1..world.size).filter(|&rank| !self.silent[rank]) {
            // A rank that misses this ends with the job.
            let _ = self.member.control(rank, Some(Instant::now() + GRACE)).tell(order);
        }
        if dead.is_empty() {
            let message = format!(
                "data arrived wrong from {corrupt}; trust no figure from there, and run `bw -c` on that pair"
            );
            return verdict(world, !corrupt.is_empty(), bad, message);
        }
        let seconds = self.member.deadline.as_secs_f64();
        failure!("no result within {seconds} s between {dead}; check those links, or raise --deadline if they are only slow").print();
        // srun would report the signal of an abort, not its status.
        let all_leave = Launcher::detect().is_some_and(|launcher| launcher.name == SRUN)
            && !self.silent.contains(&true);
        if all_leave { abort::leave(Status::Stalled) } else { abort::end(Status::Stalled) }
    }
}
