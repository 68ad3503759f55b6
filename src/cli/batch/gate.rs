//! gate.sbatch: a scan, and then the nodes that a job can start on.

use super::job::{Batch, Step, or_end, unwritable};
use super::scans;
use record::failure::Status;
use record::host_list::{compress, is_same_host};
use record::{Endpoint, Scan};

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
    let scan = record.and_then(|mut own| own.pop()?.scan).ok_or(status.max(1))?;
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

/// Those that were measured and are not blamed. Of a bad pair that no host accounts for, one end is
/// left out. Those below a slow switch come last.
fn sound_nodes<'a>(scan: &Scan, nodes: &'a [String]) -> Vec<&'a str> {
    let is = |node: &str, name: &str| is_same_host(node, Endpoint::parse(name).host);
    let rails = if scan.rails.is_empty() { std::slice::from_ref(scan) } else { &scan.rails };
    let is_measured = |node: &str| {
        let mut rows = rails.iter().flat_map(|own| own.hosts.iter().zip(&own.links));
        rows.any(|(name, row)| is(node, name) && !row.is_empty())
    };
    let mut sound = Vec::from_iter(nodes.iter().map(String::as_str));
    sound.retain(|node| is_measured(node) && !scan.suspect_hosts.iter().any(|own| is(node, own)));
    for ends in [&scan.dead_links, &scan.corrupt_links, &scan.suspect_links].into_iter().flatten() {
        if sound.iter().any(|node| is(node, &ends.from)) {
            sound.retain(|node| !is(node, &ends.to));
        }
    }
    let below = scan.groups().iter().filter(|own| own.blamed).flat_map(|own| &own.hosts);
    sound.sort_by_cached_key(|node| below.clone().any(|own| is(node, own)));
    sound
}

#[cfg(test)]
mod tests {
    use super::*;
    use record::{Ends, Link};

    #[test]
    fn bad_and_unmeasured_nodes_and_one_end_of_a_dead_pair_are_left_out() {
        let nodes = Vec::from_iter("abcdef".chars().map(String::from));
        let mut scan = Scan::new(nodes.iter().map(|own| format!("{own}.site")).collect(), 8);
        scan.links[..5].fill(vec![Link { receiver: 0, bandwidth: 1.0, latency: 1.0 }]);
        scan.suspect_hosts = vec!["a.site".into()];
        let ends = |[from, to]: [&str; 2]| Ends { from: from.into(), to: to.into() };
        scan.dead_links = [["a.site", "b.site"], ["c.site", "d.site"]].map(ends).into();
        assert_eq!(sound_nodes(&scan, &nodes), ["b", "c", "e"]);
    }
}
