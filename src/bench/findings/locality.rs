//! Ranks that are not where the user thinks.

use super::facts::JobFacts;
use host::host_names::has_namesake;
use itertools::Itertools;
use record::units::{counted, some_of};
use record::{Code, Finding, Placement};

pub fn duplicate_hostname(ranks: &[Placement]) -> Option<Finding> {
    let renamed = ranks.iter().filter(|rank| has_namesake(&rank.host)).unique_by(|rank| &rank.host);
    let (names, hosts): (Vec<_>, Vec<_>) =
        renamed.filter_map(|rank| Some((rank.hostname.as_ref()?, &rank.host))).unzip();
    (!hosts.is_empty()).then(|| {
        Code::DuplicateHostname.warning(format!(
            "different hosts have the same name ({}), and are told apart here as {}; give each a \
             name of its own, since MPI libraries and schedulers go by it",
            some_of(&names.into_iter().unique().collect_vec()),
            some_of(&hosts)
        ))
    })
}

/// `pairs` has each sending rank with each of its peers.
pub fn local_pairs(job: JobFacts, pairs: &[(usize, usize)]) -> Option<Finding> {
    let ranks = job.ranks;
    if ranks.iter().map(Placement::own_name).all_equal()
        && ranks.iter().map(|rank| &rank.host).all_equal()
    {
        return None;
    }
    let local = pairs.iter().filter(|&&(a, b)| job.host(a) == job.host(b)).collect_vec();
    let &&(a, b) = local.first()?;
    let hosts = ranks.iter().unique_by(|rank| &rank.host).count();
    let (first, second) = (ranks[a].own_name(), ranks[b].own_name());
    let fix = if first != second {
        format!("{first} and {second} are names of one host, so put the ranks on separate machines")
    } else {
        let placing = job.launcher.separate_pairs(ranks.len(), hosts);
        format!("the first half of the ranks talks to the second, so place them with {placing}")
    };
    let named = local.iter().map(|&&(a, b)| format!("ranks {a} and {b} on {}", job.host(a)));
    Some(Code::LocalPairs.warning(format!(
        "{} of {} stayed inside a host ({}), so the figures are not the network's; {fix}",
        local.len(),
        counted(pairs.len(), "pair"),
        some_of(&named.collect_vec())
    )))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::examples::{open_mpi, ranks};
    use helpers::assert_warning;
    use host::advice::LauncherKind;

    const HALVES: [(usize, usize); 2] = [(0, 2), (1, 3)];

    #[test]
    fn pairs_inside_a_host_are_counted_and_the_advice_fits_the_launcher() {
        let by_node = ranks(&[("a", ""), ("b", ""), ("a", ""), ("b", "")]);
        for (launcher, advice) in [
            (LauncherKind::OpenMpi, "--map-by slot"),
            (LauncherKind::Hydra, "-ppn 2"),
            (LauncherKind::Srun, "--distribution=block --ntasks-per-node 2"),
        ] {
            let found = local_pairs(JobFacts { launcher, ..open_mpi(&by_node) }, &HALVES);
            assert_warning(found, "local-pairs", &["2 of 2 pairs", "ranks 1 and 3 on b", advice]);
        }
    }

    #[test]
    fn a_job_on_one_host_or_with_all_pairs_apart_is_as_meant() {
        for hosts in [["a"; 4], ["a", "a", "b", "b"]] {
            assert_eq!(local_pairs(open_mpi(&ranks(&hosts.map(|host| (host, "")))), &HALVES), None);
        }
    }

    #[test]
    fn names_mislead_in_both_directions() {
        let mut containers = ranks(&[("a", ""); 2]);
        containers[1].hostname = Some("b".into());
        let found = local_pairs(open_mpi(&containers), &[(0, 1)]);
        assert_warning(found, "local-pairs", &["a and b are names of one host"]);
        assert_eq!(duplicate_hostname(&containers), None);

        let mut clones = ranks(&[("a@x", ""), ("a@y", "")]);
        clones.iter_mut().for_each(|rank| rank.hostname = Some("a".into()));
        assert_warning(duplicate_hostname(&clones), "duplicate-hostname", &["(a)", "a@x, a@y"]);
    }
}
