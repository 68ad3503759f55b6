//! Which nodes a job may take, by all that its scans have shown.

use fabric::scan::CRAWL;
use itertools::Itertools;
use record::{Endpoint, Ends, Scan, Unit};
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fitness {
    Sound,
    /// A little slower than a host should be, but not blamed.
    Trailing,
    /// A dead pair or the budget left it without a reading, and another scan may not.
    Unmeasured,
    Unfit,
}

/// Nothing is held against them, and no pair of them is known to be bad.
pub struct Candidates<'a> {
    /// They have sent and received at the rate of their class and within the marks. Those that trail,
    /// and then those below a slow switch, come last.
    pub sound: Vec<&'a str>,
    pub unmeasured: Vec<&'a str>,
}

/// What stopped or slowed one pair may do the same to others that it has not tried.
pub fn needs_another(scan: &Scan) -> bool {
    let left_pairs_out = |own: &Scan| !own.down_ports.is_empty() || !own.crowded_out.is_empty();
    !failed_pairs(scan).is_empty() || scan.each_rail().iter().any(left_pairs_out)
}

/// The dead ones, and those that miss a mark though neither host is blamed.
fn failed_pairs(scan: &Scan) -> Vec<Ends> {
    let mut pairs = scan.dead_links.clone();
    for rail in scan.each_rail().iter().filter(|own| !own.missed.is_empty()) {
        let units = [Unit::MegabytesPerSecond, Unit::Microseconds];
        let missed =
            rail.judged().filter(|own| units.iter().any(|&unit| rail.misses_mark(own.1, unit)));
        let ends = missed.map(|(from, link)| rail.ends(from, link.to()));
        pairs.extend(ends.filter(|own| {
            ![&own.from, &own.to].iter().any(|end| scan.suspect_hosts.contains(end))
        }));
    }
    pairs
}

/// A dead or crawling uplink rules out all below it, and wrong data both ends. No scan clears what
/// another has found.
pub fn candidates<'a>(scans: &[Scan], nodes: &'a [String]) -> Candidates<'a> {
    let measured = scans.iter().flat_map(of_nodes).filter(|own| own.1 != Fitness::Unmeasured);
    let mut fitness = measured.into_grouping_map().max();
    for node in nodes {
        fitness.entry(Endpoint::host_key(node)).or_insert(Fitness::Unmeasured);
    }
    for scan in scans {
        let corrupt = scan.corrupt_links.iter().flat_map(|own| [&own.from, &own.to]);
        let cut_off = scan.hosts_below_suspects().filter(|own| own.1 < CRAWL).map(|own| own.0);
        let unfit = scan.suspect_hosts.iter().chain(corrupt).chain(cut_off);
        fitness.extend(unfit.map(|own| (Endpoint::host_key(own), Fitness::Unfit)));
    }
    rule_out_an_end_of_each_bad_pair(scans, &mut fitness);
    let below =
        scans.iter().flat_map(Scan::hosts_below_suspects).map(|own| Endpoint::host_key(own.0));
    let below: HashSet<_> = below.collect();
    let among = |kinds: &[Fitness]| {
        let all = nodes.iter().map(|node| (Endpoint::host_key(node), &**node));
        let all = all.map(|(name, node)| (below.contains(&name), fitness[&name], node));
        let chosen = all.filter(|own| kinds.contains(&own.1));
        chosen.sorted_by_key(|own| (own.0, own.1)).map(|own| own.2).collect()
    };
    Candidates {
        sound: among(&[Fitness::Sound, Fitness::Trailing]),
        unmeasured: among(&[Fitness::Unmeasured]),
    }
}

/// The end that is in most of them goes first, and of two such the less fit.
fn rule_out_an_end_of_each_bad_pair(scans: &[Scan], fitness: &mut HashMap<String, Fitness>) {
    let pairs =
        scans.iter().flat_map(|own| [failed_pairs(own), own.suspect_links.clone()].concat());
    let ends = pairs
        .map(|own| [Endpoint::host_key(&own.from), Endpoint::host_key(&own.to)])
        .update(|own| own.sort());
    let mut open = ends.unique().collect_vec();
    loop {
        let is_left = |end: &String| fitness.get(end).is_some_and(|&own| own != Fitness::Unfit);
        open.retain(|own| own.iter().all(is_left));
        let counts = open.iter().flatten().counts().into_iter();
        let Some((worst, _)) = counts.max_by_key(|&(end, count)| (count, fitness[end], end)) else {
            return;
        };
        fitness.insert(worst.clone(), Fitness::Unfit);
    }
}

/// By the worst of each one's rails.
fn of_nodes(scan: &Scan) -> HashMap<String, Fitness> {
    let of_rails = scan.each_rail().iter().flat_map(|rail| rail.hosts.iter().zip(of_hosts(rail)));
    of_rails.map(|(name, own)| (Endpoint::host_key(name), own)).into_grouping_map().max()
}

/// By the best figures of each, in sending and in receiving.
fn of_hosts(scan: &Scan) -> impl Iterator<Item = Fitness> {
    let mut best = vec![([0.0_f32; 2], f32::MAX); scan.hosts.len()];
    for (from, link) in scan.judged() {
        for (way, host) in [from, link.to()].into_iter().enumerate() {
            let (rates, latency) = &mut best[host];
            (rates[way], *latency) = (rates[way].max(link.bandwidth), latency.min(link.latency));
        }
    }
    scan.hosts.iter().zip(best).map(|(host, ([sent, received], latency))| {
        let class =
            scan.slower_classes.iter().find(|own| own.is_stated && own.hosts.contains(host));
        let mb_s = f64::from(sent.min(received));
        let Some(baseline) = scan.baseline.filter(|_| mb_s > 0.0) else {
            return Fitness::Unmeasured;
        };
        let meets_marks = Some(mb_s) >= scan.min_bandwidth_mb_s
            && scan.max_latency_us.is_none_or(|mark| f64::from(latency) <= mark);
        match mb_s / class.map_or(baseline.good_mb_s, |own| own.good_mb_s) {
            share if share < baseline.path_share || !meets_marks => Fitness::Unfit,
            share if share < baseline.host_share => Fitness::Trailing,
            _ => Fitness::Sound,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use record::{Baseline, Ends, GroupKind, Link, SlowDirection, SuspectGroup};

    /// Each of these hosts has sent to the next at a good rate.
    fn ring(hosts: &str) -> Scan {
        let mut scan = Scan::new(hosts.chars().map(|own| format!("{own}.site")).collect(), 8);
        for from in 0..hosts.len() {
            let receiver = ((from + 1) % hosts.len()) as u32;
            scan.links[from] = vec![Link { receiver, bandwidth: 1.0, latency: 1.0 }];
        }
        scan.baseline =
            Some(Baseline { good_mb_s: 1.0, noise: 0.0, host_share: 0.93, path_share: 0.85 });
        scan
    }

    fn pairs(words: &str) -> Vec<Ends> {
        words.split(' ').map(|own| Ends { from: own[..1].into(), to: own[1..].into() }).collect()
    }

    /// Of the nodes a to f: the sound ones in their order, and the unmeasured ones.
    fn left(scans: &[Scan]) -> [String; 2] {
        let nodes = Vec::from_iter("abcdef".chars().map(String::from));
        let Candidates { sound, unmeasured } = candidates(scans, &nodes);
        [sound.concat(), unmeasured.concat()]
    }

    #[test]
    fn blamed_and_slow_nodes_are_left_out_and_those_that_trail_come_last() {
        let mut scan = Scan { suspect_hosts: vec!["a.site".into()], ..ring("abcde") };
        assert_eq!(left(&[scan.clone()]), ["bcde", "f"]);
        scan.links[1][0].bandwidth = 0.9;
        assert_eq!(left(&[scan.clone()]), ["debc", "f"]);
        assert_eq!(left(&[Scan { min_bandwidth_mb_s: Some(0.95), ..scan.clone() }]), ["de", "f"]);
        assert_eq!(left(&[Scan { corrupt_links: pairs("de"), ..scan.clone() }]), ["bc", "f"]);
        scan.links[1][0].bandwidth = 0.5;
        assert_eq!(left(&[scan]), ["de", "f"]);
    }

    #[test]
    fn a_node_without_a_reading_is_neither_sound_nor_unfit_until_it_has_one() {
        let mut first = ring("abcdef");
        first.links[4].clear();
        assert_eq!(left(&[first.clone()]), ["abcd", "ef"]);
        assert_eq!(left(&[first, ring("abcde")]), ["abcde", "f"]);
    }

    #[test]
    fn a_scan_that_left_pairs_out_or_saw_one_fail_clears_no_job() {
        let port = record::SuspectPort { host: "a".into(), port: "eth1".into() };
        let down = Scan { down_ports: vec![port], ..Scan::default() };
        assert!(!needs_another(&ring("abcdef")));
        assert!(needs_another(&Scan { dead_links: pairs("ab"), ..ring("abcdef") }));
        assert!(needs_another(&Scan { crowded_out: vec!["c".into()], ..ring("abcdef") }));
        assert!(needs_another(&Scan { rails: vec![ring("abcdef"), down], ..Scan::default() }));
    }

    #[test]
    fn a_pair_that_misses_a_mark_loses_an_end_though_both_meet_it_with_others() {
        let missed = vec!["1 of 7 pairs miss a mark".into()];
        let mut scan = Scan { min_bandwidth_mb_s: Some(0.8), missed, ..ring("abcdef") };
        scan.links[0].push(Link { receiver: 3, bandwidth: 0.3, latency: 1.0 });
        assert!(needs_another(&scan));
        assert_eq!(left(&[scan.clone()]), ["abcef", ""]);
        scan.suspect_hosts = vec!["a.site".into()];
        assert!(!needs_another(&scan));
        assert_eq!(left(&[scan]), ["bcdef", ""]);
    }

    #[test]
    fn few_nodes_go_for_the_bad_pairs_of_all_scans() {
        let dead = |words, hosts| Scan { dead_links: pairs(words), ..ring(hosts) };
        assert_eq!(left(&[dead("cd", "abcdef")]), ["abcef", ""]);
        assert_eq!(left(&[dead("cd", "abcdef"), dead("ce", "abcef")]), ["abdef", ""]);
        assert_eq!(left(&[dead("ad ae", "abcf")]), ["bcf", "de"]);
        assert_eq!(left(&[dead("ab", "bcdef")]), ["bcdef", ""]);
        let blamed = Scan { suspect_hosts: vec!["c".into()], ..ring("abcef") };
        assert_eq!(left(&[dead("cd", "abcdef"), blamed]), ["abdef", ""]);
        let slow = Scan { suspect_links: pairs("bc cb bd"), ..ring("abcdef") };
        assert_eq!(left(&[slow]), ["acdef", ""]);
    }

    #[test]
    fn nodes_below_an_uplink_that_was_slow_come_last_and_below_one_that_crawled_never() {
        for (share, sound) in [(0.5, "cdefab"), (0.02, "cdef")] {
            let group = SuspectGroup {
                name: "leaf1".into(),
                hosts: vec!["a".into(), "b".into()],
                kind: GroupKind::OneUplink,
                direction: SlowDirection::Both,
                share,
                blamed: true,
                alternatives: Vec::new(),
                contrast: None,
            };
            let first = Scan { suspect_groups: Some(vec![group]), ..ring("abcdef") };
            assert_eq!(left(&[first, ring("abcdef")]), [sound, ""]);
        }
    }
}
