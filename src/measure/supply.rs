//! Getting memory for a job, after making sure that every rank can have what it needs.

use super::job::Job;
use crate::comm::{self, abort};
use crate::failure::Result;
use crate::memory::{Arena, Gpu, Region};
use crate::plan::Choice;
use crate::probe::free_memory::{self, Pool};
use crate::results::MemoryKind;
use crate::units::amount;
use std::collections::BTreeMap;
use std::path::Path;

/// Collective. No page is touched before all ranks are known to fit.
pub fn arena(job: &Job, kind: MemoryKind, bytes: usize) -> Result<Arena> {
    let world = job.world;
    let pools = world.agree(pools(job, kind))?;
    world.agree(mpi_can_move(job, kind))?;
    let claims = world.gather(&(pools, bytes as u64));
    world.agree(all_fit(&claims))?;
    world.agree(Region::new(kind, bytes)).map(Arena::new)
}

fn pools(job: &Job, kind: MemoryKind) -> Result<Vec<Pool>> {
    let host = job.world.host();
    if kind == MemoryKind::Host {
        return Ok(free_memory::pools(Path::new("/"), &host));
    }
    let gpu = Gpu::get().map_err(|cause| {
        failure!(
            "{} has no GPU for its {} buffers: {cause}; run it where nvidia-smi lists one (under \
             Slurm, add --gpus-per-node), or use H for that side",
            abort::who(),
            kind.noun()
        )
    })?;
    let place = format!("on GPU {} of {host}", gpu.identity.index);
    Ok(vec![Pool { key: gpu.identity.uuid.clone(), place, free: gpu.free_memory()? }])
}

fn mpi_can_move(job: &Job, kind: MemoryKind) -> Result<()> {
    let evidence = match job.options.cuda_aware {
        _ if kind == MemoryKind::Host => return Ok(()),
        Choice::Yes => return Ok(()),
        Choice::No => Err("--cuda-aware says no".into()),
        Choice::Auto => comm::cuda_support(),
    };
    evidence.map_err(|evidence| {
        failure!(
            "this MPI library is not CUDA-aware ({evidence}) and would crash on a device buffer; \
             use one that is, or pass `--cuda-aware yes` if you know that this one is"
        )
    })
}

/// `claims` holds, for each rank, the pools that it draws on and the bytes that it needs.
fn all_fit(claims: &[(Vec<Pool>, u64)]) -> Result<()> {
    let mut totals: BTreeMap<&str, (&Pool, u64, usize)> = BTreeMap::new();
    for (pools, bytes) in claims {
        for pool in pools {
            let (_, total, ranks) = totals.entry(&pool.key).or_insert((pool, 0, 0));
            (*total, *ranks) = (total.saturating_add(*bytes), *ranks + 1);
        }
    }
    let short = totals.values().filter(|(pool, total, _)| *total > pool.free);
    match short.min_by_key(|(pool, ..)| pool.free) {
        Some((pool, total, ranks)) => fail!(
            "the buffers of {ranks} rank{} need {}, and only {} is free {}; lower -m, or -W where \
             each message has its own buffer",
            if *ranks == 1 { "" } else { "s" },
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

    fn claim(key: &str) -> (Vec<Pool>, u64) {
        (vec![Pool { key: key.into(), place: format!("on {key}"), free: 100 }], 60)
    }

    #[test]
    fn ranks_on_one_host_are_counted_together() {
        assert_eq!(all_fit(&[claim("h1"), claim("h2")]), Ok(()));
        let message = all_fit(&[claim("h1"), claim("h1")]).unwrap_err().message;
        assert!(message.contains("2 ranks need 120 B, and only 100 B is free on h1"), "{message}");
    }
}
