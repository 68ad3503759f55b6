//! Barriers that nobody blocks in. They go through rank 0, since a collective could cross a dead
//! link, and then no rank would know which.

use bench::job::{Job, watchdog};
use comm::mpi::Outbox;
use comm::{Rank, Tag, abort, activity};
use itertools::Itertools;
use record::units::some_of;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

const TAG: Tag = 11;
/// After the first dead pair, for the reports of others.
const LATE_REPORTS: Duration = Duration::from_secs(1);
const LONGEST_POLL: Duration = Duration::from_millis(100);

#[derive(Serialize, Deserialize)]
enum Word {
    Ready,
    /// Nothing has come from this rank in the time allowed.
    Silent(Rank),
    GoOn,
}

pub struct Meetings<'a> {
    job: &'a Job<'a>,
    outbox: Outbox<'a>,
    /// The time without a message that the watchdog would allow.
    pub allowance: Duration,
    /// For the slowest rank's work before a meeting, if nothing holds it up.
    planned: Duration,
    /// The time that this rank has spent polling, so that a suspended job is not blamed on waking.
    pub now: Duration,
    last_poll: Instant,
    began: Duration,
    is_ready: bool,
    /// Only rank 0 keeps these.
    ready: BTreeSet<Rank>,
    dead: BTreeSet<[Rank; 2]>,
    first_death: Option<Duration>,
}

impl<'a> Meetings<'a> {
    pub fn new(job: &'a Job<'a>, planned: Duration) -> Self {
        Self {
            job,
            outbox: Outbox::new(job.world, TAG),
            allowance: Duration::from_secs_f64(
                job.options.timeout.unwrap_or(watchdog::BASE_SECONDS),
            ),
            planned,
            now: Duration::ZERO,
            last_poll: Instant::now(),
            began: Duration::ZERO,
            is_ready: false,
            ready: BTreeSet::new(),
            dead: BTreeSet::new(),
            first_death: None,
        }
    }

    pub fn report_silent(&mut self, peer: Rank) {
        self.tell_root(Word::Silent(peer));
    }

    fn tell_root(&mut self, word: Word) {
        match self.job.group.rank() {
            0 => self.take(0, word),
            _ => self.outbox.send(0, &word),
        }
    }

    fn take(&mut self, rank: Rank, word: Word) {
        if let Word::Silent(peer) = word {
            self.dead.insert([rank.min(peer), rank.max(peer)]);
            self.first_death.get_or_insert(self.now);
        } else {
            self.ready.insert(rank);
        }
    }

    /// Says whether every rank has been ready, and the next meeting then begins. It ends the job
    /// where one never will be.
    pub fn has_ended(&mut self, is_ready: bool) -> bool {
        let last_poll = std::mem::replace(&mut self.last_poll, Instant::now());
        self.now += (self.last_poll - last_poll).min(LONGEST_POLL);
        if is_ready && !std::mem::replace(&mut self.is_ready, true) {
            self.tell_root(Word::Ready);
        }
        self.outbox.tidy();
        // Waiting is no progress, but this has its own limit, and knows whom to name.
        activity::beat();
        let has_ended = if self.job.group.is_root() { self.lead() } else { self.follow() };
        if has_ended {
            (self.began, self.is_ready) = (self.now, false);
        }
        has_ended
    }

    fn lead(&mut self) -> bool {
        while let Some((rank, word)) = self.job.world.poll_any(TAG) {
            self.take(rank, word);
        }
        let ranks = &self.job.environment.ranks;
        if self.ready.len() == ranks.len() {
            (1..ranks.len()).for_each(|rank| self.outbox.send(rank, &Word::GoOn));
            self.ready.clear();
            return true;
        }
        let name = |rank: Rank| format!("rank {rank} on {}", ranks[rank].host);
        let (doing, seconds) = (|| activity::current().doing, self.allowance.as_secs_f64());
        if self.first_death.is_some_and(|first| self.now - first > LATE_REPORTS) {
            let pairs = self.dead.iter().map(|pair| pair.map(name).join(" and ")).collect_vec();
            abort::now(&failure!(
                NoProgress,
                "no message passed for {seconds} s between {}; check those pairs with `linkgauge \
                 scan`, or raise --timeout if they are only slow",
                some_of(&pairs)
            ));
        }
        if self.first_death.is_none() && self.now - self.began > self.planned + 2 * self.allowance {
            let late = (1..ranks.len()).filter(|rank| !self.ready.contains(rank));
            abort::now(&failure!(
                NoProgress,
                "{} got no word from {} while {}; check those pairs with `linkgauge scan`, or raise \
                 --timeout if they are only slow",
                abort::who(),
                some_of(&late.map(name).collect_vec()),
                doing()
            ));
        }
        false
    }

    fn follow(&mut self) -> bool {
        if self.now - self.began > self.planned + 3 * self.allowance + LATE_REPORTS {
            abort::job(&failure!(
                NoProgress,
                "{} got no word from rank 0; check that link with `linkgauge scan`",
                abort::who()
            ));
        }
        self.job.world.poll_any::<Word>(TAG).is_some()
    }

    pub fn finish(mut self) {
        self.outbox.flush();
    }
}
