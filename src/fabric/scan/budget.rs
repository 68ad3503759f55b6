//! How a scan divides the time of `--budget`.

use host::probe::launcher::is_srun;
use record::flag_values;
use serde::Serialize;
use std::time::{Duration, Instant};

const LEAST_SECONDS: f64 = 6.0;
/// For the launcher, before the ranks begin and after they end: srun, and mpirun, which takes up to
/// three seconds to end a job that has a dead pair.
const LAUNCHER_SECONDS: [f64; 2] = [2.5, 4.2];
/// For a last round that misses its deadline, the verdict and the files: so many waits, up to so many seconds.
const CLOSING: [f64; 2] = [1.35, 10.0];
/// A scan has room for so many streams in each direction, which is what hosts and their retests need.
const FEWEST_STREAMS: f64 = 250.0;
const SHORTEST_STREAM_SECONDS: f64 = 0.01;

#[derive(Clone, Copy, Serialize)]
pub struct Budget {
    pub seconds: f64,
    #[serde(skip)]
    began: Instant,
}

impl Budget {
    /// It counts from now.
    pub fn parse(text: &str) -> Result<Self, String> {
        match flag_values::seconds(text)? {
            ..LEAST_SECONDS => {
                Err(format!("too short to start and end MPI; give {LEAST_SECONDS}s or more"))
            }
            seconds => Ok(Self { seconds, began: Instant::now() }),
        }
    }

    pub fn last_moment(self) -> Instant {
        self.began
            + Duration::from_secs_f64(self.seconds - LAUNCHER_SECONDS[usize::from(!is_srun())])
    }

    /// Of the time in which a round may still begin.
    pub fn seconds_left(self) -> f64 {
        let closing = (CLOSING[0] * self.patience().as_secs_f64()).min(CLOSING[1]);
        (self.last_moment() - Instant::now()).as_secs_f64() - closing
    }

    /// The longest wait for one host, so that a few dead ones leave time for the rest.
    pub fn patience(self) -> Duration {
        Duration::from_millis(100 * (self.seconds / 1.5).max(6.0) as u64)
    }

    /// The longest stream, where so many scans share the budget.
    pub fn time_per_link(self, scans: usize) -> f64 {
        (self.seconds / FEWEST_STREAMS / scans as f64).max(SHORTEST_STREAM_SECONDS)
    }
}
