//! The work of the scripts in scripts/slurm. docs/slurm.md has their variables.

mod fitness;
mod gate;
mod job;
mod scans;

use job::{Batch, Step, variable, words};
use record::failure::Status;

/// `arguments` are the script's name, and what it was given.
pub fn run(arguments: &[String]) -> Status {
    let arguments = Vec::from_iter(arguments.iter().map(String::as_str));
    let script: fn(&mut Batch, &[&str]) -> Step = match arguments.first().copied() {
        Some("pair") => pair,
        Some("gpu-pair") => gpu_pair,
        Some("scan") => scans::over_every_rail,
        Some("gate") => gate::run,
        Some("watch") => |batch, flags| batch.measure("watch", &[&["watch"], flags].concat()),
        Some("repeat") => repeat,
        _ => return bench::program::reported(count_rails()),
    };
    let batch = Batch::new().inspect_err(record::failure::Failure::print);
    let Ok(mut batch) = batch else { return Status::Failed };
    // Slurm signals the script too, which must still leave its report.
    let status = comm::interrupt::deferred(|| {
        let ending = script(&mut batch, &arguments[1..]);
        batch.finish(ending)
    });
    // A launcher's status may be that of a signal.
    std::process::exit(status)
}

/// On each node, for the script of a scan.
fn count_rails() -> record::failure::Result<Status> {
    record::files::print(&format!("{}\n", bench::job::nics::usable().len()))
        .map(|()| Status::Measured)
}

fn pair(batch: &mut Batch, flags: &[&str]) -> Step {
    batch.measure("check", &[&["check", "--require", "inter-node"], flags].concat())?;
    ["latency", "bw", "bibw"].into_iter().try_for_each(|name| batch.benchmark(name, &[name]))
}

fn gpu_pair(batch: &mut Batch, flags: &[&str]) -> Step {
    // D D comes first, so that a missing GPU ends the job at once.
    for operands in [["D", "D"], ["D", "H"], ["H", "D"], ["H", "H"]] {
        for benchmark in ["latency", "bw", "bibw"] {
            let name = format!("{benchmark}-{}", operands.concat());
            batch.benchmark(&name, &[&[benchmark], flags, &operands].concat())?;
        }
    }
    Ok(())
}

fn repeat(batch: &mut Batch, arguments: &[&str]) -> Step {
    let baseline = arguments.first().map(|&own| own.to_owned()).or(variable("BASELINE"));
    if let Some(path) = &baseline {
        job::or_end(saved::reading::load(&[path.into()], Default::default()))?;
    }
    let launches = variable("LAUNCHES").unwrap_or("5".into());
    let launches = job::or_end(launches.trim().parse::<u32>().map_err(|_| {
        failure!("LAUNCHES is '{launches}', which is no count; set it as in LAUNCHES=5")
    }))?;
    let tree = variable("HISTORY");
    batch.keep_by_date(tree.as_deref())?;
    let benchmarks = words(&variable("BENCHMARKS").unwrap_or("latency bw bibw".into()));
    // Benchmarks take turns, so that a busy minute does not fall on one of them alone.
    for (launch, benchmark) in itertools::iproduct!(1..=launches, &benchmarks) {
        batch.benchmark(&format!("{benchmark}-{launch}"), &[benchmark])?;
    }
    if let Some(baseline) = baseline {
        let (results, threshold) =
            (batch.results.clone(), variable("THRESHOLD").unwrap_or("5%".into()));
        batch.judge(job::linkgauge(&[
            "compare",
            &baseline,
            &results,
            "--threshold",
            &threshold,
        ]))?;
    }
    let Some(tree) = tree else { return Ok(()) };
    job::or_end(batch.copy_to_tree())?;
    let (page, since) =
        (format!("{tree}/history.html"), variable("SINCE").map(|own| format!("--since={own}")));
    let history = ["history", &tree, "--output", &page].into_iter().chain(since.as_deref());
    batch.judge(job::linkgauge(&Vec::from_iter(history)))
}
