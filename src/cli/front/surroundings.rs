//! What the launcher and the environment say about the MPI that is meant.

use super::choice::{Abi, Installation, Surroundings};
use host::probe::launcher::{self, HYDRA, Launcher, MVAPICH, MVAPICH2, OPEN_MPI, SRUN};
use std::env::{split_paths, var_os};
use std::path::{Path, PathBuf};

pub fn read(preloaded: Option<(Abi, PathBuf)>) -> Surroundings {
    let directories =
        |name| var_os(name).map(|list| split_paths(&list).collect::<Vec<_>>()).unwrap_or_default();
    let launcher = Launcher::detect().map(|launcher| launcher.name);
    let offers_pmi = ["PMI_FD", "PMI_PORT"].iter().any(|name| var_os(name).is_some());
    let required = match launcher {
        Some(OPEN_MPI) => Some(Abi::OpenMpi),
        Some(HYDRA | MVAPICH | MVAPICH2) => Some(Abi::Mpich),
        // As MPICH's mpiexec.gforker, which does not name itself.
        None if offers_pmi => Some(Abi::Mpich),
        _ => None,
    };
    let on_path = directories("PATH")
        .into_iter()
        .flat_map(|directory| ["mpirun", "mpiexec"].map(|name| directory.join(name)))
        .find_map(|program| program.canonicalize().ok());
    let likely = match launcher {
        Some(SRUN) if launcher::offers_pmix() => Abi::OpenMpi,
        Some(SRUN) if offers_pmi => Abi::Mpich,
        _ if on_path.as_deref().is_some_and(is_hydra) => Abi::Mpich,
        _ => Abi::OpenMpi,
    };
    let program = required.and(launcher::processes().next()).and_then(launcher::program_of);
    let on_path = on_path.as_deref().and_then(Installation::of_program);
    Surroundings {
        named: var_os("LINKGAUGE_MPI").filter(|value| !value.is_empty()).map(Into::into),
        required,
        likely,
        preloaded,
        library_path: directories("LD_LIBRARY_PATH"),
        launcher: program.and_then(|own| Installation::of_launcher(&own, on_path.as_ref())),
        on_path,
    }
}

fn is_hydra(program: &Path) -> bool {
    program.extension().is_some_and(|ending| ending == "hydra")
}
