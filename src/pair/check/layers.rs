//! The way between two GPUs, layer by layer, and the settings at each end of a pair.

use super::plan as plans;
use bench::events::{Event, Sink};
use bench::job::Job;
use bench::runner::Runner;
use host::probe::{path_end, ports};
use memory::{Gpu, MemoryPlan};
use record::MemoryKind::{Device, Host};
use record::failure::{Failure, Result};
use record::{Check, Layer, LayerKind, PathEnd, Run, Side, Via};
use std::path::Path;

/// Any NIC is full with these, and a slow layer would take long for larger ones.
const LARGEST_SIZE: u64 = 16 << 20;

pub fn are_wanted(memory: &MemoryPlan) -> bool {
    memory.operands == Some([Device; 2]) && !memory.staged && !memory.uses_nccl()
}

/// Collective. Inside a host the layers have nothing in common, so there are none.
pub fn measure(
    job: &Job,
    memory: MemoryPlan,
    check: &Check,
    sink: &mut dyn Sink,
) -> Result<Vec<Layer>> {
    let is_apart = job.members()?.iter().any(|own| own.host != job.host);
    let Some(plateau) = check.plateau.as_ref().filter(|_| is_apart) else { return Ok(Vec::new()) };
    let size = plateau.size.min(LARGEST_SIZE);
    let mut layer = |kind, memory: MemoryPlan| {
        // Each rank is the sender once, with the first kind of memory.
        let [there, mut back, ..] = plans::brief_plans(memory, size);
        back.memory = memory;
        // No verdict on a disturbance rests on these streams.
        let mut quiet = |event: Event| {
            if matches!(event, Event::Failure(_)) { sink.emit(event) } else { Ok(()) }
        };
        let both = [there, back];
        let rates = Runner::new(job, &both, &mut quiet).and_then(|runner| {
            let mut rate =
                |way| Ok::<_, Failure>(runner.measure(way, size, &mut quiet)?.rows.remove(0));
            Ok([rate(0)?, rate(1)?].map(|row| row.median.unwrap_or(row.value)))
        });
        match rates {
            Err(failure) if !failure.shared => Err(failure),
            _ => Ok(Layer {
                kind,
                mb_s: rates.clone().ok(),
                failure: rates.err().map(|own| own.message),
            }),
        }
    };
    let mut layers = vec![
        layer(LayerKind::HostToHost, MemoryPlan { operands: Some([Host; 2]), ..memory })?,
        layer(LayerKind::GpuToHost, MemoryPlan { operands: Some([Device, Host]), ..memory })?,
        Layer { kind: LayerKind::GpuToGpu, mb_s: Some(check.each_way_mb_s), failure: None },
    ];
    if job.group.first_where(job.nccl.version().is_none())?.is_none() {
        layers.push(layer(LayerKind::Nccl, MemoryPlan { via: Some(Via::Nccl), ..memory })?);
    }
    Ok(layers)
}

/// Collective. Only rank 0 gets them, and has the counters of the `stream`.
pub fn ends(job: &Job, memory: MemoryPlan, stream: &Run) -> Result<Vec<PathEnd>> {
    let carrier =
        |own: &record::RankCounters| Some(own.ports.iter().find(|port| port.carried)?.name.clone());
    let nics = job.group.broadcast(0, &Vec::from_iter(stream.counters.iter().map(carrier)))?;
    let own = nics[job.group.rank()].as_ref().map(|nic| {
        let (root, side) = (Path::new("/"), [Side::Source, Side::Destination][job.group.rank()]);
        let gpu = Gpu::get().ok().filter(|_| memory.kind(side).is_on_gpu());
        path_end::read_end(
            root,
            &ports::hardware(root, job.host.clone()),
            nic,
            gpu.map(|own| &own.identity),
        )
    });
    Ok(job.group.gather(&own)?.into_iter().flatten().collect())
}
