//! Ends a job that has stopped making progress.

use crate::events::{Event, Sink};
use comm::activity::{self, Activity, Patience};
use comm::{abort, diagnosis};
use host::diagnosis::Symptom;
use record::Code;
use std::thread;
use std::time::{Duration, Instant};

/// Well within the time for which a rank that has crashed holds the job open.
const LONGEST_TICK: f64 = 0.5;
pub const BASE_SECONDS: f64 = 60.0;
const SLOWEST_BYTES_PER_SECOND: f64 = 1e6;
/// A hang in this activity has advice of its own.
pub(super) const STARTING_MPI: &str = "starting MPI";

/// `timeout` replaces the default allowance, in seconds.
pub fn start(timeout: Option<f64>, mut sink: impl Sink + Send + 'static) {
    let tick = timeout.map_or(LONGEST_TICK, |seconds| (seconds / 8.0).clamp(0.01, LONGEST_TICK));
    let tick = Duration::from_secs_f64(tick);
    thread::spawn(move || {
        // Ticks are counted, not the clock, so that a suspended job is not blamed on waking.
        let (mut pulse, mut still) = (activity::pulse(), Duration::ZERO);
        loop {
            thread::sleep(tick);
            let earlier = std::mem::replace(&mut pulse, activity::pulse());
            still = if pulse == earlier { still + tick } else { Duration::ZERO };
            let activity = activity::current();
            if still.as_secs_f64() >= LONGEST_TICK {
                // The main thread meets the same fault at its next save, and can report it.
                let _ = sink.emit(Event::Waiting(&activity.doing));
            }
            if let Some(limit) = allowance(activity.patience, timeout)
                && still.as_secs_f64() >= limit
            {
                let overdue = still.saturating_sub(Duration::from_secs_f64(limit));
                if overdue >= abort::message_delay() {
                    give_up(&activity, limit, &mut sink);
                }
            }
        }
    });
}

/// Rank 0 has the result. The others wait a little longer, in case it stands still.
pub fn end_at(last_moment: Instant) {
    thread::spawn(move || {
        thread::sleep(last_moment - Instant::now() + abort::message_delay() / 2);
        let activity = activity::current();
        if let Patience::Shutdown(status) = activity.patience {
            abort::claim_the_end();
            abort::end(status);
        }
        abort::now(&failure!(
            NoProgress,
            "the budget ran out while {} was {}; look for a host that hangs, or raise --budget",
            abort::who(),
            activity.doing
        ))
    });
}

fn allowance(patience: Patience, timeout: Option<f64>) -> Option<f64> {
    match patience {
        Patience::Bytes(bytes) => {
            Some(timeout.unwrap_or(BASE_SECONDS + bytes as f64 / SLOWEST_BYTES_PER_SECOND))
        }
        Patience::Shutdown(_) => Some(timeout.unwrap_or(BASE_SECONDS)),
        Patience::Endless => None,
    }
}

fn give_up(activity: &Activity, limit: f64, sink: &mut dyn Sink) -> ! {
    let limit = if limit < 1.0 { limit } else { (limit * 10.0).round() / 10.0 };
    if let Patience::Shutdown(status) = activity.patience {
        abort::claim_the_end();
        // The file is already whole without it.
        let _ = sink.emit(Event::Finding(Code::FinalizeHang.warning(format!(
            "MPI_Finalize did not return within {limit} s, after every result was saved; the figures \
             hold, and the MPI library's shutdown needs a look"
        ))));
        abort::end(status);
    }
    let usual = match &*activity.doing {
        STARTING_MPI => {
            "check that all ranks load the same MPI, and ping between neighbours in the list of hosts"
        }
        _ => "check that link and the other ranks",
    };
    let fix = diagnosis::of(Symptom::Hang).unwrap_or(usual.into());
    let failure = failure!(
        NoProgress,
        "{} made no progress for {limit} s while {}; {fix}, or raise --timeout if it is only slow",
        abort::who(),
        activity.doing
    );
    abort::now(&failure)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_allows_a_minute_and_the_pending_bytes_at_1_mb_s() {
        assert_eq!(allowance(Patience::Bytes(268_000_000), None), Some(328.0));
        assert_eq!(allowance(Patience::Bytes(268_000_000), Some(2.0)), Some(2.0));
        assert_eq!(allowance(Patience::Endless, Some(2.0)), None);
    }
}
