//! Getting memory for a job, after making sure that every rank can have what it needs.

use super::Job;
use crate::engine::Engine;
use crate::events::Sink;
use crate::plan::Choice;
use comm::mpi::library;
use comm::{abort, activity, crash};
use host::probe::free_memory::{self, Pool};
use host::probe::pages;
use memory::{Allocation, Arena, BufferPool, Gpu, MemoryPlan, PoolSize};
use record::failure::Result;
use record::units::amount;
use record::{Accelerator, Code, Finding, MemoryKind, Pages};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// What this rank needs for a whole job.
#[derive(Clone, Default)]
pub struct Needs {
    pub pool: PoolSize,
    /// MPI will be handed memory that only a GPU-aware library can move.
    gpu_aware: bool,
    nccl: bool,
    /// Host memory that the library will allocate.
    held_by_mpi: usize,
    /// The user asked for huge pages, and should hear if there are none.
    huge_pages: bool,
    limit: Option<u64>,
}

impl Needs {
    /// Buffers that MPI never sees.
    pub fn own_use(at_once: &[Allocation], limit: Option<u64>) -> Self {
        let mut needs = Self { limit, ..Self::default() };
        needs.pool.make_room_for(at_once);
        needs
    }

    pub fn add_engine(&mut self, engine: &Engine) {
        for needs in engine.buffer_needs() {
            self.add_messages(&needs.allocations(), &engine.plan.memory);
            self.held_by_mpi = self.held_by_mpi.max(needs.held_by_mpi);
        }
    }

    pub fn add_messages(&mut self, at_once: &[Allocation], plan: &MemoryPlan) {
        let beyond_host_ram = at_once.iter().any(|each| !each.source.kind.is_host_ram());
        self.gpu_aware |= beyond_host_ram && !plan.staged && !plan.uses_nccl();
        self.nccl |= plan.uses_nccl();
        self.huge_pages |= plan.pages == Some(Pages::Huge);
        self.limit = plan.limit;
        self.pool.make_room_for(at_once);
    }

    fn claims(&self, job: &Job) -> Result<Vec<Claim>> {
        let own = self.pool.bytes.iter().map(|(own, &bytes)| (own.kind, bytes, own.huge_pages));
        let claim = |(kind, bytes, is_huge): (_, usize, bool)| {
            let claim = Claim::new(pools(job, kind)?, bytes as u64);
            Ok(if is_huge { claim.in_huge_pages(pages::free_reserved_bytes()) } else { claim })
        };
        own.chain([(MemoryKind::Host, self.held_by_mpi, false)]).map(claim).collect()
    }
}

/// Collective. Says whether every rank can have what it needs, and takes nothing.
pub fn check(job: &Job, needs: &Needs) -> Result<()> {
    let group = job.group;
    let claims = group.agree(needs.claims(job))?;
    let of_mpi = if needs.gpu_aware { mpi_moves_gpu_memory(job) } else { Ok(()) };
    group.agree(of_mpi.and(if needs.nccl { job.nccl.check() } else { Ok(()) }))?;
    group.agree(within(needs.limit, &claims))?;
    group.agree(all_fit(&group.gather(&claims)?))
}

/// For memory that this rank alone takes for a while.
pub fn fits_here(job: &Job, needs: &Needs) -> bool {
    let fits = |claims: Vec<Claim>| within(needs.limit, &claims).and(all_fit(&[claims]));
    needs.claims(job).and_then(fits).is_ok()
}

/// Collective. Call `check` first, so that no page is touched before all ranks are known to fit.
pub fn allocate(job: &Job, needs: &Needs, sink: &mut dyn Sink) -> Result<BufferPool> {
    let bytes = needs.pool.bytes.values().sum::<usize>() as u64;
    activity::begin_with("getting memory", activity::Patience::Bytes(bytes / 50));
    let pool = job.group.agree(BufferPool::new(&needs.pool))?;
    note_device_memory(&pool);
    sink.findings(Vec::from_iter(denied_huge_pages(job, needs, &pool)?))?;
    Ok(pool)
}

pub fn note_device_memory(pool: &BufferPool) {
    let on_device = pool.arenas.iter().filter(|(source, _)| source.kind == MemoryKind::Device);
    on_device.for_each(|(_, arena)| crash::note_device_memory(arena.buffer()));
}

/// Collective.
fn denied_huge_pages(job: &Job, needs: &Needs, pool: &BufferPool) -> Result<Option<Finding>> {
    let share = pool.arenas.values().filter_map(Arena::huge_share).fold(1.0, f64::min);
    let Some(first) = job.group.first_where(needs.huge_pages && share < 0.9)? else {
        return Ok(None);
    };
    let own = format!(
        "the kernel gave {} huge pages for only {:.0}% of its buffers, so these figures are not \
         those of huge pages; set /sys/kernel/mm/transparent_hugepage/enabled to madvise, or \
         reserve pages with vm.nr_hugepages",
        abort::who(),
        100.0 * share
    );
    let (message, host) = job.group.broadcast(first, &(own, job.host.clone()))?;
    Ok(Some(Code::HugePagesDenied.warning(message).at([&*host])))
}

/// Some memory, and every pool of the system that it draws on.
#[derive(Serialize, Deserialize)]
struct Claim {
    pools: Vec<Pool>,
    bytes: u64,
    /// A huge page can have 512 MiB.
    in_whole_pages: u64,
}

impl Claim {
    fn new(pools: Vec<Pool>, bytes: u64) -> Self {
        Self { pools, bytes, in_whole_pages: bytes }
    }

    /// Reserved pages are taken first, and a rank that finds too few takes ordinary memory.
    fn in_huge_pages(mut self, free_reserved: Option<u64>) -> Self {
        let Some(reserved) = free_reserved.filter(|&free| free >= self.bytes) else {
            let page = pages::transparent_huge_page_size() as u64;
            return Self { in_whole_pages: self.bytes.next_multiple_of(page), ..self };
        };
        for pool in &mut self.pools {
            pool.key += " with huge pages";
            pool.free = pool.free.saturating_add(reserved);
        }
        self
    }
}

fn pools(job: &Job, kind: MemoryKind) -> Result<Vec<Pool>> {
    let host = &job.host;
    let mut pools = if kind == MemoryKind::Device {
        Vec::new()
    } else {
        free_memory::pools(Path::new("/"), host)
    };
    if kind == MemoryKind::Host {
        return Ok(pools);
    }
    let gpu = Gpu::get().map_err(|cause| {
        failure!(
            "{} has no GPU for its {} buffers: {cause}; run it where nvidia-smi or rocm-smi \
             lists one (under Slurm, add --gpus-per-node), or use H for that side",
            abort::who(),
            kind.noun()
        )
    })?;
    // Managed memory may be on either side, and more of it than the GPU holds can hang the GPU.
    if kind != MemoryKind::Pinned {
        let place = format!("on GPU {} of {host}", gpu.identity.index);
        pools.push(Pool { key: gpu.identity.key(host), place, free: gpu.free_memory()? });
    }
    Ok(pools)
}

fn within(limit: Option<u64>, claims: &[Claim]) -> Result<()> {
    let Some(limit) = limit else { return Ok(()) };
    let mut held = 0;
    for Claim { bytes: asked, .. } in claims {
        if *asked > limit - held {
            let [asked, free, held] = [*asked, limit - held, held].map(amount);
            fail!(
                "--memory-limit is too low for {}: {asked} asked, {held} held, {free} free; raise it, \
                 or lower -m or -W",
                abort::who()
            );
        }
        held += asked;
    }
    Ok(())
}

fn mpi_moves_gpu_memory(job: &Job) -> Result<()> {
    let accelerator = Gpu::needed()?.accelerator;
    let kind = if accelerator == Accelerator::Rocm { "ROCm" } else { "CUDA" };
    let evidence = match job.options.cuda_aware {
        Choice::Yes => Ok(()),
        Choice::No => Err("--cuda-aware says no".into()),
        Choice::Auto => library::gpu_support(accelerator),
    };
    evidence.map_err(|evidence| {
        failure!(
            "this MPI library is not {kind}-aware ({evidence}) and would crash on a device buffer; \
             use one that is, or add --staged to go through host memory, or --via nccl, or pass \
             `--cuda-aware yes` if you know that this one is"
        )
    })
}

/// What all ranks together ask of one pool.
struct Demand<'a> {
    pool: &'a Pool,
    bytes: u64,
    ranks: BTreeSet<usize>,
}

fn all_fit(by_rank: &[Vec<Claim>]) -> Result<()> {
    let mut demands: BTreeMap<&str, Demand> = BTreeMap::new();
    for (rank, claims) in by_rank.iter().enumerate() {
        for claim in claims.iter().filter(|claim| claim.bytes > 0) {
            for pool in &claim.pools {
                let nothing = Demand { pool, bytes: 0, ranks: BTreeSet::new() };
                let demand = demands.entry(&pool.key).or_insert(nothing);
                demand.bytes = demand.bytes.saturating_add(claim.in_whole_pages);
                demand.ranks.insert(rank);
            }
        }
    }
    let unmet = demands.values().filter(|demand| demand.bytes > demand.pool.free);
    let Some(Demand { pool, bytes, ranks }) = unmet.min_by_key(|demand| demand.pool.free) else {
        return Ok(());
    };
    let who = match ranks.first() {
        Some(rank) if ranks.len() == 1 => format!("rank {rank}"),
        _ => format!("{} ranks", ranks.len()),
    };
    fail!(
        "the buffers of {who} need {}, and only {} is free {}; lower -m, or -W where each message \
         has its own buffer",
        amount(*bytes),
        amount(pool.free),
        pool.place
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claim(key: &str) -> Vec<Claim> {
        let pool = Pool { key: key.into(), place: format!("on {key}"), free: 100 };
        vec![Claim { pools: vec![pool], bytes: 1, in_whole_pages: 60 }]
    }

    #[test]
    fn reserved_huge_pages_are_room_beyond_the_available_memory() {
        let fits = |reserved| {
            let claim = Claim::new(claim("h1").remove(0).pools, 1 << 30);
            all_fit(&[vec![claim.in_huge_pages(reserved)]]).is_ok()
        };
        assert_eq!([None, Some(1 << 29), Some(1 << 30)].map(fits), [false, false, true]);
    }

    #[test]
    fn ranks_on_one_host_are_counted_together() {
        assert_eq!(all_fit(&[claim("h1"), claim("h2")]), Ok(()));
        let message = all_fit(&[claim("h1"), claim("h1")]).unwrap_err().message;
        assert!(message.contains("2 ranks need 120 B, and only 100 B is free on h1"), "{message}");
    }
}
