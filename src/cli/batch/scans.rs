//! scan.sbatch: one launch with a rank for each NIC.

use super::job::{Batch, Step, is_verdict, or_end, unwritable, variable, words};
use fabric::scan::rest;
use itertools::Itertools;
use record::failure::Status;
use record::{Record, Scan};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, fs};

const USUAL_RESTARTS: usize = 5;

fn output_of(program: &str, arguments: &str) -> Vec<String> {
    let output = Command::new(program).args(words(arguments)).stderr(Stdio::inherit()).output();
    output.map(|own| words(&String::from_utf8_lossy(&own.stdout))).unwrap_or_default()
}

pub fn records(files: &[PathBuf]) -> Step<Vec<Record>> {
    let all = or_end(saved::reading::load(files, Default::default()))?;
    Ok(all.into_iter().map(|saved| saved.record).collect())
}

pub fn allocation() -> &'static [String] {
    static NODES: LazyLock<Vec<String>> = LazyLock::new(host::probe::launcher::allocated_hosts);
    &NODES
}

pub fn over_every_rail(batch: &mut Batch, flags: &[&str]) -> Step {
    batch.judge(scan(batch, "scan", flags, allocation())?)
}

/// It is saved under `name`. Gives its status.
pub fn scan(batch: &Batch, name: &str, flags: &[&str], nodes: &[String]) -> Step<i32> {
    let chosen = env::var("RAILS").ok().map(|own| words(&own).join(","));
    let given =
        flags.iter().tuple_windows().find(|own: &(_, _)| *own.0 == "--rail").map(|own| *own.1);
    let given = given.or(flags.iter().find_map(|own| own.strip_prefix("--rail=")));
    let ranks = match given.or(chosen.as_deref()) {
        Some(list) => list.split(',').count(),
        None if flags.contains(&"--every-rank") => 1,
        // What half of the nodes have, since one may lack a NIC.
        None => {
            let each = format!("--mpi=none --ntasks={} --ntasks-per-node=1", allocation().len());
            let counts = output_of("srun", &format!("{each} linkgauge batch"));
            counts
                .iter()
                .filter_map(|own| own.parse().ok())
                .sorted()
                .nth(counts.len() / 2)
                .unwrap_or(1)
        }
    };
    let rail =
        chosen.filter(|own| given.is_none() && !own.is_empty()).map(|own| format!("--rail={own}"));
    let scan =
        ["scan"].into_iter().chain(flags.iter().copied()).chain(rail.as_deref()).collect_vec();
    past_dead_pairs(batch, name, &scan, nodes, ranks.max(1))
}

/// With so many ranks on each of these hosts, in their order.
fn launch_on(
    batch: &Batch,
    name: &str,
    scan: &[&str],
    hosts: &[String],
    ranks: usize,
) -> Step<i32> {
    let tasks = format!("--ntasks={}", ranks * hosts.len());
    if hosts == allocation() {
        return batch.launch(name, scan, |srun| {
            if ranks > 1 || !scan.contains(&"--every-rank") {
                srun.args([&tasks, &format!("--ntasks-per-node={ranks}"), "--distribution=block"]);
            }
        });
    }
    let order = Path::new(&batch.results).join(".hosts");
    let lines = String::from_iter(hosts.iter().map(|own| format!("{own}\n").repeat(ranks)));
    or_end(fs::write(&order, lines).map_err(unwritable(&order)))?;
    let status = batch.launch(name, scan, |srun| {
        for whole in ["SLURM_NNODES", "SLURM_JOB_NUM_NODES", "SLURM_NTASKS_PER_NODE"] {
            srun.env_remove(whole);
        }
        srun.env("SLURM_HOSTFILE", &order).args(["--distribution=arbitrary", &tasks]);
    });
    let _ = fs::remove_file(order);
    status
}

/// Where a dead pair ends a scan, another measures the rest.
fn past_dead_pairs(
    batch: &Batch,
    name: &str,
    scan: &[&str],
    nodes: &[String],
    ranks: usize,
) -> Step<i32> {
    let file = batch.file(name);
    let restarts =
        variable("SCAN_RESTARTS").and_then(|own| own.parse().ok()).unwrap_or(USUAL_RESTARTS);
    let mut status = launch_on(batch, name, scan, nodes, ranks)?;
    for attempt in 1.. {
        let Some(hosts) =
            Some(&file).filter(|_| !is_verdict(status)).and_then(|own| hosts_left(own, nodes))
        else {
            break;
        };
        if attempt > restarts {
            println!(
                "The scan has not come to its end. Raise SCAN_RESTARTS, or exclude the hosts of its dead pairs."
            );
            break;
        }
        let ended = batch.file(&format!("ended/{name}-{attempt}"));
        let kept =
            fs::create_dir_all(ended.with_file_name("")).and_then(|()| fs::copy(&file, &ended));
        or_end(kept.map_err(unwritable(&ended)))?;
        println!(
            "A dead pair ended the scan. Scanning the rest, on {} of {} nodes.",
            hosts.len(),
            nodes.len()
        );
        let hosts = hosts.into_iter().map(String::from).collect_vec();
        launch_on(
            batch,
            name,
            &[scan, &["--skip-dead", &ended.to_string_lossy()]].concat(),
            &hosts,
            ranks,
        )?;
        // A launcher that had to end the job may give the status of a signal.
        status = Status::Stalled as i32;
        if fs::read(ended).ok() == fs::read(&file).ok() {
            break;
        }
    }
    Ok(status)
}

/// In the order of their ranks, if a pair that was not known to be dead has ended this scan.
fn hosts_left<'a>(file: &Path, nodes: &'a [String]) -> Option<Vec<&'a str>> {
    let record = records(&[file.exists().then_some(file)?.into()]).ok()?.pop()?;
    let has_news =
        |scan: &Scan| record.incomplete && scan.dead_links.len() > scan.dead_before.len();
    rest::hosts(&record.scan.filter(has_news)?, nodes)
}
