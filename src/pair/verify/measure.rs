//! `linkgauge verify`: random cases, each between pairs of ranks, until one fails.

use super::case::{CaseMemory, CaseRole};
use super::cases::{CAPACITY, Case};
use super::flags::VerifyPlan;
use bench::events::{Event, Sink, Step};
use bench::flags::job::OutputOptions;
use bench::job::admission::{self, Needs};
use bench::job::{Job, locality};
use bench::output::Output;
use bench::plan::Choice;
use bench::task::Task;
use comm::activity;
use comm::mpi::library;
use diagnosis::tournament::{circle, tournament};
use memory::{Allocation, MemoryPlan, MemorySource};
use record::failure::{Failure, Result};
use record::{Code, Direction, Side, Transfer, Verification, keyword};

impl Task for VerifyPlan {
    const NAME: &str = "verify";

    fn memories(&mut self) -> Vec<&mut MemoryPlan> {
        vec![&mut self.memory]
    }

    fn run(&self, job: &Job, _: &OutputOptions, output: &mut Output) -> Result<()> {
        let (verification, failure) = run(job, self, output)?;
        output.update(|record| record.verify = Some(verification));
        failure.map_or(Ok(()), Err)
    }
}

/// Collective. The cases that passed, and the failure of the one that did not.
fn run(
    job: &Job,
    plan: &VerifyPlan,
    sink: &mut dyn Sink,
) -> Result<(Verification, Option<Failure>)> {
    let group = job.group;
    let memory = set_up(job, plan, sink)?;
    let seed = job.seed(plan.seed)?;
    let ranks = Vec::from_iter(0..group.size());
    let left_out = if plan.transfers_named { &[] } else { known_faults(sink)? };
    let cases = (plan.cases.start..).map(|number| (number, Case::new(seed, number, &plan.choices)));
    let count = (plan.cases.end - plan.cases.start) as usize;
    let mut verification = Verification { seed, ..Verification::default() };
    sink.emit(Event::Steps(count))?;
    for (number, case) in cases.filter(|(_, case)| !left_out.contains(&case.transfer)).take(count) {
        sink.emit(Event::Step(Step::Alike("cases")))?;
        let replay = replay_command(job, plan, &case, seed, number);
        activity::begin(format!("running case {number} of seed {seed} (`{replay}`)"));
        let outcome = memory.run(job, &case, role(&ranks, group.rank(), number, case.direction));
        let own_failure = outcome.wrong.map(|wrong| {
            failure!(
                WrongData,
                "case {number} of seed {seed} failed: {wrong}; replay it with `{replay}`"
            )
        });
        if let Some(failure) = group.first_failure(own_failure)? {
            verification.failure = Some(failure.message.clone());
            return Ok((verification, Some(failure)));
        }
        let microseconds = group.max(outcome.nanoseconds)? as f64 / 1e3;
        verification.count(case.family, case.operations.len() as u64, microseconds);
    }
    Ok((verification, None))
}

fn set_up(job: &Job, plan: &VerifyPlan, sink: &mut dyn Sink) -> Result<CaseMemory> {
    let group = job.group;
    if group.size() < 2 {
        let failure = failure!("verify needs two ranks or more; launch it with `mpirun -np 2`");
        return group.agree(Err(failure));
    }
    let hosts = group.broadcast(0, &job.environment.hosts().len())?;
    group.agree(locality::of_all(job.options.require, group.size(), hosts, "start one on each"))?;
    let [source, target] = [Side::Source, Side::Destination].map(|side| Allocation {
        source: MemorySource::new(plan.memory.kind(side), &plan.memory),
        bytes: CAPACITY,
    });
    let mut needs = Needs::default();
    needs.add_messages(&[source, target], &plan.memory);
    admission::check(job, &needs)?;
    let pool = admission::allocate(job, &needs, sink)?;
    activity::begin("making the windows for put and get, which --transfers send,isend leaves out");
    let one_sided = plan.choices.transfers.iter().any(|transfer| transfer.is_one_sided());
    CaseMemory::new(job, [pool.take(source)?, pool.take(target)?], one_sided)
}

/// Transfers that this library is known to get wrong. They would end every run within a few
/// cases, and so hide any other fault.
fn known_faults(sink: &mut dyn Sink) -> Result<&'static [Transfer]> {
    let library = library::version();
    if !(library.starts_with("MPICH Version: 4.0") && library.ends_with("ucx")) {
        return Ok(&[]);
    }
    sink.emit(Event::Finding(Code::KnownFault.warning(
        "MPICH 4.0 over UCX completes MPI_Rput and MPI_Rget of derived datatypes too early, so those \
         cases were left out; `--transfers rput,rget` shows the fault"
            .into(),
    )))?;
    Ok(&[Transfer::Rput, Transfer::Rget])
}

/// Pairs change from case to case, and so does who sends. With an odd count one rank rests.
fn role(ranks: &[usize], rank: usize, number: u64, direction: Direction) -> CaseRole {
    let rounds = circle(ranks.len()) as u64;
    let (lap, round) = (number / rounds, number % rounds);
    let pair = tournament(ranks, round as usize).into_iter().find(|&(a, b)| [a, b].contains(&rank));
    let Some((a, b)) = pair else { return CaseRole { peer: rank, sends: false, receives: false } };
    let leads = (rank == a) == (lap % 2 == 0);
    let both = direction == Direction::BothWays;
    CaseRole { peer: a + b - rank, sends: both || leads, receives: both || !leads }
}

fn replay_command(job: &Job, plan: &VerifyPlan, case: &Case, seed: u64, number: u64) -> String {
    let (family, transfer, direction) =
        (keyword(case.family), keyword(case.transfer), keyword(case.direction));
    let aware = (job.options.cuda_aware == Choice::Yes).then(|| "--cuda-aware yes".to_owned());
    let memory: String = aware
        .into_iter()
        .chain(plan.memory.settings().traffic_flags())
        .map(|word| format!(" {word}"))
        .collect();
    format!(
        "mpirun -np {} linkgauge verify --seed {seed} --case {number} --families {family} --transfers {transfer} --directions {direction}{memory}",
        job.group.size()
    )
}
