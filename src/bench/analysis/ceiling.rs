//! How near a figure comes to its limit.

use itertools::Itertools;
use record::{Placement, Row, Run, catalog};

/// A row's rate over that of its links, or else of the plain copy, in each direction used.
pub fn share(run: &Run, row: &Row) -> Option<f64> {
    share_of_links(run, row).or_else(|| Some(one_way_mb_s(run, row) / row.copy_mb_s?))
}

pub fn share_of_links(run: &Run, row: &Row) -> Option<f64> {
    Some(one_way_mb_s(run, row) / run.link_rate_mb_s? / row.links.unwrap_or(1) as f64)
}

fn one_way_mb_s(run: &Run, row: &Row) -> f64 {
    let directions = catalog::find(&run.benchmark).map_or(1, |benchmark| benchmark.directions);
    row.megabytes_per_second(run.unit) / f64::from(directions)
}

/// How many hosts' links these pairs of sender and receiver can fill at once. None if only some
/// pairs cross a link, since their sum then has no such limit.
pub fn hosts_at_once(ranks: &[Placement], pairs: &[(usize, usize)]) -> Option<usize> {
    let hosts = pairs.iter().map(|&(from, to)| (&ranks[from].host, &ranks[to].host)).collect_vec();
    match hosts.iter().filter(|(from, to)| from == to).count() {
        0 => {
            let senders = hosts.iter().unique_by(|pair| pair.0).count();
            Some(senders.min(hosts.iter().unique_by(|pair| pair.1).count()))
        }
        // The stated rate then shows that no link was used.
        local if local == pairs.len() => Some(1),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_side_with_fewer_hosts_sets_the_count_of_links() {
        let links = |hosts: &str, pairs: &[(usize, usize)]| {
            let place = |host: char| Placement { host: host.into(), ..Placement::default() };
            hosts_at_once(&hosts.chars().map(place).collect_vec(), pairs)
        };
        let halves = [(0, 2), (1, 3)];
        let found =
            ["abcd", "aabb", "abba", "aabc", "abab", "abac"].map(|hosts| links(hosts, &halves));
        assert_eq!(found, [Some(2), Some(1), Some(2), Some(1), Some(1), None]);
        assert_eq!(links("abcd", &[(1, 0), (2, 0), (3, 0)]), Some(1));
    }
}
