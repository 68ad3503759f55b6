//! The environment variables that explain a result, and no secrets.

use record::secrets;
use regex_lite::Regex;
use std::collections::BTreeMap;

const WANTED: &str = "^(OMPI_MCA_|UCX_|FI_|MPICH_|MPIR_CVAR_|I_MPI_|MV2_|MVP_|PSM[23]_|HCOLL_\
    |(CUDA|ROCR|HIP)_VISIBLE_DEVICES$|SLURM_(JOB_ID|MPI_TYPE|CPU_BIND_TYPE)$)";

const OF_NCCL: &str = "^[NR]CCL_";

/// What launchers use to talk to their ranks. It changes with every job.
const PLUMBING: &str = "^(OMPI_MCA_(orte|ess|pmix|plm|initial_wdir|shmem_RUNTIME|num_procs|cpu_type)\
    |I_MPI_(INFO|HYDRA|PIN_INFO|PIN_MAPPING)|MV[2P]_COMM_|MPIR_CVAR_CH3_INTERFACE|FI_CXI_COLL_JOB_\
    |[NR]CCL_(VERSION|HOME|ROOT|DIR|HOSTID)$)";

pub fn for_mpi() -> BTreeMap<String, String> {
    of_this_process(WANTED)
}

/// Once NCCL has started, these include what it has read from nccl.conf.
pub fn for_nccl() -> BTreeMap<String, String> {
    of_this_process(OF_NCCL)
}

fn of_this_process(wanted: &str) -> BTreeMap<String, String> {
    let text = |word: std::ffi::OsString| word.to_string_lossy().into_owned();
    select(wanted, std::env::vars_os().map(|(name, value)| (text(name), text(value))))
}

fn select(
    wanted: &str,
    variables: impl Iterator<Item = (String, String)>,
) -> BTreeMap<String, String> {
    let [wanted, plumbing] = [wanted, PLUMBING].map(|text| Regex::new(text).expect("a constant"));
    variables
        .filter(|(name, _)| wanted.is_match(name) && !plumbing.is_match(name))
        .filter(|(name, value)| secrets::is_plain_setting(name, value))
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn settings_are_kept_and_anything_like_a_key_is_not() {
        let variables = [
            ("UCX_TLS", "rc,sm,cuda_copy"),
            ("OMPI_MCA_btl_vader_single_copy_mechanism", "none"),
            ("UCX_IB_PKEY", "0x8001"),
            ("FI_CXI_COLL_JOB_STEP_ID", "3"),
            ("HOME", "/home/a"),
            ("UCX_API_TOKEN", "x"),
            ("FI_CXI_AUTH_KEY", "x"),
            ("OMPI_MCA_orte_precondition_transports", "x"),
            ("FI_OPX_JOB", "9f86d081884c7d65-9a2feaa0c55ad015"),
            ("I_MPI_SERVER", "https://me:pw@example.org"),
            ("MPICH_X", "ghp_A1b2C3d4E5f6G7h8I9j0K1"),
        ];
        let kept =
            super::select(super::WANTED, variables.into_iter().map(|(a, b)| (a.into(), b.into())));
        assert_eq!(Vec::from_iter(kept.keys()), [variables[1].0, variables[2].0, variables[0].0]);
    }
}
