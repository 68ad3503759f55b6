//! A job's life: everything before the first measurement and after the last.

pub mod admission;
mod gpus;
mod introductions;
pub mod locality;
mod nccl;
pub mod nics;
pub mod roll_call;
mod same_task;
mod start;
#[cfg(test)]
mod tests;
pub mod watchdog;
mod wrong_launcher;

pub use start::Start;

use crate::events::{Event, Sink};
use crate::findings::{self, JobFacts, settings};
use crate::plan::JobOptions;
use crate::traffic::Member;
use comm::activity::{self, Patience};
use comm::mpi::{Channel, Communicator, Post, Startup, Subgroup, Wait, World, library};
use comm::nccl::{Link, Peer};
use comm::{Group, Rank, Tag, abort, crash, diagnosis};
use gpus::GpuChoice;
use host::advice::{LauncherKind, Library};
use host::clock::{Clock, SystemClock};
use host::probe::cpu_time::Limits;
use host::probe::launcher::{self, Launcher};
use host::probe::{self, cpus, network, variables};
use introductions::Introductions;
use nccl::NcclUse;
use nics::NicChoice;
use record::failure::{Result, Status};
use record::{Accelerator, Environment, Finding, Via, cpu_set};
use roll_call::RollCall;
use serde_json::Value;
use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

const NCCL_MEETING_TAG: Tag = 9;
/// It takes a second or two.
const SECONDS_TO_CONNECT_NCCL: f64 = 30.0;

pub struct Job<'a> {
    /// All ranks.
    pub group: &'a dyn Group,
    /// The same ranks, for making other groups and for MPI's own features.
    pub world: &'a Communicator,
    /// A name that no other host of the job has.
    pub host: String,
    pub clock: &'a dyn Clock,
    pub options: JobOptions,
    /// Only on rank 0 does it have the ranks and the variables.
    pub environment: Environment,
    /// The ranks that rank 0 could not reach. The group then lacks them, and is only good for saying so.
    pub absent: roll_call::Absent,
    /// For a job that expects dead links.
    pub post: &'a Post<'a>,
    pub nics: NicChoice,
    /// The kind of GPU that the ranks have found.
    pub accelerator: Option<Accelerator>,
    pub nccl: NcclUse,
    launcher: LauncherKind,
    library: Library,
    of_settings: Vec<Finding>,
    members: OnceCell<Vec<Member>>,
}

/// Starts MPI, makes sure that every rank has the same `task`, and runs `work`. The sink hears of
/// any failure, from whichever thread ends the job.
pub fn run(
    start: Start,
    task: Result<Value>,
    mut sink: impl Sink + Clone + Send + Sync + 'static,
    work: impl FnOnce(&Job) -> Result<Status>,
) -> Status {
    if start.dead_after.is_some() {
        library::outlast_dead_links();
    }
    if start.nccl || start.tries_nccl {
        comm::nccl::prepare_environment();
    }
    if start.accelerators.is_empty() || start.only_nccl {
        library::do_without_unlinked_gpu_support();
    }
    let nics = NicChoice::make(&start);
    let last_sink = sink.clone();
    // The job is already ending with a message of its own.
    abort::arm(move |failure| _ = last_sink.clone().emit(Event::Failure(failure)));
    abort::identify(Launcher::detect().map_or(0, |launcher| launcher.rank), probe::host_name());
    watchdog::start(start.options.timeout, sink.clone());
    start.last_moment.inspect(|&own| watchdog::end_at(own));
    crash::catch_signals();
    diagnosis::set_library(library::loaded());
    let gpu = (!start.accelerators.is_empty()).then(|| GpuChoice::open(&start, &nics));
    let nccl = NcclUse::start(start.nccl || start.tries_nccl);
    let (world, started) = start_mpi(&start);
    // The library may have put handlers of its own in place.
    crash::catch_signals();
    crash::catch_exit();
    diagnosis::set_library(library::loaded().beside(start.only_nccl.then_some(Via::Nccl)));
    // This rank may have no way in common with the others, so it cannot tell them.
    if let Some(name) = &nics.missing {
        abort::job(&failure!(
            "{} has no NIC {name} that is up; bring it up, or give --rail one of {}",
            abort::who(),
            network::rails(Path::new("/")).join(", ")
        ));
    }
    let task = started.and(task);
    let status = match Launcher::detect().filter(Launcher::started_several) {
        Some(launcher) if world.communicator.size() == 1 => refuse_alone(&launcher, task),
        _ => {
            activity::begin("setting up the job");
            let communicator = &world.communicator;
            let post = &Post::new(communicator, nics.relay);
            let roll_call =
                RollCall { world: communicator, post, stride: nics.ranks_on_host.unwrap_or(1) };
            let absent =
                start.dead_after.map(|own| roll_call.take(&world.host, own)).unwrap_or_default();
            let present =
                (0..communicator.size()).filter(|rank| !absent.contains_key(rank)).collect();
            let through_root = Subgroup::by_post(communicator, present, post);
            let group: &dyn Group =
                if start.dead_after.is_some() { &through_root } else { communicator };
            let allowed = cpu_set(&cpus::allowed().unwrap_or_default());
            let clock = SystemClock::start(Limits::find(Path::new("/"), allowed));
            let outcome = same_task::agree(group, task)
                .and_then(|()| Job::new(&world, post, group, &clock, start, (nics, gpu, nccl)))
                .and_then(|job| work(&Job { absent, ..job }));
            conclude(group, outcome, &mut sink)
        }
    };
    activity::begin_with("shutting MPI down", Patience::Shutdown(status));
    let is_root = world.communicator.rank() == 0;
    world.finish();
    abort::claim_the_end();
    // A launcher prints a line for each rank that has a status, and those would bury the verdict.
    if !is_root {
        return Status::Measured;
    }
    abort::outlive_the_others(status);
    status
}

/// MPI starts even without what was asked of it, so that one rank can speak for all.
fn start_mpi(start: &Start) -> (World, Result<()>) {
    activity::begin(watchdog::STARTING_MPI);
    let mut started = if start.mpi.session { library::require_mpi4("-I") } else { Ok(()) };
    let notice = wrong_launcher::in_case_mpi_dies();
    let world =
        World::start(Startup { session: start.mpi.session && started.is_ok(), ..start.mpi });
    drop(notice);
    if started.is_ok() && !world.has_thread_level {
        started = Err(failure!(
            "this MPI library does not grant MPI_THREAD_MULTIPLE; use a build of it that does"
        ));
    }
    (world, started)
}

impl<'a> Job<'a> {
    /// Collective.
    fn new(
        world: &'a World,
        post: &'a Post,
        group: &'a dyn Group,
        clock: &'a SystemClock,
        start: Start,
        (nics, gpu, nccl): (NicChoice, Option<GpuChoice>, NcclUse),
    ) -> Result<Self> {
        let options = start.options;
        let accelerator = gpu.as_ref().map_or(Ok(None), |own| own.settle(group, &world.host))?;
        let nccl = nccl.on_present_gpu();
        let mut placement = cpus::placement(group.rank(), world.host.clone());
        placement.gpu = gpu.and_then(|own| own.identity());
        placement.cpu_quota = clock.limits.quota();
        placement.nic = nics.own.as_ref().map(|own| own.name.clone());
        let library = library::loaded();
        let Introductions { host, ranks, hardware, of_settings } =
            introductions::exchange(group, placement, &nics.ruled_out, library)?;
        abort::identify(group.rank(), host.clone());
        let mut variables = if group.is_root() { variables::for_mpi() } else { Default::default() };
        let nccl_library = nccl.version().filter(|_| start.nccl);
        if group.is_root() && nccl_library.is_some() {
            variables.extend(variables::for_nccl());
        }
        let environment = Environment {
            mpi_library: Some(library::version()),
            mpi_picked: library::PICKED.get().cloned(),
            nccl_library,
            launcher: Launcher::detect().map(|launcher| launcher.name.into()),
            ranks,
            unread_variables: settings::unread(&variables, library),
            variables,
            labels: options.labels.iter().cloned().collect(),
            hardware,
            ..Environment::of_this_process(SystemTime::now())
        };
        Ok(Self {
            group,
            world: &world.communicator,
            host,
            clock,
            options,
            environment,
            absent: Default::default(),
            accelerator,
            nccl,
            launcher: launcher::kind(),
            library,
            of_settings,
            post,
            nics,
            members: OnceCell::new(),
        })
    }

    pub fn facts(&self) -> JobFacts<'_> {
        let Environment { ranks, hardware, .. } = &self.environment;
        JobFacts { ranks, hardware, launcher: self.launcher, library: self.library }
    }

    /// With advice for the library that carries the messages.
    pub fn facts_via(&self, via: Option<Via>) -> JobFacts<'_> {
        JobFacts { library: self.library.beside(via), ..self.facts() }
    }

    /// What the placement and the library's settings show.
    pub fn findings(&self) -> Vec<Finding> {
        [findings::about_ranks(self.facts()), self.of_settings.clone()].concat()
    }

    /// Collective. The seed that was given, or else one of rank 0's choosing.
    pub fn seed(&self, given: Option<u64>) -> Result<u64> {
        self.group.broadcast(0, &given.unwrap_or_else(|| fastrand::u64(..1_000_000)))
    }

    pub fn member(&self) -> Member {
        Member { job_rank: self.group.rank(), host: self.host.clone() }
    }

    /// Collective the first time. A large scan never asks, and so spares its ranks the list.
    pub fn members(&self) -> Result<&[Member]> {
        if let Some(members) = self.members.get() {
            return Ok(members);
        }
        let hosts: Vec<_> = self.environment.ranks.iter().map(|rank| rank.host.clone()).collect();
        let hosts = self.group.broadcast(0, &hosts)?.into_iter().enumerate();
        let members = hosts.map(|(job_rank, host)| Member { job_rank, host }).collect();
        Ok(self.members.get_or_init(|| members))
    }

    /// For a peer that MPI is sure to reach.
    pub fn nccl_peer(&self, peer: Rank) -> Result<Peer<'_>> {
        let host = &self.members()?[peer].host;
        activity::begin(format!("connecting NCCL to rank {peer} on {host}"));
        let patience =
            Duration::from_secs_f64(self.options.timeout.unwrap_or(SECONDS_TO_CONNECT_NCCL));
        let channel = Channel {
            communicator: self.world,
            peer,
            tag: NCCL_MEETING_TAG,
            wait: Wait::default(),
        };
        Ok(Peer { channel, host, deadline: Instant::now() + patience })
    }

    /// Collective. After one failure, a sweep does not wait again for each of its plans.
    pub fn nccl_link(&self, peer: Option<Rank>) -> Result<Option<Arc<Link>>> {
        if let Some(failure) = self.nccl.refusal.get() {
            return Err(failure.clone());
        }
        let connect = |peer| self.nccl.links.borrow_mut().connect(&self.nccl_peer(peer)?);
        let link = self.group.agree(peer.map(connect).transpose());
        link.map_err(|failure| self.nccl.refusal.get_or_init(|| failure).clone())
    }
}

fn conclude(group: &dyn Group, outcome: Result<Status>, sink: &mut dyn Sink) -> Status {
    match outcome {
        Ok(status) => status,
        Err(failure) if failure.shared => {
            activity::begin("saving the result");
            // The job is already ending with a message of its own.
            let _ = sink.emit(Event::Failure(&failure));
            if group.is_root() {
                failure.print();
            }
            // A launcher ends the job when one rank fails, so none may leave before the message.
            group.barrier();
            failure.status()
        }
        Err(failure) => abort::job(&failure),
    }
}

/// The launcher started several processes, and MPI sees each as a job of its own.
fn refuse_alone(launcher: &Launcher, task: Result<Value>) -> Status {
    // The others succeed, or the launcher might end the first before it has spoken.
    if launcher.rank > 0 || task == Ok(Value::Null) {
        return Status::Measured;
    }
    task.err().unwrap_or_else(|| wrong_launcher::separate_jobs(launcher)).print();
    Status::Failed
}
