//! Finds the ranks that rank 0 cannot reach, before anything has to wait for them.

use comm::mpi::{Channel, Communicator, Kind, Post, Wait, names};
use comm::{Group, Rank, Tag, activity, encode};
use host::advice::LauncherKind;
use host::probe::launcher;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

const NEIGHBOUR_TAG: Tag = 4;
/// Ranks leave MPI's start at different times, and a first connection can be slow.
pub const USUAL_PATIENCE: Duration = Duration::from_secs(15);
const PAUSE: Duration = Duration::from_millis(1);

/// Those ranks, each with its host if a neighbour has heard from it.
pub type Absent = BTreeMap<Rank, Option<String>>;
type Name = (Rank, String);

pub struct RollCall<'a> {
    pub world: &'a Communicator,
    pub post: &'a Post<'a>,
    /// From a rank to the next on its rail.
    pub stride: usize,
}

/// The ranks before and after it on its rail, but for the one on rank 0's host. Hosts are mostly in the
/// order of their leaves, so one of the two reaches it without an uplink.
pub fn neighbours(rank: Rank, ranks: usize, stride: usize) -> impl Iterator<Item = Rank> {
    let both = [rank.saturating_sub(stride), rank + stride].into_iter();
    both.filter(move |own| rank >= stride && (stride..ranks).contains(own))
}

impl RollCall<'_> {
    /// Collective. It does not return on a rank that is absent.
    pub fn take(&self, host: &str, patience: Duration) -> Absent {
        if self.world.rank() == 0 { self.call(patience) } else { self.answer(host, patience) }
    }

    fn call(&self, patience: Duration) -> Absent {
        let others = 1..self.world.size();
        let mut absent: Absent = others.clone().map(|rank| (rank, None)).collect();
        let mut last_news = Instant::now();
        while !absent.is_empty() && last_news.elapsed() < patience {
            for peer in others.clone() {
                match self.post.poll::<Name>(peer, Kind::RollCall) {
                    Some((rank, _)) if rank == peer => {
                        absent.remove(&rank);
                        last_news = Instant::now();
                    }
                    Some((rank, host)) => {
                        _ = absent.entry(rank).and_modify(|own| *own = Some(host))
                    }
                    None => {}
                }
            }
            activity::beat();
            std::thread::sleep(PAUSE);
        }
        others
            .filter(|own| !absent.contains_key(own))
            .for_each(|own| self.post.send(own, Kind::RollCall, &absent));
        absent
    }

    fn answer(&self, host: &str, patience: Duration) -> Absent {
        let Self { world, post, stride } = *self;
        let (own, start): (Name, _) = ((world.rank(), host.into()), Instant::now());
        post.send(0, Kind::RollCall, &own);
        let mut has_told_others = false;
        loop {
            if let Some(absent) = post.poll(0, Kind::RollCall) {
                return absent;
            }
            if start.elapsed() > patience / 2 && !std::mem::replace(&mut has_told_others, true) {
                // The other launchers know each rank's host by themselves.
                if launcher::kind() == LauncherKind::Hydra {
                    names::publish(own.0, host);
                }
                for peer in neighbours(own.0, world.size(), stride) {
                    let wait = Wait::at_most(PAUSE);
                    Channel { communicator: world, peer, tag: NEIGHBOUR_TAG, wait }
                        .offer(encode(&own));
                }
            }
            if let Some((_, name)) = world.poll_any::<Name>(NEIGHBOUR_TAG) {
                post.send(0, Kind::RollCall, &name);
            }
            // The others may be scanning without this rank, for as long as they need.
            activity::beat();
            std::thread::sleep(PAUSE);
        }
    }
}
