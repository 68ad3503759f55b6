//! The environment of a test job.

/// Keeps local jobs on shared memory and loopback, and off any real GPU. The testbed makes its own choices.
pub const LOCAL: [(&str, &str); 8] = [
    ("CUDA_VISIBLE_DEVICES", ""),
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "^tcp,ofi,openib,uct"),
    ("OMPI_MCA_btl_tcp_if_include", "lo"),
    ("OMPI_MCA_oob_tcp_if_include", "lo"),
    ("HYDRA_IFACE", "lo"),
    ("UCX_TLS", "self,sm"),
    ("FI_TCP_IFACE", "lo"),
];

pub const ALWAYS: [(&str, &str); 5] = [
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
    ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
    // Saves the two seconds that mpirun grants the other ranks after a failure.
    ("OMPI_MCA_odls_base_sigkill_timeout", "0"),
];
