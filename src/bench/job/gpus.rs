//! Which GPU each rank takes.

use super::nics::NicChoice;
use super::start::Start;
use comm::{Group, activity};
use host::nearest_gpus::{self, Candidate};
use host::probe::pcie_tree::Surroundings;
use host::probe::{cpus, launcher};
use itertools::Itertools;
use memory::{Gpu, Runtime};
use record::failure::Result;
use record::{Accelerator, GpuIdentity};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

pub struct GpuChoice {
    surroundings: Surroundings,
    /// Those that this rank may take.
    candidates: Vec<GpuIdentity>,
}

impl GpuChoice {
    /// Opens the first of the accelerators that has a device. Call before MPI starts, which looks
    /// for a context.
    pub fn open(Start { accelerators, options, .. }: &Start, nics: &NicChoice) -> Self {
        activity::begin("opening the GPU");
        let numa_nodes = cpus::allowed().as_deref().and_then(cpus::numa_nodes);
        let surroundings =
            Surroundings::read(Path::new("/"), numa_nodes.as_deref(), &nics.usable, nics.are_named);
        // The GPU follows the rail, unless the user has chosen.
        let nearest = options.nearest_gpu || (nics.own.is_some() && options.gpus.is_empty());
        let mut choice = Self { surroundings, candidates: Vec::new() };
        Gpu::set(
            Runtime::find(accelerators)
                .and_then(|runtime| choice.open_first(runtime, &options.gpus, nearest)),
        );
        choice
    }

    fn open_first(
        &mut self,
        runtime: Runtime,
        given: &[usize],
        nearest: bool,
    ) -> std::result::Result<Gpu, String> {
        let mut allowed = given.to_vec();
        if allowed.is_empty() {
            allowed.extend(0..runtime.count);
        }
        if !nearest {
            allowed = vec![allowed[local_rank() % allowed.len()]];
        }
        if let Some(index) = allowed.iter().find(|&&index| index >= runtime.count) {
            let last = runtime.count - 1;
            return Err(format!("--gpu asks for device {index}, and the last one is {last}"));
        }
        self.candidates = allowed.iter().filter_map(|&index| runtime.identify(index)).collect();
        let first = self.in_order("").first().map_or(allowed[0], |own| own.index);
        runtime.open(first)
    }

    fn in_order(&self, host: &str) -> Vec<Candidate> {
        let candidate = |gpu: &GpuIdentity| {
            let distance = self.surroundings.distance_of(&gpu.pci_address);
            Candidate {
                index: gpu.index,
                gpu: BuildHasherDefault::<DefaultHasher>::new().hash_one(gpu.key(host)),
                cost: nearest_gpus::cost(distance.as_ref(), self.surroundings.nics_are_named),
            }
        };
        nearest_gpus::in_order(self.candidates.iter().map(candidate).collect(), local_rank())
    }

    /// Collective. A rank whose nearest GPU is also another's moves on. Gives the kind of GPU that
    /// the first rank with one has.
    pub fn settle(&self, group: &dyn Group, host: &str) -> Result<Option<Accelerator>> {
        let own = Gpu::get().ok();
        let candidates = own.map(|_| self.in_order(host)).unwrap_or_default();
        let (kinds, candidates): (Vec<_>, Vec<_>) =
            group.gather(&(own.map(|gpu| gpu.accelerator), candidates))?.into_iter().unzip();
        let indexes = nearest_gpus::assign(&candidates).into_iter().enumerate();
        let moves = indexes.filter_map(|(rank, index)| {
            Some((rank, index.filter(|&index| index != candidates[rank][0].index)?))
        });
        let (kind, moves) =
            group.broadcast(0, &(kinds.into_iter().flatten().next(), moves.collect_vec()))?;
        if let Some((gpu, (_, index))) =
            own.zip(moves.into_iter().find(|own| own.0 == group.rank()))
        {
            Gpu::set(Runtime::find(&[gpu.accelerator]).and_then(|runtime| runtime.open(index)));
        }
        Ok(kind)
    }

    /// The open GPU, as the record holds it.
    pub fn identity(&self) -> Option<GpuIdentity> {
        let identity = Gpu::get().ok()?.identity.clone();
        Some(GpuIdentity {
            distance: self.surroundings.distance_of(&identity.pci_address),
            ..identity
        })
    }
}

fn local_rank() -> usize {
    launcher::local_rank().unwrap_or(0)
}
