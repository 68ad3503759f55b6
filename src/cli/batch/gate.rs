//! gate.sbatch: a scan, and then the nodes that a job can start on.

use super::job::{Batch, Step, or_end, unwritable};
use super::scans;
use fabric::scan::CRAWL;
use itertools::Itertools;
use record::failure::{Failure, Status};
use record::host_list::{compress, without_domain};
use record::{Endpoint, Scan};
use std::collections::HashSet;

/// `arguments` are the count of nodes that the job needs, the file for their names, and the scan's flags.
pub fn run(batch: &mut Batch, arguments: &[&str]) -> Step {
    let nodes = scans::allocation();
    let count = arguments.first().and_then(|own| own.parse().ok());
    let (Some(count), [_, file, flags @ ..]) =
        (count.filter(|own| (1..=nodes.len()).contains(own)), arguments)
    else {
        return or_end(Err(failure!(
            "the first argument must be the count of nodes that the job needs, from 1 to the {} that it has; \
             submit it as in `sbatch -N 66 gate.sbatch 64 ./program`",
            nodes.len()
        )));
    };
    let mut left = nodes.to_vec();
    let mut scan = scanned(batch, "scan", flags, &left)?;
    let sound = loop {
        let sound = sound_nodes(&scan, &left).into_iter().map(String::from).collect_vec();
        if sound.len() < count {
            let (found, all) = (sound.len(), nodes.len());
            return refuse(failure!(
                "only {found} of {all} nodes are known to be sound, and the job needs {count}; mend what the scan names, or ask for more nodes"
            ));
        }
        if scan.dead_links.is_empty() || sound.len() == 1 {
            break sound;
        }
        if sound.len() == left.len() {
            return refuse(failure!(
                "no node can be left out for the dead pairs; mend what the scan names"
            ));
        }
        // What killed one pair may kill others that there was no time for.
        left.retain(|node| sound.contains(node));
        println!("Some pairs are dead. Scanning the {} nodes that are left.", left.len());
        let name = format!("scan-of-{}", left.len());
        scan = scanned(batch, &name, &thorough(flags), &left)?;
    };
    if scan.rails.iter().chain([&scan]).any(|own| own.bisection_share < own.min_bisection_share) {
        return refuse(failure!(
            "the nodes have not shown the bisection of --min-bisection, so the job does not start; do what the verdict says"
        ));
    }
    let chosen = compress(sound[..count].iter().map(String::as_str));
    println!("The job starts on {chosen}.");
    or_end(std::fs::write(file, chosen).map_err(unwritable(file)))
}

/// For a scan that meets every host and uplink, which a short budget or a few rounds may not.
fn thorough<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    let is_replaced = |flag: &str| ["--rounds", "--time-per-link"].contains(&flag);
    let before = [""].iter().chain(flags);
    let kept = flags.iter().zip(before).filter(|(own, before)| {
        !is_replaced(before) && !own.split('=').next().is_some_and(is_replaced)
    });
    kept.map(|own| *own.0).chain(["--fast", "--budget", "10m"]).collect()
}

fn refuse(failure: Failure) -> Step {
    failure.print();
    Err(Status::BadVerdict as i32)
}

/// A scan that could not run has said why.
fn scanned(batch: &Batch, name: &str, flags: &[&str], nodes: &[String]) -> Step<Scan> {
    let (status, saved) = (scans::scan(batch, name, flags, nodes)?, batch.file(name));
    let record = saved.exists().then(|| scans::records(&[saved])).transpose()?;
    // Where srun had to end a job that hung, it gives the status of a signal.
    let status = if status > 128 { Status::Stalled as i32 } else { status.max(1) };
    record.and_then(|mut own| own.pop()?.scan).ok_or(status)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fitness {
    Sound,
    /// A little slower than a host should be, but not blamed.
    Trailing,
    /// A dead pair kept it from being measured, and the next scan may not.
    Unreached,
    Unfit,
}

/// Those that are not blamed, and have sent and received at the rate of their class and within the
/// marks. A dead or crawling uplink rules out all below it, wrong data both ends, and another bad pair
/// the end that is in more of them. Those that trail, and then those below a slow switch, come last.
fn sound_nodes<'a>(scan: &Scan, nodes: &'a [String]) -> Vec<&'a str> {
    let short = |name: &str| without_domain(Endpoint::parse(name).host).to_lowercase();
    let rails = if scan.rails.is_empty() { std::slice::from_ref(scan) } else { &scan.rails };
    let of_rails = rails.iter().flat_map(|rail| rail.hosts.iter().zip(fitness_of_hosts(rail)));
    let mut fitness = of_rails.map(|(name, own)| (short(name), own)).into_grouping_map().max();
    let corrupt = scan.corrupt_links.iter().flat_map(|own| [&own.from, &own.to]);
    let cut_off = scan.hosts_below_suspects().filter(|own| own.1 < CRAWL).map(|own| own.0);
    let uncleared = rails
        .iter()
        .flat_map(|rail| rail.dead_links.iter().flat_map(|own| rail.uncleared_ends(own)));
    let unfit = scan.suspect_hosts.iter().chain(corrupt).chain(cut_off).chain(uncleared);
    for ends in &scan.dead_links {
        fitness.entry(short(&ends.to)).or_insert(Fitness::Unreached);
    }
    fitness.extend(unfit.map(|own| (short(own), Fitness::Unfit)));
    let pairs = scan.dead_links.iter().chain(&scan.suspect_links);
    let pairs = pairs.map(|own| [short(&own.from), short(&own.to)]).collect_vec();
    let counts = pairs.iter().flatten().counts();
    for [from, to] in &pairs {
        if [from, to].iter().all(|&own| fitness.get(own).is_some_and(|&own| own != Fitness::Unfit))
        {
            let worse = if counts[from] > counts[to] { from } else { to };
            fitness.insert(worse.clone(), Fitness::Unfit);
        }
    }
    let below: HashSet<_> = scan.hosts_below_suspects().map(|own| short(own.0)).collect();
    let known = nodes.iter().filter_map(|node| Some((&**node, *fitness.get(&short(node))?)));
    let fit = known.filter(|own| own.1 != Fitness::Unfit);
    let sorted = fit.sorted_by_cached_key(|&(node, own)| (below.contains(&short(node)), own));
    sorted.map(|own| own.0).collect()
}

/// By the best figures of each, in sending and in receiving.
fn fitness_of_hosts(scan: &Scan) -> impl Iterator<Item = Fitness> {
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
        let meets_marks = Some(mb_s) >= scan.min_bandwidth_mb_s
            && scan.max_latency_us.is_none_or(|mark| f64::from(latency) <= mark);
        let Some(baseline) = scan.baseline.filter(|_| meets_marks) else { return Fitness::Unfit };
        match mb_s / class.map_or(baseline.good_mb_s, |own| own.good_mb_s) {
            share if share < baseline.path_share => Fitness::Unfit,
            share if share < baseline.host_share => Fitness::Trailing,
            _ => Fitness::Sound,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use record::{Baseline, Ends, GroupKind, Link, SlowDirection, SuspectGroup};

    #[test]
    fn a_second_scan_keeps_every_flag_that_it_does_not_conflict_with() {
        let flags = ["--rounds", "3", "--rail=eth1", "--time-per-link=1s", "-m", "1M"];
        assert_eq!(thorough(&flags), ["--rail=eth1", "-m", "1M", "--fast", "--budget", "10m"]);
    }

    #[test]
    fn bad_slow_and_unmeasured_nodes_and_one_end_of_a_dead_pair_are_left_out() {
        let nodes = Vec::from_iter("abcdefg".chars().map(String::from));
        let mut scan = Scan::new(nodes.iter().map(|own| format!("{own}.site")).collect(), 8);
        for from in 0..6 {
            let bandwidth = if from == 5 { 0.5 } else { 1.0 };
            scan.links[from] =
                vec![Link { receiver: (from as u32 + 1) % 5, bandwidth, latency: 1.0 }];
        }
        scan.baseline =
            Some(Baseline { good_mb_s: 1.0, noise: 0.0, host_share: 0.93, path_share: 0.85 });
        scan.suspect_hosts = vec!["a.site".into()];
        let ends = |[from, to]: [&str; 2]| Ends { from: from.into(), to: to.into() };
        scan.dead_links = [["a.site", "b.site"], ["c.site", "d.site"]].map(ends).into();
        assert_eq!(sound_nodes(&scan, &nodes), ["b", "c", "e"]);

        scan.dead_links.clear();
        scan.links[1][0].bandwidth = 0.9;
        assert_eq!(sound_nodes(&scan, &nodes), ["d", "e", "b", "c"]);
        scan.suspect_links = [["b", "c"], ["b", "d"]].map(ends).into();
        assert_eq!(sound_nodes(&scan, &nodes), ["d", "e", "c"]);
        scan.min_bandwidth_mb_s = Some(0.95);
        assert_eq!(sound_nodes(&scan, &nodes), ["d", "e"]);
        scan.corrupt_links = vec![ends(["d", "e"])];
        assert!(sound_nodes(&scan, &nodes).is_empty());
    }

    #[test]
    fn nodes_below_a_slow_uplink_come_last_and_those_below_a_crawling_one_are_left_out() {
        let nodes = Vec::from_iter("abcd".chars().map(String::from));
        let mut scan = Scan::new(nodes.clone(), 8);
        for from in 0..4 {
            scan.links[from] =
                vec![Link { receiver: from as u32 ^ 1, bandwidth: 1.0, latency: 1.0 }];
        }
        scan.baseline =
            Some(Baseline { good_mb_s: 1.0, noise: 0.0, host_share: 0.93, path_share: 0.85 });
        for (share, sound) in [(0.5, &["c", "d", "a", "b"][..]), (0.02, &["c", "d"])] {
            scan.suspect_groups = Some(vec![SuspectGroup {
                name: "leaf1".into(),
                hosts: nodes[..2].to_vec(),
                kind: GroupKind::OneUplink,
                direction: SlowDirection::Both,
                share,
                blamed: true,
                alternatives: Vec::new(),
                contrast: None,
            }]);
            assert_eq!(sound_nodes(&scan, &nodes), sound);
        }
    }
}
