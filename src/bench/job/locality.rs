//! `--require`: refusing ranks that were placed otherwise than the user meant.

use super::Job;
use crate::plan::Locality;
use crate::traffic::Member;
use itertools::Itertools;
use record::failure::Result;

/// For this rank and one that it talks to.
pub fn of_pair(job: &Job, members: &[Member], peer: usize) -> Result<()> {
    let rank = job.group.rank();
    let (ours, theirs) = (&members[rank].host, &members[peer].host);
    let hosts = || members.iter().unique_by(|member| &member.host).count();
    match job.options.require {
        Some(Locality::InterNode) if ours == theirs => fail!(
            "--require inter-node, but ranks {rank} and {peer} are both on {ours}; place them on two \
             hosts or more with {}",
            job.facts().launcher.separate_pairs(members.len(), hosts())
        ),
        Some(Locality::IntraNode) if ours != theirs => fail!(
            "--require intra-node, but rank {rank} is on {ours} and rank {peer} on {theirs}; name one \
             host, or use `srun -N 1`"
        ),
        _ => Ok(()),
    }
}

/// For ranks that all do. `spread` is the way to get them a host each.
pub fn of_all(wanted: Option<Locality>, ranks: usize, hosts: usize, spread: &str) -> Result<()> {
    match wanted {
        Some(Locality::InterNode) if hosts < ranks => {
            fail!("--require inter-node, but some ranks share a host; {spread}")
        }
        Some(Locality::IntraNode) if hosts > 1 => {
            fail!("--require intra-node, but the ranks are on {hosts} hosts; name one host")
        }
        _ => Ok(()),
    }
}
