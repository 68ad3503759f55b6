//! scan.sbatch: a plain scan, and one over each NIC where there are several.

use super::job::{Batch, Step, is_verdict, or_end, unwritable, variable, words};
use fabric::scan::{rails, rest};
use itertools::Itertools;
use record::failure::Status;
use record::{Record, Scan};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

const USUAL_RESTARTS: usize = 5;

fn output_of(program: &str, arguments: &str) -> Vec<String> {
    let output = Command::new(program).args(words(arguments)).stderr(Stdio::inherit()).output();
    output.map(|own| words(&String::from_utf8_lossy(&own.stdout))).unwrap_or_default()
}

fn records(files: &[PathBuf]) -> Step<Vec<Record>> {
    let all = or_end(saved::reading::load(files, Default::default()))?;
    Ok(all.into_iter().map(|saved| saved.record).collect())
}

pub fn over_every_rail(batch: &mut Batch, flags: &[&str]) -> Step {
    let nodes = output_of("scontrol", "show hostnames");
    let mut gravest = past_dead_pairs(batch, "scan", flags, &nodes)?;
    if gravest == 1 || flags.iter().any(|flag| flag.split('=').next() == Some("--rail")) {
        return batch.judge(gravest);
    }
    // By now the counters show which ports MPI uses.
    let rails = env::var("RAILS").map(|own| words(&own)).unwrap_or_else(|_| {
        let counts = output_of("srun", "--mpi=none --ntasks-per-node=1 linkgauge batch")
            .into_iter()
            .counts();
        let common = counts.into_iter().filter(|own| 2 * own.1 >= nodes.len()).map(|own| own.0);
        Some(common.sorted().collect_vec()).filter(|all| all.len() > 1).unwrap_or_default()
    });
    if rails.is_empty() {
        return batch.judge(gravest);
    }
    let mut failed = Vec::from_iter((!is_verdict(gravest)).then(|| rails::ALL_NICS.to_owned()));
    // A NIC that is dead must not keep the others from being scanned.
    for rail in rails {
        println!();
        let name = format!(
            "scan-{}",
            rail.replace(|c: char| !c.is_alphanumeric() && !"_.".contains(c), "-")
        );
        let status = past_dead_pairs(
            batch,
            &name,
            &[flags, &["--rail", &rail, "--without-marks"]].concat(),
            &nodes,
        )?;
        failed.extend((!is_verdict(status)).then_some(rail));
        // A rail that cannot be scanned is a bad part.
        gravest = gravest.max(if status == 1 { Status::BadVerdict as i32 } else { status });
    }
    let (document, verdict) = rails::summary(&records(&batch.saved())?, &failed);
    print!("\n{}", document::terminal::for_stdout(&document));
    batch.judge(gravest.max(verdict.status(flags.contains(&"--strict")) as i32))
}

/// Where a dead pair ends a scan, another measures the rest.
fn past_dead_pairs(batch: &Batch, name: &str, flags: &[&str], nodes: &[String]) -> Step<i32> {
    let (scan, file) = ([&["scan"], flags].concat(), batch.file(name));
    let restarts =
        variable("SCAN_RESTARTS").and_then(|own| own.parse().ok()).unwrap_or(USUAL_RESTARTS);
    let mut status = batch.launch(name, &scan, |_| {})?;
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
        let (ended, order) = (
            batch.file(&format!("ended/{name}-{attempt}")),
            Path::new(&batch.results).join(".hosts"),
        );
        let kept =
            fs::create_dir_all(ended.with_file_name("")).and_then(|()| fs::copy(&file, &ended));
        or_end(
            kept.and_then(|_| fs::write(&order, hosts.join("\n") + "\n"))
                .map_err(unwritable(&ended)),
        )?;
        println!(
            "A dead pair ended the scan. Scanning the rest, on {} of {} nodes.",
            hosts.len(),
            nodes.len()
        );
        batch.launch(
            name,
            &[&scan[..], &["--skip-dead", &ended.to_string_lossy()]].concat(),
            |srun| {
                for whole in ["SLURM_NNODES", "SLURM_JOB_NUM_NODES", "SLURM_NTASKS_PER_NODE"] {
                    srun.env_remove(whole);
                }
                srun.env("SLURM_HOSTFILE", &order)
                    .args(["--distribution=arbitrary", &format!("--ntasks={}", hosts.len())]);
            },
        )?;
        // A launcher that had to end the job may give the status of a signal.
        status = Status::Stalled as i32;
        let _ = fs::remove_file(order);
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
