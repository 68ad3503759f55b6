//! `linkgauge sweep`: every combination in shuffled order, and then the winners again.

use crate::analysis::winners;
use crate::failure::{Result, Status};
use crate::measure::job::Job;
use crate::measure::{Driver, Progress, reporter};
use crate::plan::Plan;
use crate::results::{Level, Row, Run, Skipped, Sweep};
use itertools::{Itertools, iproduct};

const REPEATS: usize = 3;

pub fn run(job: &Job, plans: &[Plan], seed: Option<u64>) -> Result<Status> {
    let seed = job.seed(seed);
    let (driver, refusals) = Driver::for_those_that_fit(job, plans)?;
    let skip = |(plan, refusal): (&Plan, &Option<String>)| {
        Some(Skipped { run: plan.empty_run().name(), reason: refusal.clone()? })
    };
    let skipped = plans.iter().zip(&refusals).filter_map(skip).collect_vec();
    let plans = plans
        .iter()
        .zip(&refusals)
        .filter(|(_, refusal)| refusal.is_none())
        .map(|(plan, _)| plan)
        .collect_vec();
    if plans.is_empty() {
        return job
            .world
            .agree(Err(failure!("no combination can run here: {}", skipped[0].reason)));
    }
    let mut runs = plans.iter().map(|plan| plan.empty_run()).collect_vec();
    reporter::update(|record| {
        (record.runs, record.sweep) =
            (runs.clone(), Some(Sweep { seed, skipped, best: Vec::new() }))
    });

    let mut rng = fastrand::Rng::with_seed(seed);
    let cells = plans
        .iter()
        .enumerate()
        .flat_map(|(run, plan)| plan.sizes.iter().map(move |&size| (run, size)));
    let mut cells = cells.collect_vec();
    rng.shuffle(&mut cells);
    let mut progress = Progress::new(job, cells.len());
    for (run, size) in cells {
        progress.step_with_estimate("measuring");
        let measured = measure(&driver, plans[run], size)?;
        add(&mut runs[run], measured);
        reporter::update(|record| record.runs[run] = runs[run].clone());
        reporter::save()?;
    }

    let mut finals = winners::finals(&runs);
    let entries = finals
        .iter()
        .enumerate()
        .flat_map(|(index, of)| iproduct!([index], 0..of.finalists.len(), 0..REPEATS));
    let mut entries = entries.collect_vec();
    rng.shuffle(&mut entries);
    progress = Progress::new(job, entries.len());
    for (index, finalist, _) in entries {
        progress.step_with_estimate("confirming the winners");
        let (size, (run, values)) = (finals[index].size, &mut finals[index].finalists[finalist]);
        values.extend(measure(&driver, plans[*run], size)?.rows.iter().map(|row| row.value));
    }
    reporter::update(|record| {
        record.sweep.iter_mut().for_each(|sweep| sweep.best = winners::best(&runs, &finals));
        // Among hundreds of short measurements, some are always unsteady.
        record.findings.retain(|finding| finding.level == Level::Warning);
    });
    Ok(Status::Measured)
}

fn measure(driver: &Driver, plan: &Plan, size: u64) -> Result<Run> {
    driver.run_aside(&Plan { sizes: vec![size], ..plan.clone() })
}

fn add(run: &mut Run, measured: Run) {
    run.link_rate_mb_s = run.link_rate_mb_s.or(measured.link_rate_mb_s);
    run.rows.extend(measured.rows);
    run.rows.sort_by_key(|row: &Row| row.size);
}
