//! Ranks and threads that must take turns on a core.

use super::facts::JobFacts;
use host::advice::Layer;
use itertools::Itertools;
use record::units::{counted, some_of};
use record::{Code, Finding, Placement, cpu_set};
use std::collections::BTreeSet;

/// A rank that will keep its CPUs busy, and with how many threads.
#[derive(Clone, Copy)]
pub struct Demand {
    pub rank: usize,
    pub threads: usize,
}

/// Ranks that have fewer cores between them than threads.
pub struct Crowd {
    members: Vec<Demand>,
    cores: usize,
}

/// Between hosts, a thread of NCCL's own drives the NIC while the rank waits for the GPU.
pub fn helper_threads(job: JobFacts) -> usize {
    usize::from(job.library.layer == Layer::Nccl && job.spans_hosts())
}

/// At most `at_once` threads of the job are ever busy together.
pub fn crowds(ranks: &[Placement], demands: &[Demand], at_once: usize) -> Vec<Crowd> {
    let cores_of = |demand: &Demand| {
        let Placement { cores, cpus, .. } = &ranks[demand.rank];
        Some((*demand, cpu_set(cores.as_ref().or(cpus.as_ref())?)))
            .filter(|found| !found.1.is_empty())
    };
    let bound = demands.iter().filter_map(cores_of).collect_vec();
    let by_host = bound.iter().into_group_map_by(|(demand, _)| &ranks[demand.rank].host);
    // Each container's launcher binds its first rank to the machine's first core.
    let on_one_core = bound.iter().filter(|(_, cores)| cores.len() == 1);
    let by_machine = on_one_core
        .filter_map(|found| Some((ranks[found.0.rank].machine?, found)))
        .into_group_map();
    let mut crowds = Vec::new();
    for neighbours in by_host.into_values().chain(by_machine.into_values()) {
        let all: BTreeSet<u16> = neighbours.iter().flat_map(|found| &found.1).copied().collect();
        for cores in neighbours.iter().map(|found| &found.1).chain([&all]).unique() {
            let confined = neighbours.iter().filter(|found| found.1.is_subset(cores));
            let crowd =
                Crowd { members: confined.map(|found| found.0).collect(), cores: cores.len() };
            if crowd.threads().min(at_once) > crowd.cores {
                crowds.push(crowd);
            }
        }
    }
    crowds.sort_by_key(|crowd| (crowd.members[0].rank, crowd.cores));
    crowds
}

pub fn crowded_ranks(crowds: &[Crowd]) -> BTreeSet<usize> {
    crowds.iter().flat_map(|crowd| &crowd.members).map(|demand| demand.rank).collect()
}

impl Crowd {
    fn threads(&self) -> usize {
        self.members.iter().map(|demand| demand.threads).sum()
    }
}

pub fn shared_core(job: JobFacts, crowds: &[Crowd]) -> Option<Finding> {
    let crowd = crowds.first()?;
    let places = crowd.members.iter().map(|demand| &job.ranks[demand.rank]).collect_vec();
    let cpus: BTreeSet<u16> =
        places.iter().filter_map(|place| place.cpus.as_deref()).flat_map(cpu_set).collect();
    let mut who = match &places[..] {
        [only] => format!("rank {}", only.rank),
        [a, b] => format!("ranks {} and {}", a.rank, b.rank),
        _ => format!("ranks {}", some_of(&places.iter().map(|place| place.rank).collect_vec())),
    };
    let most_threads = crowd.members.iter().map(|demand| demand.threads).max()?;
    if most_threads > 1 {
        who = format!("the {} threads of {who}", crowd.threads());
    }
    let hosts = places.iter().map(|place| &place.host).unique().collect_vec();
    let host = match &hosts[..] {
        [only] => only.to_string(),
        _ => format!("the machine that runs {}", some_of(&hosts)),
    };
    let cores = counted(crowd.cores, "core");
    let evidence = if crowd.threads() <= cpus.len() {
        format!("run on the hardware threads of only {cores} of {host}, which slow each other")
    } else if let Ok(cpu) = cpus.iter().exactly_one() {
        let all = if crowd.threads() == 2 { "both" } else { "all" };
        format!("are {all} confined to CPU {cpu} of {host}, so the figures time the scheduler")
    } else {
        format!("have only {cores} of {host} between them, so the figures time the scheduler")
    };
    let bind = job.launcher.bind(most_threads);
    let fix = if hosts.len() > 1 {
        "give each container cores of its own, or turn the launcher's binding off".into()
    } else if helper_threads(job) > 0 {
        format!("NCCL's network thread needs a core too, so give each rank two with {bind}")
    } else if most_threads > 1 {
        format!("lower -t, or give each thread a core with {bind}")
    } else {
        format!("start no more ranks on a host than it has cores, and give each one with {bind}")
    };
    Some(Code::SharedCore.warning(format!("{who} {evidence}; {fix}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::examples::{open_mpi, ranks};
    use helpers::assert_warning;

    fn judge(ranks: &[Placement], threads: &[usize]) -> Option<Finding> {
        let demands = threads.iter().enumerate().map(|(rank, &threads)| Demand { rank, threads });
        shared_core(open_mpi(ranks), &crowds(ranks, &demands.collect_vec(), usize::MAX))
    }

    #[test]
    fn a_core_for_each_thread_is_sound() {
        for places in [[("a", "3"), ("b", "3")], [("a", "0-1"); 2], [("a", "0"), ("a", "1")]] {
            assert_eq!(judge(&ranks(&places), &[1, 1]), None);
        }
        assert_eq!(judge(&ranks(&[("a", "0-2"); 2]), &[1, 2]), None);
    }

    #[test]
    fn more_ranks_or_threads_than_cores_are_named() {
        let warns = |places: &[_], threads: &[_], part| {
            assert_warning(judge(&ranks(places), threads), "shared-core", &[part])
        };
        warns(&[("a", "3"); 2], &[1, 1], "ranks 0 and 1 are both confined to CPU 3 of a");
        warns(&[("a", "0-1"); 3], &[1; 3], "ranks 0, 1, 2 have only 2 cores");
        warns(&[("a", "0-1"); 2], &[1, 2], "the 3 threads of ranks 0 and 1");
        warns(&[("a", "0"), ("a", "1")], &[1, 2], "--map-by slot:PE=2");
        warns(&[("a", "0-1"), ("a", "1-2"), ("a", "0,2"), ("a", "0")], &[1; 4], "only 3 cores");
    }

    #[test]
    fn hardware_threads_of_one_core_are_not_two_cores() {
        let mut siblings = ranks(&[("a", "0"), ("a", "32")]);
        siblings[1].cores = Some("0".into());
        assert_warning(
            judge(&siblings, &[1, 1]),
            "shared-core",
            &["hardware threads of only 1 core"],
        );
    }

    #[test]
    fn containers_may_be_bound_to_one_core_of_their_machine() {
        let mut containers = ranks(&[("a", "0"), ("b", "0")]);
        containers.iter_mut().for_each(|rank| rank.machine = Some(0));
        assert_warning(judge(&containers, &[1, 1]), "shared-core", &["the machine that runs a, b"]);
    }

    #[test]
    fn ranks_that_take_turns_by_design_do_not_crowd() {
        let demands = [0, 1, 2].map(|rank| Demand { rank, threads: 1 });
        assert!(crowds(&ranks(&[("a", "0-1"); 3]), &demands, 2).is_empty());
    }
}
