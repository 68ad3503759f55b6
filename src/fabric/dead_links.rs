//! How a job ends when a dead link keeps MPI from shutting down.

use crate::scan::rest::NAMELESS;
use bench::job::Job;
use comm::abort;
use comm::mpi::names;
use host::advice::LauncherKind;
use host::probe::launcher;
use itertools::Itertools;
use record::failure::{Status, let_output_pass};
use record::host_list::is_same_host;
use std::time::Duration;

/// For the other ranks. Rank 0 has `grace` to save the record and end the job.
pub fn leave_after_rank_0(grace: Duration) -> ! {
    // Only srun lets rank 0 go on without them, and it prints a line for each that has a status.
    if launcher::is_srun() {
        let_output_pass();
        abort::leave(Status::Measured)
    }
    std::thread::sleep(grace);
    abort::leave(Status::Stalled)
}

/// For rank 0. `others_leave` says that each of them knows to.
pub fn end_without_mpi(status: Status, others_leave: bool) -> ! {
    // srun would report the signal of an abort, not its status.
    if others_leave && launcher::is_srun() {
        abort::outlive_the_others(status);
        abort::leave(status)
    }
    abort::end(status)
}

/// The ranks that answered the roll call, in the order of the job's environment.
pub fn present_ranks(job: &Job) -> Vec<usize> {
    (0..).filter(|rank| !job.absent.contains_key(rank)).take(job.environment.ranks.len()).collect()
}

/// The place in MPI's world of a rank of the job's group.
pub fn world_rank(job: &Job, rank: usize) -> usize {
    job.absent.keys().fold(rank, |rank, &absent| rank + usize::from(absent <= rank))
}

/// The hosts of the ranks that did not, by their own word or by the launcher's.
pub fn absent_hosts(job: &Job) -> Vec<String> {
    if job.absent.is_empty() {
        return Vec::new();
    }
    let present = present_ranks(job).into_iter().zip(&job.environment.ranks).collect_vec();
    let fits = |hosts: &Vec<String>| {
        hosts.len() == present.len() + job.absent.len()
            && present.iter().all(|&(rank, own)| is_same_host(&hosts[rank], own.own_name()))
    };
    let from_slurm = launcher::host_lists().into_iter().find(fits);
    let name = |(&rank, host): (&usize, &Option<String>)| {
        let listed = from_slurm.as_ref().map(|hosts| hosts[rank].clone());
        // Where NICs are dealt out, every host has as many ranks, in order.
        let stride = job.nics.ranks_on_host.unwrap_or(1);
        let mate = present
            .iter()
            .find(|own| own.0 / stride == rank / stride)
            .map(|own| own.1.host.clone());
        mate.or(host.clone())
            .or(listed)
            .or_else(|| comm::pmix::host_of(rank))
            .or_else(|| (launcher::kind() == LauncherKind::Hydra).then(|| names::host_of(rank))?)
            .unwrap_or(format!("{NAMELESS}{rank}"))
    };
    job.absent.iter().map(name).collect()
}
