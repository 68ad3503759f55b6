//! Gathers every rank's facts around a run, outside its timing, and reports what they show.

use crate::analysis::{breaks, ceiling};
use crate::counters::Baseline;
use crate::engine::Engine;
use crate::events::{Event, Sink};
use crate::findings::cores::{self, Demand};
use crate::findings::{self, RunFacts, carriers, devices, locality};
use crate::job::Job;
use crate::plan::Plan;
use crate::tunables::{self, Route, Tunable};
use comm::mpi::settings as library_settings;
use host::ports::ceiling::Ceiling;
use itertools::Itertools;
use memory::Gpu;
use record::failure::Result;
use record::{
    Carrier, Code, Finding, LOOPBACK, RankCounters, Row, Run, TransportEvidence, Variables,
};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};

/// What rank 0 must know of each rank's role.
#[derive(Serialize, Deserialize)]
struct RoleSummary {
    /// Empty on the destination side, so that a pair counts once.
    source_for: Vec<usize>,
    threads: usize,
    on_gpu: bool,
}

/// Only on rank 0 does it know more than the rank's own counters.
pub struct Evidence<'a> {
    job: &'a Job<'a>,
    engine: &'a Engine<'a>,
    baseline: Baseline<'a>,
    crowded: BTreeSet<usize>,
    /// By rank.
    on_gpu: Vec<bool>,
    /// The hosts whose links a figure adds up, if links are its limit.
    hosts_at_once: Option<usize>,
    /// The rails in use up to the last row.
    bytes_by_rail: HashMap<String, u64>,
}

impl<'a> Evidence<'a> {
    /// Collective. The findings are those that the placement shows.
    pub fn begin(job: &'a Job, engine: &'a Engine) -> Result<(Self, Vec<Finding>)> {
        let Engine { plan, role, .. } = engine;
        let roles = job.group.gather(&RoleSummary {
            source_for: if role.is_source() { role.peers() } else { Vec::new() },
            threads: plan.parameters.threads[role.side as usize],
            on_gpu: plan.memory.kind(role.side).is_on_gpu(),
        })?;
        let (ranks, facts) = (&job.environment.ranks, job.facts_via(plan.memory.via));
        let (mut pairs, mut demands) = (Vec::new(), Vec::new());
        for (rank, role) in roles.iter().enumerate() {
            pairs.extend(role.source_for.iter().map(|&peer| (rank, peer)));
            demands.push(Demand { rank, threads: role.threads + cores::helper_threads(facts) });
        }
        let crowds = cores::crowds(ranks, &demands, usize::MAX);
        let found = [
            cores::shared_core(facts, &crowds),
            locality::local_pairs(job.facts(), &pairs),
            devices::shared_gpu(
                plan.memory.via,
                ranks.iter().filter(|place| roles[place.rank].on_gpu),
            ),
            host_buffers(job, plan),
        ];
        // A latency is that of one pair, however many there are.
        let adds_up = plan.benchmark.unit.is_rate();
        let hosts_at_once =
            ceiling::hosts_at_once(ranks, &pairs).map(|hosts| if adds_up { hosts } else { 1 });
        let first_here = job.members()?.iter().position(|member| member.host == job.host);
        let baseline = Baseline::read(job.clock, first_here == Some(job.group.rank()));
        let crowded = cores::crowded_ranks(&crowds);
        let bytes_by_rail = HashMap::new();
        let on_gpu = roles.iter().map(|role| role.on_gpu).collect();
        let evidence =
            Self { job, engine, baseline, crowded, on_gpu, hosts_at_once, bytes_by_rail };
        Ok((evidence, found.into_iter().flatten().collect()))
    }

    /// As the user gave it, where it applies.
    pub fn given_link_rate(&self) -> Option<f64> {
        self.hosts_at_once.and(self.job.options.link_rate).map(|rate| rate.mb_s)
    }

    /// The links that carried the row that has just ended, if more than one.
    pub fn links_of_last_row(&mut self) -> Option<usize> {
        // The system's rate is already that of all of a host's rails.
        let counts_rails = self.job.group.is_root() && self.given_link_rate().is_some();
        let rails = if counts_rails { self.rails_since_last_row() } else { 1 };
        Some(self.hosts_at_once? * rails).filter(|&links| links > 1)
    }

    fn rails_since_last_row(&mut self) -> usize {
        let remote = self.baseline.sockets().into_iter().filter(|own| own.interface != LOOPBACK);
        let sockets = remote.map(|own| (own.interface.clone(), own.moved())).collect_vec();
        let ports = self.baseline.ports().into_iter().filter(Carrier::is_rdma);
        let ports = ports.map(|port| (port.name.clone(), port.moved_at_most())).collect_vec();
        let [sockets, ports] = [sockets, ports].map(|rails| {
            let added = |(name, bytes): (String, u64)| {
                bytes.saturating_sub(self.bytes_by_rail.insert(name, bytes).unwrap_or(0))
            };
            rails.into_iter().map(added).collect_vec()
        });
        // Some RDMA ports count the bytes of TCP too.
        let used_tcp = 2 * sockets.iter().sum::<u64>() >= ports.iter().sum();
        let added = if used_tcp { sockets } else { ports };
        let most = added.iter().copied().max().unwrap_or(0);
        added.iter().filter(|&&bytes| bytes > most / 20).count().max(1)
    }

    /// Collective. On rank 0, adds the counters, the transport and the link's rate to the run.
    pub fn finish(self, run: &mut Run, sink: &mut dyn Sink) -> Result<()> {
        let Self { job, engine, baseline, crowded, on_gpu, hosts_at_once, .. } = self;
        let own = baseline.finish(job.group.rank(), engine.role.peers(), engine.take_usage());
        let mut counters = job.group.gather(&own)?;
        if !job.group.is_root() {
            return Ok(());
        }
        carriers::mark(job.facts(), &mut counters);
        let messages = engine.role.sends_to.len() + engine.role.receives_from.len();
        let bytes = |row: &Row| {
            let messages =
                row.iterations.unwrap_or(0) * (row.window.unwrap_or(1) * messages) as u64;
            row.transmit_size.unwrap_or(row.size).saturating_mul(messages)
        };
        run.transport =
            Some(Box::new(TransportEvidence::of(&counters[0], run.rows.iter().map(bytes).sum())));
        if hosts_at_once.is_some() && run.link_rate_mb_s.is_none() {
            let ceiling = stated_ceiling(job, &counters, &on_gpu);
            (run.link_rate_mb_s, run.limit) = ceiling.map(|own| (own.mb_s, own.limit)).unzip();
        }
        let facts = RunFacts {
            job: job.facts_via(engine.plan.memory.via),
            run,
            counters: &counters,
            crowded: &crowded,
        };
        let mut found =
            findings::about_carriers(job.facts(), &facts.carriers(), |rank| on_gpu[rank]);
        found.extend(findings::about_counters(facts));
        run.counters = counters;
        // Asking the library takes a while, and a plain table would not show the answer.
        if job.options.time_copies {
            run.breaks = breaks::in_table(run);
        }
        if !run.breaks.is_empty() {
            let (tunables, present) = settings_behind(job, run);
            breaks::name_settings(&mut run.breaks, &tunables, &present);
            found.extend(findings::table::dip(run));
        }
        sink.emit(Event::RunFinished(run))?;
        sink.findings(found)
    }
}

/// The ports' rate is that of the fastest host, so that one which has fallen back to a lower rate
/// shows as slow. PCIe holds every pair back, at whichever end it is narrower.
fn stated_ceiling(job: &Job, counters: &[RankCounters], on_gpu: &[bool]) -> Option<Ceiling> {
    let host = |rank: usize| &job.environment.ranks[rank].host;
    let remote =
        counters.iter().filter(|own| own.peers.iter().any(|&peer| host(peer) != host(own.rank)));
    let of_rank = |own: &RankCounters| {
        let evidence = TransportEvidence::of(own, own.payload_bytes);
        let rate: f64 = evidence.rated().iter().filter_map(|port| port.rate_mb_s).sum();
        Some((rate, job.facts().ceiling(own.rank, &evidence.rated(), on_gpu[own.rank])?))
    };
    let fastest = remote.filter_map(of_rank).max_set_by(|a, b| a.0.total_cmp(&b.0));
    fastest.into_iter().map(|own| own.1).min_by(|a, b| a.mb_s.total_cmp(&b.mb_s))
}

fn host_buffers(job: &Job, Plan { memory, .. }: &Plan) -> Option<Finding> {
    let cause = if memory.operands.is_some() {
        return None;
    } else if memory.accelerator.is_some() {
        "-d puts the accelerator in the title, but"
    } else if (job.options.nearest_gpu || !job.options.gpus.is_empty()) && Gpu::get().is_err() {
        "--gpu only chooses among devices, and"
    } else {
        return None;
    };
    Some(Code::HostBuffers.warning(format!(
        "{cause} without operands the buffers are on the host; add `D D` to measure the GPU, or \
         `H H` if this is meant"
    )))
}

/// The built-in variables that have a say in a run, and the library's values for them. On rank 0.
pub fn settings_behind(job: &Job, run: &Run) -> (Vec<Tunable>, Variables) {
    let route =
        Route::of(job.facts_via(run.settings.via).library, run, job.environment.hosts().len() > 1);
    let mut tunables = tunables::built_in();
    tunables.retain(|own| own.applies_to(&route) && own.switches_at.is_some());
    let present = library_settings::read(tunables.iter().map(|own| &own.variable));
    (tunables, present)
}
