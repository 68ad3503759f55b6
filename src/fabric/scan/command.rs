//! `linkgauge scan`, and how its job ends.

use crate::dead_links::{absent_hosts, end_without_mpi, leave_after_rank_0, present_ranks};
use crate::hosts::Site;
use crate::scan::budget::Budget;
use crate::scan::lanes::{self, Lane};
use crate::scan::measure::giving_up::{Suspects, advice_for_rank_0, in_words};
use crate::scan::measure::{self, Coordinator, Ending, Outset, Worker};
use crate::scan::plan::ScanPlan;
use crate::scan::rest;
use bench::events::{Event, Sink, Step};
use bench::flags::job::OutputOptions;
use bench::job::Job;
use bench::job::Start;
use bench::job::roll_call::USUAL_PATIENCE;
use bench::output::Output;
use bench::task::Task;
use comm::{abort, crash};
use host::diagnosis::SUSPECT_MTU;
use itertools::Itertools;
use memory::MemoryPlan;
use record::failure::{Failure, FailureCode, Result};
use record::files;
use record::units::some_of;
use record::{Ends, Scan, USUAL_SCAN_SIZE, verdict};
use saved::import;
use std::time::Duration;

impl Task for ScanPlan {
    const NAME: &str = "scan";

    fn memories(&mut self) -> Vec<&mut MemoryPlan> {
        vec![&mut self.memory]
    }

    fn prepare(&self, start: &mut Start) {
        let patience =
            self.budget.map_or(USUAL_PATIENCE, |own| USUAL_PATIENCE.min(2 * own.patience()));
        start.dead_after = Some(Duration::from_secs_f64(self.deadline).max(patience));
        start.last_moment = self.budget.map(Budget::last_moment);
        start.rail.clone_from(&self.rail);
        (start.deals_nics, start.judges_nics) = (!self.every_rank, true);
    }

    fn check_files(&self, options: &OutputOptions) -> Result<()> {
        // `--skip-dead` may name the file of `--output`, since the new scan takes its dead pairs over.
        files::check_apart(&options.exclude_file, &self.skip_dead)?;
        files::check_apart(options.file.iter().chain(&options.exclude_file), self.site.files())
    }

    fn run(&self, job: &Job, _: &OutputOptions, output: &mut Output) -> Result<()> {
        run(job, self, output)
    }
}

fn run<'a>(job: &'a Job<'a>, plan: &'a ScanPlan, output: &mut Output) -> Result<()> {
    let group = job.group;
    let has_rails = job.nics.ranks_on_host.is_some() && job.environment.hosts().len() > 1;
    if job.absent.len() >= group.size() && !group.broadcast(0, &has_rails)? {
        end_with_absent_ranks(job, plan, output);
    }
    let lanes = lanes::find(job, plan)?;
    let ranks = lanes.iter().flat_map(|own| &own.ranks).map(|place| place.rank).collect_vec();
    let takes_part = group.broadcast(0, &ranks)?.contains(&group.rank());
    let site = Site::read(job, plan.site.topology.as_deref(), plan.site.routes.as_deref())?;
    let seed = if plan.rounds.is_some() { Some(job.seed(plan.seed)?) } else { None };
    let outsets = earlier_scan(job, plan).and_then(|earlier| {
        let outset = |lane: Lane<'a>| {
            let known_dead = earlier.iter().flat_map(|own| {
                rest::dead_pairs_of(own, lane.rail.as_deref(), &job.environment.hosts())
            });
            Ok(Outset {
                switches: site.switches(&lane.ranks)?,
                known_dead: known_dead.collect(),
                seed,
                lane,
            })
        };
        lanes.into_iter().map(outset).collect::<Result<Vec<_>>>()
    });
    let outsets = group.agree(outsets)?;
    let mut worker = Worker::new(job, plan, takes_part, Suspects::watch(output.clone()), output)?;
    if !group.is_root() {
        return match worker.serve() {
            Ending::InOrder => Ok(()),
            Ending::WrongData => group.agree(Ok(())),
            Ending::DeadPairs => leave_after_rank_0(plan.grace()),
        };
    }
    let mut coordinator = Coordinator::new(worker, plan, output.clone());
    let outcome = crash::catching_termination(|| measure::scan_all(&mut coordinator, &outsets));
    let dismiss = || coordinator.dismiss(Ending::DeadPairs) && job.absent.is_empty();
    let scan = match outcome {
        Err(failure) if failure.code == FailureCode::NoProgress => {
            if coordinator.is_cut_off {
                output
                    .update(|record| record.scan.iter_mut().for_each(|own| blame_rank_0(own, job)));
            }
            give_up(&failure, output, dismiss)
        }
        other => other?,
    };
    // Their neighbours have heard them, so a scan from another host could measure them.
    let mut left_out = absent_hosts(job).into_iter().unique().collect_vec();
    left_out.retain(|host| !scan.hosts.contains(host) && !scan.suspect_hosts.contains(host));
    let dead = match left_out.is_empty() {
        true => dead_pairs(&scan, plan.deadline, &coordinator),
        false => Some(no_answer(job, &left_out, false)),
    };
    let wrong = wrong_data(&scan);
    // The scan has come to its end, whatever it found.
    output.update(|record| {
        if !scan.unjudged && scan.is_healthy() {
            verdict::excuse_disturbances(&mut record.findings);
        }
        record.scan = Some(scan);
        record.incomplete = false;
    });
    if let Some(failure) = dead {
        give_up(&failure, output, dismiss);
    }
    // Ranks that never answered would keep MPI from shutting down.
    if !job.absent.is_empty() {
        give_up(
            &failure!(
                NoProgress,
                "some ranks got no answer, as the verdict says; mend that, and scan again"
            ),
            output,
            dismiss,
        );
    }
    if let Some(failure) = wrong {
        coordinator.dismiss(Ending::WrongData);
        return group.agree(Err(failure));
    }
    coordinator.dismiss(Ending::InOrder);
    Ok(())
}

/// That of `--skip-dead`, on rank 0.
fn earlier_scan(job: &Job, plan: &ScanPlan) -> Result<Option<Scan>> {
    let Some(path) = plan.skip_dead.as_ref().filter(|_| job.group.is_root()) else {
        return Ok(None);
    };
    let earlier = import::scan(path)?;
    if earlier.rail != plan.rail && earlier.rails.is_empty() {
        let over = |rail: &Option<String>| rail.clone().unwrap_or("all NICs".into());
        fail!(
            "{} is a scan over {}, and this one goes over {}; give --skip-dead a scan of the same rail",
            path.display(),
            over(&earlier.rail),
            over(&plan.rail)
        );
    }
    if earlier.via != plan.memory.via {
        fail!(
            "only one of {} and this scan goes via NCCL; give --skip-dead a scan with the same --via",
            path.display()
        );
    }
    Ok(Some(earlier))
}

fn dead_pairs(scan: &Scan, deadline: f64, coordinator: &Coordinator) -> Option<Failure> {
    if scan.dead_links.is_empty() {
        return None;
    }
    let tried = scan.dead_links.iter().filter(|ends| !scan.dead_before.contains(ends));
    let tried = tried.cloned().collect_vec();
    if tried.is_empty() {
        return Some(failure!(
            NoProgress,
            "the earlier scan got no result between {}, and this one did not try; after a repair, \
             scan without --skip-dead",
            in_words(&scan.dead_links)
        ));
    }
    if let Some(error) = &coordinator.nccl_error {
        return Some(failure!(NoProgress, "no result between {}: {error}", in_words(&tried)));
    }
    let fix = if coordinator.only_pings_passed && scan.budget_s.is_none() {
        format!("small messages passed and large ones did not, so {SUSPECT_MTU}")
    } else {
        scan.exclude.as_ref().map_or("check those routes".into(), |own| format!("check {own}"))
    };
    Some(failure!(
        NoProgress,
        "no result within {deadline} s between {}; {fix}, or raise --deadline if they are only slow",
        in_words(&tried)
    ))
}

fn wrong_data(scan: &Scan) -> Option<Failure> {
    if scan.corrupt_links.is_empty() {
        return None;
    }
    Some(failure!(
        WrongData,
        "data arrived wrong from {}; trust no figure from there, and run `bw -c` on that pair",
        some_of(&scan.corrupt_links)
    ))
}

fn end_with_absent_ranks(job: &Job, plan: &ScanPlan, output: &mut Output) -> ! {
    if !job.group.is_root() {
        leave_after_rank_0(plan.grace());
    }
    let (present, absent) =
        (present_ranks(job), absent_hosts(job).into_iter().unique().collect_vec());
    let hosts = job.environment.hosts().into_iter().map(str::to_owned).chain(absent.clone());
    let mut scan = Scan::new(hosts.unique().collect(), plan.size.unwrap_or(USUAL_SCAN_SIZE));
    scan.rail.clone_from(&plan.rail);
    scan.via = plan.memory.via;
    let earlier = earlier_scan(job, plan).unwrap_or_default();
    scan.dead_before = earlier
        .iter()
        .flat_map(|own| rest::dead_pairs_of(own, None, &job.environment.hosts()))
        .collect();
    let found = absent.iter().map(|host| Ends { from: job.host.clone(), to: host.clone() });
    scan.dead_links = scan.dead_before.iter().cloned().chain(found).unique().collect();
    let is_alone = absent.len() > 1 && job.environment.hosts().len() == 1;
    if is_alone {
        blame_rank_0(&mut scan, job);
    }
    (scan.coverage, scan.budget_s) = (Some(0.0), plan.budget.map(|own| own.seconds));
    scan.list_to_exclude();
    // The job is ending with a message of its own.
    let _ = output.emit(Event::Step(Step::Alike("rounds")));
    output.update(|record| {
        record.scan = Some(scan);
        let ranks = record.environment.ranks.iter_mut().zip(&present);
        ranks.for_each(|(own, &rank)| own.rank = rank);
    });
    give_up(&no_answer(job, &absent, is_alone), output, || false)
}

fn no_answer(job: &Job, hosts: &[String], is_alone: bool) -> Failure {
    failure!(
        NoProgress,
        "rank 0 on {} got no answer from {}, and must reach every rank; {}",
        job.host,
        some_of(hosts),
        advice_for_rank_0(is_alone)
    )
}

/// Of several hosts, none answers it.
fn blame_rank_0(scan: &mut Scan, job: &Job) {
    scan.suspect_hosts.retain(|own| *own != job.host);
    scan.suspect_hosts.push(job.host.clone());
    scan.list_to_exclude();
}

/// `dismiss` tells the other ranks to leave, and says whether all could be told.
fn give_up(failure: &Failure, output: &mut Output, dismiss: impl Fn() -> bool) -> ! {
    if let Err(unsaved) = output.emit(Event::Failure(failure)) {
        unsaved.print();
    }
    let all_told = dismiss();
    abort::claim_the_end();
    failure.print();
    end_without_mpi(failure.status(), all_told)
}
