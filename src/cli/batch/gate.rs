//! gate.sbatch: scans, and then the nodes that a job can start on.

use super::fitness::{self, Candidates};
use super::job::{Batch, Step, or_end, unwritable};
use super::scans;
use itertools::Itertools;
use record::Scan;
use record::failure::{Failure, Status};
use record::host_list::compress;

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
    let (mut scans, mut tried) = (Vec::new(), Vec::new());
    let mut left = nodes.to_vec();
    let sound = loop {
        let (scan, is_finished) = match tried.len() {
            0 => scanned(batch, "scan", flags, &left)?,
            number => scanned(batch, &format!("rescan-{number}"), &thorough(flags), &left)?,
        };
        let is_clear = is_finished && !fitness::needs_another(&scan);
        scans.push(scan);
        let Candidates { sound, unmeasured } = fitness::candidates(&scans, nodes);
        let cleared = sound.iter().filter(|&node| left.iter().any(|own| own == node));
        let cleared = cleared.copied().collect_vec();
        let is_left = |node: &&String| sound.iter().chain(&unmeasured).contains(&node.as_str());
        left = nodes.iter().filter(is_left).cloned().collect();
        // A last node has no pair that could be dead, or that could measure it.
        if cleared.len() >= count && (is_clear || left.len() == 1) {
            break cleared;
        }
        if left.len() < count.max(2) {
            let (found, all) = (sound.len(), nodes.len());
            return refuse(failure!(
                "only {found} of {all} nodes are known to be sound, and the job needs {count}; mend what the scan names, or ask for more nodes"
            ));
        }
        if tried.contains(&left) {
            return refuse(failure!(
                NoProgress,
                "a longer scan has not cleared the nodes that are left, so the job does not start; mend what it has printed, and submit the job again"
            ));
        }
        println!("Scanning the {} nodes that are left, for up to two minutes.", left.len());
        tried.push(left.clone());
    };
    let mut last = scans.last().into_iter().flat_map(|own| own.rails.iter().chain([own]));
    if last.any(|own| own.bisection_share < own.min_bisection_share) {
        return refuse(failure!(
            "the nodes have not shown the bisection of --min-bisection, so the job does not start; do what the verdict says"
        ));
    }
    let chosen = compress(sound[..count].iter().copied());
    println!("The job starts on {chosen}.");
    or_end(std::fs::write(file, chosen).map_err(unwritable(file)))
}

/// For a scan of every part and then of all pairs, without the files of the first.
fn thorough<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    const DROPPED: [&str; 4] = ["--rounds", "--time-per-link", "--skip-dead", "--exclude-file"];
    let before = [""].iter().chain(flags);
    let kept = flags.iter().zip(before).filter(|(own, before)| {
        !DROPPED.contains(before)
            && !own.split('=').next().is_some_and(|own| DROPPED.contains(&own))
    });
    // The last of a flag counts, so a user's own deadline stays.
    ["--deadline", "2"]
        .into_iter()
        .chain(kept.map(|own| *own.0))
        .chain(["--budget", "2m"])
        .collect()
}

fn refuse(failure: Failure) -> Step {
    failure.print();
    Err((failure.status() as i32).max(Status::BadVerdict as i32))
}

/// With whether it came to its end. A scan that could not run has said why.
fn scanned(batch: &Batch, name: &str, flags: &[&str], nodes: &[String]) -> Step<(Scan, bool)> {
    let (status, saved) = (scans::scan(batch, name, flags, nodes)?, batch.file(name));
    let record = saved.exists().then(|| scans::records(&[saved])).transpose()?;
    // Where srun had to end a job that hung, it gives the status of a signal.
    let status = if status > 128 { Status::Stalled as i32 } else { status.max(1) };
    let record = record.and_then(|mut own| own.pop());
    record.and_then(|own| Some((own.scan?, !own.incomplete))).ok_or(status)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_longer_scan_keeps_the_marks_and_neither_the_limits_nor_the_files_of_the_first() {
        let first =
            "--rounds 3 --rail=eth1 --exclude-file=bad --min-bandwidth 1gbit --skip-dead a.json";
        assert_eq!(
            super::thorough(&Vec::from_iter(first.split(' '))).join(" "),
            "--deadline 2 --rail=eth1 --min-bandwidth 1gbit --budget 2m"
        );
    }
}
