//! gate.sbatch: a scan, and then the nodes that a job can start on.

use super::job::{Batch, Step, or_end, unwritable};
use super::scans;
use itertools::Itertools;
use record::failure::Status;
use record::host_list::{compress, without_domain};
use record::{Endpoint, Scan};
use std::collections::{HashMap, HashSet};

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
    let status = scans::scan(batch, flags, &nodes)?;
    // The scan has said why it could not run.
    let saved = batch.file("scan");
    let record = saved.exists().then(|| scans::records(&[saved])).transpose()?;
    // Where srun had to end a job that hung, it gives the status of a signal.
    let status = if status > 128 { Status::Stalled as i32 } else { status.max(1) };
    let scan = record.and_then(|mut own| own.pop()?.scan).ok_or(status)?;
    let sound = sound_nodes(&scan, &nodes);
    if sound.len() < count {
        let (found, all) = (sound.len(), nodes.len());
        failure!("only {found} of {all} nodes are known to be sound, and the job needs {count}; mend what the scan names, or ask for more nodes").print();
        return Err(Status::BadVerdict as i32);
    }
    let chosen = compress(sound[..count].iter().copied());
    println!("The job starts on {chosen}.");
    or_end(std::fs::write(file, chosen).map_err(unwritable(file)))
}

/// Those that are not blamed, and have sent and received at the rate of their class. Of a bad pair
/// that no host accounts for, one end is left out. Those below a slow switch come last.
fn sound_nodes<'a>(scan: &Scan, nodes: &'a [String]) -> Vec<&'a str> {
    let short = |name: &str| without_domain(Endpoint::parse(name).host).to_lowercase();
    let rails = if scan.rails.is_empty() { std::slice::from_ref(scan) } else { &scan.rails };
    let mut proved = HashMap::new();
    for (name, has_rate) in
        rails.iter().flat_map(|rail| rail.hosts.iter().zip(have_their_rates(rail)))
    {
        *proved.entry(short(name)).or_insert(true) &= has_rate;
    }
    scan.suspect_hosts.iter().for_each(|own| _ = proved.insert(short(own), false));
    for ends in [&scan.dead_links, &scan.corrupt_links, &scan.suspect_links].into_iter().flatten() {
        if proved.get(&short(&ends.from)) == Some(&true) {
            proved.insert(short(&ends.to), false);
        }
    }
    let leaves = rails.iter().flat_map(|own| own.hosts.iter().zip(&own.switches));
    let by_cable =
        leaves.filter(|own| scan.suspect_cables.iter().any(|bad| bad.cable.from == *own.1));
    let below = scan.groups().iter().flat_map(|own| &own.hosts).chain(by_cable.map(|own| own.0));
    let below: HashSet<_> = below.map(|own| short(own)).collect();
    let sound = nodes.iter().filter(|node| proved.get(&short(node)) == Some(&true));
    sound.map(String::as_str).sorted_by_cached_key(|node| below.contains(&short(node))).collect()
}

fn have_their_rates(scan: &Scan) -> impl Iterator<Item = bool> {
    let mut best = vec![[0.0_f32; 2]; scan.hosts.len()];
    for (from, link) in scan.judged() {
        for (way, host) in [from, link.to()].into_iter().enumerate() {
            best[host][way] = best[host][way].max(link.bandwidth);
        }
    }
    scan.hosts.iter().zip(best).map(|(host, [sent, received])| {
        let class =
            scan.slower_classes.iter().find(|own| own.is_stated && own.hosts.contains(host));
        scan.baseline.is_some_and(|own| {
            f64::from(sent.min(received))
                >= own.path_share * class.map_or(own.good_mb_s, |own| own.good_mb_s)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use record::{Baseline, Ends, Link};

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
    }
}
