//! Finds the ranks that rank 0 cannot reach, before anything has to wait for them.

use comm::mpi::{Channel, Communicator, Wait};
use comm::{Group, Rank, Tag, activity};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

const TAG: Tag = 4;
/// Ranks leave MPI's start at different times, and a first connection can be slow.
const LEAST_PATIENCE: Duration = Duration::from_secs(15);
const PAUSE: Duration = Duration::from_millis(1);

/// Those ranks, each with its host if a neighbour could pass that on.
pub type Absent = BTreeMap<Rank, Option<String>>;
type Name = (Rank, String);

/// Collective. It does not return on a rank that is absent.
pub fn take(world: &Communicator, host: &str, patience: Duration) -> Absent {
    let patience = patience.max(LEAST_PATIENCE);
    if world.rank() == 0 { call(world, patience) } else { answer(world, host, patience) }
}

/// A send that has not ended in this time still goes on.
fn channel(communicator: &Communicator, peer: Rank) -> Channel<'_> {
    let wait = Wait { deadline: Some(Instant::now() + Duration::from_secs(1)), idle: true };
    Channel { communicator, peer, tag: TAG, wait }
}

fn call(world: &Communicator, patience: Duration) -> Absent {
    let mut absent: Absent = (1..world.size()).map(|rank| (rank, None)).collect();
    let (mut present, mut last_news) = (BTreeSet::new(), Instant::now());
    while !absent.is_empty() && last_news.elapsed() < patience {
        for peer in 1..world.size() {
            match channel(world, peer).poll::<Name>() {
                Some((rank, _)) if rank == peer => {
                    absent.remove(&rank);
                    present.insert(rank);
                    last_news = Instant::now();
                }
                Some((rank, host)) => _ = absent.entry(rank).and_modify(|own| *own = Some(host)),
                None => {}
            }
        }
        activity::beat();
        std::thread::sleep(PAUSE);
    }
    present.into_iter().for_each(|rank| _ = channel(world, rank).send(&absent));
    absent
}

fn answer(world: &Communicator, host: &str, patience: Duration) -> Absent {
    let (rank, others, start) = (world.rank(), world.size() - 1, Instant::now());
    let (next, previous) = (rank % others + 1, (rank + others - 2) % others + 1);
    let own: Name = (rank, host.into());
    let _ = channel(world, 0).send(&own);
    let mut has_told_neighbour = others == 1;
    loop {
        if let Some(absent) = channel(world, 0).poll() {
            return absent;
        }
        if !has_told_neighbour && start.elapsed() > patience / 2 {
            has_told_neighbour = true;
            let _ = channel(world, next).send(&own);
        }
        if let Some(name) = channel(world, previous).poll::<Name>() {
            let _ = channel(world, 0).send(&name);
        }
        // Any longer wait is the watchdog's to end.
        if start.elapsed() < 2 * patience {
            activity::beat();
        }
        std::thread::sleep(PAUSE);
    }
}
