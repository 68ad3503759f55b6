//! On RDMA, an MPI library that gets no answer aborts its rank. This keeps the pair that did it.

use bench::events::{Event, Sink};
use comm::crash;
use itertools::Itertools;
use record::Ends;
use record::units::some_of;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// No library times out sooner, so an earlier abort has another cause.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(1);

/// What this rank is waiting for. Clones are for the thread that reports an abort.
#[derive(Clone, Default)]
pub struct Suspects(Arc<Mutex<Waiting>>);

#[derive(Default)]
struct Waiting {
    since: Option<Instant>,
    pairs: Vec<Ends>,
    /// By then rank 0 has saved those pairs as dead.
    saved_by: Option<Instant>,
    dead: Vec<Ends>,
}

impl Suspects {
    /// From now on an abort by the library names them, and tells the sink.
    pub fn watch(sink: impl Sink + Clone + Send + Sync + 'static) -> Self {
        let suspects = Self::default();
        let shared = suspects.clone();
        crash::before_giving_up(move || shared.blame(&mut sink.clone()));
        suspects
    }

    fn with<T>(&self, action: impl FnOnce(&mut Waiting) -> T) -> T {
        action(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn wait_for(&self, pairs: Vec<Ends>, since: Instant, saved_by: Option<Instant>) {
        self.with(|own| (own.pairs, own.since, own.saved_by) = (pairs, Some(since), saved_by));
    }

    pub fn end_wait(&self, is_dead: bool) {
        self.with(|own| {
            let pairs = std::mem::take(&mut own.pairs);
            own.dead.extend(pairs.into_iter().filter(|_| is_dead));
        });
    }

    fn blame(&self, sink: &mut dyn Sink) -> Option<String> {
        let (pairs, saved_by) = self.with(|own| {
            let is_late = own.since.is_some_and(|since| since.elapsed() >= SHORTEST_TIMEOUT);
            match own.dead.is_empty() {
                true if is_late => (own.pairs.clone(), own.saved_by),
                _ => (own.dead.clone(), None),
            }
        });
        pairs.first()?;
        // The job is ending with a message of its own.
        let _ = sink.emit(Event::DeadPairs(&pairs));
        std::thread::sleep(saved_by.map_or(Duration::ZERO, |time| time - Instant::now()));
        Some(format!("no answer came between {}; {SCAN_THE_REST}", in_words(&pairs)))
    }
}

pub const SCAN_THE_REST: &str =
    "check those routes, and scan the rest with --skip-dead and the file of --output";

pub fn advice_for_rank_0(reaches_few: bool) -> String {
    let suspect = if reaches_few { "that host's own NIC and cable" } else { "those routes" };
    format!(
        "check {suspect}, and scan the rest with rank 0 on another host, --skip-dead and the file of --output"
    )
}

pub fn in_words(pairs: &[Ends]) -> String {
    some_of(&pairs.iter().map(Ends::as_pair).collect_vec())
}
