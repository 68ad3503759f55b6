//! A scan over MPI. Rank 0 hands out each round's pairs and collects their readings. Each pair is
//! a group of its own on the engine, and the other ranks keep nothing.

mod answers;
mod coordinator;
mod disturbances;
mod evidence;
pub mod giving_up;
mod orders;
mod pair;
mod ports;
mod worker;

pub use coordinator::Coordinator;
pub use orders::Ending;
pub use worker::Worker;

use crate::scan::plan::ScanPlan;
use bench::job::{Job, locality};
use diagnosis::scan::MOST_HOSTS;
use itertools::Itertools;
use record::Placement;
use record::failure::Result;
use std::time::Duration;

/// A rank that has not reported this long after its pair's deadline is itself stuck or cut off.
pub const GRACE: Duration = Duration::from_secs(3);

/// By this time after a pair's deadline, its ranks have said that they missed it.
const LATE_REPORTS: Duration = Duration::from_millis(700);
/// By this time rank 0 has saved the pair as dead, and has not yet blamed a silent host for it.
const SAVED_AS_DEAD: Duration = Duration::from_millis(2000);

/// The ranks that take part. Only rank 0 can know.
pub fn participants<'a>(job: &'a Job, plan: &ScanPlan) -> Result<Vec<&'a Placement>> {
    if !job.group.is_root() {
        return Ok(Vec::new());
    }
    let ranks = &job.environment.ranks;
    let one_on_each = ranks.iter().unique_by(|rank| &rank.host).collect_vec();
    let hosts = one_on_each.len();
    let participants = if plan.every_rank { ranks.iter().collect() } else { one_on_each };
    if ranks.len() == 1 {
        fail!("scan needs two ranks or more; launch it with one on each host");
    }
    if let [only] = participants[..] {
        fail!(
            "all ranks are on {}; place one on each host, or add --every-rank to map this one",
            only.host
        );
    }
    if participants.len() > MOST_HOSTS {
        fail!("a scan takes up to {MOST_HOSTS} hosts or ranks; scan the cluster in parts");
    }
    if let Some(unused) =
        plan.host_rates.iter().find(|own| !ranks.iter().any(|place| own.names(place)))
    {
        fail!(
            "--host-rate names {}, but no rank runs there; use the names that `hostname` prints",
            record::units::some_of(&unused.hosts)
        );
    }
    locality::of_all(job.options.require, participants.len(), hosts, "leave out --every-rank")?;
    Ok(participants)
}
