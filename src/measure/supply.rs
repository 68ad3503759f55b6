//! Getting memory for a job, after making sure that every rank can have what it needs.

use super::job::Job;
use super::reporter;
use crate::comm::{self, abort, activity};
use crate::failure::Result;
use crate::memory::{self, Arena, Block, Gpu, Region, Store};
use crate::plan::Choice;
use crate::probe::free_memory::{self, Pool};
use crate::results::{Code, MemoryKind, Pages, Settings};
use crate::units::amount;
use std::collections::BTreeMap;
use std::path::Path;

/// The most that this rank will hold of each store at any time.
#[derive(Clone, Default)]
pub struct Needs {
    bytes: BTreeMap<Store, usize>,
    /// MPI will be handed memory that only a CUDA-aware library can move.
    cuda_aware: bool,
    /// Host memory that MPI will allocate for a window.
    pub held_by_mpi: usize,
    /// The user asked for huge pages, and should hear if there are none.
    huge_pages: bool,
    limit: Option<u64>,
}

impl Needs {
    /// Message buffers under these settings.
    pub fn for_mpi(&mut self, blocks: &[(Store, usize)], settings: &Settings) {
        self.cuda_aware |=
            !settings.staged && blocks.iter().any(|(store, _)| !store.kind.is_host_ram());
        self.huge_pages |= settings.pages == Some(Pages::Huge);
        self.limit = settings.memory_limit;
        self.at_once(blocks);
    }

    pub fn at_once(&mut self, blocks: &[(Store, usize)]) {
        for (store, _) in blocks {
            let alike = blocks.iter().filter(|block| block.0 == *store);
            let total = alike.map(|block| Arena::footprint(block.1)).fold(0, usize::saturating_add);
            let most = self.bytes.entry(*store).or_default();
            *most = total.max(*most);
        }
    }
}

#[derive(Default)]
pub struct Supply {
    arenas: BTreeMap<Store, Arena>,
}

impl Supply {
    /// Collective. Says whether every rank can have what it needs, and takes nothing.
    pub fn check(job: &Job, needs: &Needs) -> Result<()> {
        let world = job.world;
        let claim = |(store, bytes): (&Store, &usize)| Ok((pools(job, store.kind)?, *bytes as u64));
        let window = (&Store::HOST, &needs.held_by_mpi);
        let claims: Vec<Claim> =
            world.agree(needs.bytes.iter().chain([window]).map(claim).collect())?;
        world.agree(if needs.cuda_aware { mpi_moves_gpu_memory(job) } else { Ok(()) })?;
        world.agree(needs.limit.map_or(Ok(()), |limit| within(limit, &claims)))?;
        world.agree(all_fit(&world.gather(&claims)))
    }

    /// Collective. No page is touched before all ranks are known to fit.
    pub fn new(job: &Job, needs: &Needs) -> Result<Self> {
        Self::check(job, needs)?;
        let bytes = needs.bytes.values().sum::<usize>() as u64;
        activity::begin_with("getting memory", activity::Patience::Bytes(bytes / 50));
        let arena = |(&store, &bytes): (&Store, &usize)| {
            Ok((store, Arena::new(Region::new(store, bytes)?)))
        };
        let supply = Self { arenas: job.world.agree(needs.bytes.iter().map(arena).collect())? };
        supply.explain_device_faults();
        supply.confirm_huge_pages(job, needs.huge_pages);
        Ok(supply)
    }

    fn confirm_huge_pages(&self, job: &Job, asked: bool) {
        let share = self.arenas.values().filter_map(Arena::huge_share).reduce(f64::min);
        let denied = share.filter(|&share| asked && share < 0.9).map_or(Ok(()), |share| {
            fail!(
                "the kernel gave {} huge pages for only {:.0}% of its buffers, so these figures are \
                 not those of huge pages; set /sys/kernel/mm/transparent_hugepage/enabled to madvise, \
                 or reserve pages with vm.nr_hugepages",
                abort::who(),
                100.0 * share
            )
        });
        if let Err(denied) = job.world.agree(denied) {
            reporter::add_finding(Code::HugePagesDenied.warning(denied.message));
        }
    }

    pub fn take(&self, blocks: &[(Store, usize)]) -> Result<Vec<Block<'_>>> {
        blocks.iter().map(|(store, bytes)| self.arenas[store].take(*bytes)).collect()
    }

    fn explain_device_faults(&self) {
        let on_device = self.arenas.iter().filter(|(store, _)| store.kind == MemoryKind::Device);
        let spans: Vec<_> = on_device.map(|(_, arena)| arena.span()).collect();
        let message = format!(
            "error: MPI on {} took a device buffer for host memory and crashed, so its GPU transport is \
             missing or switched off; add cuda_copy and cuda_ipc to UCX_TLS, or turn on the library's \
             CUDA support\n",
            abort::who()
        );
        if !spans.is_empty() {
            memory::fault::explain(&spans, message, abort::turn_to_speak());
        }
    }
}

/// The pools that some memory draws on, and its bytes.
type Claim = (Vec<Pool>, u64);

fn pools(job: &Job, kind: MemoryKind) -> Result<Vec<Pool>> {
    let host = job.world.host();
    let mut pools = if kind == MemoryKind::Device {
        Vec::new()
    } else {
        free_memory::pools(Path::new("/"), &host)
    };
    if kind == MemoryKind::Host {
        return Ok(pools);
    }
    let gpu = Gpu::get().map_err(|cause| {
        failure!(
            "{} has no GPU for its {} buffers: {cause}; run it where nvidia-smi lists one (under \
             Slurm, add --gpus-per-node), or use H for that side",
            abort::who(),
            kind.noun()
        )
    })?;
    // Managed memory may be on either side, and more of it than the GPU holds can hang the GPU.
    if kind != MemoryKind::Pinned {
        let place = format!("on GPU {} of {host}", gpu.identity.index);
        pools.push(Pool { key: gpu.identity.uuid.clone(), place, free: gpu.free_memory()? });
    }
    Ok(pools)
}

fn within(limit: u64, claims: &[Claim]) -> Result<()> {
    let mut held = 0;
    for (_, asked) in claims {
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
    let evidence = match job.options.cuda_aware {
        Choice::Yes => Ok(()),
        Choice::No => Err("--cuda-aware says no".into()),
        Choice::Auto => comm::cuda_support(),
    };
    evidence.map_err(|evidence| {
        failure!(
            "this MPI library is not CUDA-aware ({evidence}) and would crash on a device buffer; \
             use one that is, or add --staged to go through host memory, or pass \
             `--cuda-aware yes` if you know that this one is"
        )
    })
}

fn all_fit(ranks: &[Vec<Claim>]) -> Result<()> {
    let mut totals: BTreeMap<&str, (&Pool, u64, Vec<usize>)> = BTreeMap::new();
    for (rank, claims) in ranks.iter().enumerate() {
        for (pool, bytes) in claims
            .iter()
            .filter(|claim| claim.1 > 0)
            .flat_map(|(pools, bytes)| pools.iter().map(move |pool| (pool, bytes)))
        {
            let (_, total, users) = totals.entry(&pool.key).or_insert((pool, 0, Vec::new()));
            *total = total.saturating_add(*bytes);
            users.extend((users.last() != Some(&rank)).then_some(rank));
        }
    }
    let short = totals.values().filter(|(pool, total, _)| *total > pool.free);
    match short.min_by_key(|(pool, ..)| pool.free) {
        Some((pool, total, users)) => fail!(
            "the buffers of {} need {}, and only {} is free {}; lower -m, or -W where each message \
             has its own buffer",
            if let [rank] = users[..] {
                format!("rank {rank}")
            } else {
                format!("{} ranks", users.len())
            },
            amount(*total),
            amount(pool.free),
            pool.place
        ),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claim(key: &str) -> Vec<Claim> {
        vec![(vec![Pool { key: key.into(), place: format!("on {key}"), free: 100 }], 60)]
    }

    #[test]
    fn ranks_on_one_host_are_counted_together() {
        assert_eq!(all_fit(&[claim("h1"), claim("h2")]), Ok(()));
        let message = all_fit(&[claim("h1"), claim("h1")]).unwrap_err().message;
        assert!(message.contains("2 ranks need 120 B, and only 100 B is free on h1"), "{message}");
    }
}
