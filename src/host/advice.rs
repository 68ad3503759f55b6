//! Fixes in the words of the launcher and the library in use.

use record::Via;
use serde::{Deserialize, Serialize};

const MOST_LISTED_HOSTS: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LauncherKind {
    OpenMpi,
    Hydra,
    Srun,
    #[default]
    Other,
}

impl LauncherKind {
    /// Completes "... with".
    fn choose(self, open_mpi: &str, hydra: &str, srun: &str) -> String {
        match self {
            Self::OpenMpi => open_mpi.into(),
            Self::Hydra => hydra.into(),
            Self::Srun => srun.into(),
            Self::Other => format!("your launcher's form of {srun}"),
        }
    }

    /// How to give each rank this many cores of its own.
    pub fn bind(self, cores: usize) -> String {
        if cores == 1 {
            return self.choose(
                "`mpirun --bind-to core`",
                "`mpiexec -bind-to core`",
                "`srun --hint=nomultithread --cpu-bind=cores`",
            );
        }
        self.choose(
            &format!("`mpirun --map-by slot:PE={cores}`"),
            &format!("`mpiexec -bind-to core:{cores}`"),
            &format!("`srun --hint=nomultithread --cpus-per-task={cores}`"),
        )
    }

    /// The start of a line that puts so many ranks on each of these hosts, one host after the other.
    pub fn on_each(self, ranks: usize, hosts: &[&str]) -> String {
        let (count, all) = (hosts.len(), ranks * hosts.len());
        let plugin =
            std::env::var("SLURM_MPI_TYPE").map_or(String::new(), |own| format!(" --mpi={own}"));
        let listed =
            |end: &str| Vec::from_iter(hosts.iter().map(|own| format!("{own}{end}"))).join(",");
        // So many come from an allocation or a host file.
        let [open_mpi, hydra] = match count > MOST_LISTED_HOSTS {
            true => [format!("--map-by ppr:{ranks}:node:oversubscribe"), format!("-ppn {ranks}")],
            false => [
                format!("--host {}", listed(&format!(":{ranks}"))),
                format!("-ppn {ranks} -hosts {}", listed("")),
            ],
        };
        self.choose(
            &format!("mpirun -np {all} {open_mpi}"),
            &format!("mpiexec -n {all} {hydra}"),
            &format!(
                "srun{plugin} -N {count} -n {all} --ntasks-per-node {ranks} -w {}",
                shell_words::quote(&record::host_list::compress(hosts.iter().copied()))
            ),
        )
    }

    /// How to keep rank r and rank r + ranks/2 on different hosts.
    pub fn separate_pairs(self, ranks: usize, hosts: usize) -> String {
        let each = ranks.div_ceil(hosts.max(2));
        if each == 1 {
            return self.choose(
                "`mpirun --map-by node`",
                "`mpiexec -ppn 1`",
                &format!("`srun -N {ranks} --ntasks-per-node 1`"),
            );
        }
        self.choose(
            &format!("`mpirun --map-by slot` and {each} slots on each host"),
            &format!("`mpiexec -ppn {each}`"),
            &format!("`srun --distribution=block --ntasks-per-node {each}`"),
        )
    }
}

/// What moves the messages between hosts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Layer {
    /// Open MPI's own transports, the `btl` components.
    Ob1,
    Ucx,
    Libfabric,
    Nccl,
    #[default]
    Unknown,
}

/// The library that is loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Library {
    /// Its major version, if it is Open MPI.
    pub open_mpi: Option<u32>,
    pub layer: Layer,
}

impl Library {
    /// Where something else may carry the messages.
    pub fn beside(self, via: Option<Via>) -> Self {
        if via == Some(Via::Nccl) { Self { layer: Layer::Nccl, ..self } } else { self }
    }

    /// What to do about TCP beside an RDMA port.
    pub fn use_rdma(self, is_meant: bool) -> &'static str {
        match (self.layer, is_meant) {
            (Layer::Nccl, _) => {
                "check NCCL_NET, NCCL_IB_DISABLE and NCCL_IB_HCA, and that NCCL finds libibverbs or \
                 the fabric's plugin, which NCCL_DEBUG=INFO shows"
            }
            (_, true) => {
                "use an MPI built with UCX or libfabric, and check `--mca pml`, UCX_TLS and FI_PROVIDER"
            }
            (_, false) => "check `--mca pml`, UCX_TLS and FI_PROVIDER",
        }
    }

    /// What to do about TCP inside a host.
    pub fn stay_in_host(self) -> &'static str {
        match self.layer {
            Layer::Nccl => "unset NCCL_HOSTID, NCCL_P2P_DISABLE and NCCL_SHM_DISABLE",
            _ => {
                "let MPI use shared memory (Open MPI: vader or sm in `--mca btl`, UCX: sm in UCX_TLS)"
            }
        }
    }

    /// How to keep TCP traffic to one interface. Completes "... with".
    pub fn keep_to(self, interface: &str) -> String {
        match self.layer {
            Layer::Ob1 => format!("`--mca btl_tcp_if_include {interface}`"),
            Layer::Ucx => format!("UCX_NET_DEVICES={interface}"),
            Layer::Libfabric => format!("FI_TCP_IFACE={interface}"),
            Layer::Nccl => format!("NCCL_SOCKET_IFNAME={interface}"),
            Layer::Unknown => "the MPI library's setting for interfaces".into(),
        }
    }

    /// How to keep RDMA traffic to one port. Completes "... with".
    pub fn keep_to_port(self, port: &str) -> String {
        match self.layer {
            Layer::Ucx => format!("UCX_NET_DEVICES={port}"),
            Layer::Nccl => format!("NCCL_IB_HCA={port}"),
            _ => "the MPI library's setting for devices".into(),
        }
    }

    /// How to move large messages inside a host without reading the other process's memory.
    pub(crate) fn avoid_cross_memory(self) -> &'static str {
        match (self.layer, self.open_mpi) {
            (Layer::Ob1, Some(..=4)) => "`--mca btl_vader_single_copy_mechanism none`",
            (Layer::Ob1, _) => "`--mca smsc ^cma`",
            (Layer::Ucx, _) => "UCX_TLS=^cma",
            _ => "the MPI library's setting for CMA",
        }
    }
}
