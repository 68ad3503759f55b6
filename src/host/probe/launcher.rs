//! What the launcher says about this process, before MPI starts.

use super::kernel_files::{number_field, read};
use crate::advice::LauncherKind;
use record::host_list;

#[derive(Clone, Debug, PartialEq)]
pub struct Launcher {
    pub name: &'static str,
    pub rank: usize,
    pub size: Option<usize>,
}

pub const SRUN: &str = "Slurm's srun";
pub const OPEN_MPI: &str = "Open MPI's mpirun";
pub const HYDRA: &str = "Hydra (MPICH's or Intel's mpiexec)";
pub const MVAPICH: &str = "MVAPICH's launcher";
pub const MVAPICH2: &str = "MVAPICH2's launcher";

struct Variables {
    name: &'static str,
    rank: &'static str,
    size: &'static str,
    /// Also shows that this launcher, and not another that sets the same rank variable, is at work.
    local_rank: &'static str,
}

const fn variables(name: &'static str, [rank, size, local_rank]: [&'static str; 3]) -> Variables {
    Variables { name, rank, size, local_rank }
}

/// Slurm comes last: a launcher started inside an allocation inherits its variables.
const LAUNCHERS: [Variables; 8] = [
    variables(
        OPEN_MPI,
        ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"],
    ),
    variables(HYDRA, ["PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"]),
    variables(
        MVAPICH2,
        ["MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK"],
    ),
    variables(MVAPICH, ["MVP_COMM_WORLD_RANK", "MVP_COMM_WORLD_SIZE", "MVP_COMM_WORLD_LOCAL_RANK"]),
    variables("PALS", ["PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_RANKID"]),
    variables("Flux", ["FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID"]),
    variables("jsrun", ["JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", "JSM_NAMESPACE_LOCAL_RANK"]),
    variables(SRUN, ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"]),
];

/// `srun --mpi=cray_shasta` sets the variables of PALS too, with the step as the application.
fn is_pals_imitated(text: impl Fn(&str) -> Option<String>) -> bool {
    let step =
        text("SLURM_JOB_ID").zip(text("SLURM_STEP_ID")).map(|(job, step)| format!("{job}.{step}"));
    text("PALS_APID").map_or(text("SLURM_STEP_NUM_TASKS").is_some(), |own| Some(own) == step)
        || text("PALS_SPOOL_DIR").is_some_and(|path| path.contains("mpi_cray_shasta"))
}

fn from_environment(name: &str) -> Option<usize> {
    if name.starts_with("PALS_") && is_pals_imitated(|name| std::env::var(name).ok()) {
        return None;
    }
    std::env::var(name).ok()?.trim().parse().ok()
}

/// What may be each rank's host under srun: the file of an arbitrary distribution, or the step's nodes.
pub fn host_lists() -> Vec<Vec<String>> {
    let file = std::env::var_os("SLURM_HOSTFILE").and_then(read);
    let listed = file.map(|text| text.split_whitespace().map(str::to_owned).collect());
    let nodes = std::env::var("SLURM_STEP_NODELIST").ok().filter(|_| listed.is_none());
    listed.into_iter().chain(nodes.and_then(|list| host_list::expand(&list).ok())).collect()
}

/// Those of the Slurm job, of which this step may have only some.
pub fn allocated_hosts() -> Vec<String> {
    let nodes = std::env::var("SLURM_JOB_NODELIST").ok();
    nodes.and_then(|list| host_list::expand(&list).ok()).unwrap_or_default()
}

impl Launcher {
    pub fn detect() -> Option<Self> {
        Self::from(from_environment)
    }

    fn from(number: impl Fn(&str) -> Option<usize>) -> Option<Self> {
        LAUNCHERS.iter().find_map(|launcher| {
            number(launcher.local_rank)?;
            let rank = number(launcher.rank)?;
            Some(Self { name: launcher.name, rank, size: number(launcher.size) })
        })
    }

    pub fn started_several(&self) -> bool {
        self.rank > 0 || self.size.is_some_and(|size| size > 1)
    }
}

pub fn kind() -> LauncherKind {
    match Launcher::detect().map(|launcher| launcher.name) {
        Some(OPEN_MPI) => LauncherKind::OpenMpi,
        Some(HYDRA) => LauncherKind::Hydra,
        Some(SRUN) => LauncherKind::Srun,
        _ => LauncherKind::Other,
    }
}

/// How the names begin of the commands that users type, and of their agents on each host.
const COMMANDS: [&str; 4] = ["mpirun", "mpiexec", "orterun", "prterun"];
const AGENTS: [&str; 4] = ["orted", "prte", "hydra_pmi_proxy", "mpispawn"];
const MOST_ANCESTORS: usize = 8;

/// This process, its parent and so on.
pub fn ancestors() -> impl Iterator<Item = u64> {
    let parent = |process: &u64| number_field(&read(format!("/proc/{process}/status"))?, "PPid");
    std::iter::successors(Some(std::process::id().into()), parent).take(MOST_ANCESTORS)
}

pub fn program_of(process: u64) -> Option<std::path::PathBuf> {
    std::fs::read_link(format!("/proc/{process}/exe")).ok()
}

fn is_among(names: &[&str], process: u64) -> bool {
    let own = read(format!("/proc/{process}/comm")).unwrap_or_default();
    names.iter().any(|name| own.starts_with(name))
}

/// The ancestors that are the launcher's, the nearest first.
pub fn processes() -> impl Iterator<Item = u64> {
    ancestors().filter(|&own| is_among(&COMMANDS, own) || is_among(&AGENTS, own))
}

/// The one that has the user's streams, if it runs on this host.
pub(super) fn command_process() -> Option<u64> {
    ancestors().find(|&own| is_among(&COMMANDS, own))
}

/// Whether this process speaks for the job where MPI cannot say.
pub fn is_first_process() -> bool {
    Launcher::detect().is_none_or(|launcher| launcher.rank == 0)
}

/// The descriptor on which Hydra takes PMI's commands.
pub(crate) fn hydra_socket() -> Option<i32> {
    from_environment("PMI_FD").filter(|_| kind() == LauncherKind::Hydra)?.try_into().ok()
}

pub fn offers_pmix() -> bool {
    from_environment("PMIX_RANK").is_some()
}

/// This process's number among those on its host.
pub fn local_rank() -> Option<usize> {
    local_rank_from(from_environment)
}

fn local_rank_from(number: impl Fn(&str) -> Option<usize>) -> Option<usize> {
    number("LOCAL_RANK").or_else(|| LAUNCHERS.iter().find_map(|known| number(known.local_rank)))
}

/// How many processes of the job share its host, if the launcher says so.
pub fn local_size() -> Option<usize> {
    let name = match Launcher::detect()?.name {
        OPEN_MPI => "OMPI_COMM_WORLD_LOCAL_SIZE",
        HYDRA => "MPI_LOCALNRANKS",
        MVAPICH2 => "MV2_COMM_WORLD_LOCAL_SIZE",
        MVAPICH => "MVP_COMM_WORLD_LOCAL_SIZE",
        SRUN => return Some(std::env::var("SLURM_GTIDS").ok()?.split(',').count()),
        _ => "PALS_LOCAL_SIZE",
    };
    from_environment(name)
}

pub fn is_srun() -> bool {
    kind() == LauncherKind::Srun
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(variables: &[(&'static str, usize)]) -> impl Fn(&str) -> Option<usize> {
        |name| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| *value)
    }

    #[test]
    fn local_rank_is_the_override_then_the_launcher_then_slurm() {
        let all =
            [("LOCAL_RANK", 3), ("MPI_LOCALRANKID", 2), ("SLURM_LOCALID", 1), ("SLURM_PROCID", 9)];
        let found = [0, 1, 2, 3].map(|first| local_rank_from(set(&all[first..])));
        assert_eq!(found, [Some(3), Some(2), Some(1), None]);
    }

    #[test]
    fn srun_with_pmi2_is_not_mistaken_for_hydra() {
        let variables = [
            ("PMI_RANK", 1),
            ("PMI_SIZE", 2),
            ("SLURM_PROCID", 1),
            ("SLURM_LOCALID", 0),
            ("SLURM_STEP_NUM_TASKS", 2),
        ];
        let launcher = Launcher { name: SRUN, rank: 1, size: Some(2) };
        assert_eq!(Launcher::from(set(&variables)), Some(launcher));
    }

    #[test]
    fn pals_inside_an_allocation_is_told_from_slurms_imitation_of_it() {
        let with_application = |application: &str| {
            let variables =
                [("SLURM_JOB_ID", "7"), ("SLURM_STEP_ID", "0"), ("PALS_APID", application)];
            is_pals_imitated(|name| Some(variables.iter().find(|own| own.0 == name)?.1.into()))
        };
        assert!(with_application("7.0") && !with_application("5b7c09e4-0d1a"));
    }

    #[test]
    fn a_batch_script_is_one_process() {
        let variables = [("SLURM_PROCID", 0), ("SLURM_LOCALID", 0), ("SLURM_NTASKS", 8)];
        assert!(!Launcher::from(set(&variables)).unwrap().started_several());
    }
}
