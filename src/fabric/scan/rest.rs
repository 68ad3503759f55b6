//! The hosts and the dead pairs for another scan, after one that a dead pair has ended.

use itertools::Itertools;
use record::host_list::is_same_host;
use record::{Ends, Scan};

/// With its number, it stands for a host that never said its name.
pub const NAMELESS: &str = "rank ";

/// Those that concern these hosts, under their names. A rank's number means nothing in another job.
pub fn dead_pairs_of(earlier: &Scan, rail: Option<&str>, hosts: &[&str]) -> Vec<Ends> {
    let in_job = |name: &str| {
        let exact = hosts.iter().find(|host| **host == name);
        exact.or(hosts.iter().find(|host| is_same_host(host, name))).copied()
    };
    let renamed = |Ends { from, to }: &Ends| {
        in_job(from).or(in_job(to)).filter(|_| !to.starts_with(NAMELESS))?;
        let [from, to] = [from, to].map(|name| in_job(name).unwrap_or(name).to_owned());
        Some(Ends { from, to })
    };
    // A pair that ended the scan is in no rail's list, and so is kept off all.
    let is_of_rail = |ends: &&Ends| {
        let mut own = earlier.rails.iter().filter(|own| own.dead_links.contains(ends)).peekable();
        own.peek().is_none() || own.any(|own| own.rail.as_deref() == rail)
    };
    earlier.dead_links.iter().filter(is_of_rail).filter_map(renamed).collect()
}

/// In the order of their ranks, or None if no other scan can do better.
pub fn hosts<'a>(ended: &Scan, allocation: &'a [String]) -> Option<Vec<&'a str>> {
    if ended.dead_links.is_empty() || ended.has_every_rank() {
        return None;
    }
    let known =
        |name: &str| allocation.iter().find(|host| is_same_host(host, name)).map(String::as_str);
    let dead = ended.dead_links.iter().map(|ends| [known(&ends.from), known(&ends.to)]);
    let mut dead = dead.collect_vec();
    let mut hosts = allocation.iter().map(String::as_str).collect_vec();
    let counts = |dead: &[[Option<&'a str>; 2]]| dead.iter().flatten().flatten().copied().counts();
    // A host that two others cannot reach may not even get its orders.
    loop {
        let counts = counts(&dead);
        let worst = hosts.iter().copied().rev().max_by_key(|host| counts.get(host));
        let Some(worst) = worst.filter(|host| counts.get(host) >= Some(&2)) else { break };
        hosts.retain(|&host| host != worst);
        dead.retain(|pair| !pair.contains(&Some(worst)));
    }
    // Rank 0 must reach every other.
    if hosts.iter().all(|host| counts(&dead).contains_key(host)) {
        let last = hosts.pop();
        dead.retain(|pair| !pair.contains(&last));
    }
    let counts = counts(&dead);
    let first = hosts.iter().position(|host| !counts.contains_key(host))?;
    hosts[..=first].rotate_right(1);
    (hosts.len() > 1).then_some(hosts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use record::Ends;

    fn rest(allocation: &str, dead: &[&str]) -> Option<String> {
        let ends =
            |pair: &&str| Ends { from: format!("{}.Site.org", &pair[..1]), to: pair[1..].into() };
        let scan = Scan { dead_links: dead.iter().map(ends).collect(), ..Scan::default() };
        Some(hosts(&scan, &allocation.chars().map(String::from).collect_vec())?.concat())
    }

    #[test]
    fn earlier_pairs_take_this_jobs_names_and_foreign_ones_are_dropped() {
        let ends = |[from, to]: [&str; 2]| Ends { from: from.into(), to: to.into() };
        let dead = [["a.site.org", "B"], ["a", "gone"], ["x", "y"], ["a", "rank 2"]];
        let scan = Scan { dead_links: dead.map(ends).into(), ..Scan::default() };
        assert_eq!(dead_pairs_of(&scan, None, &["a", "b"]), [["a", "b"], ["a", "gone"]].map(ends));
    }

    #[test]
    fn rank_0_goes_to_a_host_without_a_dead_pair_and_one_with_two_is_left_out() {
        assert_eq!(rest("abcd", &["bc"]).unwrap(), "abcd");
        assert_eq!(rest("abcd", &["ab"]).unwrap(), "cabd");
        assert_eq!(rest("abcd", &["ab", "cb"]).unwrap(), "acd");
        assert_eq!(rest("abcd", &["ab", "ac", "ad"]).unwrap(), "bcd");
        assert_eq!(rest("abcd", &["ab", "cd"]).unwrap(), "cab");
        assert_eq!([rest("ab", &["ab"]), rest("abcd", &[])], [None, None]);
    }
}
